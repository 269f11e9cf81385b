//! How soon a query may ask again.

use std::time::Duration;

use tokio::time::Instant;

/// A token bucket: a quiet query asks again at once, and only churn is slowed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pace {
    /// When the bucket will be full again.
    full_at: Option<Instant>,
}

impl Pace {
    /// What a reply with news costs, so up to 200 changes a second arrive one by one.
    pub const NEWS: Duration = Duration::from_millis(5);
    /// What a reply with nothing new costs.
    pub const NO_NEWS: Duration = Duration::from_millis(100);
    const BUCKET: Duration = Duration::from_millis(300);

    /// Pays for a reply, and says how long to pause.
    pub fn pause(&mut self, now: Instant, cost: Duration) -> Duration {
        let full_at = self.full_at.map_or(now, |at| at.max(now)) + cost;
        self.full_at = Some(full_at);
        (full_at - now).saturating_sub(Self::BUCKET).mul_f64(1.0 + fastrand::f64() / 5.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_is_free_and_churn_is_bounded() {
        let (mut pace, start) = (Pace::default(), Instant::now());
        let mut now = start;
        for reply in 0..103 {
            let pause = pace.pause(now, Pace::NO_NEWS);
            assert!(reply >= 3 || pause.is_zero());
            now += pause;
        }
        assert!((100 * Pace::NO_NEWS..=102 * Pace::NO_NEWS).contains(&(now - start)));
        assert!(pace.pause(now + Duration::from_secs(1), Pace::NO_NEWS).is_zero());
    }
}
