//! The commands that changed files are owed. They run one at a time on a thread of their own, in
//! rounds: each round takes what is owed in template order, and identical commands run once.

use std::collections::BTreeSet;
use std::thread;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender};
use foldhash::{HashMap, HashSet};
use liveconf_status::Time;
use log::{error, info};

use super::Failure;
use super::debts::{Debt, Debts};
use super::job::Job;
use crate::backoff::backoff;
use crate::data::ReaderId;
use crate::process::{self, Command, Environment, Generated};
use crate::state::{Key, State};

/// How long a command's files stay as they are: enough to check one and then install it, and too
/// little for a slow command to stall them.
const STEADY_FOR: Duration = Duration::from_secs(2);

type Outcome = Result<(), process::Failure>;

/// A moment, as the number of rounds that had begun.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub struct Round(u64);

pub struct Commands {
    /// By job.
    entries: Vec<Option<Entry>>,
    /// The jobs that have a command, by destination.
    by_key: HashMap<Key, Vec<ReaderId>>,
    generated: Vec<Generated>,
    owed: Debts,
    /// The jobs whose turn is still to come in this round.
    round: BTreeSet<ReaderId>,
    running: Option<Running>,
    /// The jobs whose command has just failed, and is to be tried again.
    retried: Vec<ReaderId>,
    /// Whether a reload has ended the round of the running command early.
    is_cut_short: bool,
    last_begun: Round,
    last_ended: Round,
    outcomes: (Sender<Outcome>, Receiver<Outcome>),
    /// How the command of each destination has ended so far.
    results: HashMap<Key, liveconf_status::Command>,
}

struct Entry {
    name: String,
    key: Key,
    command: Command,
    /// The first job with an identical command.
    first_twin: ReaderId,
    environment: Environment,
    timeout: Duration,
}

struct Running {
    /// The job whose settings it has.
    name: String,
    command: Command,
    /// Until then, its files are not replaced.
    steady_until: Option<Instant>,
    /// The destinations that it serves.
    keys: HashSet<Key>,
    failures: u32,
}

impl Default for Commands {
    fn default() -> Self {
        Self {
            entries: Vec::new(),
            generated: Vec::new(),
            by_key: HashMap::default(),
            owed: Debts::default(),
            round: BTreeSet::new(),
            running: None,
            retried: Vec::new(),
            is_cut_short: false,
            last_begun: Round(0),
            last_ended: Round(0),
            outcomes: crossbeam_channel::bounded(1),
            results: HashMap::default(),
        }
    }
}

impl Commands {
    /// Moves to the jobs of a new config. A debt stays with its destination.
    pub fn assign(&mut self, jobs: &[Job], generated: &[Generated]) {
        let owed = std::mem::take(&mut self.owed);
        let owed = owed.jobs().filter_map(|id| Some(self.entries[id].as_ref()?.key.clone()));
        let owed: HashSet<_> = owed.collect();
        let mut twins = HashMap::default();
        self.entries =
            jobs.iter().enumerate().map(|(id, job)| Entry::of(id, job, &mut twins)).collect();
        self.by_key.clear();
        for (id, job) in jobs.iter().enumerate().filter(|(_, job)| job.config.command.is_some()) {
            self.by_key.entry(job.key.clone()).or_default().push(id);
        }
        self.generated = generated.into();
        let keys: HashSet<_> = jobs.iter().map(|job| &job.key).collect();
        self.results.retain(|key, _| keys.contains(key));
        // A round that is cut short has not served anyone. What is left of it joins the next.
        self.is_cut_short = self.running.is_some() && (self.is_cut_short || !self.round.is_empty());
        self.round.clear();
        self.owe_again(&owed, Instant::now(), 0);
    }

    /// Notes that a job's file has changed. That is worth a try at once, whatever failed before.
    pub fn owe(&mut self, id: ReaderId) {
        self.owe_at(id, Instant::now(), 0);
    }

    fn owe_at(&mut self, id: ReaderId, due: Instant, failures: u32) {
        if let Some(entry) = &self.entries[id] {
            self.owed.set(id, Debt { due, failures, command: entry.first_twin });
        }
    }

    fn owe_again(&mut self, keys: &HashSet<Key>, due: Instant, failures: u32) {
        let clear = keys.iter().flat_map(|key| self.jobs_of(key)).filter(|&id| !self.owed.has(id));
        Vec::from_iter(clear).into_iter().for_each(|id| self.owe_at(id, due, failures));
    }

    fn jobs_of(&self, key: &Key) -> impl Iterator<Item = ReaderId> {
        self.by_key.get(key).into_iter().flatten().copied()
    }

    /// `None` if the job has no command.
    pub fn describe(&self, id: ReaderId) -> Option<liveconf_status::Command> {
        let key = &self.entries[id].as_ref()?.key;
        Some(liveconf_status::Command {
            running: self.running.as_ref().is_some_and(|running| running.keys.contains(key)),
            owed: self.owed.has(id),
            ..self.results.get(key).cloned().unwrap_or_default()
        })
    }

    pub fn outcomes(&self) -> &Receiver<Outcome> {
        &self.outcomes.1
    }

    /// Whether nothing runs, and nothing waits for its first try.
    pub fn is_idle(&self) -> bool {
        self.running.is_none() && !self.owed.has_untried()
    }

