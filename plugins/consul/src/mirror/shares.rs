//! Prefix reads that serve many key queries.
//!
//! A share only ever gives its riders a value. That a key is missing or denied is always learnt
//! from a read of the key itself, so the answers are those of one watch for each key.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use foldhash::HashMap;
use tokio::time::Instant;

use super::Mirror;
use super::dispatch::Ticket;
use super::feed::{Feed, FeedId, Role, Urgency};
use super::fold::fold;
use crate::api::{Answer, Ask, Failure, Reach};
use crate::items::{KeyHead, elements};
use crate::query::{Params, Query, What};

/// A shared tree may be this many times the size of what its riders want, plus some slack.
const MAX_EXCESS: usize = 4;
const NAMES_SLACK: usize = 2 << 10;
const BODY_SLACK: usize = 64 << 10;
/// The JSON around a name in a listing, and around a value in a tree.
const NAME_OVERHEAD: usize = 8;
const ENTRY_OVERHEAD: usize = 256;

const UNSHAREABLE_FOR: Duration = Duration::from_mins(30);

/// While Consul remembers a deletion under a prefix, deleting a parent tree does not wake the
/// prefix's watch. For that long, the watch is short.
const TOMBSTONE_LIFE: Duration = Duration::from_mins(20);
const WARY_WAIT: Duration = Duration::from_secs(5);

impl Mirror {
    /// Folds keys into shares if `needy` do not fit in `room`. Gives the shares, largest first.
    pub(super) fn arrange_shares(&mut self, needy: &[FeedId], room: usize) -> Vec<FeedId> {
        self.unshareable.retain(|_, since| since.elapsed() < UNSHAREABLE_FOR);
        let chosen = if needy.len() > room { self.choose_shares(needy, room) } else { Vec::new() };

        let earlier: HashMap<_, _> = (self.feeds.iter_mut())
            .filter_map(|(id, feed)| Some((*id, feed.share.take()?)))
            .collect();
        let mut shares = Vec::new();
        for (query, riders) in chosen {
            let id = self.feed_for(Role::Share, query);
            for rider in &riders {
                self.feeds.entry(*rider).and_modify(|rider| rider.share = Some(id));
            }
            // A newcomer may have missed a change that the share has delivered already.
            if self.feeds[&id].is_seated && riders.iter().any(|it| earlier.get(it) != Some(&id)) {
                self.request_read(id, Urgency::Now);
            }
            self.feeds.entry(id).and_modify(|share| share.riders = riders);
            shares.push(id);
        }
        for id in self.ids_where(|feed| feed.role == Role::Share) {
            if !shares.contains(&id) {
                self.drop_feed(id);
            }
        }
        shares
    }

    fn choose_shares(&self, needy: &[FeedId], room: usize) -> Vec<(Query, Vec<FeedId>)> {
        let mut scopes = BTreeMap::<&Params, Vec<(&str, FeedId)>>::new();
        for &id in needy {
            let feed = &self.feeds[&id];
            if let Some(key) = feed.key() {
                scopes.entry(&feed.query.scope).or_default().push((key, id));
            }
        }
        // Keys make way for the other queries, unless even that would not be enough.
        let total: usize = scopes.values().map(Vec::len).sum();
        let left = room.saturating_sub(needy.len() - total);
        let seats = if left > 0 { left } else { room.div_ceil(4) };

        let mut chosen = Vec::new();
        for (scope, mut riders) in scopes {
            riders.sort_unstable();
            let keys: Vec<_> = riders.iter().map(|(key, _)| *key).collect();
            let tree = |prefix: &str| Query::new(What::Tree(prefix.into()), scope);
            let refused = |prefix: &str| {
                let tree = tree(prefix);
                tree.what.check_name().is_err() || self.unshareable.contains_key(&tree)
            };
            for fold in fold(&keys, (seats * keys.len() / total).max(1), refused) {
                let ids: Vec<_> = riders[fold.keys].iter().map(|(_, id)| *id).collect();
                chosen.push((tree(fold.prefix), ids));
            }
        }
        chosen.sort_by_key(|(_, riders)| Reverse(riders.len()));
        chosen.truncate(room);
        chosen
    }

