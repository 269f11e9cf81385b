//! Says what a template is waiting for, and decides when waiting is over.

use std::time::{Duration, Instant};

use liveconf_core::FaultCode;
use log::warn;

use super::agenda::{FOR_EVER, Task};
use super::job::Progress;
use super::{Failure, Runner};
use crate::config::Retry;
use crate::data::ReaderId;

/// Data that comes within this time is not worth a warning.
const REPORT_AFTER: Duration = Duration::from_secs(1);
const MOST_NAMES: usize = 10;
/// Lets the last retry, which starts at the end of its pause, get its answer.
const LAST_TRY: Duration = Duration::from_millis(50);

impl Runner {
    pub(super) fn note_waiting(&mut self, id: ReaderId) {
        self.jobs[id].progress = Progress::Waiting;
        if self.agenda.get(Task::Report(id)).is_none() {
            self.agenda.set(Task::Report(id), Instant::now() + REPORT_AFTER);
        }
    }

    pub(super) fn report_waiting(&mut self, id: ReaderId) {
        let (missing, job) = (self.missing(id), &mut self.jobs[id]);
        if job.progress != Progress::Waiting || missing.is_empty() {
            return;
        }
        if missing != job.reported {
            warn!(target: "runner", "{} waits for {missing}", job.name);
            job.reported = missing;
        }
        if self.config.once {
            // What is still unanswered may never be, if it was asked with a placeholder.
            self.host.data.await_absent(id);
        }
        let Some(patience) = self.config.failed_lookup_patience else { return };
        let absent =
            self.host.data.shortfalls(id).filter_map(|it| Some((it.absent_since?, it.name)));
        match absent.min().map(|(since, name)| (since + patience.min(FOR_EVER), name)) {
            Some((deadline, name)) if deadline <= Instant::now() => {
                let cause = "it is absent, and err_on_failed_lookup is set".into();
                self.failures.push(Failure::GaveUp(name.into(), cause));
            }
            Some((deadline, _)) => self.agenda.set(Task::Report(id), deadline),
            None => {}
        }
    }

    /// Ends the run, with a line for each job that has not rendered.
    pub(super) fn time_out(&mut self) {
        let timeout = self.config.timeout.unwrap_or_default();
        let late = self.jobs.iter().enumerate().filter(|(_, job)| !job.is_finished);
        let failures = late.map(|(id, job)| {
            let cause = match (&job.progress, self.missing(id)) {
                (Progress::Failed(cause), _) => format!("has failed: {cause}"),
                (_, missing) if !missing.is_empty() => format!("waits for {missing}"),
                _ if self.commands.needs_steady(id) => "waits for its command to end".into(),
                _ if job.members.len() > 1 => "waits for the rest of its bundle, or a check".into(),
                _ => "waits for its check".into(),
            };
            Failure::TimedOut(timeout, job.name.clone(), cause)
        });
        self.failures.extend(failures.collect::<Vec<_>>());
        self.waiting.clear();
    }

    /// What a job lacks, as one line.
    pub(super) fn missing(&self, id: ReaderId) -> String {
        let mut shortfalls = self.host.data.shortfalls(id);
        let names: Vec<_> = shortfalls.by_ref().take(MOST_NAMES).map(|it| it.to_string()).collect();
        match shortfalls.count() {
            0 => names.join(", "),
            more => format!("{} and {more} more", names.join(", ")),
        }
    }

    /// Whether others rely on the run by now, so that an outage must not end it.
    pub(super) fn is_established(&self) -> bool {
        !self.config.once
            && self.has_rendered
            && (self.config.exec.is_none() || self.has_been_ready)
    }

    /// Backends retry for ever. A number of attempts is over when their pauses are.
    pub(super) fn check_patience(&mut self, now: Instant) {
        let (is_established, once) = (self.is_established(), self.config.once);
        let exhaustion =
            self.host.data.next_exhaustion(|trouble, source, is_firm| match trouble.code {
                FaultCode::Stale => None,
                _ if is_established && !source.retry.explicit => None,
                FaultCode::Invalid if once && is_firm => Some(trouble.since),
                _ => Some(trouble.since + total_pause(&source.retry)?),
            });
        match exhaustion {
            Some((deadline, name, trouble)) if deadline <= now => {
                if self.unfinished > 0 || !once {
                    self.failures.push(Failure::GaveUp(name.into(), trouble.cause.clone()));
                }
            }
            Some((deadline, ..)) => self.agenda.set(Task::GiveUp, deadline),
            None => self.agenda.cancel(Task::GiveUp),
        }
    }
}

fn total_pause(retry: &Retry) -> Option<Duration> {
    let attempts = retry.attempts?;
    let cap = if retry.max_backoff.is_zero() { FOR_EVER } else { retry.max_backoff };
    let pause = |number| retry.backoff.saturating_mul(2u32.saturating_pow(number)).min(cap);
    // From the 32nd on, all pauses are the same.
    let growing = attempts.min(32);
    let rest = pause(growing).saturating_mul(attempts - growing);
    let total = (0..growing).map(pause).fold(rest, Duration::saturating_add);
    Some(if attempts == 0 { total } else { total.min(FOR_EVER) + LAST_TRY })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn attempts_last_as_long_as_consul_templates_pauses() {
        let total = |attempts| total_pause(&Retry { attempts, ..Retry::default() });
        assert_eq!(total(Some(12)), Some(Duration::from_millis(303_750) + LAST_TRY));
        assert_eq!(total(Some(3)), Some(Duration::from_millis(1750) + LAST_TRY));
        assert_eq!(total(Some(0)), Some(Duration::ZERO));
        assert_eq!(total(Some(u32::MAX)), Some(FOR_EVER + LAST_TRY));
        assert_eq!(total(None), None);
    }
}
