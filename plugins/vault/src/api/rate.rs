//! The user's limit on the rate of requests.

use std::time::Duration;

use tokio::sync::Mutex;
use tokio::time::{Instant, sleep_until};

/// A token bucket.
pub struct Rate {
    gap: Duration,
    /// How far the requests may run ahead of the rate.
    lead: Duration,
    /// When the burst will be whole again. Requests queue for the lock.
    rested: Mutex<Instant>,
}

impl Rate {
    pub fn new((per_second, burst): (f64, u32)) -> Self {
        let gap = Duration::from_secs_f64(per_second.recip());
        Self { gap, lead: gap * (burst - 1), rested: Mutex::new(Instant::now()) }
    }

    /// Waits for a request's turn. One that stops waiting uses none, or its retries would push
    /// every turn further off.
    pub async fn turn(&self) {
        let mut rested = self.rested.lock().await;
        if *rested > Instant::now() + self.lead {
            sleep_until(*rested - self.lead).await;
        }
        *rested = Instant::now().max(*rested) + self.gap;
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[tokio::test]
    async fn a_burst_is_free_and_a_request_that_is_given_up_uses_no_turn() {
        let rate = Rate::new((0.001, 3));
        let is_free = || rate.turn().now_or_never().is_some();
        assert_eq!([(); 3].map(|()| is_free()), [true; 3]);
        assert_eq!([(); 5].map(|()| is_free()), [false; 5]);

        // As if the time for one request had passed.
        *rate.rested.lock().await -= rate.gap;
        assert_eq!([is_free(), is_free()], [true, false]);
    }
}
