//! What a store and its backend share: the current state, and the one way to change it.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use arc_swap::{ArcSwap, Guard};
use log::{Level, Record};
use parking_lot::{Condvar, Mutex};

use super::checks::Checks;
use super::commit::Draft;
use super::state::State;
use super::watcher::{Feed, Interest};
use super::{Op, Snapshot, SubscriptionId, Update, Watcher};
use crate::backend::Subscription;
use crate::{Selector, SourceUrl};

pub(super) type Logger = Arc<dyn Fn(&Record) + Send + Sync>;

pub(crate) struct Mirror {
    pub(super) url: SourceUrl,
    pub(super) checks: Checks,
    /// The group and version of subscriptions that name none.
    defaults: Selector,
    logger: Logger,
    state: ArcSwap<State>,
    /// The writer's lock. It guards the feeds, so a new watcher misses nothing.
    feeds: Mutex<Vec<Feed>>,
    health_changed: Condvar,
}

impl Mirror {
    pub(super) fn new(url: SourceUrl, defaults: Selector, checks: Checks, logger: Logger) -> Self {
        let (state, feeds, health_changed) = Default::default();
        Self { url, checks, defaults, logger, state, feeds, health_changed }
    }

    pub(super) fn state(&self) -> Guard<Arc<State>> {
        self.state.load()
    }

    #[inline]
    pub(super) fn snapshot(&self) -> Snapshot {
        Snapshot(self.state.load_full())
    }

    pub(super) fn watch(&self, interest: Interest) -> (Snapshot, Watcher) {
        let (feed, watcher) = Feed::new(interest);
        let mut feeds = self.feeds.lock();
        let snapshot = self.snapshot();
        feeds.retain(Feed::is_watched);
        if !snapshot.0.stopped {
            feeds.push(feed);
        }
        (snapshot, watcher)
    }

    /// Gives the first state whose health satisfies `done`, or the one at the timeout.
    pub(super) fn wait_until(&self, timeout: Duration, done: impl Fn(&State) -> bool) -> Snapshot {
        let deadline = Instant::now().checked_add(timeout);
        let mut writer = self.feeds.lock();
        let waiting = |_: &mut _| !done(&self.state());
        match deadline {
            Some(deadline) => {
                self.health_changed.wait_while_until(&mut writer, waiting, deadline);
            }
            None => self.health_changed.wait_while(&mut writer, waiting),
        }
        self.snapshot()
    }

    pub(super) fn add_subscriptions(&self, selectors: Vec<Selector>) -> Vec<Subscription> {
        let or_default =
            |own: String, default: &str| if own.is_empty() { default.into() } else { own };
        self.write(|draft| {
            let add = |mut selector: Selector| {
                selector.group = or_default(selector.group, &self.defaults.group);
                selector.version = or_default(selector.version, &self.defaults.version);
                Subscription { id: draft.add_subscription(selector.clone()), selector }
            };
            selectors.into_iter().map(add).collect()
        })
    }

    pub(super) fn remove_subscription(&self, id: SubscriptionId) -> bool {
        self.write(|draft| draft.remove_subscription(id))
    }

    pub(crate) fn name_kind(&self, id: SubscriptionId, kind: &str) {
        self.write(|draft| draft.name_kind(id, kind));
    }

    pub(super) fn commit(&self, batch: BTreeMap<SubscriptionId, Vec<Op>>) {
        self.write(|draft| {
            draft.forgive_if_replaced(&batch);
            batch.iter().for_each(|(&id, ops)| draft.apply(id, ops));
        });
    }

    pub(super) fn stop(&self) {
        self.write(Draft::stop);
        self.feeds.lock().clear();
    }

    pub(crate) fn log(&self, level: Level, message: String) {
        self.emit("liveconf", level, format_args!("{}", self.url.redact(message)));
    }

    /// Publishes what `edit` makes of the state. Once the store has stopped, that is discarded.
    fn write<T>(&self, edit: impl FnOnce(&mut Draft) -> T) -> T {
        let mut feeds = self.feeds.lock();
        let before = self.snapshot();
        let mut draft = Draft::new(&before.0);
        let outcome = edit(&mut draft);
        if before.0.stopped {
            return outcome;
        }
        let bytes = draft.bytes;
        let after = Snapshot(Arc::new(draft.finish(&before.0)));
        self.state.store(after.0.clone());

        let health_changed = after.0.health_revision != before.0.health_revision;
        if !feeds.is_empty() && (health_changed || after.revision() != before.revision()) {
            let update = Update::new(before.clone(), after.clone());
            feeds.retain(|feed| feed.send(&update, bytes));
        }
        drop(feeds);
        if health_changed {
            self.health_changed.notify_all();
            self.log_faults(&before.0, &after.0);
        }
        outcome
    }

    fn log_faults(&self, before: &State, after: &State) {
        for fault in before.faults.not_in(&after.faults) {
            self.emit("liveconf::fault", Level::Info, format_args!("cleared: {fault}"));
        }
        for fault in after.faults.not_in(&before.faults) {
            self.emit("liveconf::fault", Level::Warn, format_args!("{fault}"));
        }
    }

    fn emit(&self, target: &str, level: Level, message: std::fmt::Arguments) {
        (self.logger)(&Record::builder().target(target).level(level).args(message).build());
    }
}
