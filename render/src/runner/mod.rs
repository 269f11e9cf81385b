//! Keeps the files current: runs the templates whose data has changed, and delivers their output.
//!
//! | Module | Job |
//! |---|---|
//! | `job` | One compiled template, and how far it has got |
//! | `agenda` | When each job is next due, and for what |
//! | `delivery` | Writing the outputs of a round |
//! | `folders` | Which files of a `destination_dir` a job may remove |
//! | `certificates` | Acting on what `pkiCert` has found on disk |
//! | `safeguards` | Outputs that wait for a check, or are held back |
//! | `commands` | The commands that are owed, run one at a time beside the runner |
//! | `patience` | Saying what is missing, and giving up |
//! | `recording` | When to save what was read as fixtures |
//! | `report` | What the status server and systemd are told |
//! | `sharing` | Taking roles from de-duplication, and publishing as a leader |

mod agenda;
mod certificates;
mod commands;
mod delivery;
mod folders;
mod job;
mod patience;
mod recording;
mod report;
mod safeguards;
mod sharing;

use std::io;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use crossbeam_channel::Select;
use foldhash::{HashMap, HashSet};
use liveconf_core::Registry;
use log::{debug, error};

pub use self::agenda::backoff;
use self::agenda::{Agenda, Task};
use self::commands::{Commands, Round};
use self::delivery::Delivery;
pub use self::job::compiling;
use self::job::{Job, Outcome, Progress};
use self::safeguards::Waiting;
use self::sharing::Sharing;
use crate::config::Config;
use crate::data::{Data, ReaderId, SourceError};
use crate::host::Host;
use crate::rollout::Output;
use crate::state::State;
use crate::{process, write};

/// A job that lacks some first answers runs again after this, or as soon as it has them all. It
/// may have asked with a placeholder, for something that will never come.
const GATHERING: Duration = Duration::from_millis(100);
/// How long commands wait for first answers, so that one shared by several templates runs once.
const COMMAND_GATHERING: Duration = Duration::from_secs(1);
const FILE_POLL: Duration = Duration::from_secs(1);
/// A file counts as changed once it has stayed the same for this long, and so is not half written.
const FILE_QUIET: Duration = Duration::from_millis(100);
const REOPEN_PAUSE: Duration = Duration::from_secs(5);

