//! At most one deadline for each place.

use std::collections::BTreeSet;
use std::time::Instant;

use foldhash::HashMap;

use crate::place::Place;

#[derive(Default)]
pub struct Timers {
    by_place: HashMap<Place, Instant>,
    by_time: BTreeSet<(Instant, Place)>,
}

impl Timers {
    pub fn set(&mut self, place: &Place, due: Instant) {
        self.cancel(place);
        self.by_place.insert(place.clone(), due);
        self.by_time.insert((due, place.clone()));
    }

    pub fn cancel(&mut self, place: &Place) {
        if let Some(due) = self.by_place.remove(place) {
            self.by_time.remove(&(due, place.clone()));
        }
    }

    pub fn is_set(&self, place: &Place) -> bool {
        self.by_place.contains_key(place)
    }

    pub fn places(&self) -> impl Iterator<Item = &Place> {
        self.by_place.keys()
    }

    pub fn next(&self) -> Option<Instant> {
        self.by_time.first().map(|(due, _)| *due)
    }

    pub fn take_due(&mut self, now: Instant) -> Vec<Place> {
        let due = self.by_time.iter().take_while(|(due, _)| *due <= now);
        let due: Vec<_> = due.map(|(_, place)| place.clone()).collect();
        due.iter().for_each(|place| self.cancel(place));
        due
    }
}
