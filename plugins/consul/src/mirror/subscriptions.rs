//! Which subscriptions want which feeds, and handing them the changes.

use foldhash::{HashMap, HashSet};
use liveconf_core::backend::Subscription;
use liveconf_core::{Fault, Item, Key, SubscriptionId};

use super::Mirror;
use super::feed::{FeedId, Member, Role, Urgency};
use crate::items::Change;
use crate::query::{Params, Query, What};
use crate::resolve::resolve;

/// One subscription.
pub struct Set {
    namespace: String,
    keeps_watching: bool,
    feeds: HashSet<FeedId>,
    /// How many of its feeds have yet to answer.
    waiting: usize,
    follower: Option<Box<Follower>>,
}

/// For a subscription to the instances of every service in the catalog.
struct Follower {
    catalog: FeedId,
    filters: Params,
    name_prefix: String,
    services: HashMap<String, FeedId>,
}

impl Mirror {
    pub(super) fn subscribe(&mut self, Subscription { id, selector }: Subscription) {
        let target = match resolve(&selector, &self.api.settings) {
            Ok(target) => target,
            Err(fault) => {
                self.outbox.batch().raise(id, &fault);
                return self.outbox.batch().synced(id);
            }
        };
        if target.kind != selector.kind {
            self.host.name_kind(id, target.kind);
        }
        let feeds: Vec<_> =
            target.queries.into_iter().map(|query| self.feed_for(Role::Data, query)).collect();
        if let Some(kept) = target.kept {
            feeds.iter().for_each(|&feed| self.note_kept(feed, kept));
        }
        let follower = target.each_service.map(|filters| {
            let (name_prefix, services) = (selector.name_prefix, HashMap::default());
            Box::new(Follower { catalog: feeds[0], filters, name_prefix, services })
        });
        let (namespace, keeps_watching) = (selector.namespace, target.keeps_watching);
        let set =
            Set { namespace, keeps_watching, feeds: HashSet::default(), waiting: 0, follower };
        self.sets.insert(id, set);
        feeds.into_iter().for_each(|feed| self.join(id, feed));
    }

    pub(super) fn unsubscribe(&mut self, id: SubscriptionId) {
        for feed in self.sets.remove(&id).into_iter().flat_map(|set| set.feeds) {
            self.leave(id, feed);
        }
    }

    /// No bodies are kept, so a newcomer needs a read even if the feed is being watched.
    fn join(&mut self, id: SubscriptionId, feed_id: FeedId) {
        let (Some(set), Some(feed)) = (self.sets.get_mut(&id), self.feeds.get_mut(&feed_id)) else {
            return;
        };
        set.feeds.insert(feed_id);
        set.waiting += 1;
        feed.members.push(Member { id, is_new: true, keeps_watching: set.keeps_watching });
        self.request_read(feed_id, Urgency::Now);
        self.plan_once_settled();
    }

    fn leave(&mut self, id: SubscriptionId, feed_id: FeedId) {
        let Some(feed) = self.feeds.get_mut(&feed_id) else { return };
        feed.members.retain(|member| member.id != id);
        if feed.members.is_empty() {
            self.drop_feed(feed_id);
        }
        self.plan_once_settled();
    }

    /// Sends a feed's change to its members, and clears its fault.
    pub(super) fn publish(&mut self, feed_id: FeedId, change: &Change) {
        self.clear_fault(feed_id);
        let Some(feed) = self.feeds.get_mut(&feed_id) else { return };
        let (kind, is_ordered) = (feed.query.what.kind(), feed.query.is_ordered());
        let mut touched = Vec::new();
        for member in &mut feed.members {
            let (id, is_new) = (member.id, std::mem::take(&mut member.is_new));
            let Some(set) = self.sets.get_mut(&id) else { continue };
            if !is_new && !change.is_news {
                continue;
            }
            set.waiting -= usize::from(is_new);
            let is_catalog = set.follower.as_ref().is_some_and(|it| it.catalog == feed_id);
            touched.push((id, is_new, is_catalog || feed.holdings.is_empty()));
            if is_catalog {
                continue;
            }

            let (batch, namespace) = (self.outbox.batch(), &*set.namespace);
            if is_ordered {
                batch.replace_ordered(id);
            }
            for name in &change.removed {
                batch.remove(id, Key::new(kind, namespace, name));
            }
            for (entry, _) in change.entries.iter().filter(|it| it.1 || is_new || is_ordered) {
                let item = Item {
                    kind,
                    namespace,
                    name: &entry.name,
                    body: &entry.body,
                    revision: &entry.revision,
                    expires: entry.expires,
                    sensitive: entry.sensitive,
                    ..Item::default()
                };
                batch.put(id, &item);
            }
        }
        for (id, is_new, may_alter_services) in touched {
            if may_alter_services {
                self.follow_catalog(id);
            }
            if is_new && self.sets.get(&id).is_some_and(|set| set.waiting == 0) {
                self.outbox.batch().synced(id);
            }
        }
        // The store takes one full set for a subscription in a batch.
        if is_ordered {
            self.outbox.commit();
        }
    }

    pub(super) fn raise(&mut self, feed_id: FeedId, fault: &Fault) {
        self.clear_fault(feed_id);
        let Some(feed) = self.feeds.get_mut(&feed_id) else { return };
        feed.fault_place = Some(fault.place.clone());
        for member in &feed.members {
            self.outbox.batch().raise(member.id, fault);
        }
    }

    fn clear_fault(&mut self, feed_id: FeedId) {
        let feed = self.feeds.get_mut(&feed_id);
        let Some(place) = feed.and_then(|feed| feed.fault_place.take()) else { return };
        for member in &self.feeds[&feed_id].members {
            // Another of the subscription's feeds may have a fault of the whole agent too.
            let has_same = |other| self.feeds[other].fault_place.as_ref() == Some(&place);
            if !self.sets[&member.id].feeds.iter().any(has_same) {
                self.outbox.batch().clear(member.id, &place);
            }
        }
    }

    /// Adds the catalog's new services. One that has left it stays until its own query is empty,
    /// which is checked as any other emptiness is.
    fn follow_catalog(&mut self, id: SubscriptionId) {
        let Some(set) = self.sets.get_mut(&id) else { return };
        let Some(follower) = &mut set.follower else { return };
        let Some(catalog) = self.feeds.get(&follower.catalog) else { return };
        let listed = catalog.holdings.names();
        let listed: HashSet<_> =
            listed.filter(|it| it.starts_with(&follower.name_prefix)).collect();
        let is_over = |name: &String, feed: &mut FeedId| {
            let feed = &self.feeds[feed];
            let is_settled = feed.fault_place.is_none() && !feed.has_new_members();
            is_settled && feed.holdings.is_empty() && !listed.contains(&**name)
        };
        let over: Vec<_> = follower.services.extract_if(is_over).map(|(_, feed)| feed).collect();
        set.feeds.retain(|feed| !over.contains(feed));
        let new = listed.into_iter().filter(|name| !follower.services.contains_key(*name));
        let new: Vec<_> = new.map(String::from).collect();
        let (scope, filters) = (catalog.query.scope.clone(), follower.filters.clone());

        over.into_iter().for_each(|feed| self.leave(id, feed));
        for name in new {
            let (what, filters) = (What::Instances(name.clone()), filters.clone());
            let feed = self.feed_for(Role::Data, Query { what, scope: scope.clone(), filters });
            self.join(id, feed);
            if let Some(follower) = self.sets.get_mut(&id).and_then(|set| set.follower.as_mut()) {
                follower.services.insert(name, feed);
            }
        }
    }
}
