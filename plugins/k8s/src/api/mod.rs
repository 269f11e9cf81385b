//! Requests to the API server. Every wait has a deadline, so a silent peer is a failure.

mod access;
mod failure;

use std::time::{Duration, Instant};

pub use access::Access;
use bytes::Bytes;
pub use failure::Failure;
use http::header::{HeaderName, RETRY_AFTER};
use http::{HeaderMap, Request, StatusCode};
use http_body_util::BodyExt;
use kube::client::Body;
use tokio::sync::Mutex;
use tokio::time::timeout;

/// The server gives up on an ordinary request after a minute.
pub const SLOW_ANSWER: Duration = Duration::from_secs(65);
/// For what a healthy server answers from memory.
pub const QUICK_ANSWER: Duration = Duration::from_secs(10);

/// How soon a rotated token file, certificate or kubeconfig is read without being refused first.
const CREDENTIAL_REFRESH: Duration = Duration::from_mins(1);

/// Above a page of 500 objects of the largest size that etcd takes.
const MAX_BODY: usize = 1 << 30;

pub struct Api {
    access: Access,
    /// The server's address, for faults.
    server: String,
    session: Mutex<Option<Session>>,
}

/// A client, with the credentials and the connections that it holds.
#[derive(Clone)]
struct Session {
    client: kube::Client,
    started: Instant,
    /// Exec plugins and auth providers say for themselves when they must be asked again.
    renews_itself: bool,
}

pub struct Response {
    pub status: StatusCode,
    pub headers: HeaderMap,
    body: Body,
}

impl Api {
    /// Fails if there is no usable configuration. Nothing is contacted or run yet.
    pub fn new(access: Access) -> Result<Self, String> {
        let url = access.load()?.cluster_url;
        let host = url.authority().and_then(|authority| authority.as_str().rsplit('@').next());
        Ok(Self { server: host.unwrap_or_default().into(), access, session: Mutex::default() })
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
        *self.session.lock().await = None;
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
        if failure.code().is_none_or(|code| code == StatusCode::UNAUTHORIZED) {
            self.session.lock().await.take_if(|current| current.started == session.started);
        }
        Err(failure)
    }

    async fn session(&self) -> Result<Session, Failure> {
        let mut current = self.session.lock().await;
        if let Some(session) = current.as_ref().filter(|session| !session.is_due()) {
            return Ok(session.clone());
        }
        let access = self.access.clone();
        // An exec plugin may take as long as a person does to log in.
        let started = tokio::task::spawn_blocking(move || Session::start(&access)).await;
        match started
            .unwrap_or_else(|_| Err(Failure::Credentials("they could not be loaded".into())))
        {
            Ok(session) => Ok(current.insert(session).clone()),
            // The files may be in the middle of a rotation, and what was read before may still work.
            Err(failure) => current.clone().ok_or(failure),
        }
    }
}

impl Session {
    fn start(access: &Access) -> Result<Self, Failure> {
        let config = access.load().map_err(Failure::Credentials)?;
        let renews_itself =
            config.auth_info.exec.is_some() || config.auth_info.auth_provider.is_some();
        Ok(Self { client: config.try_into()?, started: Instant::now(), renews_itself })
    }

    fn is_due(&self) -> bool {
        match self.client.valid_until() {
            Some(expiry) => *expiry <= jiff::Timestamp::now(),
            None => !self.renews_itself && self.started.elapsed() > CREDENTIAL_REFRESH,
        }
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
