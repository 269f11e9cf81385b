//! How long to wait before trying again.

use std::time::Duration;

/// The pause after some failures in a row: about a second, doubling to a minute, with jitter.
pub fn backoff(failures: u32) -> Duration {
    let seconds = 2f64.powf(f64::from(failures) - 1.0).min(60.0);
    Duration::from_secs_f64(seconds * (0.75 + fastrand::f64() / 4.0))
}
