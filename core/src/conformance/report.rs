//! The checks, and what came of them.

use std::fmt;

/// One promise of the contract.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Check {
    /// The library loads, and its table suits this host.
    Load,
    /// It opens, and each subscription syncs in time.
    Sync,
    /// `close` returns in time.
    Close,
    /// It opens, syncs and closes repeatedly, also in the middle of a first load.
    Reopen,
    /// That leaves no thread or descriptor behind.
    Leaks,
    /// A change in the source arrives.
    Changes,
    /// A second subscription to the same thing gets the same data, and outlives the first.
    SecondSubscription,
    /// A subscription that matches nothing syncs, or gets an absent fault.
    NoMatch,
    /// Traffic for a subscription stops soon after it ends.
    Unsubscribe,
    /// An outage raises a fault and deletes nothing.
    Outage,
    /// Its end clears the fault with no false event, and changes arrive again.
    Recovery,
    /// The host is not called after `close`.
    Silence,
    /// Throughout the run, calls came in an order that the ABI allows.
    Order,
    /// Throughout the run, items were valid and text was UTF-8.
    Data,
}

impl Check {
    /// Every check, in the order in which they run.
    pub const ALL: [Self; 14] = [
        Self::Load,
        Self::Sync,
        Self::Close,
        Self::Reopen,
        Self::Leaks,
        Self::Changes,
        Self::SecondSubscription,
        Self::NoMatch,
        Self::Unsubscribe,
        Self::Outage,
        Self::Recovery,
        Self::Silence,
        Self::Order,
        Self::Data,
    ];
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Load => "load",
            Self::Sync => "sync",
            Self::Close => "close",
            Self::Reopen => "reopen",
            Self::Leaks => "leaks",
            Self::Changes => "changes",
            Self::SecondSubscription => "second subscription",
            Self::NoMatch => "no match",
            Self::Unsubscribe => "unsubscribe",
            Self::Outage => "outage",
            Self::Recovery => "recovery",
            Self::Silence => "silence after close",
            Self::Order => "order of calls",
            Self::Data => "valid data",
        })
    }
}

/// How a check ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The plugin kept the promise.
    Passed,
    /// What went wrong, and what to do about it.
    Failed(String),
    /// Why the check did not run.
    Skipped(String),
}

impl From<Result<(), String>> for Outcome {
    fn from(result: Result<(), String>) -> Self {
        result.map_or_else(Self::Failed, |()| Self::Passed)
    }
}

/// A check with its outcome. It displays as a line of the report.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Verdict {
    /// What was checked.
    pub check: Check,
    /// How it ended.
    pub outcome: Outcome,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let check = self.check;
        match &self.outcome {
            Outcome::Passed => write!(f, "ok       {check}"),
            Outcome::Failed(why) => write!(f, "FAIL     {check}: {why}"),
            Outcome::Skipped(why) => write!(f, "skipped  {check}: {why}"),
        }
    }
}

/// The verdicts of a run.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Report {
    /// In the order of [`Check::ALL`].
    pub verdicts: Vec<Verdict>,
}

impl Report {
    /// The checks that failed.
    pub fn failures(&self) -> impl Iterator<Item = Check> {
        let failed = |verdict: &&Verdict| matches!(verdict.outcome, Outcome::Failed(_));
        self.verdicts.iter().filter(failed).map(|verdict| verdict.check)
    }

    /// Whether no check failed.
    pub fn passed(&self) -> bool {
        self.failures().next().is_none()
    }

    /// Panics with the whole report if a check failed.
    #[track_caller]
    pub fn assert_passed(&self) {
        assert!(self.passed(), "the plugin does not conform:\n{self}");
    }

    /// The first check that has no verdict yet.
    pub fn next_check(&self) -> Option<Check> {
        Check::ALL.get(self.verdicts.len()).copied()
    }

    /// The verdict that skips the next check because of the last failure, if there are both.
    pub fn skip_next(&self) -> Option<Verdict> {
        let outcome = Outcome::Skipped(format!("{} failed", self.failures().last()?));
        Some(Verdict { check: self.next_check()?, outcome })
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.verdicts.iter().try_for_each(|verdict| writeln!(f, "{verdict}"))
    }
}
