//! Making a connection.

use std::future::poll_fn;
use std::io;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use bytes::Bytes;
use http_body_util::Full;
use hyper::client::conn::{http1, http2};
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use liveconf_core::backend::{Host, Level};
use liveconf_tls::Rotating;
use rustls::ClientConfig;
use rustls::pki_types::ServerName;
use socket2::{SockRef, TcpKeepalive};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpStream, UnixStream};
use tokio::time::timeout;
use tokio_rustls::TlsConnector;

use super::proxy::Proxy;
use super::{Address, Endpoint, Error, STREAMS_PER_CONNECTION, Settings};
use crate::root_cause;

/// Left to itself, each connection would keep a buffer the size of its largest reply.
const READ_BUFFER: usize = 16 << 10;

trait Socket: AsyncRead + AsyncWrite + Unpin + Send {}
impl<T: AsyncRead + AsyncWrite + Unpin + Send> Socket for T {}

pub enum Sender {
    Single(http1::SendRequest<Full<Bytes>>),
    Shared(Arc<Multiplexed>),
}

/// An HTTP/2 connection. Each request in flight holds a reference to it.
pub struct Multiplexed {
    pub sender: http2::SendRequest<Full<Bytes>>,
    pub max_streams: Arc<AtomicUsize>,
}

pub struct Dialer {
    host: Host,
    pub endpoint: Endpoint,
    pub settings: Settings,
    pub proxy: Option<Proxy>,
    tls: Option<(Rotating<ClientConfig>, ServerName<'static>)>,
    /// Whether the last connection was HTTP/2.
    pub multiplexed: AtomicBool,
}

impl Dialer {
    pub fn new(host: Host, endpoint: Endpoint, settings: Settings) -> Result<Self, String> {
        let tls = endpoint.secure.then(|| -> Result<_, String> {
            let name = settings.tls.server_name.as_deref().unwrap_or(endpoint.address.host());
            let server_name = ServerName::try_from(name.to_owned())
                .map_err(|_| format!("{name:?} is not a name that a certificate can have"))?;
            Ok((settings.tls.config()?, server_name))
        });
        let tls = tls.transpose()?;
        let proxy = match (&endpoint.address, &settings.proxy) {
            (Address::Tcp(..), Some(named)) => Some(named.clone()),
            _ => Proxy::find(&endpoint, |name| std::env::var(name).ok())?,
        };
        let multiplexed = AtomicBool::new(endpoint.secure);
        Ok(Self { host, endpoint, settings, proxy, tls, multiplexed })
    }

    /// Connects, and keeps a reference to `census` for as long as the connection is open.
    pub async fn dial(&self, census: &Arc<()>) -> Result<Sender, Error> {
        let limit = self.settings.dial_timeout;
        let socket = timeout(limit, self.connect())
            .await
            .map_err(|_| Error::Unreachable(format!("cannot connect within {limit:?}")))?
            .map_err(|error| Error::Unreachable(format!("cannot connect: {error}")))?;
        let (socket, multiplexed) = self.secure(socket).await?;
        self.multiplexed.store(multiplexed, Relaxed);

        let (socket, census) = (TokioIo::new(socket), census.clone());
        let failed = |error| Error::TurnedAway(root_cause(&error));
        if !multiplexed {
            let mut builder = http1::Builder::new();
            builder.read_buf_exact_size(Some(READ_BUFFER));
            let (sender, driver) = builder.handshake(socket).await.map_err(failed)?;
            tokio::spawn(async move { drop((driver.await, census)) });
            return Ok(Sender::Single(sender));
        }
        let (sender, driver) = http2::Builder::new(TokioExecutor::new())
            .timer(TokioTimer::new())
            .initial_max_send_streams(STREAMS_PER_CONNECTION)
            .keep_alive_interval(self.keep_alive())
            .keep_alive_timeout(self.settings.timeout)
            .handshake(socket)
            .await
            .map_err(failed)?;
        let max_streams = Arc::new(AtomicUsize::new(STREAMS_PER_CONNECTION));
        let announced = max_streams.clone();
        tokio::spawn(async move {
            let mut driver = pin!(driver);
            let driven = poll_fn(|context| {
                announced.store(driver.current_max_send_streams(), Relaxed);
                driver.as_mut().poll(context)
            });
            drop((driven.await, census));
        });
        Ok(Sender::Shared(Arc::new(Multiplexed { sender, max_streams })))
    }

    fn keep_alive(&self) -> Option<Duration> {
        let sane = |time: Duration| time.clamp(Duration::from_secs(1), Duration::from_hours(9));
        Some(self.settings.dial_keep_alive).filter(|time| !time.is_zero()).map(sane)
    }

    async fn connect(&self) -> io::Result<Box<dyn Socket>> {
        let first_hop = self.proxy.as_ref().map_or(&self.endpoint.address, |proxy| &proxy.address);
        let mut socket = match first_hop {
            Address::Unix(path) => return Ok(Box::new(UnixStream::connect(path).await?)),
            Address::Tcp(_, port) => TcpStream::connect((first_hop.host(), *port)).await?,
        };
        socket.set_nodelay(true)?;
        if let Some(time) = self.keep_alive() {
            let probes = TcpKeepalive::new().with_time(time).with_interval(time);
            SockRef::from(&socket).set_tcp_keepalive(&probes)?;
        }
        if let (Some(proxy), Address::Tcp(host, port)) = (&self.proxy, &self.endpoint.address)
            && self.endpoint.secure
        {
            proxy.tunnel(&mut socket, &format!("{host}:{port}")).await?;
        }
        Ok(Box::new(socket))
    }

    /// Adds TLS if it is wanted, and says whether the server chose HTTP/2.
    async fn secure(&self, socket: Box<dyn Socket>) -> Result<(Box<dyn Socket>, bool), Error> {
        let Some((tls, name)) = &self.tls else { return Ok((socket, false)) };
        let current = tls.current().map_err(Error::Unreachable)?;
        if let Some(warning) = current.warning {
            self.host.log(Level::Warn, format_args!("{warning}; using the last good files"));
        }
        let limit = self.settings.tls_handshake_timeout;
        let handshake = TlsConnector::from(current.config).connect(name.clone(), socket);
        let stream = timeout(limit, handshake)
            .await
            .map_err(|_| Error::Unreachable(format!("no TLS handshake within {limit:?}")))?
            .map_err(|error| match error.kind() {
                io::ErrorKind::InvalidData => Error::Unreachable(tls_failure(&error)),
                _ => Error::TurnedAway(error.to_string()),
            })?;
        let multiplexed = stream.get_ref().1.alpn_protocol() == Some(b"h2");
        Ok((Box::new(stream), multiplexed))
    }
}

fn tls_failure(error: &io::Error) -> String {
    use tokio_rustls::rustls::{Error, InvalidMessage};
    match error.get_ref().and_then(|cause| cause.downcast_ref()) {
        Some(Error::InvalidMessage(InvalidMessage::InvalidContentType)) => {
            "TLS failed: the server does not speak it; for plain HTTP, give an http:// address"
                .into()
        }
        _ => format!("TLS failed: {error}"),
    }
}
