//! Which subscription is fed by which collection, and the batches that follow from each event.

mod feed;
mod holdings;
mod member;
mod routes;

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;
use liveconf_core::backend::{Batch, Host, Subscription};
use liveconf_core::{Fault, SubscriptionId};
use tokio::sync::mpsc::UnboundedSender;

use self::feed::Feed;
use self::holdings::Delivery;
use self::member::Member;
use crate::Order;
use crate::decode::Decoder;
use crate::lane::Response;
use crate::settings::Settings;
use crate::target::Target;

/// A NACK gives this many causes. The store's faults have them all.
const MAX_COMPLAINTS: usize = 5;

/// Never reused, so a lane cannot mistake a new feed for one that it carried.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FeedId(u64);

pub struct Mirror {
    host: Host,
    settings: Arc<Settings>,
    orders: UnboundedSender<Order>,
    decoder: Decoder,
    members: HashMap<SubscriptionId, Member>,
    feeds: HashMap<FeedId, Feed>,
    by_target: HashMap<Arc<Target>, FeedId>,
    last_feed: u64,
    /// New feeds that have no lane yet.
    unrouted: Vec<FeedId>,
}

/// What came of a response.
#[derive(Default)]
pub struct Receipt {
    pub had_data: bool,
    /// The cause for a NACK.
    pub complaint: Option<String>,
    /// How many of the resources now held it did not list.
    pub unmentioned: usize,
}

impl Mirror {
    pub fn new(host: Host, settings: Arc<Settings>, orders: UnboundedSender<Order>) -> Self {
        Self {
            host,
            decoder: Decoder::new(settings.clone()),
            settings,
            orders,
            members: HashMap::default(),
            feeds: HashMap::default(),
            by_target: HashMap::default(),
            last_feed: 0,
            unrouted: Vec::new(),
        }
    }

    pub fn subscribe(&mut self, subscriptions: Vec<Subscription>) {
        let batch = self.host.batch();
        let ids = subscriptions.iter().map(|subscription| subscription.id).collect_vec();
        for subscription in subscriptions {
            let Settings { table, protocol, .. } = &*self.settings;
            let (id, target) =
                (subscription.id, Target::new(table, *protocol, &subscription.selector));
            self.members.insert(id, Member::new(subscription));
            self.join(id, target, &batch);
        }
        self.commit(batch, &ids);
    }

    pub fn unsubscribe(&mut self, id: SubscriptionId) {
        self.leave_feeds(id);
        self.members.remove(&id);
    }

    pub fn has(&self, feed: FeedId) -> bool {
        self.feeds.contains_key(&feed)
    }

    pub fn known_versions(&self, feed: FeedId) -> BTreeMap<String, String> {
        let feed = self.feeds.get(&feed);
        feed.map(|feed| feed.known_versions(self.settings.protocol)).unwrap_or_default()
    }

    /// The next stream asks for the whole set, in case the list of versions was too long.
    pub fn forgo_resumption(&mut self, feed: FeedId) {
        self.feeds.entry(feed).and_modify(|feed| feed.may_resume = false);
    }

    /// Applies a response. None if its feed is no longer wanted.
    pub fn receive(&mut self, id: FeedId, response: Response, whole: bool) -> Option<Receipt> {
        let feed = self.feeds.get_mut(&id)?;
        if let Some(refusal) = feed.refusal_in(&response) {
            self.refuse(id, refusal);
            return Some(Receipt::default());
        }
        let Response { entries, removed, report, .. } = response;
        let had_data = !report.as_ref().is_some_and(|report| report.no_data);
        (feed.refusal, feed.failure, feed.report) = (None, None, report);
        let mut receipt = Receipt { had_data, ..Receipt::default() };
        let (batch, to) = (self.host.batch(), feed.members.clone());
        if had_data {
            for id in &to {
                self.members.entry(*id).and_modify(|one| one.name_kind(self.host, feed.kind()));
            }
            let (target, decoder, listed) = (&*feed.target, &mut self.decoder, entries.len());
            let mut delivery = Delivery { batch: &batch, to: &to, target, decoder };
            let complaints = if whole {
                feed.holdings.replace(entries, &mut delivery)
            } else {
                feed.holdings.amend(entries, &removed, &mut delivery)
            };
            (feed.loaded, feed.may_resume) = (true, true);
            receipt.unmentioned = feed.holdings.len().saturating_sub(listed);
            receipt.complaint =
                (!complaints.is_empty()).then(|| complaints.iter().take(MAX_COMPLAINTS).join("; "));
        }
        self.commit(batch, &to);
        Some(receipt)
    }

