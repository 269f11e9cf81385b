//! Requests to the agent. The leader answers them all, so an index falls only if state was lost.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use liveconf_core::FaultCode;
use liveconf_core::backend::{Host, Level};
use liveconf_plugin_support::Backoff;
use liveconf_plugin_support::blocking::{Cursor, block};
use liveconf_plugin_support::http::{Client, Error, Reply, Request, StatusCode, header};
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use tokio::sync::Semaphore;
use tokio::time::Instant;

use crate::cluster::Identities;
use crate::failure::Failure;
use crate::query::{Scope, Table};
use crate::seats::{Seat, Seats};
use crate::settings::Settings;

const MOST_PAGES: usize = 10_000;
const BUDGET_PATIENCE: Duration = Duration::from_secs(20);

pub struct Api {
    pub host: Host,
    pub settings: Settings,
    pub seats: Seats,
    pub identities: Identities,
    reads: Client,
    watches: Client,
    /// Reads queue here and not in the client, so that they hear of an outage while they wait.
    turns: Semaphore,
    outage: Mutex<Option<Outage>>,
    /// The latest index that is known of each region's tables.
    indexes: Mutex<HashMap<(String, Table), u64>>,
}

/// While the agent does not answer, all reads share the failure of the last attempt.
struct Outage {
    failure: Failure,
    backoff: Backoff,
    quiet_until: Instant,
}

/// One reply.
pub struct Page {
    pub index: u64,
    /// `None` if there is no such thing.
    pub body: Option<Vec<u8>>,
    next: Option<String>,
}

impl Api {
    pub fn new(host: Host, settings: Settings) -> Result<Self, String> {
        let readers = settings.readers();
        let reads = Client::new(host, settings.endpoint.clone(), settings.http.clone(), readers)?;
        Ok(Self {
            host,
            seats: Seats::new(
                settings.max_connections - readers,
                settings.wait.min(BUDGET_PATIENCE),
            ),
            settings,
            watches: reads.for_watches(),
            reads,
            turns: Semaphore::new(readers),
            outage: Mutex::default(),
            indexes: Mutex::default(),
            identities: Identities::default(),
        })
    }

    /// Reads without blocking.
    pub async fn get(&self, request: Request) -> Result<Page, Failure> {
        let _turn = self.turns.acquire().await.expect("it is never closed");
        if let Some(outage) = self.outage.lock().as_ref().filter(|it| it.is_quiet()) {
            return Err(outage.failure.clone());
        }
        let request = self.authorized(request)?;
        let mut outcome = self.reads.send(&request).await;
        // Proxies cut idle connections all the time. A new one will tell if it is more than that.
        if matches!(outcome, Err(Error::Cut(_))) {
            self.reads.forget_connections();
            outcome = self.reads.send(&request).await;
        }
        match outcome {
            Ok(reply) if reply.status == StatusCode::TOO_MANY_REQUESTS => {
                Err(self.note_outage(Failure::of(&reply)))
            }
            Ok(reply) => {
                *self.outage.lock() = None;
                Page::new(reply)
            }
            Err(error @ (Error::Unreachable(_) | Error::Silent)) => {
                // Connections that were refused as the agent went down say nothing of its limit.
                self.seats.restore();
                Err(self.note_outage(error.into()))
            }
            Err(error @ Error::TurnedAway(_)) => Err(self.note_outage(error.into())),
            Err(error) => Err(error.into()),
        }
    }

