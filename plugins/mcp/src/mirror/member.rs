//! One subscription: the feeds that fill it, and what the store has been told of its health.

use liveconf_core::backend::{Batch, Host, Subscription};
use liveconf_core::{Fault, FaultCode, Selector, SubscriptionId};

use super::FeedId;
use super::feed::Feed;

pub struct Member {
    id: SubscriptionId,
    pub selector: Selector,
    pub feeds: Vec<FeedId>,
    /// It is for every kind on a server that is not liveconf, and takes whichever of the table's
    /// collections are there.
    pub browsing: bool,
    kind: String,
    synced: bool,
    raised: Vec<Fault>,
}

impl Member {
    pub fn new(Subscription { id, selector }: Subscription) -> Self {
        let kind = selector.kind.clone();
        Self { id, selector, feeds: vec![], browsing: false, kind, synced: false, raised: vec![] }
    }

    pub fn name_kind(&mut self, host: Host, kind: &str) {
        let kind = if kind.is_empty() { &self.selector.kind } else { kind };
        if !self.selector.kind.is_empty() && self.kind != kind {
            host.name_kind(self.id, kind);
            self.kind = kind.into();
        }
    }

    /// Brings the subscription's sync and faults up to date.
    pub fn settle(&mut self, batch: &Batch, mut feeds: Vec<&Feed>) {
        if self.browsing {
            feeds.retain(|feed| feed.loaded || feed.refusal.is_none());
        }
        let ends_first_load =
            !self.synced && !feeds.is_empty() && feeds.iter().all(|feed| feed.loaded);
        let mut faults: Vec<_> =
            feeds.iter().flat_map(|feed| feed.holdings.strays()).cloned().collect();
        if ends_first_load {
            batch.synced(self.id);
            self.synced = true;
        }
        if feeds.is_empty() {
            let cause = "the server has none of the collections in the table of kinds";
            faults.push(Fault::new(FaultCode::Absent, self.selector.to_string(), cause));
        } else {
            faults.extend(feeds.iter().flat_map(|feed| feed.troubles()));
        }

        faults.sort();
        faults.dedup();
        if faults != self.raised {
            self.raised.iter().for_each(|old| batch.clear(self.id, &old.place));
            faults.iter().for_each(|fault| batch.raise(self.id, fault));
            self.raised = faults;
        }
    }
}
