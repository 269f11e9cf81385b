//! The second part of a round: delete the keys that have stayed away for their whole grace.

use std::time::{Duration, Instant};

use liveconf_core::FaultCode;

use super::Worker;
use crate::place::Place;
use crate::settings::{GRACE, PATIENCE};

/// A pause this long ends a run of removals, and a write this long is a slow one.
const LULL: Duration = Duration::from_millis(100);

impl Worker {
    pub(super) fn plan_expiry(&mut self, place: &Place) {
        self.parked.remove(place);
        match self.catalog.first_departure(place) {
            Some(since) => {
                self.expiries.set(place, since + GRACE);
                self.outbox.note_delete_due(since + GRACE);
            }
            None => self.expiries.cancel(place),
        }
    }

    /// Lets held deletes be tried again, now that files have changed.
    pub(super) fn unpark(&mut self) {
        let due = Instant::now() + LULL;
        std::mem::take(&mut self.parked).iter().for_each(|place| self.expiries.set(place, due));
    }

    pub(super) fn delete_departed(&mut self, now: Instant) {
        let due = self.expiries.take_due(now);
        let unsettled = !due.is_empty() && self.is_unsettled(now);
        let newcomers = if due.is_empty() { Vec::new() } else { self.unreadable_newcomers() };
        for place in due {
            let Some(since) = self.catalog.first_departure(&place) else { continue };
            let may_have_moved =
                newcomers.iter().any(|seen| (since - GRACE..since + GRACE).contains(seen));
            if may_have_moved || self.is_out_of_sight(&place) {
                self.parked.insert(place);
            } else if (unsettled && now < since + PATIENCE) || self.outbox.is_filling(now) {
                self.expiries.set(&place, now + LULL);
                self.outbox.note_delete_due(now + LULL);
            } else {
                self.expire(place, now);
            }
        }
        for place in std::mem::take(&mut self.catalog.needed) {
            self.read_again(&place);
            self.outbox.note_unread(&place);
        }
    }

    fn expire(&mut self, place: Place, now: Instant) {
        for key in self.catalog.expire(&place, now) {
            let batch = self.outbox.batch(&self.host);
            self.wanted.covering(key.as_key()).for_each(|s| batch.remove(s.id, key.as_key()));
        }
        if let Some(since) = self.catalog.next_departure(&place, now - GRACE) {
            self.expiries.set(&place, since + GRACE);
        } else if self.catalog.first_departure(&place).is_some() {
            self.parked.insert(place);
        }
    }

    /// When each file appeared that has never been read, and is closed to us or still open for
    /// writing. A resource that left its own file at that time may be in it.
    fn unreadable_newcomers(&self) -> Vec<Instant> {
        let denied = self
            .failures
            .current
            .iter()
            .filter(|(_, failure)| failure.fault.code == FaultCode::Denied);
        let denied = denied.map(|(place, failure)| (place, failure.since));
        let all = denied.chain(self.waiting.iter().map(|(place, wait)| (place, wait.since)));
        all.filter(|(place, _)| self.catalog.files_within(place).is_empty())
            .map(|(_, since)| since)
            .collect()
    }

    /// Whether we cannot tell what is in the file at present.
    fn is_out_of_sight(&self, place: &Place) -> bool {
        self.waiting.contains_key(place)
            || place.ancestors().any(|above| {
                self.failures.current.contains_key(&above) || self.signals.contains_key(&above)
            })
    }

    /// Whether something is under way that could cancel a delete: an `rm -r` that will end with
    /// the root, a slow write to the file that a resource is moving to, or an rsync that has yet to
    /// bring that file.
    fn is_unsettled(&self, now: Instant) -> bool {
        self.last_removal.is_some_and(|last| now - last < LULL)
            || self.tree.notifier.transfer_until.is_some_and(|until| now < until)
            || self.waiting.values().any(|wait| (LULL..PATIENCE).contains(&(now - wait.since)))
    }
}
