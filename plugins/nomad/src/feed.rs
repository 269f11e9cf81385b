//! Keeps one subscription's set current.

use std::sync::Arc;

use liveconf_core::backend::{Batch, Level};
use liveconf_core::{Fault, FaultCode, SubscriptionId};
use liveconf_plugin_support::blocking::{Cursor, Pace};
use liveconf_plugin_support::options::Kept;
use tokio::time::{Instant, sleep};

use crate::api::{Api, Page};
use crate::cluster::Identity;
use crate::failure::Failure;
use crate::items::{Entry, Version, entries};
use crate::query::{Query, What};
use crate::signal::{Listener, News, Signals};
use crate::variables::Variables;

pub struct Feed {
    id: SubscriptionId,
    query: Query,
    api: Arc<Api>,
    signals: Arc<Signals>,
    /// While it has no seat.
    listener: Option<Listener>,
    cursor: Cursor,
    /// The index of the last answer, and the version in it if that was one variable.
    seen: (u64, Option<Version>),
    /// An answer with a lower index comes from a server that has lost its state.
    floor: u64,
    /// The cluster that gave the last answer, and when a connection was lost, if one was since.
    cluster: Option<Arc<Identity>>,
    interrupted: Option<Instant>,
    /// The namespace and name of something that the store holds.
    sample: Option<(String, String)>,
    variables: Variables,
    /// Why an empty answer is not believed. It lasts until there is data again.
    doubt: Option<Failure>,
    fault: Option<Fault>,
}

impl Feed {
    pub fn new(id: SubscriptionId, query: Query, api: Arc<Api>, signals: Arc<Signals>) -> Self {
        let (listener, cursor, seen, floor, sample, variables, fault) = Default::default();
        let doubt = (query.kept == Some(Kept::Stale)).then(Failure::state_lost);
        Self {
            id,
            query,
            api,
            signals,
            listener,
            cursor,
            seen,
            floor,
            cluster: None,
            interrupted: None,
            sample,
            variables,
            doubt,
            fault,
        }
    }

    pub async fn run(mut self) {
        let (mut backoff, mut pace) = (self.api.settings.http.backoff(), Pace::default());
        loop {
            let before = self.seen;
            match self.refresh().await {
                // Nothing signals a change of ACLs.
                Ok(()) if self.variables.has_refusals() && !self.query.is_watched => {
                    self.cursor.reset();
                    backoff.pause(None).await;
                }
                Ok(()) if !self.query.is_watched => return,
                Ok(()) => {
                    backoff.reset();
                    // A missing variable wakes at every write to another.
                    let is_missing =
                        matches!(self.query.what, What::Variable(_)) && self.seen.1.is_none();
                    let is_news = self.seen != before && !(is_missing && before.1.is_none());
                    let pause = pace
                        .pause(Instant::now(), if is_news { Pace::NEWS } else { Pace::NO_NEWS });
                    if !pause.is_zero() {
                        sleep(pause).await;
                    }
                }
                Err(failure) => {
                    self.note_interruption();
                    self.listener = None;
                    self.report(&failure);
                    backoff.pause(failure.retry_after).await;
                }
            }
        }
    }

    /// Waits for a reason to read, reads, and tells the store.
    async fn refresh(&mut self) -> Result<(), Failure> {
        let mut page = self.next_page().await?;
        if page.is_empty_list() {
            page = self.check_for_hiding(page).await?;
        }
        self.check_cluster().await?;
        let (index, is_one) = (page.index, matches!(self.query.what, What::Variable(_)));
        // A variable that exists comes with its own index, and not its table's.
        let is_exact = !is_one || page.body.is_none() || index < self.seen.0;
        self.api.note_index(&self.query.scope, self.query.what.table(), index, is_exact);

        let version = match self.query.what {
            What::Variables(_) => self.take_listing(page).await.map(|()| None)?,
            _ => self.take_whole(page).await?,
        };
        (self.seen, self.floor) = ((index, version), index);
        Ok(())
    }

    async fn next_page(&mut self) -> Result<Page, Failure> {
        let request = self.query.request(&self.api.settings);
        if self.cursor.index().is_none() {
            // There is nothing to wait on.
        } else if let Some(seat) = self.api.seats.for_feed() {
            self.listener = None;
            match self.api.watch(seat, request.clone(), &mut self.cursor).await? {
                Some(page) => return Ok(page),
                None => self.note_interruption(),
            }
        } else {
            let join = || self.signals.listen(&self.api, &self.query);
            if self.listener.get_or_insert_with(join).next(self.seen).await == News::Interrupted {
                self.note_interruption();
            }
        }
        let page = self.api.get(request).await?;
        self.cursor.read(page.index);
        Ok(page)
    }

