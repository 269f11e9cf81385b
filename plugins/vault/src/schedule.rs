//! When to renew, to replace and to retry. Each `luck` is a random number from 0 to 1.

use std::time::Duration;

use crate::clock::Moment;

/// Nothing that succeeded is asked for again sooner, however short its life.
const SHORTEST_REST: Duration = Duration::from_millis(400);
/// Nor is anything that failed, however near its end.
const SHORTEST_PAUSE: Duration = Duration::from_millis(50);
/// Longer times are cut to this, so that no sum overflows.
const LONGEST: Duration = Duration::from_hours(24 * 365 * 100);

/// A time as Vault gives it, if it is positive.
pub fn seconds(count: f64) -> Option<Duration> {
    (count > 0.0).then(|| Duration::from_secs_f64(count.min(LONGEST.as_secs_f64())))
}

/// The life of something that can be renewed.
#[derive(Clone, Copy, Debug)]
pub struct Term {
    /// When it was asked for, which is no later than when Vault began to count.
    asked: Moment,
    granted: Duration,
    /// What a renewal gives while the maximum is far off.
    pub full: Duration,
}

impl Term {
    pub fn new(asked: Moment, granted: Duration) -> Self {
        Self { asked, granted, full: granted }
    }

    pub fn renewed(self, asked: Moment, granted: Duration) -> Self {
        Self { asked, granted, full: self.full.max(granted) }
    }

    pub fn end(self) -> Moment {
        self.asked + self.granted
    }

    /// Whether it has met its maximum, so that only a successor will help.
    pub fn is_last(self) -> bool {
        self.granted < self.full
    }

    /// When to renew or, if it is the last, to replace: with over a third of a full term in hand.
    pub fn due(self, luck: f64) -> Moment {
        let rest = self.granted.saturating_sub(self.full.mul_f64(0.34 + 0.1 * luck));
        self.asked + if self.is_last() { rest } else { rest.max(SHORTEST_REST) }
    }
}

/// How long to keep what lasts for `life` and cannot be renewed.
pub fn rest(life: Duration, threshold: f64, luck: f64) -> Duration {
    // The spread narrows near either end, so that the share stays within the life.
    let spread = 0.05f64.min(threshold / 2.0).min((1.0 - threshold) / 2.0);
    life.mul_f64(threshold + spread * (2.0 * luck - 1.0)).max(SHORTEST_REST)
}

/// Shortens a pause as the end nears, so that an outage that ends before it does is survived.
pub fn pause(usual: Duration, left: Option<Duration>) -> Duration {
    match left.filter(|left| !left.is_zero()) {
        Some(left) => usual.min((left / 4).max(SHORTEST_PAUSE)),
        None => usual,
    }
}

/// How long a renewal may hang before another is tried.
pub fn patience(left: Duration) -> Duration {
    (left / 3).max(Duration::from_secs(1))
}

/// Says how long something has left. It is coarse, so that each retry is not a new fault.
pub fn time_left(what: &str, left: Duration) -> String {
    match left.as_secs() {
        _ if left.is_zero() => format!("{what} has expired"),
        0 => format!("{what} has under 1s left"),
        seconds @ ..120 => format!("{what} has {seconds}s left"),
        seconds @ ..7200 => format!("{what} has {}m left", seconds / 60),
        seconds => format!("{what} has {}h left", seconds / 3600),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(8),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_lease_always_has_a_third_in_hand_and_is_renewed_only_a_few_times(
            ttl in 1..4000u32, terms in 1.0..12.0f64, seed: u64,
        ) {
            let (mut random, start, ttl) = (fastrand::Rng::with_seed(seed), Moment::default(), ttl * SECOND);
            let maximum = start + ttl.mul_f64(terms);
            let (mut term, mut now, mut renewals) = (Term::new(start, ttl), start, 0.0);
            loop {
                now = now.max(term.due(random.f64()));
                prop_assert!(term.end() - now >= ttl / 3);
                if term.is_last() {
                    break;
                }
                term = term.renewed(now, ttl.min(maximum - now));
                renewals += 1.0;
            }
            prop_assert!(renewals <= 2.0 * terms + 1.0);
            prop_assert!(maximum - now <= ttl / 2, "it was replaced too soon");
        }

        #[test]
        fn what_cannot_be_renewed_is_replaced_near_the_threshold_and_in_time(
            life in 1.0..1e12f64, threshold in 0.001..=1.0f64, luck in 0.0..1.0f64,
        ) {
            let life = seconds(life).unwrap();
            let rest = rest(life, threshold, luck);
            prop_assert!((SHORTEST_REST..=life).contains(&rest));
            prop_assert!(rest == SHORTEST_REST || (rest.div_duration_f64(life) - threshold).abs() < 0.0501);
        }

        #[test]
        fn an_outage_that_ends_before_the_credential_is_survived_without_a_flood(
            life in 1..100_000u32, share in 0.0..1.0f64, usual in 1..300u32,
        ) {
            let (life, usual) = (life * SECOND, usual * SECOND);
            let outage = (life - 2 * SHORTEST_PAUSE).mul_f64(share);
            let (mut now, mut tries) = (Duration::ZERO, 0.0);
            while now < outage {
                now += pause(usual, Some(life - now));
                tries += 1.0;
            }
            prop_assert!(now < life);
            prop_assert!(tries <= life.div_duration_f64(usual) + 40.0);
            prop_assert_eq!(pause(usual, Some(Duration::ZERO)), usual);
        }
    }

    #[test]
    fn a_fleet_does_not_act_in_step() {
        let term = Term::new(Moment::default(), 100 * SECOND);
        assert!(term.due(0.0) - term.due(1.0) > 9 * SECOND);
        assert!(rest(100 * SECOND, 0.9, 1.0) - rest(100 * SECOND, 0.9, 0.0) > 9 * SECOND);
    }
}
