//! One task that keeps every query current, within a budget of connections.
//!
//! Each distinct query is a `feed`. It is first read without blocking, on a few shared connections
//! (`dispatch`). Then `seating` decides how it hears of changes: by a watch of its own, by riding on
//! one of the `shares`, or from coarse `signals`. Replies come back through `landing`, and reach
//! the store through `subscriptions`.
//!
//! A blocking request is never cancelled, because Consul counts it until it returns even if its
//! client has gone. One that is no longer wanted drains, and keeps its part of the budget.

mod dispatch;
mod failures;
mod feed;
mod fold;
mod kept;
mod landing;
mod outbox;
mod seating;
mod shares;
mod signals;
mod subscriptions;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use futures_util::future::BoxFuture;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use liveconf_core::SubscriptionId;
use liveconf_core::backend::{Host, Subscription};
use liveconf_plugin_support::blocking::Budget;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::{Instant, sleep_until};

use self::dispatch::{Landing, Reads};
use self::failures::Outage;
use self::feed::{Feed, FeedId, Role, Tick};
use self::kept::Continuity;
use self::outbox::Outbox;
use self::signals::{Group, GroupKey};
use self::subscriptions::Set;
use crate::api::Api;
use crate::query::{Family, Query};

/// The longest wait before a shrunken budget first tries to grow.
const REGROWTH_PATIENCE: Duration = Duration::from_secs(20);

pub enum Command {
    Subscribe(Vec<Subscription>),
    Unsubscribe(SubscriptionId),
}

/// What is known of the indexes of one family in one datacenter.
#[derive(Default)]
struct History {
    highest: u64,
    /// When Consul was last found to have lost its state.
    lost: Tick,
}

pub struct Mirror {
    host: Host,
    api: Arc<Api>,
    outbox: Outbox,
    sets: HashMap<SubscriptionId, Set>,
    feeds: HashMap<FeedId, Box<Feed>>,
    feed_ids: HashMap<(Role, Arc<Query>), FeedId>,

    flights: FuturesUnordered<BoxFuture<'static, Landing>>,
    reads: Reads,
    alarms: BTreeSet<(Instant, FeedId)>,
    clock: Tick,
    histories: HashMap<(Family, String), History>,
    /// When a connection was last lost.
    interrupted: Tick,
    /// How often each datacenter's cluster was replaced, as far as answers have told.
    replacements: HashMap<String, u32>,
    continuity: Continuity,
    outage: Option<Outage>,

    budget: Budget,
    /// Watches that nobody wants any more, and that have yet to return.
    draining: usize,
    /// When the seating is next planned, and the latest that this may be put off to.
    plan_due: Option<(Instant, Instant)>,
    /// Prefixes that could not be shared, and when that was found.
    unshareable: HashMap<Arc<Query>, Instant>,
    groups: HashMap<GroupKey, Group>,
}

impl Mirror {
    pub fn new(host: Host, api: Arc<Api>) -> Self {
        let settings = &api.settings;
        let for_watches = settings.max_connections - settings.reserved_connections();
        Self {
            budget: Budget::new(for_watches, settings.wait.min(REGROWTH_PATIENCE)),
            host,
            api,
            outbox: Outbox::new(host),
            sets: HashMap::default(),
            feeds: HashMap::default(),
            feed_ids: HashMap::default(),
            flights: FuturesUnordered::new(),
            reads: Reads::default(),
            alarms: BTreeSet::new(),
            clock: 0,
            histories: HashMap::default(),
            interrupted: 0,
            replacements: HashMap::default(),
            continuity: Continuity::default(),
            outage: None,
            draining: 0,
            plan_due: None,
            unshareable: HashMap::default(),
            groups: HashMap::default(),
        }
    }

    pub async fn run(mut self, mut inbox: UnboundedReceiver<Command>) {
        loop {
            let due = self.next_due();
            tokio::select! {
                biased;
                command = inbox.recv() => match command {
                    Some(command) => self.obey(command),
                    None => return,
                },
                Some(landing) = self.flights.next() => self.land(landing),
                () = sleep_until(due.unwrap_or_else(Instant::now)), if due.is_some() => {}
            }
            // Whatever else is ready goes into the same batch.
            while let Ok(command) = inbox.try_recv() {
                self.obey(command);
            }
            while let Some(Some(landing)) = self.flights.next().now_or_never() {
                self.land(landing);
            }
            self.outbox.commit();
            self.do_what_is_due();
            self.dispatch_reads();
        }
    }

    fn obey(&mut self, command: Command) {
        match command {
            Command::Subscribe(all) => all.into_iter().for_each(|one| self.subscribe(one)),
            Command::Unsubscribe(id) => self.unsubscribe(id),
        }
    }

    fn next_due(&self) -> Option<Instant> {
        let sweeps = self.groups.values().map(Group::sweep_due);
        let others = [
            self.alarms.first().map(|(at, _)| *at),
            self.plan_due.map(|(at, _)| at),
            self.budget.grows_at(),
            self.reads.throttled_until,
            self.outage.as_ref().and_then(|outage| outage.quiet_until),
        ];
        sweeps.chain(others).flatten().min()
    }

    fn do_what_is_due(&mut self) {
        let now = Instant::now();
        while let Some(&(_, id)) = self.alarms.first().filter(|(at, _)| *at <= now) {
            self.alarms.pop_first();
            self.resume(id);
        }
        self.reads.throttled_until.take_if(|until| *until <= now);
        if let Some(outage) = &mut self.outage {
            outage.quiet_until.take_if(|until| *until <= now);
        }
        if self.budget.grows_at().is_some_and(|at| at <= now) {
            self.budget.grow(now);
            self.plan_soon();
        }
        if self.plan_due.take_if(|(at, _)| *at <= now).is_some() {
            self.plan();
        }
        self.sweep(now);
    }

    fn tick(&mut self) -> Tick {
        self.clock += 1;
        self.clock
    }

    /// The feed for a query, which is made if need be.
    fn feed_for(&mut self, role: Role, query: Query) -> FeedId {
        let (unused, query) = (FeedId(self.tick()), Arc::new(query));
        *self.feed_ids.entry((role, query.clone())).or_insert_with(|| {
            let feed = Feed::new(query, role, self.api.settings.http.backoff());
            self.feeds.insert(unused, Box::new(feed));
            unused
        })
    }

    fn drop_feed(&mut self, id: FeedId) {
        self.set_alarm(id, None);
        let Some(feed) = self.feeds.remove(&id) else { return };
        self.draining += usize::from(feed.watch.is_some());
        self.feed_ids.remove(&(feed.role, feed.query));
    }

    /// Has the feed go on after `pause`, or never.
    fn set_alarm(&mut self, id: FeedId, pause: Option<Duration>) {
        let Some(feed) = self.feeds.get_mut(&id) else { return };
        let at = pause.map(|pause| Instant::now() + pause);
        if let Some(old) = std::mem::replace(&mut feed.alarm, at) {
            self.alarms.remove(&(old, id));
        }
        self.alarms.extend(at.map(|at| (at, id)));
    }

    fn history(&mut self, query: &Query) -> &mut History {
        self.histories.entry(history_key(query)).or_default()
    }
}

fn history_key(query: &Query) -> (Family, String) {
    let mut place: Vec<_> = query.scope.iter().map(|(name, value)| [name, value]).collect();
    // The other families' endpoints share no table, and so no index.
    if query.what.family() == Family::Other {
        place.push(["kind", query.what.kind()]);
    }
    (query.what.family(), place.concat().join("="))
}