    /// Listings hide what is denied. This looks for the signs that need no earlier answer, and gives
    /// the page to go by.
    async fn check_for_hiding(&mut self, empty: Page) -> Result<Page, Failure> {
        let Self { api, query, .. } = self;
        let prefix = match &query.what {
            What::Variables(prefix) | What::Metadata(prefix) if self.seen.0 == 0 => prefix,
            // Nomad gives up before it looks if the token may see the services of no namespace.
            What::Services | What::AllInstances(_) if empty.index == 0 => {
                return Err(Failure::hidden());
            }
            _ => return Ok(empty),
        };
        match api.get(query.scope.any_variable_under(prefix)).await {
            Err(failure) if failure.is_general => Err(failure),
            Err(failure) if failure.code == FaultCode::Denied => {
                if api.settings.token.is_none() || query.kept.is_some() {
                    return Err(Failure::hidden());
                }
                // A token may have rights only deeper down, as that of every workload does.
                // The prefix may be secret, and only a fault can be withheld.
                let doubt = "a list of variables is empty, but the token's ACLs may hide some";
                api.host.log(Level::Warn, format_args!("{}: {doubt}", api.settings.endpoint));
                Ok(empty)
            }
            // The right may have come only since the listing.
            _ => api.get(query.request(&api.settings)).await,
        }
    }

    /// No index of a new cluster says anything of the old one's data.
    async fn check_cluster(&mut self) -> Result<(), Failure> {
        if self.query.is_watched && (self.cluster.is_none() || self.interrupted.is_some()) {
            let present = self.api.identity(&self.query.scope, self.interrupted).await?;
            if self.cluster.as_ref().is_some_and(|old| present.is_other_than(old)) {
                self.floor = u64::MAX;
            }
            (self.cluster, self.interrupted) = (Some(present), None);
        }
        Ok(())
    }

    /// The server may come back without its state. What other feeds have seen helps to tell.
    fn note_interruption(&mut self) {
        self.cursor.reset();
        self.interrupted = Some(Instant::now());
        let latest = self.api.latest_index(&self.query.scope, self.query.what.table());
        self.floor = self.floor.max(latest);
    }

    /// Replaces the set. Gives the version, if it is one variable.
    async fn take_whole(&mut self, page: Page) -> Result<Option<Version>, Failure> {
        let index = page.index;
        let entries = entries(&self.api, &self.query, page).await?;
        let had_data = self.sample.is_some() || self.doubt.is_some();
        if entries.is_empty() && had_data && self.doubts_emptiness(index).await? {
            return Ok(None);
        }
        let batch = self.api.host.batch();
        match self.query.what {
            What::Metadata(_) | What::Instances { .. } => batch.replace_ordered(self.id),
            _ => batch.replace(self.id),
        }
        entries.iter().for_each(|entry| entry.put(&batch, self.id, self.query.what.kind()));
        self.commit(batch);
        let first = entries.into_iter().next();
        let version = first.as_ref().and_then(|entry| entry.version);
        self.sample = first.map(|Entry { namespace, name, .. }| (namespace, name));
        Ok(version)
    }

    /// Updates the variables that a listing shows to have changed.
    async fn take_listing(&mut self, page: Page) -> Result<(), Failure> {
        let index = page.index;
        let listing = self.api.list(&self.query.request(&self.api.settings), page).await?;
        let had_data = !self.variables.is_empty() || self.doubt.is_some();
        if listing.is_empty() && had_data && self.doubts_emptiness(index).await? {
            return Ok(());
        }
        let changes =
            self.variables.changes(&self.api, &self.query.scope, (listing, index)).await?;
        let batch = self.api.host.batch();
        self.variables.apply(changes, &batch, self.id);
        self.commit(batch);
        Ok(())
    }

    /// Whether a set that had data must keep it, although the answer at `index` has none.
    async fn doubts_emptiness(&mut self, index: u64) -> Result<bool, Failure> {
        match (&self.query.what, &self.sample) {
            _ if self.doubt.is_some() => {}
            _ if index < self.floor => self.doubt = Some(Failure::state_lost()),
            // A listing hides what is denied, but a read is refused outright.
            (What::Metadata(_), Some((namespace, path))) => {
                match self.api.get(self.query.scope.within(namespace).variable(path)).await {
                    Err(failure) if failure.code == FaultCode::Denied => {
                        return Err(Failure::hidden());
                    }
                    // The right, or the variable, has come back since the listing.
                    Ok(page) if page.body.is_some() => {
                        self.cursor.reset();
                        return Ok(true);
                    }
                    outcome => drop(outcome?),
                }
            }
            // Nothing was written, so nothing was deleted.
            (What::Services | What::Instances { .. } | What::AllInstances(_), _)
                if index == self.seen.0 =>
            {
                self.doubt = Some(Failure::hidden());
            }
            _ => {}
        }
        Ok(self.doubt.clone().inspect(|doubt| self.report(doubt)).is_some())
    }

    fn commit(&mut self, batch: Batch) {
        self.doubt = None;
        if let Some(fault) = self.fault.take() {
            batch.clear(self.id, &fault.place);
        }
        batch.synced(self.id);
        batch.commit();
    }

    fn report(&mut self, failure: &Failure) {
        let endpoint = self.api.settings.endpoint.to_string();
        let place = if failure.is_general { endpoint } else { self.query.place.clone() };
        let fault = Fault::new(failure.code, place, &failure.cause);
        if self.fault.as_ref() == Some(&fault) {
            return;
        }
        let batch = self.api.host.batch();
        if let Some(old) = self.fault.take().filter(|old| old.place != fault.place) {
            batch.clear(self.id, &old.place);
        }
        batch.raise(self.id, &fault);
        batch.commit();
        self.fault = Some(fault);
    }
}
