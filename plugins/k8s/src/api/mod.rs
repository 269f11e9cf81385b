//! Requests to the API server. Every wait has a deadline, so a silent peer is a failure.

mod access;
mod exec;
mod failure;
mod session;

use std::time::Duration;

pub use access::Access;
use bytes::Bytes;
pub use failure::Failure;
use http::header::{HeaderName, RETRY_AFTER};
use http::{HeaderMap, Request, StatusCode};
use http_body_util::BodyExt;
use kube::client::Body;
use tokio::sync::Mutex;
use tokio::time::timeout;

use self::session::{Session, Sessions};

/// The server gives up on an ordinary request after a minute.
pub const SLOW_ANSWER: Duration = Duration::from_secs(65);
/// For what a healthy server answers from memory.
pub const QUICK_ANSWER: Duration = Duration::from_secs(10);

/// Above a page of 500 objects of the largest size that etcd takes.
const MAX_BODY: usize = 1 << 30;

pub struct Api {
    access: Access,
    /// The server's address, for faults.
    server: String,
    sessions: Mutex<Sessions>,
}

pub struct Response {
    pub status: StatusCode,
    pub headers: HeaderMap,
    body: Body,
}

impl Api {
    /// Fails if there is no usable configuration. Nothing is contacted or run yet.
    pub fn new(mut access: Access) -> Result<Self, String> {
        let url = access.pin()?;
        let host = url.authority().and_then(|authority| authority.as_str().rsplit('@').next());
        Ok(Self { server: host.unwrap_or_default().into(), access, sessions: Mutex::default() })
    }

    /// Gives a 2xx or 304 response, once its headers have come.
    pub async fn get(
        &self,
        path: &str,
        headers: &[(HeaderName, &str)],
        patience: Duration,
    ) -> Result<Response, Failure> {
        let session = self.session().await?;
        match self.send(&session, path, headers, patience).await {
            // The credentials may have been rotated since they were read.
            Err(failure)
                if failure.code() == Some(StatusCode::UNAUTHORIZED)
                    && session.started.elapsed() > Duration::from_secs(1) =>
            {
                self.send(&self.session().await?, path, headers, patience).await
            }
            outcome => outcome,
        }
    }

    /// Drops the pooled connections, which may be as dead as the one that just failed.
    pub async fn reconnect(&self) {
        self.sessions.lock().await.disconnect();
    }

    async fn send(
        &self,
        session: &Session,
        path: &str,
        headers: &[(HeaderName, &str)],
        patience: Duration,
    ) -> Result<Response, Failure> {
        let request = headers
            .iter()
            .fold(Request::get(path), |request, (name, value)| request.header(name, *value));
        let request =
            request.body(Body::empty()).map_err(|error| Failure::Malformed(error.to_string()))?;
        let failure = match within(patience, session.client.send(request)).await {
            Ok(response) => {
                let (parts, body) = response.into_parts();
                let response = Response { status: parts.status, headers: parts.headers, body };
                if response.status.is_success() || response.status == StatusCode::NOT_MODIFIED {
                    return Ok(response);
                }
                response.into_refusal().await
            }
            Err(Failure::Connection(cause)) => {
                Failure::Connection(format!("{}: {cause}", self.server))
            }
            Err(other) => other,
        };
        let unauthorized = failure.code() == Some(StatusCode::UNAUTHORIZED);
        if unauthorized || failure.code().is_none() {
            self.sessions.lock().await.discard(session, unauthorized);
        }
        Err(failure)
    }

    async fn session(&self) -> Result<Session, Failure> {
        self.sessions.lock().await.get(&self.access).await
    }
}

impl Response {
    /// The next piece of the body, or `None` at its proper end.
    pub async fn chunk(&mut self, patience: Duration) -> Result<Option<Bytes>, Failure> {
        let frame = within(patience, async { self.body.frame().await.transpose() }).await?;
        Ok(frame.map(|frame| frame.into_data().unwrap_or_default()))
    }

    /// Reads the whole body into a buffer that the caller can reuse.
    pub async fn text(mut self, buffer: &mut Vec<u8>) -> Result<&str, Failure> {
        buffer.clear();
        while let Some(chunk) = self.chunk(QUICK_ANSWER * 3).await? {
            append(buffer, &chunk)?;
        }
        Ok(str::from_utf8(buffer)?)
    }

    async fn into_refusal(self) -> Failure {
        let code = self.status;
        let retry_after =
            self.headers.get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
        Failure::refused(
            Some(code),
            retry_after,
            self.text(&mut Vec::new()).await.unwrap_or_default(),
        )
    }
}

pub fn append(buffer: &mut Vec<u8>, chunk: &[u8]) -> Result<(), Failure> {
    if buffer.len() + chunk.len() > MAX_BODY {
        return Err(Failure::Malformed(format!("it is larger than {} MiB", MAX_BODY >> 20)));
    }
    buffer.extend_from_slice(chunk);
    Ok(())
}

async fn within<T>(
    patience: Duration,
    step: impl Future<Output = kube::Result<T>>,
) -> Result<T, Failure> {
    let silent = |_| Failure::Connection("the server does not answer".into());
    Ok(timeout(patience, step).await.map_err(silent)??)
}