    pub fn is_running(&self) -> bool {
        self.running.is_some()
    }

    /// Whether the job's command has just begun, if only for a twin, and so may be using its files.
    pub fn needs_steady(&self, id: ReaderId) -> bool {
        let running = self.running.as_ref().filter(|running| running.steady_until.is_some());
        running.zip(self.entries[id].as_ref()).is_some_and(|(running, entry)| {
            running.command == entry.command || running.keys.contains(&entry.key)
        })
    }

    /// When the running command stops holding up its files.
    pub fn steady_until(&self) -> Option<Instant> {
        self.running.as_ref()?.steady_until
    }

    pub fn note_time(&mut self, now: Instant) {
        if let Some(running) = &mut self.running {
            running.steady_until.take_if(|until| *until <= now);
        }
    }

    pub fn is_owed(&self, id: ReaderId) -> bool {
        self.owed.has(id)
    }

    /// Whether the job's command failed when it last ended.
    pub fn has_failed(&self, id: ReaderId) -> bool {
        let result = self.entries[id].as_ref().and_then(|entry| self.results.get(&entry.key));
        result.is_some_and(|result| result.error.is_some())
    }

    pub fn is_between_rounds(&self) -> bool {
        self.round.is_empty()
    }

    pub fn round(&self) -> Round {
        self.last_begun
    }

    /// Whether all that was owed at that moment has been tried. Under constant change there is
    /// no idle moment, but rounds still end.
    pub fn has_served(&self, moment: Round) -> bool {
        self.last_ended > moment || self.is_idle()
    }

    /// When the next command can start, if none is running.
    pub fn next_start(&self) -> Option<Instant> {
        self.owed.next_due().filter(|_| self.running.is_none())
    }

    pub fn start_next(&mut self, now: Instant) {
        if self.running.is_some() {
            return;
        }
        if self.round.is_empty() {
            self.round.extend(self.owed.due_by(now));
            self.last_begun.0 += u64::from(!self.round.is_empty());
        }
        let Some(first) = self.round.pop_first() else { return };
        let Some(entry) = &self.entries[first] else { return };
        let failures = self.owed.remove(first).map_or(0, |debt| debt.failures);
        // Their files are written already, so this run serves them too.
        let mut keys = HashSet::from_iter([entry.key.clone()]);
        for twin in self.owed.owing(entry.first_twin) {
            self.owed.remove(twin);
            self.round.remove(&twin);
            keys.extend(self.entries[twin].as_ref().map(|twin| twin.key.clone()));
        }
        self.running = Some(Running {
            name: entry.name.clone(),
            command: entry.command.clone(),
            steady_until: Some(now + STEADY_FOR),
            keys,
            failures,
        });

        info!(target: "runner", "executing the command of {}", entry.name);
        let (command, timeout) = (entry.command.clone(), entry.timeout);
        let (variables, done) =
            (entry.environment.variables(&self.generated), self.outcomes.0.clone());
        let run = move || drop(done.send(command.run(&variables, timeout)));
        if let Err(error) = thread::Builder::new().name("command".into()).spawn(run) {
            let _ = self.outcomes.0.send(Err(error.into()));
        }
    }

    /// Takes the outcome of a command that has ended. A failure is returned unless it is retried.
    pub fn collect(&mut self, state: &mut State, retry: bool) -> Option<Failure> {
        let outcome = self.outcomes.1.try_recv().ok()?;
        let Running { name, keys, failures, .. } = self.running.take()?;
        if !std::mem::take(&mut self.is_cut_short) && self.round.is_empty() {
            self.last_ended = self.last_begun;
        }
        for key in &keys {
            let result = self.results.entry(key.clone()).or_default();
            result.last_run = Some(Time::now());
            result.error = outcome.as_ref().err().map(ToString::to_string);
            result.runs += 1;
            result.failures += u64::from(outcome.is_err());
        }
        let Err(cause) = outcome else {
            for key in keys.iter().filter(|key| !self.jobs_of(key).any(|id| self.owed.has(id))) {
                state.update(key, |record| record.command_owed = false);
            }
            state.save();
            return None;
        };
        let failure = Failure::Command(name, cause);
        if !retry {
            return Some(failure);
        }
        let (failures, pause) = (failures.saturating_add(1), backoff(failures.saturating_add(1)));
        error!(target: "runner", "{failure}; trying again in {pause:.1?}");
        self.owe_again(&keys, Instant::now() + pause, failures);
        self.retried = keys.iter().flat_map(|key| self.jobs_of(key)).collect();
        None
    }

    pub fn take_retried(&mut self) -> Vec<ReaderId> {
        std::mem::take(&mut self.retried)
    }
}

impl Entry {
    fn of<'j>(
        id: ReaderId,
        job: &'j Job,
        twins: &mut HashMap<&'j Command, ReaderId>,
    ) -> Option<Self> {
        let command = job.config.command.as_ref()?;
        Some(Self {
            command: command.clone(),
            first_twin: *twins.entry(command).or_insert(id),
            name: job.name.clone(),
            key: job.key.clone(),
            environment: job.config.command_environment.clone(),
            timeout: job.config.command_timeout,
        })
    }
}
