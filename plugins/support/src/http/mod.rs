//! An HTTP client for one server, whose connections can be counted and bounded.
//!
//! It runs on [`Tasks`](crate::Tasks). It follows no redirect, asks for no compression, and sends
//! nothing twice that the server may have seen.

mod dial;
mod endpoint;
mod given;
mod message;
mod pool;
mod proxy;
mod settings;
mod url;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use bytes::Bytes;
pub use endpoint::{Address, Endpoint};
pub use given::{Conventions, Given};
use http::header::{CONNECTION, HOST, PROXY_AUTHORIZATION, USER_AGENT};
pub use http::{HeaderValue, Method, StatusCode, header};
use http_body_util::{BodyExt, Full};
use hyper::body::{Body, Incoming};
use liveconf_core::backend::Host;
pub use message::{Error, Reply, Request};
pub use settings::Settings;
use tokio::sync::Semaphore;
use tokio::time::{Instant, sleep, timeout};

use self::dial::{Dialer, Sender};
use self::pool::Pool;
use crate::root_cause;

/// How many requests an HTTP/2 connection can be counted on to carry at once.
pub const STREAMS_PER_CONNECTION: usize = 100;

/// A new connection that ends sooner than this, with no reply, was turned away.
const AT_ONCE: Duration = Duration::from_secs(2);
/// How long a client makes do with one connection fewer, after one was turned away.
const CROWDED_FOR: Duration = Duration::from_secs(10);
/// What a 429 says when it is about connections and not about the rate.
const CROWDED_TEXT: &str = "too many concurrent connections";

/// A pool of connections to one server.
pub struct Client {
    pool: Arc<Pool>,
    /// Bounds the requests in flight, and so the connections.
    turns: Option<Arc<Turns>>,
}

struct Turns {
    free: Semaphore,
    /// How many are not set aside.
    usable: AtomicUsize,
}

impl Client {
    /// A client for short requests, which wait in order for one of `connections`.
    ///
    /// It keeps one connection open, so that it still works when the server takes no more.
    pub fn new(
        host: Host,
        endpoint: Endpoint,
        settings: Settings,
        connections: usize,
    ) -> Result<Self, String> {
        let connections = connections.clamp(1, Semaphore::MAX_PERMITS);
        let turns = Turns { free: Semaphore::new(connections), usable: connections.into() };
        let dialer = Dialer::new(host, endpoint, settings)?;
        Ok(Self { pool: Pool::new(Arc::new(dialer), 1), turns: Some(Arc::new(turns)) })
    }

    /// A client for long requests to the same server, with connections of its own.
    /// Its caller bounds how many are in flight.
    #[must_use]
    pub fn for_watches(&self) -> Self {
        Self { pool: Pool::new(self.pool.dialer.clone(), 0), turns: None }
    }

    /// How many connections are open.
    pub fn connections(&self) -> usize {
        self.pool.connections()
    }

    /// Whether the server speaks HTTP/2. Until it has answered, one with TLS is taken to.
    pub fn is_multiplexed(&self) -> bool {
        self.pool.dialer.multiplexed.load(Relaxed)
    }

    /// Closes the idle connections, and lets the others end with their requests.
    pub fn forget_connections(&self) {
        self.pool.forget();
    }

    /// Sends a request and reads the whole reply.
    pub async fn send(&self, request: &Request) -> Result<Reply, Error> {
        let Some(turns) = &self.turns else { return self.exchange(request).await };
        loop {
            let turn = turns.free.acquire().await.expect("it is never closed");
            match self.exchange(request).await {
                // Queue for a connection that is open already. One turn always stays in use.
                Err(Error::TurnedAway(_))
                    if !request.only_once && turns.usable.load(Relaxed) > 1 =>
                {
                    turn.forget();
                    turns.usable.fetch_sub(1, Relaxed);
                    let turns = turns.clone();
                    tokio::spawn(async move {
                        sleep(CROWDED_FOR).await;
                        turns.usable.fetch_add(1, Relaxed);
                        turns.free.add_permits(1);
                    });
                }
                outcome => return outcome,
            }
        }
    }

