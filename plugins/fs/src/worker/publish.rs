//! The last part of a round: commit the batch, unless it is only part of something.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use liveconf_core::backend::{Batch, Host, Subscription};

use super::Worker;
use crate::place::Place;
use crate::settings::{GRACE, PATIENCE};

/// The batch that is being filled, and the reasons to keep it open.
///
/// A first load and a swapped folder are each one revision, however many rounds they take.
#[derive(Default)]
pub struct Outbox {
    batch: Option<Batch>,
    /// The subscriptions that have not synced.
    loading: Vec<Subscription>,
    swap: Option<Swap>,
    /// Files of the load or the swap that could not be read yet.
    unread: BTreeMap<Place, ()>,
    /// Since when the batch has been kept open because whole folders are changing.
    deferred_since: Option<Instant>,
}

/// However long files keep coming back, a swap is published after this.
const LONGEST_SWAP: Duration = Duration::from_mins(1);

struct Swap {
    since: Instant,
    /// When a file that it had removed last came back, as they do while a folder is copied in.
    last_return: Instant,
    /// When the last of its deletes is due.
    deletes_due: Option<Instant>,
}

impl Swap {
    fn deadline(&self) -> Instant {
        (self.last_return + PATIENCE).min(self.since + LONGEST_SWAP)
    }
}

impl Outbox {
    pub fn batch(&mut self, host: &Host) -> &Batch {
        self.batch.get_or_insert_with(|| host.batch())
    }

    pub fn begin_load(&mut self, subscriptions: &[Subscription]) {
        self.loading.extend_from_slice(subscriptions);
    }

    pub fn is_loading(&self) -> bool {
        !self.loading.is_empty()
    }

    pub fn begin_swap(&mut self) {
        let now = Instant::now();
        self.swap.get_or_insert(Swap { since: now, last_return: now, deletes_due: None });
    }

    pub fn note_return(&mut self, now: Instant) {
        if let Some(swap) = &mut self.swap {
            swap.last_return = now;
        }
    }

    /// Whether a folder that was swapped in is still being filled.
    pub fn is_filling(&self, now: Instant) -> bool {
        self.swap.as_ref().is_some_and(|swap| now < swap.last_return + GRACE)
    }

    pub fn note_delete_due(&mut self, due: Instant) {
        if let Some(swap) = &mut self.swap {
            swap.deletes_due = swap.deletes_due.max(Some(due));
        }
    }

    pub fn note_unread(&mut self, place: &Place) {
        if self.is_loading() || self.swap.is_some() {
            self.unread.insert(place.clone(), ());
        }
    }

    pub fn note_settled(&mut self, place: &Place) {
        self.unread.remove(place);
    }

    pub fn unread_within(&self, place: &Place) -> Vec<Place> {
        place.within(&self.unread)
    }

    /// When to stop waiting for the rest of a swap.
    pub fn deadline(&self) -> Option<Instant> {
        self.swap.as_ref().map(Swap::deadline)
    }

    /// `next_expiry` is that of the first delete that has not been dealt with.
    fn is_complete(
        &mut self,
        now: Instant,
        next_expiry: Option<Instant>,
        folders_changing: bool,
    ) -> bool {
        self.swap.take_if(|swap| {
            let deleting = next_expiry.is_some() && next_expiry <= swap.deletes_due;
            (!deleting && self.unread.is_empty()) || now >= swap.deadline()
        });
        if self.swap.is_some() || (self.is_loading() && !self.unread.is_empty()) {
            return false;
        }
        // What was read may be partly from before that change and partly from after it.
        if folders_changing && now < *self.deferred_since.get_or_insert(now) + PATIENCE {
            return false;
        }
        self.deferred_since = None;
        self.unread.clear();
        true
    }
}

impl Worker {
    pub(super) fn publish(&mut self, now: Instant) {
        let overdue = self.reports.delayed.take_due(now);
        let folders_changing = self.signals.keys().any(|place| self.tree.is_folder(place));
        overdue.iter().for_each(|place| self.report(place, true));
        if !self.outbox.is_complete(now, self.expiries.next(), folders_changing) {
            return;
        }

        let loading = self.outbox.is_loading();
        let mut changed = self.catalog.take_faults_changed();
        changed.append(&mut self.failures.changed);
        if loading {
            changed.extend(self.reports.places());
        }
        changed.iter().for_each(|place| self.report(place, loading));
        for subscription in std::mem::take(&mut self.outbox.loading) {
            self.outbox.batch(&self.host).synced(subscription.id);
            self.doubt_subscription(subscription);
        }
        self.doubt_new_kinds(loading);
        self.doubt_emptiness();
        if let Some(batch) = self.outbox.batch.take() {
            batch.commit();
        }
    }

    fn report(&mut self, place: &Place, urgent: bool) {
        let faults = match self.failures.current.get(place) {
            Some(failure) => vec![failure.fault.clone()],
            None => self.catalog.faults(place, &self.settings.shown_root),
        };
        self.reports.update(place, &faults, urgent, self.outbox.batch(&self.host));
    }
}
