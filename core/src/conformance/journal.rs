//! Follows the calls between one backend and the host, and notes those that break a rule.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::Outcome;
use crate::backend::{Backend, Subscription};
use crate::plugin::foreign::Foreign;
use crate::plugin::tap::{Call, Observer};
use crate::{Item, Resource, SubscriptionId};

/// The first breach of each sort, by any backend of the run.
#[derive(Default)]
pub(super) struct Evidence {
    out_of_order: OnceLock<String>,
    invalid: OnceLock<String>,
    after_close: OnceLock<String>,
    saw_an_item: AtomicBool,
}

impl Evidence {
    pub fn order(&self) -> Result<(), String> {
        breach(&self.out_of_order)
    }

    pub fn silence(&self) -> Result<(), String> {
        breach(&self.after_close)
    }

    pub fn data(&self) -> Outcome {
        match breach(&self.invalid) {
            Ok(()) if !self.saw_an_item.load(Ordering::Relaxed) => {
                Outcome::Skipped("it sent no resource; test with a source that has some".into())
            }
            result => result.into(),
        }
    }
}

fn breach(first: &OnceLock<String>) -> Result<(), String> {
    first.get().cloned().map_or(Ok(()), Err)
}

fn note(first: &OnceLock<String>, breach: String) {
    first.get_or_init(|| breach);
}

pub(super) struct Journal {
    evidence: Arc<Evidence>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Those that have ended stay, since batches for them may be on their way.
    subscriptions: BTreeMap<SubscriptionId, Traffic>,
    open_batches: usize,
    closed: bool,
}

#[derive(Default)]
struct Traffic {
    calls: u64,
    /// The kind that the host accepts at present; empty for any.
    kind: String,
    /// The kinds of the items that the host dropped for having another.
    dropped: BTreeSet<String>,
}

impl Journal {
    pub fn new(evidence: Arc<Evidence>) -> Self {
        Self { evidence, state: Mutex::default() }
    }

    /// How many calls have named any of these subscriptions.
    pub fn calls_for(&self, ids: &[SubscriptionId]) -> u64 {
        let state = self.state.lock();
        ids.iter().filter_map(|id| state.subscriptions.get(id)).map(|traffic| traffic.calls).sum()
    }

    fn check_item(&self, item: &Item) {
        self.evidence.saw_an_item.store(true, Ordering::Relaxed);
        if let Err(cause) = Resource::try_from(item) {
            let advice = "an item needs a kind and a name, and JSON objects as body and metadata";
            note(&self.evidence.invalid, format!("it put {}, but {cause}; {advice}", item.key()));
        }
    }
}

impl Observer for Journal {
    fn observe(&self, function: &str, call: Call) {
        if let Call::Put(_, item) = call {
            self.check_item(item);
        }
        let mut state = self.state.lock();
        if state.closed {
            let advice = "close must join every thread that calls the host";
            let breach = format!("it called {function} after close had returned; {advice}");
            note(&self.evidence.after_close, breach);
        } else if let Call::Unreadable(cause) = call {
            let advice = "text must be UTF-8, and other bytes travel as base64";
            note(&self.evidence.invalid, format!("in a call to {function}, {cause}; {advice}"));
        } else if let Err(breach) = state.follow(call) {
            note(&self.evidence.out_of_order, format!("it called {function} {breach}"));
        }
    }
}

impl State {
    fn follow(&mut self, call: Call) -> Result<(), String> {
        match call {
            Call::Log | Call::Unreadable(_) | Call::Health(SubscriptionId::EVERY) => {}
            Call::Begin => self.open_batches += 1,
            Call::End => self.open_batches = self.open_batches.saturating_sub(1),
            Call::AfterEnd => return Err("on a batch that had ended; begin a new one".into()),
            Call::Data(id) | Call::Health(id) => _ = self.count_call(id)?,
            Call::Put(id, item) => {
                let traffic = self.count_call(id)?;
                if !traffic.kind.is_empty() && traffic.kind != item.kind {
                    traffic.dropped.insert(item.kind.into());
                }
            }
            Call::NameKind(id, kind) => {
                let traffic = self.count_call(id)?;
                traffic.kind = kind.into();
                if traffic.dropped.contains(kind) {
                    return Err(format!("after putting a {kind}, which was lost; call it first"));
                }
            }
        }
        Ok(())
    }

    fn count_call(&mut self, id: SubscriptionId) -> Result<&mut Traffic, String> {
        let advice = "use only ids that subscribe has passed";
        let unknown = || format!("for the unknown subscription {}; {advice}", u64::from(id));
        let traffic = self.subscriptions.get_mut(&id).ok_or_else(unknown)?;
        traffic.calls += 1;
        Ok(traffic)
    }
}

/// A plugin's backend, with the host's calls to it noted in the journal.
pub(super) struct Journaled {
    /// `None` only while dropping.
    backend: Option<Foreign>,
    journal: Arc<Journal>,
}

impl Journaled {
    pub fn new(backend: Foreign, journal: Arc<Journal>) -> Self {
        Self { backend: Some(backend), journal }
    }
}

impl Backend for Journaled {
    fn subscribe(&self, subscriptions: Vec<Subscription>) {
        let Some(backend) = &self.backend else { return };
        let entries = subscriptions.iter().map(|Subscription { id, selector }| {
            (*id, Traffic { kind: selector.kind.clone(), ..Traffic::default() })
        });
        self.journal.state.lock().subscriptions.extend(entries);
        backend.subscribe(subscriptions);
    }

    fn unsubscribe(&self, id: SubscriptionId) {
        let Some(backend) = &self.backend else { return };
        backend.unsubscribe(id);
    }
}

impl Drop for Journaled {
    fn drop(&mut self) {
        self.backend = None;
        let mut state = self.journal.state.lock();
        state.closed = true;
        if state.open_batches > 0 {
            let breach = "a batch was still open after close; end each with commit or abort";
            note(&self.journal.evidence.out_of_order, breach.into());
        }
    }
}