/// What makes a run fail. None holds a secret.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("{0} needs either a source or contents")]
    NoText(String),
    #[error("cannot read the template {0:?}: {1}")]
    Text(PathBuf, io::Error),
    #[error("cannot use the sandbox {0:?}: {1}")]
    Sandbox(PathBuf, io::Error),
    #[error("{0}")]
    Template(String),
    #[error("cannot render {0}: {1}")]
    Write(String, io::Error),
    #[error("{0} cannot share its destination with another template")]
    SharedDestination(String),
    #[error("the check of {0} {1}")]
    Check(String, String),
    #[error("{0} is held back: {1}")]
    Held(String, String),
    #[error("timed out after {0:?}: {1} {2}")]
    TimedOut(Duration, String, String),
    #[error("the command of {0} {1}")]
    Command(String, process::Failure),
    #[error(transparent)]
    Source(#[from] SourceError),
    #[error("{0} needs what no fixture has: {1}")]
    NoFixture(String, String),
    #[error(transparent)]
    Record(#[from] crate::fixtures::RecordError),
    #[error("gave up on {0}: {1}")]
    GaveUp(String, String),
}

pub struct Runner {
    config: Config,
    sharing: Option<Sharing>,
    host: Host,
    jobs: Vec<Job>,
    agenda: Agenda,
    commands: Commands,
    waiting: Waiting,
    state: State,
    started: Instant,
    /// How many jobs have neither rendered nor, in a single run, failed.
    unfinished: usize,
    /// Whether any file has been right at some time.
    has_rendered: bool,
    /// Whether every file has been right at one time.
    has_been_ready: bool,
    /// Whether a job has run since the last recording.
    is_unrecorded: bool,
    /// When the last job finished.
    finished_at: Option<Round>,
    /// When the first and last changes came that [`Runner::take_change`] has not given.
    changed_at: Option<(Round, Round)>,
    commands_held_since: Option<Instant>,
    /// What ends the run, once the commands that are owed have had their turn.
    failures: Vec<Failure>,
    output: Vec<u8>,
}

/// Reads and compiles every template, and does nothing else.
pub fn check(config: &Config) -> Result<(), Failure> {
    let jobs = Job::load_all(config)?;
    jobs.iter().filter_map(Job::compile_failure).for_each(|it| error!(target: "runner", "{it}"));
    Ok(())
}

impl Runner {
    /// Reads and compiles every template, so that a slip in the last comes before any write.
    pub fn new(config: Config, registry: Registry) -> Result<Self, Failure> {
        let jobs = Job::load_all(&config)?;
        let data = Data::new(registry, &config.sources, config.once);
        let mut runner = Self {
            host: Host { data, ..Host::default() },
            state: State::new(config.state_dir.as_deref()),
            config,
            sharing: None,
            jobs: Vec::new(),
            agenda: Agenda::default(),
            commands: Commands::default(),
            waiting: Waiting::default(),
            started: Instant::now(),
            unfinished: 0,
            has_rendered: false,
            has_been_ready: false,
            is_unrecorded: false,
            finished_at: None,
            changed_at: None,
            commands_held_since: None,
            failures: Vec::new(),
            output: Vec::new(),
        };
        runner.adopt(jobs, true)?;
        Ok(runner)
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Moves to a new config, or changes nothing if there is a fault in it.
    pub fn reload(&mut self, mut config: Config, registry: Registry) -> Result<(), Failure> {
        config.once = self.config.once;
        let mut jobs = Job::load_all(&config)?;
        let opened = self.host.data.prepare_reload(registry, &config.sources)?;
        let positions = self.jobs.iter().enumerate().map(|(id, job)| (&job.key, id));
        let positions: HashMap<_, _> = positions.collect();
        let predecessors: Vec<_> =
            jobs.iter().map(|job| positions.get(&job.key).copied()).collect();
        for (job, predecessor) in jobs.iter_mut().zip(&predecessors) {
            job.succeed(predecessor.map(|id| &self.jobs[id]));
            if job.is_on_trial && job.config.error_fatal && config.sources == self.config.sources {
                job.try_out(&mut self.host)?;
            }
        }
        self.host.data.reload(opened, &predecessors);
        self.config = config;
        self.adopt(jobs, false)
    }

    fn adopt(&mut self, jobs: Vec<Job>, is_first: bool) -> Result<(), Failure> {
        self.host.generated.clone_from(&self.config.generated);
        self.host.named_sources.clone_from(&self.config.named_sources);
        self.commands.assign(&jobs, &self.config.generated);
        self.host.certificates.forget_trials();
        self.waiting.clear();
        self.agenda = Agenda::default();
        let now = Instant::now();
        (0..jobs.len()).for_each(|id| self.agenda.set(Task::Run(id), now));
        if let Some(timeout) = self.config.timeout.filter(|_| !self.has_been_ready) {
            self.agenda.set(Task::TimeOut, self.started + timeout.min(agenda::FOR_EVER));
        }
        (self.unfinished, self.finished_at) = (jobs.len(), None);
        self.jobs = jobs;
        self.forget_former_folders();
        if !self.config.dry {
            if is_first {
                self.finish_bundles()?;
            }
            self.jobs.iter().for_each(|job| job.config.remove_litter());
        }
        self.arrange_sharing(is_first);
        if self.config.vault.keeps_token_alive
            && !self.config.once
            && let Err(error) = self.host.data.store("vault")
        {
            error!(target: "runner", "the token is not renewed: {error}");
        }
        Ok(())
    }

    /// Does all that is due, without waiting.
    pub fn step(&mut self) {
        let now = Instant::now();
        if self.failures.is_empty() {
            for id in self.host.data.absorb() {
                self.schedule(id, now);
            }
            self.take_roles(now);
            self.run_due(now);
            self.share();
            self.check_patience(now);
        }
        let is_last_chance = self.config.once || !self.failures.is_empty();
        self.failures.extend(self.commands.collect(&mut self.state, !is_last_chance));
        // Between one command and the next, where a bundle has its turn.
        self.advance_waiting();
        self.record();
        if self.unfinished == 0 && self.finished_at.is_none() {
            self.finished_at = Some(self.commands.round());
            self.agenda.cancel(Task::TimeOut);
        }
        self.start_command();
        self.has_been_ready = self.has_been_ready || self.is_ready();
    }

    /// Adds all that can make a [`step`](Self::step) useful, and returns when one is due anyway.
    pub fn prepare_wait<'a>(&'a self, select: &mut Select<'a>) -> Option<Instant> {
        select.recv(self.commands.outcomes());
        select.recv(self.waiting.checker.bell());
        if !self.failures.is_empty() {
            return None;
        }
        for watcher in self.host.data.watchers() {
            select.recv(watcher.ready());
        }
        if let Some(sharing) = &self.sharing {
            select.recv(sharing.bell());
        }
        let commands = match self.commands_held_since {
            Some(since) => Some(since + COMMAND_GATHERING),
            None => self.commands.next_start(),
        };
        [self.agenda.next(), commands].into_iter().flatten().min()
    }

    /// Whether every file is written, and their commands have had their turn.
    pub fn is_ready(&self) -> bool {
        self.finished_at.is_some_and(|round| self.commands.has_served(round))
            && self.failures.is_empty()
    }

    /// Whether a file has changed, and its command has had its turn, since the last call.
    pub fn take_change(&mut self) -> bool {
        let served = self.changed_at.take_if(|(first, _)| self.commands.has_served(*first));
        if let Some((_, last)) = served.filter(|(_, last)| !self.commands.has_served(*last)) {
            self.changed_at = Some((last, last));
        }
        served.is_some()
    }

    pub fn forget_changes(&mut self) {
        self.changed_at = None;
    }

    /// What has ended the run, once no check or command is left to wait for.
    pub fn take_failures(&mut self) -> Vec<Failure> {
        let is_over = self.commands.is_idle() && self.waiting.is_empty();
        if is_over { std::mem::take(&mut self.failures) } else { Vec::new() }
    }

    /// Stops watching. Commands that are owed still get their turn.
    pub fn close(&mut self) {
        self.sharing = None;
        self.waiting.clear();
        self.host.data.close();
        self.host.certificates = Default::default();
        self.agenda = Agenda::default();
    }

    /// Whether a command is running, or waiting for its first try.
    pub fn has_commands(&self) -> bool {
        !self.commands.is_idle()
    }

    /// Notes that a job's data has changed.
    fn schedule(&mut self, id: ReaderId, now: Instant) {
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

    fn run_due(&mut self, now: Instant) {
        let mut delivery = Delivery::default();
        let mut bundles = HashSet::default();
        for task in self.agenda.take_due(now) {
            match task {
                Task::Run(id) if self.failures.is_empty() => {
                    let members = self.jobs[id].members.clone();
                    if members.len() == 1 || bundles.insert(members[0]) {
                        self.run_together(&members, &mut delivery);
                    }
                }
                Task::Release(id) => self.look_for_release(id, now),
                Task::TimeOut => self.time_out(),
                Task::PollFiles(id) => self.poll_files(id, now),
                Task::Report(id) => self.report_waiting(id),
                Task::Run(_) | Task::Settle | Task::Certificates | Task::GiveUp => {}
            }
        }
        self.settle_certificates(now);
        // New queries go out first, to be answered while the disk is busy.
        if self.failures.is_empty()
            && let Err(error) = self.host.data.settle()
        {
            if self.is_established() {
                error!(target: "runner", "{error}");
                self.agenda.set(Task::Settle, now + REOPEN_PAUSE);
            } else {
                self.failures.push(error.into());
            }
        }
        self.deliver(&mut delivery);
    }

    /// A bundle's members all run, so that their outputs are from the same data.
    fn run_together(&mut self, members: &[ReaderId], delivery: &mut Delivery) {
        members.iter().for_each(|&id| self.agenda.cancel(Task::Run(id)));
        if self.waiting.postpones(members[0]) {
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

    fn poll_files(&mut self, id: ReaderId, now: Instant) {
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
    fn fail(&mut self, id: ReaderId, failure: Failure) {
        // A disk that fills up is an outage, and says nothing against the template.
        let is_outage = self.is_established()
            && matches!(&failure, Failure::Write(_, error) if write::is_out_of_room(error));
        let job = &mut self.jobs[id];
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
    fn try_again_later(&mut self, id: ReaderId) {
        let job = &mut self.jobs[id];
        job.failed_tries = job.failed_tries.saturating_add(1);
        let retry = Instant::now() + agenda::backoff(job.failed_tries);
        let due = self.agenda.get(Task::Run(id)).map_or(retry, |due| due.min(retry));
        self.agenda.set(Task::Run(id), due);
    }

    fn finish(&mut self, id: ReaderId) {
        if !std::mem::replace(&mut self.jobs[id].is_finished, true) {
            self.unfinished -= 1;
        }
    }

    fn start_command(&mut self) {
        let now = Instant::now();
        let is_gathering = self.commands.next_start().is_some_and(|start| start <= now)
            && self.commands.is_between_rounds()
            && self.failures.is_empty()
            && (self.host.data.is_loading()
                || !self.waiting.is_empty()
                || self.sharing.as_ref().is_some_and(Sharing::is_electing)
                || self.agenda.next().is_some_and(|due| due <= now));
        if !is_gathering || now >= *self.commands_held_since.get_or_insert(now) + COMMAND_GATHERING
        {
            self.commands_held_since = None;
            self.commands.start_next(now);
        }
    }
}