    /// Keeps a few keys from downloading a huge tree.
    pub(super) fn bound_share(&self, share: &Feed, ask: &mut Ask) {
        let riders = || share.riders.iter().filter_map(|id| self.feeds.get(id));
        let names: usize = riders().map(|it| it.key().map_or(0, str::len) + NAME_OVERHEAD).sum();
        let bodies: usize = riders().map(|rider| rider.size.max(ENTRY_OVERHEAD)).sum();
        ask.max_size = Some(MAX_EXCESS * bodies + BODY_SLACK);
        ask.max_names_size = share.answered.is_none().then_some(MAX_EXCESS * names + NAMES_SLACK);
    }

    pub(super) fn wait_of(&self, feed: &Feed) -> Duration {
        let is_wary = feed.wary_until.is_some_and(|until| until > Instant::now());
        if is_wary { self.api.settings.wait.min(WARY_WAIT) } else { self.api.settings.wait }
    }

    /// Gives whether any rider had news.
    pub(super) fn accept_share(
        &mut self,
        ticket: Ticket,
        floor: u64,
        answer: &Answer,
    ) -> Result<bool, Failure> {
        let entries = if answer.is_empty() { Ok(Vec::new()) } else { elements(&answer.body) };
        let mut found = HashMap::default();
        for entry in entries.map_err(Failure::malformed)? {
            let head = KeyHead::parse(entry).map_err(Failure::malformed)?;
            found.insert(head.key, (head.modify_index, entry));
        }

        let (mut is_news, mut has_lost_keys) = (false, false);
        let started = if answer.state_lost { self.tick() } else { ticket.started };
        for id in self.feeds[&ticket.feed].riders.clone() {
            let Some(rider) = self.feeds.get_mut(&id) else { continue };
            let is_held = !rider.holdings.is_empty();
            let is_settled = is_held && rider.fault_place.is_none() && !rider.has_new_members();
            match rider.key().and_then(|key| found.get(key)) {
                Some(&(index, _)) if index == rider.index && is_settled => {}
                Some(&(index, entry)) if index >= rider.index => {
                    is_news = true;
                    let ticket = Ticket { feed: id, started, floor };
                    if let Err(failure) = self.accept(ticket, None, &Answer::of_key(index, entry)) {
                        self.fail(id, &failure);
                    }
                }
                // A read in flight may yet bring a value that is gone by now.
                None if !rider.is_reading && (!is_held || rider.fault_place.is_some()) => {}
                entry => {
                    (is_news, rider.reads_alone) = (true, true);
                    has_lost_keys |= is_held && entry.is_none();
                    self.request_read(id, Urgency::Now);
                }
            }
        }

        let newest = found.values().map(|(index, _)| *index).max();
        if has_lost_keys || (newest.is_some() && answer.index > newest) {
            let until = Some(Instant::now() + TOMBSTONE_LIFE);
            self.feeds.entry(ticket.feed).and_modify(|share| {
                share.wary_until = if has_lost_keys { until } else { share.wary_until.or(until) };
            });
        }
        // A parent tree may be gone, and other shares may have slept through it.
        if has_lost_keys && found.is_empty() {
            for id in self.ids_where(|feed| feed.role == Role::Share && feed.watch.is_some()) {
                self.request_read(id, Urgency::Later);
            }
        }
        Ok(is_news)
    }

    /// The riders read for themselves, and so each gets the fault that it would have had alone.
    pub(super) fn fail_share(&mut self, id: FeedId, failure: &Failure) {
        let Some(share) = self.feeds.get(&id) else { return };
        let (query, riders) = (share.query.clone(), share.riders.clone());
        if failure.reach == Reach::Query {
            self.unshareable.insert(query, Instant::now());
            self.drop_feed(id);
            return self.plan_soon();
        }
        for rider in riders {
            if self.feeds.get(&rider).is_some_and(|rider| !rider.is_failing()) {
                self.request_read(rider, Urgency::Later);
            }
        }
    }
}
