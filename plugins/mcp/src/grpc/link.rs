//! The connection: dialling it, and finding out that it has died.

use std::net::IpAddr;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use bytes::Bytes;
use futures_util::FutureExt;
use h2::client::SendRequest;
use h2::{Ping, PingPong, Reason};
use liveconf_core::backend::{Host, Level};
use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::time::{Instant, sleep, sleep_until, timeout};
use tokio_rustls::TlsConnector;
use tokio_util::io::InspectReader;

use super::{Call, Failure};
use crate::security::Security;
use crate::settings::Settings;

const DIAL_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_KEEPALIVE: Duration = Duration::from_hours(2);

pub struct Link {
    host: Host,
    settings: Arc<Settings>,
    security: Option<Security>,
    /// It grows when the server objects to pings.
    keepalive: Arc<Mutex<Duration>>,
    last_dial: tokio::sync::Mutex<Option<(Instant, Result<Connection, Failure>)>>,
}

#[derive(Clone)]
pub(super) struct Connection {
    pub sender: SendRequest<Bytes>,
    pub local_ip: IpAddr,
    /// Why it must not be used again. Its streams would only tell of a broken pipe.
    pub end: Arc<OnceLock<Failure>>,
}

impl Link {
    pub fn new(host: Host, settings: Arc<Settings>, security: Option<Security>) -> Self {
        let keepalive = Arc::new(Mutex::new(settings.keepalive));
        Self { host, settings, security, keepalive, last_dial: Default::default() }
    }

    /// Opens a stream, on a new connection if need be.
    pub async fn call(&self) -> Result<Call, Failure> {
        let scheme = if self.security.is_some() { "https" } else { "http" };
        let Settings { address, protocol, max_message_size, .. } = &*self.settings;
        let mut request = http::Request::post(format!("{scheme}://{address}{}", protocol.method()))
            .header("content-type", "application/grpc")
            .header("te", "trailers")
            .header("user-agent", concat!("liveconf/", env!("CARGO_PKG_VERSION")));
        if let Some(security) = &self.security
            && let Some(token) = security.authorization().map_err(Failure::of_connection)?
        {
            request = request.header("authorization", token);
        }
        let request = request.body(()).map_err(Failure::of_connection)?;
        Call::open(self.connection().await?, request, *max_message_size)
    }

    async fn connection(&self) -> Result<Connection, Failure> {
        let asked = Instant::now();
        let mut last_dial = self.last_dial.lock().await;
        match &*last_dial {
            // Those who waited for a dial share its outcome.
            Some((at, outcome)) if *at > asked => return outcome.clone(),
            Some((_, Ok(connection))) if connection.is_usable() => return Ok(connection.clone()),
            _ => {}
        }
        let late = |_| Failure::Network(format!("cannot connect within {DIAL_TIMEOUT:?}"));
        let outcome = timeout(DIAL_TIMEOUT, self.dial()).await.map_err(late).flatten();
        *last_dial = Some((Instant::now(), outcome.clone()));
        outcome
    }

    async fn dial(&self) -> Result<Connection, Failure> {
        let cannot = |error| Failure::Network(format!("cannot connect: {error}"));
        let tls = match &self.security {
            Some(security) => {
                Some((security.tls.current().map_err(Failure::Network)?, &security.server_name))
            }
            None => None,
        };
        let socket = TcpStream::connect(&self.settings.address).await.map_err(cannot)?;
        socket.set_nodelay(true).map_err(cannot)?;
        let local_ip = socket.local_addr().map_err(cannot)?.ip();
        let Some((current, name)) = tls else { return self.start(socket, local_ip).await };
        if let Some(warning) = current.warning {
            self.host.log(Level::Warn, format_args!("{warning}; using the last good files"));
        }
        let stream = TlsConnector::from(current.config).connect(name.clone(), socket).await;
        self.start(stream.map_err(Failure::of_connection)?, local_ip).await
    }

    async fn start(
        &self,
        stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
        local_ip: IpAddr,
    ) -> Result<Connection, Failure> {
        let heard = Arc::new(Mutex::new(Instant::now()));
        let hearing = heard.clone();
        let stream = InspectReader::new(stream, move |_| *hearing.lock() = Instant::now());
        let (sender, mut driver) = h2::client::Builder::new()
            .enable_push(false)
            .initial_window_size(2 << 20)
            .initial_connection_window_size(8 << 20)
            .handshake(stream)
            .await
            .map_err(Failure::of_connection)?;
        let pings = driver.ping_pong().expect("this is its only taker");

        let connection = Connection { sender, local_ip, end: Arc::default() };
        let (host, keepalive, end) = (self.host, self.keepalive.clone(), connection.end.clone());
        tokio::spawn(async move {
            let interval = *keepalive.lock();
            let failure = tokio::select! {
                biased;
                outcome = &mut driver => match outcome {
                    Ok(()) => Failure::Network("the server closed the connection".into()),
                    Err(error) if error.reason() == Some(Reason::ENHANCE_YOUR_CALM) => {
                        let longer = (interval * 2).min(MAX_KEEPALIVE);
                        *keepalive.lock() = longer;
                        let cause = format!("the server objects to pings; keepalive is now {longer:?}");
                        host.log(Level::Warn, &cause);
                        Failure::Network(cause)
                    }
                    Err(error) => Failure::of_connection(error),
                },
                () = silence(pings, &heard, interval) => {
                    Failure::Network("the connection is silent, and a ping got no answer".into())
                }
            };
            let _ = end.set(failure);
        });
        Ok(connection)
    }
}

impl Connection {
    fn is_usable(&self) -> bool {
        // After a GOAWAY it may live on, but takes no new streams.
        self.end.get().is_none()
            && !matches!(self.sender.clone().ready().now_or_never(), Some(Err(_)))
    }
}

/// Ends once nothing has been heard for `interval`, and a ping has not changed that.
async fn silence(mut pings: PingPong, heard: &Mutex<Instant>, interval: Duration) {
    let patience = interval.clamp(Duration::from_secs(1), Duration::from_secs(10));
    loop {
        let last = *heard.lock();
        sleep_until(last + interval).await;
        if *heard.lock() != last {
            continue;
        }
        // The pong may be queued behind a large response, which is as good a sign of life.
        if let Ok(Err(_)) = timeout(patience, pings.ping(Ping::opaque())).await {
            // An earlier ping is still unanswered.
            sleep(patience).await;
        }
        if *heard.lock() == last {
            return;
        }
    }
}