    /// Blocks on the cursor's index. `None` says that the connection failed, and that a plain read
    /// must tell whether the agent did.
    pub async fn watch(
        self: &Arc<Self>,
        seat: Seat,
        request: Request,
        cursor: &mut Cursor,
    ) -> Result<Option<Page>, Failure> {
        let index = std::mem::take(cursor).index().unwrap_or(1);
        let request = self.authorized(block(request, index, self.settings.wait))?;
        let (api, started) = (self.clone(), Instant::now());
        // Nomad counts a query until it returns, so one that is given up goes on, and keeps its seat.
        let sent = tokio::spawn(async move { (api.watches.send(&request).await, seat).0 });
        match sent.await.map_err(|_| Failure::unexpected("the request was cancelled"))? {
            Ok(reply) => {
                let page = Page::new(reply)?;
                cursor.woke(index, page.index, started.elapsed() >= self.settings.wait);
                Ok(Some(page))
            }
            Err(Error::TurnedAway(_)) => {
                if self.seats.shrink(self.watches.connections()) {
                    let message = "no more connections can be opened; making do with fewer";
                    self.host
                        .log(Level::Warn, format_args!("{}: {message}", self.settings.endpoint));
                }
                Ok(None)
            }
            Err(Error::Cut(_) | Error::Unreachable(_)) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    /// The whole list that `request` gives, of which `page` is the start.
    pub async fn list<T: DeserializeOwned>(
        &self,
        request: &Request,
        mut page: Page,
    ) -> Result<Vec<T>, Failure> {
        let (mut all, mut tokens, index) = (Vec::new(), HashSet::new(), page.index);
        loop {
            let body = page.body.ok_or_else(|| Failure::unexpected("the list was not found"))?;
            all.extend(serde_json::from_slice::<Vec<T>>(&body)?);
            let Some(token) = page.next else { return Ok(all) };
            if tokens.len() >= MOST_PAGES || !tokens.insert(token.clone()) {
                return Err(Failure::unexpected("the list's pages do not end"));
            }
            page =
                self.get(request.clone().param("next_token", &token)).await?.not_before(index)?;
        }
    }

    pub fn latest_index(&self, scope: &Scope, table: Table) -> u64 {
        self.indexes.lock().get(&(scope.region.clone(), table)).copied().unwrap_or(0)
    }

    /// Notes that a table has reached `index`. Only an exact one may lower what is known.
    pub fn note_index(&self, scope: &Scope, table: Table, index: u64, is_exact: bool) {
        let mut indexes = self.indexes.lock();
        let known = indexes.entry((scope.region.clone(), table)).or_default();
        *known = if is_exact { index } else { index.max(*known) };
    }

    fn authorized(&self, mut request: Request) -> Result<Request, Failure> {
        if let Some(token) = &self.settings.token {
            let token =
                token.header().map_err(|cause| Failure::general(FaultCode::Denied, cause))?;
            request.headers.insert("x-nomad-token", token);
        }
        if let Some(login) = &self.settings.login {
            request.headers.insert(header::AUTHORIZATION, login.clone());
        }
        Ok(request)
    }

    fn note_outage(&self, failure: Failure) -> Failure {
        let mut outage = self.outage.lock();
        // Requests that were in flight together are one attempt.
        if !outage.as_ref().is_some_and(Outage::is_quiet) {
            let mut backoff = outage.take().map_or(self.settings.http.backoff(), |it| it.backoff);
            let quiet_until = Instant::now() + backoff.next(failure.retry_after);
            *outage = Some(Outage { failure: failure.clone(), backoff, quiet_until });
        }
        failure
    }
}

impl Outage {
    fn is_quiet(&self) -> bool {
        Instant::now() < self.quiet_until
    }
}

impl Page {
    fn new(reply: Reply) -> Result<Self, Failure> {
        let next = reply.headers.get("x-nomad-nexttoken").and_then(|token| token.to_str().ok());
        let next = next.filter(|token| !token.is_empty()).map(String::from);
        // Without an index, a 404 is a proxy's and says nothing of the data.
        match (reply.status, reply.number("x-nomad-index")) {
            (StatusCode::OK, Some(index)) => Ok(Self { index, body: Some(reply.body), next }),
            (StatusCode::NOT_FOUND, Some(index)) => Ok(Self { index, body: None, next }),
            (StatusCode::OK, None) => Err(Failure::unexpected("the reply has no X-Nomad-Index")),
            _ => Err(Failure::of(&reply)),
        }
    }

    pub fn is_empty_list(&self) -> bool {
        self.next.is_none() && self.body.as_ref().is_some_and(|body| body.trim_ascii() == b"[]")
    }

    /// Fails if the server has lost its state since an earlier reply had the table's `index`.
    pub fn not_before(self, index: u64) -> Result<Self, Failure> {
        if self.index < index {
            return Err(Failure::unexpected("Nomad's index went back in the middle of a read"));
        }
        Ok(self)
    }
}