    /// Notes that the feeds' stream has failed. One that the server lacks stays simply absent.
    pub fn fail(&mut self, feeds: impl IntoIterator<Item = FeedId>, fault: &Fault) {
        let mut affected = Vec::new();
        for id in feeds {
            if let Some(feed) = self.feeds.get_mut(&id).filter(|feed| feed.refusal.is_none()) {
                feed.failure = Some(fault.clone());
                affected.extend(&feed.members);
            }
        }
        self.commit(self.host.batch(), &affected.into_iter().unique().collect_vec());
    }

    /// Notes that the server has no such collection. What it once held stays.
    pub fn refuse(&mut self, id: FeedId, fault: Fault) {
        let Some(feed) = self.feeds.get_mut(&id) else { return };
        (feed.refusal, feed.failure, feed.report) = (Some(fault), None, None);
        let (batch, affected) = (self.host.batch(), feed.members.clone());
        if feed.target.kind.is_empty() && !feed.loaded {
            affected.iter().for_each(|&member| self.browse(member, &batch));
        }
        self.commit(batch, &affected);
    }

    /// Moves a subscription to every kind from the extension's collection to those of the table.
    fn browse(&mut self, id: SubscriptionId, batch: &Batch) {
        self.leave_feeds(id);
        let Some(member) = self.members.get_mut(&id) else { return };
        member.browsing = true;
        let Settings { table, protocol, .. } = &*self.settings;
        for target in Target::all_known(table, *protocol, &member.selector) {
            self.join(id, target, batch);
        }
    }

    fn join(&mut self, id: SubscriptionId, target: Target, batch: &Batch) {
        let Some(member) = self.members.get_mut(&id) else { return };
        let target = Arc::new(target);
        let feed_id = *self.by_target.entry(target.clone()).or_insert_with(|| {
            self.last_feed += 1;
            self.unrouted.push(FeedId(self.last_feed));
            FeedId(self.last_feed)
        });
        let feed = self.feeds.entry(feed_id).or_insert_with(|| Feed::new(target));
        feed.members.push(id);
        member.feeds.push(feed_id);
        if feed.loaded {
            member.name_kind(self.host, feed.kind());
            let (target, decoder) = (&*feed.target, &mut self.decoder);
            feed.holdings.replay(&mut Delivery { batch, to: &[id], target, decoder });
        }
    }

    fn leave_feeds(&mut self, id: SubscriptionId) {
        let Some(member) = self.members.get_mut(&id) else { return };
        for feed_id in member.feeds.drain(..) {
            let Some(feed) = self.feeds.get_mut(&feed_id) else { continue };
            feed.members.retain(|other| *other != id);
            if feed.members.is_empty() {
                self.by_target.remove(&feed.target);
                self.feeds.remove(&feed_id);
            }
        }
    }

    /// Commits a batch together with the health of the subscriptions that it bears on.
    fn commit(&mut self, batch: Batch, affected: &[SubscriptionId]) {
        self.route_new_feeds();
        for id in affected {
            if let Some(member) = self.members.get_mut(id) {
                let feeds = member.feeds.iter().filter_map(|feed| self.feeds.get(feed)).collect();
                member.settle(&batch, feeds);
            }
        }
        batch.commit();
    }
}
