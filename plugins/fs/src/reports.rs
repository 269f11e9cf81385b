//! Decides when the store hears of a fault.

use std::time::Instant;

use foldhash::HashMap;
use liveconf_core::backend::Batch;
use liveconf_core::{Fault, FaultCode, SubscriptionId};

use crate::place::Place;
use crate::settings::GRACE;
use crate::timers::Timers;

/// A typo is reported at once. A missing file or a collision is also a normal step of a save or
/// a move, so it is reported only if it lasts.
#[derive(Default)]
pub struct Reports {
    /// The name that each place's faults were raised under.
    raised: HashMap<Place, String>,
    pub delayed: Timers,
}

impl Reports {
    /// Every place that has a fault, raised or delayed.
    pub fn places(&self) -> Vec<Place> {
        self.raised.keys().chain(self.delayed.places()).cloned().collect()
    }

    /// Brings the store up to date on one place.
    pub fn update(&mut self, place: &Place, faults: &[Fault], urgent: bool, batch: &Batch) {
        let earlier = self.raised.remove(place);
        if let Some(name) = &earlier {
            batch.clear(SubscriptionId::EVERY, name);
        }
        let Some(first) = faults.first() else { return self.delayed.cancel(place) };
        let invalid = faults.iter().any(|fault| fault.code == FaultCode::Invalid);
        if urgent || invalid || earlier.is_some() {
            self.delayed.cancel(place);
            self.raised.insert(place.clone(), first.place.clone());
            faults.iter().for_each(|fault| batch.raise(SubscriptionId::EVERY, fault));
        } else if !self.delayed.is_set(place) {
            self.delayed.set(place, Instant::now() + GRACE);
        }
    }
}
