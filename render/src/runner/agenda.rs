//! What the runner has to do at a set time. With nothing on it, the runner never wakes.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use foldhash::HashMap;

use crate::data::ReaderId;

/// Longer waits are cut to this, so that adding one to a time cannot overflow.
pub const FOR_EVER: Duration = Duration::from_hours(24 * 365 * 100);

/// Tasks that are due together are done in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Task {
    Run(ReaderId),
    PollFiles(ReaderId),
    /// Say what the job is waiting for.
    Report(ReaderId),
    /// See whether an output that is held back may go through.
    Release(ReaderId),
    /// End a run that is still waiting for its first render.
    TimeOut,
    /// Try again to open a source.
    Settle,
    /// See whether a reused certificate is due.
    Certificates,
    /// See whether some retries have run out.
    GiveUp,
}

#[derive(Default)]
pub struct Agenda {
    by_time: BTreeSet<(Instant, Task)>,
    times: HashMap<Task, Instant>,
}

impl Agenda {
    /// Moves the task, if it is there already.
    pub fn set(&mut self, task: Task, time: Instant) {
        self.cancel(task);
        self.times.insert(task, time);
        self.by_time.insert((time, task));
    }

    pub fn cancel(&mut self, task: Task) {
        if let Some(old) = self.times.remove(&task) {
            self.by_time.remove(&(old, task));
        }
    }

    pub fn get(&self, task: Task) -> Option<Instant> {
        self.times.get(&task).copied()
    }

    pub fn next(&self) -> Option<Instant> {
        self.by_time.first().map(|(time, _)| *time)
    }

    pub fn take_due(&mut self, now: Instant) -> Vec<Task> {
        let due = self.by_time.iter().take_while(|(time, _)| *time <= now);
        let mut due: Vec<_> = due.map(|(_, task)| *task).collect();
        due.iter().for_each(|task| self.cancel(*task));
        due.sort();
        due
    }
}
