//! The connections that blocking queries may hold.

use std::sync::Arc;
use std::time::Duration;

use liveconf_plugin_support::blocking::Budget;
use parking_lot::Mutex;
use tokio::time::Instant;

/// How many are kept for signals, each of which stands in for many watches.
const FOR_SIGNALS: usize = 8;

pub struct Seats(Arc<Mutex<State>>);

struct State {
    budget: Budget,
    taken: usize,
}

/// The right to one blocking request.
pub struct Seat(Arc<Mutex<State>>);

impl Seats {
    /// After a refusal the number grows back by a step every `patience`.
    pub fn new(count: usize, patience: Duration) -> Self {
        Self(Arc::new(Mutex::new(State { budget: Budget::new(count, patience), taken: 0 })))
    }

    pub fn for_feed(&self) -> Option<Seat> {
        self.take(FOR_SIGNALS)
    }

    pub fn for_signal(&self) -> Option<Seat> {
        self.take(0)
    }

    fn take(&self, spared: usize) -> Option<Seat> {
        let mut state = self.0.lock();
        state.budget.grow(Instant::now());
        (state.taken + spared < state.budget.limit()).then(|| {
            state.taken += 1;
            Seat(self.0.clone())
        })
    }

    /// Notes a refusal that came while `held` connections were open. True for the first of a spell.
    pub fn shrink(&self, held: usize) -> bool {
        let budget = &mut self.0.lock().budget;
        let is_first = budget.grows_at().is_none();
        budget.shrink(held, Instant::now());
        is_first
    }

    pub fn restore(&self) {
        self.0.lock().budget.restore();
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        self.0.lock().taken -= 1;
    }
}
