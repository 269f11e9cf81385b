//! Opens stores on the plugin under test, and puts a time limit on every call into it.

use std::cell::Cell;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use itertools::Itertools;
use liveconf_abi as abi;
use parking_lot::Mutex;

use super::journal::{Evidence, Journal, Journaled};
use crate::plugin::foreign::Foreign;
use crate::plugin::tap::Tap;
use crate::{
    Registry, Resource, Selector, Snapshot, Status, Store, StoreBuilder, SubscriptionId, View,
};

/// How long to listen for something that must not happen. A slow machine can only make this miss
/// a flaw, and never invent one.
pub(super) const QUIET: Duration = Duration::from_millis(250);

/// The most that is allowed for something that does not depend on the source.
const PROMPT: Duration = Duration::from_secs(5);

pub(super) struct Rig {
    table: abi::Plugin,
    pub store: StoreBuilder,
    pub timeout: Duration,
    evidence: Arc<Evidence>,
    /// Kept to the end of the run, to hear from backends that were closed.
    taps: Arc<Mutex<Vec<Tap>>>,
}

impl Rig {
    pub fn new(table: abi::Plugin, store: StoreBuilder, timeout: Duration) -> Self {
        Self { table, store, timeout, evidence: Arc::default(), taps: Arc::default() }
    }

    pub fn evidence(&self) -> &Evidence {
        &self.evidence
    }

    pub fn prompt(&self) -> Duration {
        self.timeout.min(PROMPT)
    }

    pub fn open(&self, store: StoreBuilder) -> Result<Trial<'_>, String> {
        let journal = Arc::new(Journal::new(self.evidence.clone()));
        let (table, taps, observer) = (self.table, self.taps.clone(), journal.clone());
        // A registered backend comes before any that the search would find.
        let registry = Registry::new().register(store.scheme(), move |config, host| {
            let tap = Tap::new(host, observer.clone());
            let host = tap.host();
            taps.lock().push(tap);
            Ok(Journaled::new(Foreign::open(table, &config, host)?, observer.clone()))
        });
        let store = call_within(self.timeout, "open or subscribe", move || store.open(&registry))?;
        let store = Arc::new(store.map_err(|error| error.to_string())?);
        let first = store.snapshot();
        let ids = first.subscriptions().map(|view| view.id()).collect();
        let selectors = first.subscriptions().map(|view| view.selector().clone()).collect();
        Ok(Trial { rig: self, store, journal, ids, selectors, finished: false.into() })
    }

    pub fn open_synced(&self) -> Result<Trial<'_>, String> {
        let trial = self.open(self.store.clone())?;
        trial.expect_sync(&trial.ids)?;
        Ok(trial)
    }
}

/// One open backend. Dropping it closes it.
pub(super) struct Trial<'a> {
    rig: &'a Rig,
    pub store: Arc<Store>,
    pub journal: Arc<Journal>,
    /// The subscriptions that it was opened with, and what each asks for.
    pub ids: Vec<SubscriptionId>,
    pub selectors: Vec<Selector>,
    /// It was closed, or it hangs and cannot be.
    finished: Cell<bool>,
}

impl Trial<'_> {
    pub fn subscribe(&self, selectors: Vec<Selector>) -> Result<Vec<SubscriptionId>, String> {
        self.call(self.rig.timeout, "subscribe", |store| store.subscribe_all(selectors))?
            .map_err(|error| error.to_string())
    }

    /// Ends the subscriptions that it was opened with.
    pub fn unsubscribe(&self) -> Result<(), String> {
        let ids = self.ids.clone();
        let end_each = |store: &Store| ids.into_iter().for_each(|id| store.unsubscribe(id));
        self.call(self.rig.prompt(), "unsubscribe", end_each)
    }

    pub fn close(&self) -> Result<(), String> {
        if self.finished.replace(true) {
            return Ok(());
        }
        self.call(self.rig.prompt(), "close", Store::stop)
    }

    /// Gives the first state that satisfies `done`, or the timeout that passed without one.
    pub fn wait_until(&self, done: impl Fn(&Snapshot) -> bool) -> Result<Snapshot, Duration> {
        let (started, timeout) = (Instant::now(), self.rig.timeout);
        let (mut snapshot, watcher) = self.store.watch();
        while !done(&snapshot) {
            let left = timeout.checked_sub(started.elapsed()).ok_or(timeout)?;
            snapshot = watcher.recv_timeout(left).map_err(|_| timeout)?.snapshot().clone();
        }
        Ok(snapshot)
    }

    pub fn expect_sync(&self, ids: &[SubscriptionId]) -> Result<(), String> {
        self.expect_answer(ids, |status| status == Status::Live)
    }

    /// Waits for the first load of each subscription, which must end in a status that `suits`.
    pub fn expect_answer(
        &self,
        ids: &[SubscriptionId],
        suits: impl Fn(Status) -> bool,
    ) -> Result<(), String> {
        // A stale subscription may be in a passing failure, so it gets time to recover.
        let settled = |view: View| !matches!(view.status(), Status::Syncing | Status::Stale);
        let waited = self.wait_until(|now| views(now, ids).all(settled));
        let snapshot = waited.unwrap_or_else(|_| self.store.snapshot());
        let Some(view) = views(&snapshot, ids).find(|view| !suits(view.status())) else {
            return Ok(());
        };
        let (selector, timeout) = (view.selector(), self.rig.timeout);
        Err(match view.faults().first() {
            Some(fault) => format!(
                "the subscription to {selector} is {} ({fault}); mend that, or test with a healthy \
                 source and a kind that it has",
                view.status()
            ),
            None => format!(
                "the subscription to {selector} had no answer within {timeout:?}; end each first \
                 load with synced, even if it found nothing"
            ),
        })
    }

    fn call<T: Send + 'static>(
        &self,
        limit: Duration,
        what: &str,
        work: impl FnOnce(&Store) -> T + Send + 'static,
    ) -> Result<T, String> {
        // A thread that hangs keeps its share of the store, so the store is not dropped here.
        let store = self.store.clone();
        call_within(limit, what, move || work(&store)).inspect_err(|_| self.finished.set(true))
    }
}

impl Drop for Trial<'_> {
    fn drop(&mut self) {
        // A check that gets here has failed already.
        let _ = self.close();
    }
}

fn views<'a>(snapshot: &'a Snapshot, ids: &[SubscriptionId]) -> impl Iterator<Item = View<'a>> {
    ids.iter().filter_map(|&id| snapshot.subscription(id))
}

/// What each of the subscriptions holds.
pub(super) fn contents(snapshot: &Snapshot, ids: &[SubscriptionId]) -> Vec<Vec<Resource>> {
    views(snapshot, ids).map(|view| view.iter().cloned().collect_vec()).collect()
}

/// Runs a call into the plugin on another thread, which is abandoned if it hangs.
pub(super) fn call_within<T: Send + 'static>(
    limit: Duration,
    what: &str,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, String> {
    let (sender, result) = mpsc::channel();
    let caller = thread::Builder::new().spawn(move || drop(sender.send(work())));
    let caller = caller.map_err(|error| format!("cannot start a thread for {what}: {error}"))?;
    let advice = "it must not wait for the source, or for a thread that does";
    let value = result.recv_timeout(limit);
    let value = value.map_err(|_| format!("{what} did not return within {limit:?}; {advice}"))?;
    // Sending was its last step, so it cannot have panicked.
    let _ = caller.join();
    Ok(value)
}
