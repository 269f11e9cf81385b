//! Keeps the files current: runs the templates whose data has changed, and delivers their output.
//!
//! | Module | Job |
//! |---|---|
//! | `job` | One compiled template, and how far it has got |
//! | `agenda` | When each job is next due, and for what |
//! | `running` | Running a job, and what follows from each outcome |
//! | `reloading` | Taking up the jobs of a config |
//! | `delivery` | Writing the outputs of a round |
//! | `folders` | Which files of a `destination_dir` a job may replace or remove |
//! | `certificates` | Acting on what `pkiCert` has found on disk |
//! | `safeguards` | Outputs that wait for a check, or are held back |
//! | `commands`, `debts` | The commands that are owed, run one at a time beside the runner |
//! | `patience` | Saying what is missing, and giving up |
//! | `recording` | When to save what was read as fixtures |
//! | `report` | What the status server and systemd are told |
//! | `sharing` | Taking roles from de-duplication, and publishing as a leader |

mod agenda;
mod certificates;
mod commands;
mod debts;
mod delivery;
mod failure;
mod folders;
mod job;
mod patience;
mod recording;
mod reloading;
mod report;
mod running;
mod safeguards;
mod sharing;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use crossbeam_channel::Select;
use foldhash::HashSet;
use liveconf_core::Registry;
use log::error;

use self::agenda::{Agenda, Task};
use self::commands::{Commands, Round};
use self::delivery::Delivery;
pub use self::failure::Failure;
use self::job::Job;
pub use self::job::compiling;
use self::safeguards::Waiting;
use self::sharing::Sharing;
use crate::config::Config;
use crate::data::Data;
use crate::host::Host;
use crate::process::ChildReads;
use crate::state::State;

/// How long commands wait for first answers, so that one shared by several templates runs once.
const COMMAND_GATHERING: Duration = Duration::from_secs(1);
const REOPEN_PAUSE: Duration = Duration::from_secs(5);

pub struct Runner {
    config: Config,
    sharing: Option<Sharing>,
    host: Host,
    jobs: Vec<Job>,
    /// The jobs' `destination`s, which none may emit.
    destinations: HashSet<PathBuf>,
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
            destinations: HashSet::default(),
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

    /// For the supervisor of the child, so that no bundle is replaced under it.
    pub fn child_reads(&self) -> ChildReads {
        self.waiting.child_reads.clone()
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
        self.follow_command();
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
            return self.waiting.next_turn.into_iter().chain(self.commands.steady_until()).min();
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
        [self.agenda.next(), commands, self.commands.steady_until(), self.waiting.next_turn]
            .into_iter()
            .flatten()
            .min()
    }

    /// Whether every file is written, and their commands have had their turn.
    pub fn is_ready(&self) -> bool {
        self.finished_at.is_some_and(|round| self.commands.has_served(round))
            && self.failures.is_empty()
            && !self.holds_back_child()
    }

    /// A command may check or prepare what the first child needs. One that is only owed from an
    /// earlier run may itself need the child, and does not count.
    fn holds_back_child(&self) -> bool {
        let is_refused =
            |(id, job): (_, &Job)| job.history.counts.changes > 0 && self.commands.has_failed(id);
        self.config.exec.is_some()
            && !self.has_been_ready
            && self.jobs.iter().enumerate().any(is_refused)
    }

    /// Whether a file has changed, and its command has had its turn, since the last call.
    pub fn take_change(&mut self) -> bool {
        // Under constant change, each reload would put off the bundle again.
        if self.waiting.next_turn.is_some() {
            return false;
        }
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
