//! Dividing the budget: which feeds get a watch of their own.

use std::cmp::Reverse;
use std::time::Duration;

use liveconf_plugin_support::http::STREAMS_PER_CONNECTION;
use tokio::time::Instant;

use super::Mirror;
use super::feed::{Feed, FeedId, Role};
use crate::query::Family;

/// Subscriptions come in waves, and a watch cannot be taken back, so planning waits for a lull.
const LULL: Duration = Duration::from_millis(50);
const LONGEST_DELAY: Duration = Duration::from_secs(1);

/// When the budget is short: the seats kept for signals, and those kept so that a query that has
/// just changed gets a watch without waiting for another to drain.
const SIGNAL_SEATS: usize = 4;
const SPARE_SEATS: usize = 4;

impl Mirror {
    pub(super) fn plan_soon(&mut self) {
        let now = Instant::now();
        self.plan_due.get_or_insert((now + LULL, now + LONGEST_DELAY));
    }

    pub(super) fn plan_once_settled(&mut self) {
        self.plan_soon();
        if let Some((at, latest)) = &mut self.plan_due {
            *at = (Instant::now() + LULL).min(*latest);
        }
    }

    pub(super) fn plan(&mut self) {
        // Only an answer shows whether the agent speaks HTTP/2, and the first asks for a plan.
        if self.feeds.values().all(|feed| feed.answered.is_none()) {
            return self.groups.clear();
        }
        let per_connection =
            if self.api.reads.is_multiplexed() { STREAMS_PER_CONNECTION } else { 1 };
        let seats = self.budget.limit() * per_connection;
        let once = self.api.settings.once;
        let needs_watch =
            |feed: &Feed| feed.role == Role::Data && feed.is_live(once) && !feed.is_polled;
        let needy: Vec<_> = self.ids_where(needs_watch);

        let is_short = needy.len() > seats;
        let kept = |count: usize| if is_short { count.min(seats / 2) } else { 0 };
        let room = seats - kept(SIGNAL_SEATS + SPARE_SEATS);
        let mut ranked = self.arrange_shares(&needy, room);
        let mut loners: Vec<_> = needy.iter().filter(|id| self.feeds[id].share.is_none()).collect();
        loners.sort_by_cached_key(|&id| (Reverse(merit(&self.feeds[id])), id));
        ranked.extend(loners);
        ranked.truncate(room);

        self.feeds.values_mut().for_each(|feed| feed.deserves_seat = feed.role == Role::Signal);
        for id in &ranked {
            self.feeds.entry(*id).and_modify(|feed| feed.deserves_seat = true);
        }
        for feed in self.feeds.values_mut().filter(|feed| feed.watch.is_none()) {
            feed.is_seated &= feed.deserves_seat;
        }
        let signals = self.ids_where(|feed| feed.is_seated && feed.role == Role::Signal).len();
        self.seat(&ranked, seats - kept(SIGNAL_SEATS).saturating_sub(signals));
        let signals = self.arrange_groups(&needy);
        self.seat(&signals, seats);
        self.review_groups();
    }

    /// Seats feeds in order, while fewer than `limit` seats are taken.
    fn seat(&mut self, ids: &[FeedId], limit: usize) {
        let mut taken = self.draining + self.feeds.values().filter(|feed| feed.is_seated).count();
        for &id in ids {
            let Some(feed) = self.feeds.get_mut(&id).filter(|feed| !feed.is_seated) else {
                continue;
            };
            if taken >= limit {
                return;
            }
            taken += 1;
            (feed.is_seated, feed.deserves_seat) = (true, true);
            if feed.role != Role::Data {
                feed.cursor.reset();
            }
            let is_busy = feed.is_reading || feed.queued.is_some();
            if !is_busy && (feed.role != Role::Data || !feed.is_failing()) {
                self.resume(id);
            }
        }
    }

    /// A seat changes hands only when its watch has returned.
    pub(super) fn give_up_undeserved_seat(&mut self, id: FeedId) {
        if let Some(feed) = self.feeds.get_mut(&id).filter(|feed| !feed.deserves_seat) {
            feed.is_seated = false;
            self.plan_soon();
        }
    }

    pub(super) fn ids_where(&self, test: impl Fn(&Feed) -> bool) -> Vec<FeedId> {
        self.feeds.iter().filter(|(_, feed)| test(feed)).map(|(id, _)| *id).collect()
    }
}

/// First those that no signal covers, then those that changed last, then those already watched.
/// Keys come last, since they are cheap to read again.
fn merit(feed: &Feed) -> impl Ord + use<> {
    let family = feed.query.what.family();
    (family == Family::Other, feed.changed, feed.is_seated, feed.key().is_none())
}
