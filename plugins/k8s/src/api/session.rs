//! The client in use, and when to make a new one.

use std::time::{Duration, Instant};

use http::HeaderValue;
use jiff::Timestamp;
use secrecy::ExposeSecret;

use super::exec::Issued;
use super::{Access, Failure};

/// How soon a rotated token file, certificate or kubeconfig is read without being refused first.
const CREDENTIAL_REFRESH: Duration = Duration::from_mins(1);

/// A client, with the credentials and the connections that it holds.
#[derive(Clone)]
pub struct Session {
    pub client: kube::Client,
    pub started: Instant,
    /// An auth provider keeps its refreshed tokens inside the client.
    renews_itself: bool,
}

#[derive(Default)]
pub struct Sessions {
    current: Option<Session>,
    /// Outlives a session, so that a lost connection does not make anyone log in again.
    issued: Option<Issued>,
}

impl Sessions {
    pub async fn get(&mut self, access: &Access) -> Result<Session, Failure> {
        let is_expired =
            |issued: &mut Issued| issued.expires.is_some_and(|at| at <= Timestamp::now());
        if self.issued.take_if(is_expired).is_some() {
            self.current = None;
        }
        if let Some(session) = &self.current
            && (session.renews_itself || session.started.elapsed() < CREDENTIAL_REFRESH)
        {
            return Ok(session.clone());
        }
        match self.start(access.clone()).await {
            Ok(session) => Ok(self.current.insert(session).clone()),
            // The files may be mid-rotation, and what was read before may still work.
            Err(failure) => self.current.clone().ok_or(failure),
        }
    }

    /// Drops the pooled connections.
    pub fn disconnect(&mut self) {
        self.current = None;
    }

    /// Drops a session that has failed, unless another request has replaced it already.
    pub fn discard(&mut self, session: &Session, with_credentials: bool) {
        let discarded = self.current.take_if(|current| current.started == session.started);
        if discarded.is_some() && with_credentials {
            self.issued = None;
        }
    }

    async fn start(&mut self, access: Access) -> Result<Session, Failure> {
        let mut config = blocking(move || access.load().map_err(Failure::Credentials)).await?;
        let user = &mut config.auth_info;
        // As in kubectl, credentials that the kubeconfig itself holds come first.
        let has_own = user.token.is_some()
            || user.username.is_some()
            || user.client_certificate.is_some()
            || user.client_certificate_data.is_some();
        if let Some(plugin) = user.exec.take().filter(|_| !has_own) {
            let issued = match self.issued.take() {
                Some(issued) => issued,
                None => Issued::by(&plugin).await.map_err(Failure::Credentials)?,
            };
            self.issued.insert(issued).apply_to(user);
        }
        // kube would panic.
        if user.token.as_ref().is_some_and(|t| HeaderValue::from_str(t.expose_secret()).is_err()) {
            self.issued = None;
            return Err(Failure::Credentials("the token holds a control character".into()));
        }
        // kube takes the process's default, and rustls panics for want of one if the host links
        // a second provider. One that the host has installed stays.
        #[allow(deprecated, reason = "ring is the provider that kube is built with")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let renews_itself = user.auth_provider.is_some();
        let client = blocking(move || Ok(config.try_into()?)).await?;
        Ok(Session { client, started: Instant::now(), renews_itself })
    }
}

async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Failure> + Send + 'static,
) -> Result<T, Failure> {
    let outcome = tokio::task::spawn_blocking(work).await;
    outcome.unwrap_or_else(|_| Err(Failure::Credentials("the credentials cannot be loaded".into())))
}
