//! The thread that follows the store and does all the encoding.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use crossbeam_channel::{Receiver, Sender, select_biased};
use liveconf_core::{Snapshot, Status, Store, TryRecvError, Update, Watcher};
use liveconf_protojson::DescriptorPool;
use liveconf_wire::kinds::Table;
use tokio::sync::{oneshot, watch};

use crate::activity::Activity;
use crate::collection::{Collection, Edition, Feed, loading_report, served_name};
use crate::logger::Logger;
use crate::topic::{Form, Kinds, Topic};

/// Collections with no client stay for the next one, until the store changes or this many more
/// have been made.
const MAX_MADE_BETWEEN_SWEEPS: usize = 256;

enum Order {
    Feed(Topic, oneshot::Sender<Feed>),
    Describe(Sender<Activity>),
    Stop,
}

/// The streams' way to the publisher.
#[derive(Clone)]
pub struct Desk {
    orders: Sender<Order>,
    /// Closed once the publisher has ended.
    synced: watch::Receiver<bool>,
    loading: Feed,
}

impl Desk {
    /// Until the sync, a feed that has no data and says why.
    pub fn loading_feed(&self) -> Option<Feed> {
        let is_synced = *self.synced.borrow();
        (!is_synced).then(|| self.loading.clone())
    }

    /// Waits for a whole first load. False if the publisher ended first.
    pub async fn wait_for_sync(&self) -> bool {
        self.synced.clone().wait_for(|synced| *synced).await.is_ok()
    }

    pub async fn wait_for_end(&self) {
        // It fails when the sender is gone, and cannot succeed.
        let _ = self.synced.clone().wait_for(|_| false).await;
    }

    /// `None` if the publisher has ended. Call it only after the sync.
    pub async fn feed(&self, topic: Topic) -> Option<Feed> {
        let (reply, feed) = oneshot::channel();
        self.orders.send(Order::Feed(topic, reply)).ok()?;
        feed.await.ok()
    }

    pub fn activity(&self, patience: Duration) -> Option<Activity> {
        let (reply, activity) = crossbeam_channel::bounded(1);
        self.orders.send(Order::Describe(reply)).ok()?;
        activity.recv_timeout(patience).ok()
    }

    pub fn stop(&self) {
        // It fails only if the publisher has ended already.
        let _ = self.orders.send(Order::Stop);
    }
}

pub struct Publisher {
    snapshot: Snapshot,
    watcher: Watcher,
    orders: Receiver<Order>,
    synced: watch::Sender<bool>,
    loading: watch::Sender<Option<Arc<Edition>>>,
    /// Made when first asked for, so that a kind nobody reads costs nothing.
    collections: HashMap<Topic, Collection>,
    made_since_sweep: usize,
    activity: Activity,
    table: Table,
    descriptors: Vec<DescriptorPool>,
    logger: Logger,
}

impl Publisher {
    pub fn new(
        store: &Store,
        table: Table,
        descriptors: Vec<DescriptorPool>,
        logger: Logger,
    ) -> (Self, Desk) {
        let (snapshot, watcher) = store.watch();
        // Each stream waits for its reply, and so has at most one order here.
        let (sender, orders) = crossbeam_channel::unbounded();
        let synced = watch::Sender::new(false);
        let loading = watch::Sender::new(None);
        let desk =
            Desk { orders: sender, synced: synced.subscribe(), loading: loading.subscribe() };
        let (collections, made_since_sweep) = (HashMap::new(), 0);
        let publisher = Self {
            snapshot,
            watcher,
            orders,
            synced,
            loading,
            collections,
            made_since_sweep,
            activity: Activity::default(),
            table,
            descriptors,
            logger,
        };
        (publisher, desk)
    }

    /// Runs until it is told to stop, or the store does.
    pub fn run(mut self) {
        self.logger.faults(&self.snapshot.health().faults);
        self.note_sync();
        let (updates, orders) = (self.watcher.ready().clone(), self.orders.clone());
        loop {
            let order = select_biased! {
                recv(orders) -> order => Some(order),
                recv(updates) -> _ => None,
            };
            // Taking an update on every turn keeps a run of orders from holding up edits.
            match self.watcher.try_recv() {
                Ok(update) => self.follow(&update),
                Err(TryRecvError::Empty) => {}
                Err(TryRecvError::Disconnected) => return,
            }
            match order {
                Some(Ok(Order::Feed(topic, reply))) => drop(reply.send(self.feed(topic))),
                Some(Ok(Order::Describe(reply))) => drop(reply.send(self.activity)),
                Some(Ok(Order::Stop) | Err(_)) => return,
                None => {}
            }
        }
    }

    fn follow(&mut self, update: &Update) {
        self.snapshot = update.snapshot().clone();
        if update.health_changed() {
            self.logger.faults(&update.raised());
            update.cleared().iter().for_each(|over| self.logger.info(format_args!("over: {over}")));
        }
        self.note_sync();
        self.note_activity(update);
        self.sweep();
        self.collections.values_mut().for_each(|collection| collection.follow(update));
    }

    fn note_activity(&mut self, update: &Update) {
        let activity = &mut self.activity;
        if update.changed_subscriptions().next().is_some() {
            activity.changed_at = Some(SystemTime::now());
        }
        if update.health_changed() && activity.is_synced {
            let is_failing = self.snapshot.health().status != Status::Live;
            activity.failing_since =
                is_failing.then(|| activity.failing_since.unwrap_or_else(Instant::now));
        }
    }

    fn note_sync(&mut self) {
        if *self.synced.borrow() {
            return;
        }
        if self.snapshot.health().status.is_synced() {
            self.logger.info(format_args!("synced: {} resources", self.snapshot.len()));
            self.synced.send_replace(true);
            (self.activity.is_synced, self.activity.changed_at) = (true, Some(SystemTime::now()));
            return;
        }
        // A load that is only under way is no news, unless a fault has to be taken back.
        let report = loading_report(&self.snapshot);
        if !report.faults.is_empty() || self.loading.borrow().is_some() {
            let edition = Edition::new(None, Some(report), false);
            self.loading.send_replace(Some(Arc::new(edition)));
        }
    }

    fn feed(&mut self, mut topic: Topic) -> Feed {
        if let (Kinds::One(kind), Form::Document) = (&mut topic.kinds, &topic.form)
            && let Some(name) = served_name(&self.snapshot, &self.table, kind)
        {
            *kind = name.into();
        }
        if self.made_since_sweep >= MAX_MADE_BETWEEN_SWEEPS {
            self.sweep();
        }
        let collection = self.collections.entry(topic).or_insert_with_key(|topic| {
            self.made_since_sweep += 1;
            Collection::new(topic.clone(), &self.snapshot, &self.descriptors, self.logger.clone())
        });
        collection.feed()
    }

    fn sweep(&mut self) {
        self.collections.retain(|_, collection| collection.is_needed());
        self.made_since_sweep = 0;
    }
}
