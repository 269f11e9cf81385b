//! New queries whose host already has data for them, from another instance or an earlier store.
//!
//! A first answer has no past by which to tell that Consul has lost its state. So it waits until
//! an older query, the witness, has been read again.

use std::time::Duration;

use liveconf_plugin_support::options::Kept;
use tokio::time::Instant;

use super::Mirror;
use super::dispatch::Ticket;
use super::feed::{Doubt, Feed, FeedId, Role, Tick, Urgency};

/// A host that hands a query over later than this after a loss has had newer data for it.
const RECENT: Duration = Duration::from_mins(5);
const WITNESS_PAUSE: Duration = Duration::from_millis(50);

#[derive(Default)]
pub struct Continuity {
    witness: Option<FeedId>,
    /// When the last read of the witness that was answered began.
    heard: Tick,
    /// When Consul was last found to have lost its state.
    pub lost_at: Option<Instant>,
}

impl Continuity {
    pub fn note_answer(&mut self, ticket: Ticket) {
        if self.witness == Some(ticket.feed) {
            self.heard = self.heard.max(ticket.started);
        }
    }
}

impl Mirror {
    pub(super) fn note_kept(&mut self, id: FeedId, kept: Kept) {
        let now = self.tick();
        let Some(feed) = self.feeds.get_mut(&id).filter(|it| it.answered.is_none()) else { return };
        if kept == Kept::Stale {
            return doubt(feed);
        }
        feed.unjudged_since = Some(now);
        if self.witness().is_none() {
            // The higher its index, the surer it is to fall.
            let fit = self.feeds.iter().filter(|(_, feed)| can_witness(feed));
            self.continuity.witness = fit.max_by_key(|(_, feed)| feed.index).map(|(id, _)| *id);
        }
        self.witness().into_iter().for_each(|witness| self.request_read(witness, Urgency::Now));
    }

    /// Whether a feed's answer must be asked for again, as it cannot be judged yet.
    pub(super) fn awaits_judgement(&mut self, id: FeedId) -> bool {
        let witness = self.witness();
        let Some(feed) = self.feeds.get_mut(&id) else { return false };
        let Some(since) = feed.unjudged_since.take() else { return false };
        if self.continuity.lost_at.is_some_and(|at| at.elapsed() < RECENT) {
            doubt(feed);
            self.request_read(id, Urgency::Now);
            return true;
        }
        let is_unheard = self.continuity.heard < since.max(self.interrupted);
        let Some(witness) = witness.filter(|_| is_unheard) else { return false };
        feed.unjudged_since = Some(since);
        self.request_read(witness, Urgency::Now);
        self.set_alarm(id, Some(WITNESS_PAUSE));
        true
    }

    fn witness(&self) -> Option<FeedId> {
        self.continuity.witness.filter(|id| self.feeds.get(id).is_some_and(|it| can_witness(it)))
    }
}

/// One with a failure of its own may never answer.
fn can_witness(feed: &Feed) -> bool {
    feed.role == Role::Data
        && feed.answered.is_some()
        && !feed.is_polled
        && feed.fault_place.as_ref().is_none_or(|place| *place != feed.query.to_string())
}

fn doubt(feed: &mut Feed) {
    (feed.doubt, feed.is_hollow) = (Some(Doubt::StateLost), false);
}