    async fn exchange(&self, request: &Request) -> Result<Reply, Error> {
        let settings = &self.pool.dialer.settings;
        let (mut sender, is_new) = self.pool.take().await?;
        let message = self.message(request, matches!(sender, Sender::Shared(_)))?;
        let sent = Instant::now();
        let head = timeout(request.hold + settings.timeout, async {
            match &mut sender {
                Sender::Single(single) => single.send_request(message).await,
                Sender::Shared(shared) => shared.sender.clone().send_request(message).await,
            }
        });
        let (head, body) = match head.await {
            Ok(Ok(response)) => response.into_parts(),
            Ok(Err(error)) if error.is_parse() => {
                return Err(Error::Unreachable(format!("the reply is not HTTP: {error}")));
            }
            Ok(Err(error)) if is_new && sent.elapsed() < AT_ONCE => {
                return Err(Error::TurnedAway(root_cause(&error)));
            }
            Ok(Err(error)) => return Err(Error::Cut(root_cause(&error))),
            Err(_) => return Err(self.silent()),
        };
        let limit = request.max_size.unwrap_or(usize::MAX).min(settings.max_reply_size);
        let body = self.read_body(body, limit).await?;
        let mut reply = Reply { status: head.status, headers: head.headers, body };
        reply.withhold_echoes(request);
        if reply.status == StatusCode::TOO_MANY_REQUESTS && reply.complaint().contains(CROWDED_TEXT)
        {
            return Err(Error::TurnedAway(reply.complaint()));
        }
        self.pool.give_back(sender);
        Ok(reply)
    }

    async fn read_body(&self, mut body: Incoming, limit: usize) -> Result<Vec<u8>, Error> {
        let announced = usize::try_from(body.size_hint().lower()).unwrap_or(usize::MAX);
        if announced > limit {
            return Err(Error::TooLarge(limit));
        }
        let mut whole = Vec::with_capacity(announced);
        let patience = self.pool.dialer.settings.timeout;
        while let Some(frame) = timeout(patience, body.frame()).await.map_err(|_| self.silent())? {
            let frame = frame.map_err(|error| Error::Cut(root_cause(&error)))?;
            let data = frame.data_ref().map_or(&[][..], |data| data);
            if whole.len() + data.len() > limit {
                return Err(Error::TooLarge(limit));
            }
            whole.extend_from_slice(data);
        }
        Ok(whole)
    }

    /// Whatever hung one connection has probably hung the rest.
    fn silent(&self) -> Error {
        self.pool.forget();
        Error::Silent
    }

    fn message(
        &self,
        request: &Request,
        multiplexed: bool,
    ) -> Result<http::Request<Full<Bytes>>, Error> {
        let Dialer { endpoint, proxy, settings, .. } = &*self.pool.dialer;
        let forwarder = proxy.as_ref().filter(|_| !endpoint.secure);
        let (authority, base, target) = (endpoint.authority(), &endpoint.base, &request.target);
        let uri = if multiplexed || forwarder.is_some() {
            format!("{}://{authority}{base}{target}", endpoint.scheme())
        } else {
            format!("{base}{target}")
        };
        let mut message = http::Request::builder().method(request.method.clone()).uri(uri);
        if !multiplexed {
            message = message.header(HOST, authority);
        }
        if !multiplexed && !settings.reuse {
            message = message.header(CONNECTION, "close");
        }
        if let Some(login) = forwarder.and_then(|proxy| proxy.authorization.as_ref()) {
            message = message.header(PROXY_AUTHORIZATION, login);
        }
        let mut message = message
            .header(USER_AGENT, concat!("liveconf/", env!("CARGO_PKG_VERSION")))
            .body(Full::new(request.body.clone()))
            .map_err(|error| Error::Unsendable(error.to_string()))?;
        message.headers_mut().extend(request.headers.clone());
        Ok(message)
    }
}
