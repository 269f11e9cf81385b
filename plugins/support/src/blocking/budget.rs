//! How many connections watches may hold.

use std::time::Duration;

use tokio::time::Instant;

const LONGEST_PATIENCE: Duration = Duration::from_mins(10);

/// A limit that shrinks when the server turns a connection away, and then grows back by steps.
/// The server's own limit is for an address, so other programs use up an unknown part of it.
#[derive(Clone, Debug)]
pub struct Budget {
    full: usize,
    limit: usize,
    first_patience: Duration,
    patience: Duration,
    grows_at: Option<Instant>,
    /// Whether it has grown since the last refusal.
    probing: bool,
}

impl Budget {
    /// A budget of `full` connections, which waits for `patience` before each step back up.
    pub fn new(full: usize, patience: Duration) -> Self {
        let first_patience = patience;
        Self { full, limit: full, first_patience, patience, grows_at: None, probing: false }
    }

    /// The present limit.
    pub fn limit(&self) -> usize {
        self.limit
    }

    /// Notes a refusal that came while `held` connections were open, and leaves others some room.
    pub fn shrink(&mut self, held: usize, now: Instant) {
        self.limit = self.limit.min(held - held.div_ceil(8));
        if std::mem::take(&mut self.probing) {
            self.patience = (2 * self.patience).min(LONGEST_PATIENCE);
        }
        self.grows_at = Some(now + self.patience);
    }

    /// When [`grow`](Self::grow) is next due.
    pub fn grows_at(&self) -> Option<Instant> {
        self.grows_at
    }

    /// Takes a step back up, if one is due.
    pub fn grow(&mut self, now: Instant) {
        if self.grows_at.is_none_or(|at| at > now) {
            return;
        }
        if std::mem::replace(&mut self.probing, true) {
            self.patience = self.first_patience;
        }
        self.limit = self.full.min(self.limit + (self.limit / 4).max(4));
        self.grows_at = (self.limit < self.full).then_some(now + self.patience);
    }

    /// Forgets the refusals, as when they turn out to have been an outage.
    pub fn restore(&mut self) {
        *self = Self::new(self.full, self.first_patience);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    #[test]
    fn shrinks_below_what_was_held_and_grows_back() {
        let (mut budget, now) = (Budget::new(150, SECOND), Instant::now());
        budget.shrink(80, now);
        budget.grow(now);
        assert_eq!(budget.limit(), 70);
        budget.shrink(0, now);
        assert_eq!(budget.limit(), 0);
        while let Some(at) = budget.grows_at() {
            budget.grow(at);
        }
        assert_eq!(budget.limit(), 150);
    }

    #[test]
    fn each_failed_step_doubles_the_wait() {
        let (mut budget, mut now) = (Budget::new(150, SECOND), Instant::now());
        for wait in [1, 2, 4, 8] {
            budget.shrink(81, now);
            budget.shrink(80, now);
            assert_eq!(budget.grows_at(), Some(now + wait * SECOND));
            now += wait * SECOND;
            budget.grow(now);
        }
    }
}
