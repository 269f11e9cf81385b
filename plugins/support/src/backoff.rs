//! Pauses between retries.

use std::time::Duration;

/// No server gets to silence a backend for longer than this.
const MAX_RETRY_AFTER: Duration = Duration::from_mins(5);

/// Pauses that double up to a limit, with jitter so that a fleet does not retry in step.
#[derive(Clone, Debug)]
pub struct Backoff {
    first: Duration,
    limit: Duration,
    failures: u32,
}

impl Backoff {
    /// Pauses from about `first` up to `limit`.
    pub const fn new(first: Duration, limit: Duration) -> Self {
        Self { first, limit, failures: 0 }
    }

    /// How many pauses there have been since the last success.
    pub fn failures(&self) -> u32 {
        self.failures
    }

    /// Notes a success.
    pub fn reset(&mut self) {
        self.failures = 0;
    }

    /// Notes a failure and pauses, for no less than the server asked.
    pub async fn pause(&mut self, retry_after: Option<Duration>) {
        tokio::time::sleep(self.next(retry_after)).await;
    }

    /// Notes a failure, and says how long to pause.
    pub fn next(&mut self, retry_after: Option<Duration>) -> Duration {
        let doubled = self.first.saturating_mul(2u32.saturating_pow(self.failures));
        self.failures = self.failures.saturating_add(1);
        let own = jitter(doubled.min(self.limit));
        retry_after.map_or(own, |asked| own.max(asked.min(MAX_RETRY_AFTER) + jitter(self.first)))
    }
}

/// A random time between half of `time` and all of it.
pub fn jitter(time: Duration) -> Duration {
    time.mul_f64(0.5 + fastrand::f64() / 2.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    #[test]
    fn pauses_double_up_to_the_limit_and_start_again_after_a_success() {
        let mut backoff = Backoff::new(SECOND, 8 * SECOND);
        for most in [1, 2, 4].into_iter().chain([8; 100]) {
            assert!((most * SECOND / 2..=most * SECOND).contains(&backoff.next(None)));
        }
        assert_ne!(backoff.next(None), backoff.next(None));
        backoff.reset();
        assert!(backoff.next(None) <= SECOND);
    }

    #[test]
    fn the_server_is_obeyed_within_reason() {
        let mut backoff = Backoff::new(SECOND, 8 * SECOND);
        assert!((20 * SECOND..=21 * SECOND).contains(&backoff.next(Some(20 * SECOND))));
        assert!(backoff.next(Some(Duration::MAX)) <= MAX_RETRY_AFTER + SECOND);
    }
}
