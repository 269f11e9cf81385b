//! The commands that are owed, in each order in which they are looked for.

use std::collections::BTreeSet;
use std::time::Instant;

use foldhash::HashMap;

use crate::data::ReaderId;

#[derive(Clone, Copy)]
pub struct Debt {
    pub due: Instant,
    pub failures: u32,
    /// The same number for identical commands.
    pub command: usize,
}

#[derive(Default)]
pub struct Debts {
    by_job: HashMap<ReaderId, Debt>,
    by_time: BTreeSet<(Instant, ReaderId)>,
    by_command: BTreeSet<(usize, ReaderId)>,
    untried: usize,
}

impl Debts {
    /// Replaces any that the job had.
    pub fn set(&mut self, id: ReaderId, debt: Debt) {
        self.remove(id);
        self.by_job.insert(id, debt);
        self.by_time.insert((debt.due, id));
        self.by_command.insert((debt.command, id));
        self.untried += usize::from(debt.failures == 0);
    }

    pub fn remove(&mut self, id: ReaderId) -> Option<Debt> {
        let debt = self.by_job.remove(&id)?;
        self.by_time.remove(&(debt.due, id));
        self.by_command.remove(&(debt.command, id));
        self.untried -= usize::from(debt.failures == 0);
        Some(debt)
    }

    pub fn has(&self, id: ReaderId) -> bool {
        self.by_job.contains_key(&id)
    }

    /// Whether some command waits for its first try.
    pub fn has_untried(&self) -> bool {
        self.untried > 0
    }

    pub fn jobs(&self) -> impl Iterator<Item = ReaderId> {
        self.by_job.keys().copied()
    }

    pub fn next_due(&self) -> Option<Instant> {
        self.by_time.first().map(|(due, _)| *due)
    }

    pub fn due_by(&self, time: Instant) -> impl Iterator<Item = ReaderId> {
        self.by_time.range(..=(time, ReaderId::MAX)).map(|(_, id)| *id)
    }

    /// The jobs that owe this command, in order.
    pub fn owing(&self, command: usize) -> Vec<ReaderId> {
        self.by_command.range((command, 0)..(command + 1, 0)).map(|(_, id)| *id).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_debt_that_is_replaced_leaves_no_trace() {
        let (mut debts, now) = (Debts::default(), Instant::now());
        let later = now + Duration::from_secs(1);
        debts.set(0, Debt { due: now, failures: 0, command: 0 });
        debts.set(0, Debt { due: later, failures: 1, command: 0 });
        assert_eq!((debts.next_due(), debts.has_untried()), (Some(later), false));
        assert_eq!([now, later].map(|time| debts.due_by(time).count()), [0, 1]);
    }

    /// A scan for each command would keep this from ending.
    #[test]
    fn each_of_very_many_commands_finds_its_twins() {
        const COMMANDS: usize = 50_000;
        let (mut debts, due) = (Debts::default(), Instant::now());
        for id in 0..2 * COMMANDS {
            debts.set(id, Debt { due, failures: 0, command: id % COMMANDS });
        }
        for command in 0..COMMANDS {
            assert_eq!((debts.next_due(), debts.has_untried()), (Some(due), true));
            let twins = debts.owing(command);
            assert_eq!(twins, [command, command + COMMANDS]);
            assert!(twins.into_iter().all(|id| debts.remove(id).is_some()));
        }
        assert_eq!((debts.next_due(), debts.has_untried()), (None, false));
    }
}
