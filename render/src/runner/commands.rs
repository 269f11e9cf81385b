//! The commands that changed files are owed. They run one at a time on a thread of their own, in
//! rounds: each round takes what is owed in template order, and identical commands run once.

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;
use std::thread;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender};
use foldhash::{HashMap, HashSet};
use liveconf_status::Time;
use log::{error, info};

use super::Failure;
use super::job::Job;
use crate::backoff::backoff;
use crate::data::ReaderId;
use crate::process::{self, Command, Environment, Generated};
use crate::state::{Key, State};

type Outcome = Result<(), process::Failure>;

/// A moment, as the number of rounds that had begun.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub struct Round(u64);

pub struct Commands {
    /// By job.
    entries: Vec<Option<Rc<Entry>>>,
    generated: Vec<Generated>,
    owed: BTreeMap<ReaderId, Debt>,
    /// The jobs whose turn is still to come in this round.
    round: VecDeque<ReaderId>,
    running: Option<Running>,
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
    environment: Environment,
    timeout: Duration,
}

#[derive(Clone, Copy)]
struct Debt {
    due: Instant,
    failures: u32,
}

struct Running {
    /// The first is the one whose settings it has.
    entries: Vec<Rc<Entry>>,
    failures: u32,
}

impl Default for Commands {
    fn default() -> Self {
        Self {
            entries: Vec::new(),
            generated: Vec::new(),
            owed: BTreeMap::new(),
            round: VecDeque::new(),
            running: None,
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
        let owed = std::mem::take(&mut self.owed).into_keys();
        let owed: Vec<_> = owed.filter_map(|id| self.entries[id].clone()).collect();
        self.entries = jobs.iter().map(Entry::of).collect();
        self.generated = generated.into();
        let keys: HashSet<_> = jobs.iter().map(|job| &job.key).collect();
        self.results.retain(|key, _| keys.contains(key));
        // A round that is cut short has not served anyone. What is left of it joins the next.
        self.is_cut_short = self.running.is_some() && (self.is_cut_short || !self.round.is_empty());
        self.round.clear();
        self.owe_again(&owed, Debt { due: Instant::now(), failures: 0 });
    }

    /// Notes that a job's file has changed. That is worth a try at once, whatever failed before.
    pub fn owe(&mut self, id: ReaderId) {
        if self.entries[id].is_some() {
            self.owed.insert(id, Debt { due: Instant::now(), failures: 0 });
        }
    }

    fn owe_again(&mut self, entries: &[Rc<Entry>], debt: Debt) {
        let keys: HashSet<_> = entries.iter().map(|entry| &entry.key).collect();
        for (id, entry) in self.entries.iter().enumerate() {
            if entry.as_ref().is_some_and(|entry| keys.contains(&entry.key)) {
                self.owed.entry(id).or_insert(debt);
            }
        }
    }

    /// `None` if the job has no command.
    pub fn describe(&self, id: ReaderId) -> Option<liveconf_status::Command> {
        let key = &self.entries[id].as_ref()?.key;
        let mut running = self.running.iter().flat_map(|running| &running.entries);
        Some(liveconf_status::Command {
            running: running.any(|entry| entry.key == *key),
            owed: self.owed.contains_key(&id),
            ..self.results.get(key).cloned().unwrap_or_default()
        })
    }

    pub fn outcomes(&self) -> &Receiver<Outcome> {
        &self.outcomes.1
    }

    /// Whether nothing runs, and nothing waits for its first try.
    pub fn is_idle(&self) -> bool {
        self.running.is_none() && self.owed.values().all(|debt| debt.failures > 0)
    }

    pub fn is_running(&self) -> bool {
        self.running.is_some()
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
        self.owed.values().map(|debt| debt.due).min().filter(|_| self.running.is_none())
    }

    pub fn start_next(&mut self, now: Instant) {
        if self.running.is_some() {
            return;
        }
        if self.round.is_empty() {
            self.round.extend(self.owed.iter().filter(|it| it.1.due <= now).map(|(id, _)| id));
            self.last_begun.0 += u64::from(!self.round.is_empty());
        }
        let Some(first) = self.round.pop_front() else { return };
        let Some(entry) = self.entries[first].clone() else { return };
        let failures = self.owed.remove(&first).map_or(0, |debt| debt.failures);
        // Their files are written already, so this run serves them too.
        let mut entries = vec![entry.clone()];
        self.owed.retain(|&id, _| {
            let twin = self.entries[id].as_ref().filter(|other| other.command == entry.command);
            entries.extend(twin.cloned());
            twin.is_none()
        });
        self.round.retain(|id| self.owed.contains_key(id));
        self.running = Some(Running { entries, failures });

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
        let Running { entries, failures } = self.running.take()?;
        if !std::mem::take(&mut self.is_cut_short) && self.round.is_empty() {
            self.last_ended = self.last_begun;
        }
        for entry in &entries {
            let result = self.results.entry(entry.key.clone()).or_default();
            result.last_run = Some(Time::now());
            result.error = outcome.as_ref().err().map(ToString::to_string);
            result.runs += 1;
            result.failures += u64::from(outcome.is_err());
        }
        let Err(cause) = outcome else {
            let again = self.owed.keys().filter_map(|&id| self.entries[id].as_ref());
            let again: HashSet<_> = again.map(|entry| &entry.key).collect();
            for entry in entries.iter().filter(|entry| !again.contains(&entry.key)) {
                state.update(&entry.key, |record| record.command_owed = false);
            }
            state.save();
            return None;
        };
        let failure = Failure::Command(entries.first()?.name.clone(), cause);
        if !retry {
            return Some(failure);
        }
        let (failures, pause) = (failures.saturating_add(1), backoff(failures.saturating_add(1)));
        error!(target: "runner", "{failure}; trying again in {pause:.1?}");
        self.owe_again(&entries, Debt { due: Instant::now() + pause, failures });
        None
    }
}

impl Entry {
    fn of(job: &Job) -> Option<Rc<Self>> {
        Some(Rc::new(Self {
            command: job.config.command.clone()?,
            name: job.name.clone(),
            key: job.key.clone(),
            environment: job.config.command_environment.clone(),
            timeout: job.config.command_timeout,
        }))
    }
}
