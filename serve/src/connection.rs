//! One client's connection: TLS, HTTP/2, and the choice of service.

use std::convert::Infallible;
use std::error::Error;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{self, BoxFuture};
use hyper::body::Incoming;
use hyper::server::conn::http2;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use liveconf_wire::Protocol;
use liveconf_wire::tls::Rotating;
use rustls::ServerConfig;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;
use tonic::body::Body;
use tonic_health::pb::health_server::{HealthServer, SERVICE_NAME as HEALTH_SERVICE};
use tonic_health::server::HealthService;

use crate::stream::{self, Shared};

/// How long a client has for the TLS handshake, and again for its first call.
const GREETING_TIMEOUT: Duration = Duration::from_secs(30);

/// These find dead clients. A client's own pings are answered however often they come.
const PING_INTERVAL: Duration = Duration::from_secs(30);
const PING_TIMEOUT: Duration = Duration::from_secs(30);

/// As Galley has it.
const MAX_STREAMS: u32 = 1024;

/// How far a stream may run ahead of its socket. It is mostly shared pages, not copies.
const SEND_BUFFER_SIZE: usize = 128 << 10;

type BoxError = Box<dyn Error + Send + Sync>;
type Answer = BoxFuture<'static, Result<http::Response<Body>, Infallible>>;

pub struct Services {
    pub shared: Arc<Shared>,
    pub health: HealthServer<HealthService>,
    pub tls: Option<Rotating<ServerConfig>>,
}

impl Services {
    pub async fn serve(self: Arc<Self>, socket: TcpStream, client: SocketAddr) {
        let logger = &self.shared.logger;
        // It fails only if the client is gone, which the first read finds too.
        let _ = socket.set_nodelay(true);
        let ended = match &self.tls {
            None => self.speak(socket, client).await,
            Some(tls) => match self.handshake(tls, socket).await {
                Ok(secured) => self.speak(secured, client).await,
                Err(error) => return logger.warn(format_args!("TLS with {client}: {error}")),
            },
        };
        if let Err(error) = ended {
            logger.info(format_args!("lost {client}: {error}"));
        }
    }

    async fn handshake(
        &self,
        tls: &Rotating<ServerConfig>,
        socket: TcpStream,
    ) -> Result<impl AsyncRead + AsyncWrite + Unpin + use<>, BoxError> {
        let current = tls.current()?;
        if let Some(warning) = current.warning {
            self.shared.logger.warn(format_args!("{warning}; the last good files stay in use"));
        }
        // Boxed, so that a plain connection's task has no room to set aside for TLS.
        let handshake = Box::pin(TlsAcceptor::from(current.config).accept(socket));
        Ok(Box::new(timeout(GREETING_TIMEOUT, handshake).await??))
    }

    async fn speak(
        &self,
        io: impl AsyncRead + AsyncWrite + Unpin,
        client: SocketAddr,
    ) -> Result<(), BoxError> {
        let has_called = AtomicBool::new(false);
        let service = service_fn(|request| {
            has_called.store(true, Ordering::Relaxed);
            self.route(request, client)
        });
        let mut connection = pin!(
            http2::Builder::new(TokioExecutor::new())
                .timer(TokioTimer::new())
                .keep_alive_interval(PING_INTERVAL)
                .keep_alive_timeout(PING_TIMEOUT)
                .max_concurrent_streams(MAX_STREAMS)
                .max_send_buf_size(SEND_BUFFER_SIZE)
                .serve_connection(TokioIo::new(io), service)
        );
        let stays_silent = async {
            sleep(GREETING_TIMEOUT).await;
            if has_called.load(Ordering::Relaxed) {
                future::pending::<()>().await;
            }
        };
        tokio::select! {
            biased;
            ended = connection.as_mut() => return Ok(ended?),
            () = stays_silent => return Err("it made no call".into()),
            () = self.shared.desk.wait_for_end() => connection.as_mut().graceful_shutdown(),
        }
        Ok(connection.await?)
    }

    fn route(&self, request: http::Request<Incoming>, client: SocketAddr) -> Answer {
        let path = request.uri().path();
        if path.split('/').nth(1) == Some(HEALTH_SERVICE) {
            return TowerToHyperService::new(self.health.clone()).call(request).boxed();
        }
        let protocol = [Protocol::Mcp, Protocol::Xds].into_iter().find(|one| one.method() == path);
        let response = match protocol {
            Some(protocol) => {
                stream::open(self.shared.clone(), protocol, client, request.into_body())
            }
            None => tonic::Status::unimplemented("the method is not served").into_http(),
        };
        future::ok(response).boxed()
    }
}
