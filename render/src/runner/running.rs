//! When a job runs, and what follows from each outcome.

use std::time::{Duration, Instant};

use log::{debug, error};

use super::agenda::{self, Task};
use super::delivery::Delivery;
use super::job::{self, Outcome, Progress};
use super::{Failure, Runner};
use crate::backoff::backoff;
use crate::data::ReaderId;
use crate::rollout::Output;
use crate::write;

/// A job that lacks some first answers runs again after this, or as soon as it has them all. It
/// may have asked with a placeholder, for something that will never come.
const GATHERING: Duration = Duration::from_millis(100);
const FILE_POLL: Duration = Duration::from_secs(1);
/// A file counts as changed once it has stayed the same for this long, and so is not half written.
const FILE_QUIET: Duration = Duration::from_millis(100);

impl Runner {
    /// Notes that a job's data has changed.
    pub(super) fn schedule(&mut self, id: ReaderId, now: Instant) {
        let job = &mut self.jobs[id];
        let due = match (&job.progress, job.config.wait) {
            _ if self.config.once && job.is_finished => return,
            (Progress::Waiting, _) if self.host.data.is_unanswered(id) => {
                self.agenda.get(Task::Run(id)).unwrap_or(now + GATHERING)
            }
            (Progress::Waiting, _) | (_, None) => now,
            _ if !job.is_finished => now,
            (_, Some(wait)) => {
                let first = *job.changed_at.get_or_insert(now);
                let after = |start: Instant, time| start + Duration::min(time, agenda::FOR_EVER);
                after(now, wait.min).min(after(first, wait.max))
            }
        };
        self.agenda.set(Task::Run(id), due);
    }

    /// A bundle's members all run, so that their outputs are from the same data.
    pub(super) fn run_together(&mut self, members: &[ReaderId], delivery: &mut Delivery) {
        members.iter().for_each(|&id| self.agenda.cancel(Task::Run(id)));
        if self.waiting.postpones(members[0]) {
            return;
        }
        // A command that checks a file and then installs it must find the same file both times.
        if members.iter().any(|&id| self.commands.needs_steady(id)) {
            self.jobs[members[0]].changed_at.get_or_insert_with(Instant::now);
            self.waiting.behind_command.insert(members[0]);
            return;
        }
        let run = |&id: &ReaderId| Some((id, self.run(id, delivery)?));
        let mut outputs: Vec<_> = members.iter().filter_map(run).collect();
        if outputs.len() == members.len() {
            self.stage(&outputs, delivery);
        }
        if let Some((_, output)) = outputs.pop() {
            self.output = output.text;
        }
    }

    /// Once a command has ended or proved slow, runs the jobs that waited for it. One that failed after moving its
    /// file gets the file again for its next try.
    pub(super) fn follow_command(&mut self) {
        self.commands.note_time(Instant::now());
        if self.commands.steady_until().is_some() {
            return;
        }
        let mut due = std::mem::take(&mut self.waiting.behind_command);
        for id in self.commands.take_retried() {
            let job = &self.jobs[id];
            let is_gone = job.config.main_destination().is_some_and(|it| !it.path.exists());
            if is_gone && due.insert(job.members[0]) {
                job.members.clone().iter().for_each(|&id| self.jobs[id].is_restoring = true);
            }
        }
        for id in due {
            let time = self.agenda.get(Task::Run(id)).unwrap_or_else(Instant::now);
            self.agenda.set(Task::Run(id), time);
        }
    }

    fn run(&mut self, id: ReaderId, delivery: &mut Delivery) -> Option<Output> {
        let job = &mut self.jobs[id];
        self.is_unrecorded = true;
        self.host.data.run_for(id);
        let outcome = job.run(&mut self.host, self.config.dry, std::mem::take(&mut self.output));
        if self.has_read_staged(id, delivery) {
            self.deliver(delivery);
            return self.run(id, delivery);
        }
        self.note_certificates(id, matches!(outcome, Outcome::Complete(_)));
        let (job, data) = (&self.jobs[id], &mut self.host.data);
        data.end_run(id, matches!(outcome, Outcome::Complete(_)));
        if !job.files.is_empty() && !self.config.once {
            self.agenda.set(Task::PollFiles(id), Instant::now() + FILE_POLL);
        }
        match outcome {
            Outcome::Complete(output) => return Some(output),
            Outcome::Incomplete
                if self.config.once && !data.is_unanswered(id) && data.lacks_fixture(id) =>
            {
                let name = job.name.clone();
                self.fail(id, Failure::NoFixture(name, self.missing(id)));
            }
            Outcome::Incomplete => {
                debug!(target: "runner", "{} lacks data", job.name);
                if self.config.once && !data.is_unanswered(id) {
                    data.await_absent(id);
                }
                self.note_waiting(id);
            }
            Outcome::Failed(failure) => self.fail(id, failure),
        }
        None
    }

    pub(super) fn poll_files(&mut self, id: ReaderId, now: Instant) {
        match self.jobs[id].poll_files() {
            job::Files::Same => self.agenda.set(Task::PollFiles(id), now + FILE_POLL),
            job::Files::Changing => self.agenda.set(Task::PollFiles(id), now + FILE_QUIET),
            job::Files::Changed => {
                self.agenda.set(Task::PollFiles(id), now + FILE_POLL);
                self.schedule(id, now);
            }
        }
    }

    /// Ends the run, or logs a failure that only skips its template.
    pub(super) fn fail(&mut self, id: ReaderId, failure: Failure) {
        // A disk that fills up is an outage, and says nothing against the template.
        let is_outage = self.is_established()
            && matches!(&failure, Failure::Write(_, error) if write::is_out_of_room(error));
        let job = &mut self.jobs[id];
        let overwritten = std::mem::take(&mut job.overwritten).into_iter().rev();
        for file in overwritten.filter(|_| matches!(failure, Failure::Write(..))) {
            if let Err(error) = file.put_back() {
                error!(target: "runner", "cannot put back a file that {} wrote: {error}", job.name);
            }
        }
        job.progress = Progress::Failed(failure.to_string().into());
        job.history.counts.failures += 1;
        job.history.note_error(failure.to_string());
        if job.is_failure_fatal() && !is_outage {
            return self.failures.push(failure);
        }
        error!(target: "runner", "{failure}");
        if self.config.once {
            job.members.clone().iter().for_each(|&member| self.finish(member));
        } else if matches!(failure, Failure::Write(..)) {
            self.try_again_later(id);
        }
    }

    /// For a failure that can pass with no change of data, as a full disk can.
    pub(super) fn try_again_later(&mut self, id: ReaderId) {
        let job = &mut self.jobs[id];
        job.failed_tries = job.failed_tries.saturating_add(1);
        let retry = Instant::now() + backoff(job.failed_tries);
        let due = self.agenda.get(Task::Run(id)).map_or(retry, |due| due.min(retry));
        self.agenda.set(Task::Run(id), due);
    }

    pub(super) fn finish(&mut self, id: ReaderId) {
        if !std::mem::replace(&mut self.jobs[id].is_finished, true) {
            self.unfinished -= 1;
        }
    }
}
