//! Places that cannot be read. What they last held stays in the store.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, ErrorKind};
use std::time::{Duration, Instant};

use liveconf_core::{Fault, FaultCode};

use super::Worker;
use crate::place::Place;
use crate::settings::RETRY;

const SLOWEST_RETRY: Duration = Duration::from_secs(15);

#[derive(Default)]
pub struct Failures {
    pub current: BTreeMap<Place, Failure>,
    /// Those that the store has not been brought up to date on.
    pub changed: BTreeSet<Place>,
}

pub struct Failure {
    pub fault: Fault,
    pub since: Instant,
}

impl Worker {
    pub(super) fn fail(&mut self, place: &Place, error: &io::Error) {
        let lasted = self.note_failure(place, error).elapsed();
        // Nothing tells us when a file limit eases or a disk comes back.
        self.revisits.set(place, Instant::now() + (lasted / 4).clamp(RETRY, SLOWEST_RETRY));
    }

    /// Gives the time since which the place has been failing.
    pub(super) fn note_failure(&mut self, place: &Place, error: &io::Error) -> Instant {
        let code = match error.kind() {
            ErrorKind::PermissionDenied => FaultCode::Denied,
            ErrorKind::FileTooLarge => FaultCode::Invalid,
            _ => FaultCode::Unavailable,
        };
        let shown = place.shown(&self.settings.shown_root);
        let fault = Fault::new(code, shown, format_args!("cannot be read: {error}"));
        let earlier = self.failures.current.get(place);
        let since = earlier.map_or_else(Instant::now, |earlier| earlier.since);
        if earlier.is_none_or(|earlier| earlier.fault != fault) {
            self.failures.current.insert(place.clone(), Failure { fault, since });
            self.failures.changed.insert(place.clone());
        }
        self.outbox.note_settled(place);
        since
    }

    pub(super) fn clear_failure(&mut self, place: &Place) {
        if self.failures.current.remove(place).is_some() {
            self.failures.changed.insert(place.clone());
            // A folder that has just come back may not be filled yet.
            for file in self.catalog.files_within(place) {
                self.catalog.restart_grace(&file, Instant::now());
                self.plan_expiry(&file);
            }
        }
    }
}
