//! Keeps time during a first load, and says what a slow one is waiting for.

use std::time::{Duration, Instant};

use itertools::Itertools;
use liveconf_core::{Error, Health};

use crate::output::messages;

/// A load that is over sooner prints nothing.
const QUIET: Duration = Duration::from_secs(1);

const MAX_LISTED: usize = 3;

/// Dropping it takes its line off the terminal.
pub struct Progress {
    url: String,
    started: Instant,
    timeout: Duration,
    shown: bool,
}

impl Progress {
    pub fn new(url: String, started: Instant, timeout: Duration) -> Self {
        Self { url, started, timeout, shown: false }
    }

    /// Says how long to wait before calling again, unless health changes first.
    ///
    /// The timeout's error leaves out the faults, which each command reports in its own way.
    pub fn tick(&mut self, health: &Health) -> Result<Duration, Error> {
        let (elapsed, timeout) = (self.started.elapsed(), self.timeout);
        if elapsed >= timeout {
            let (url, waiting) = (self.url.clone(), health.waiting.clone());
            return Err(Error::Timeout { url, timeout, waiting, faults: Vec::new() });
        }
        if elapsed < QUIET {
            return Ok(timeout.min(QUIET) - elapsed);
        }
        if messages::can_rewrite() {
            messages::show_status(&self.describe(health));
        } else if !self.shown {
            messages::plain(self.describe(health));
        }
        self.shown = true;
        Ok(timeout - elapsed)
    }

    fn describe(&self, Health { waiting, faults, .. }: &Health) -> String {
        let line = format!("waiting for {} from {}", abridged(waiting, ", "), self.url);
        if faults.is_empty() { line } else { format!("{line}: {}", abridged(faults, "; ")) }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        messages::clear_status();
    }
}

fn abridged(entries: &[impl std::fmt::Display], separator: &str) -> String {
    let listed = entries.iter().take(MAX_LISTED).join(separator);
    match entries.len().saturating_sub(MAX_LISTED) {
        0 => listed,
        more => format!("{listed} and {more} more"),
    }
}

#[cfg(test)]
mod tests {
    use liveconf_core::{Fault, FaultCode, Status};

    use super::*;

    #[test]
    fn the_line_says_what_is_awaited_and_what_is_wrong() {
        let health = Health {
            status: Status::Syncing,
            faults: vec![Fault::new(FaultCode::Unavailable, "host", "connection refused")],
            waiting: ["a", "b", "c", "d", "e"].map(Into::into).into(),
        };
        let mut progress = Progress::new("x://".into(), Instant::now(), Duration::MAX);
        assert!(progress.tick(&health).unwrap() <= QUIET);
        assert_eq!(
            progress.describe(&health),
            "waiting for a, b, c and 2 more from x://: host: connection refused"
        );
    }
}
