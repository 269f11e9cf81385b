//! A subscription's faults.

use std::collections::BTreeSet;

use liveconf_core::backend::{Batch, Host};
use liveconf_core::{Fault, SubscriptionId};
use parking_lot::Mutex;

use crate::api::Failure;

pub struct Alarms {
    host: Host,
    id: SubscriptionId,
    places: Mutex<BTreeSet<String>>,
}

/// A fault that names the verb and the resource, as an RBAC rule would.
pub fn cannot(verb: &str, resource: &str, failure: &Failure) -> Fault {
    Fault::new(failure.fault_code(), resource, format_args!("cannot {verb}: {failure}"))
}

impl Alarms {
    pub fn new(host: Host, id: SubscriptionId) -> Self {
        Self { host, id, places: Mutex::default() }
    }

    /// Raises a fault beside those at other places.
    pub fn raise(&self, fault: &Fault) {
        self.raise_in(self.host.batch(), fault);
    }

    /// Raises a fault that takes the place of all the others.
    pub fn raise_only(&self, fault: &Fault) {
        let batch = self.host.batch();
        self.clear_all(&batch);
        self.raise_in(batch, fault);
    }

    pub fn raise_in_place_of(&self, place: &str, fault: &Fault) {
        let batch = self.host.batch();
        self.clear_in(&batch, place);
        self.raise_in(batch, fault);
    }

    pub fn clear(&self, place: &str) {
        if self.places.lock().contains(place) {
            let batch = self.host.batch();
            self.clear_in(&batch, place);
            batch.commit();
        }
    }

    pub fn clear_in(&self, batch: &Batch, place: &str) {
        if self.places.lock().remove(place) {
            batch.clear(self.id, place);
        }
    }

    pub fn clear_all(&self, batch: &Batch) {
        let places = std::mem::take(&mut *self.places.lock());
        places.iter().for_each(|place| batch.clear(self.id, place));
    }

    fn raise_in(&self, batch: Batch, fault: &Fault) {
        self.places.lock().insert(fault.place.clone());
        batch.raise(self.id, fault);
        batch.commit();
    }
}
