//! What can keep a complete output from its destination: `max_shrink`, `check_command`, and a
//! command or a child that may be reading while a file or a bundle would change under it.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use log::{error, info, warn};

use super::agenda::{FOR_EVER, Task};
use super::delivery::Rollout;
use super::job::Progress;
use super::{Failure, Runner};
use crate::data::ReaderId;
use crate::process::ChildReads;
use crate::rollout::Output;
use crate::rollout::check::{self, Checker, Refusal, Ticket, View};
use crate::rollout::guard::{self, Shrinkage};

/// How often a held output looks for the operator's word.
const WORD_POLL: Duration = Duration::from_millis(500);

/// The rollouts that wait, by their first job.
#[derive(Default)]
pub struct Waiting {
    pub checker: Checker,
    pub child_reads: ChildReads,
    /// When the bundles that wait for the child alone may go in.
    pub next_turn: Option<Instant>,
    /// The first jobs of those that run once their command has ended, or proved slow.
    pub behind_command: BTreeSet<ReaderId>,
    rollouts: BTreeMap<ReaderId, Entry>,
}

struct Entry {
    rollout: Rollout,
    /// `None` once it may go in.
    check: Option<(Ticket, Option<View>)>,
    /// Whether its data has changed since it was staged.
    is_outdated: bool,
}

/// An output that `max_shrink` keeps back.
#[derive(Clone, Copy)]
pub struct Hold {
    pub since: Instant,
    pub shrinkage: Shrinkage,
}

impl Waiting {
    pub fn is_empty(&self) -> bool {
        self.rollouts.is_empty()
    }

    pub fn has(&self, lead: ReaderId) -> bool {
        self.rollouts.contains_key(&lead)
    }

    /// If the jobs led by `lead` have a rollout that waits, has them run again after it. It is
    /// not dropped, since under constant change none would ever pass its check.
    pub fn postpones(&mut self, lead: ReaderId) -> bool {
        self.rollouts.get_mut(&lead).map(|entry| entry.is_outdated = true).is_some()
    }

    pub fn clear(&mut self) {
        self.checker.clear();
        self.rollouts.clear();
        self.behind_command.clear();
        self.next_turn = None;
    }
}

impl Runner {
    pub(super) fn holds_back(&mut self, id: ReaderId, output: &Output) -> bool {
        if self.jobs[id].config.rollout.max_shrink.is_none() {
            return false;
        }
        let is_guarded = |&other: &ReaderId| self.jobs[other].config.rollout.max_shrink.is_some();
        let shares_word = self.neighbours(id).iter().any(is_guarded);
        let job = &mut self.jobs[id];
        let shrinkage = guard::shrinkage(&job.config, output, &self.state.get(&job.key).emitted);
        let earlier = job.hold.take();
        let Some(shrinkage) = shrinkage else {
            if earlier.is_some() {
                info!(target: "runner", "{} has recovered, and is no longer held back", job.name);
            }
            self.agenda.cancel(Task::Release(id));
            if !shares_word || earlier.is_some() {
                guard::clear_word(job.config.target());
            }
            return false;
        };
        let now = Instant::now();
        job.hold = Some(Hold { since: earlier.map_or(now, |hold| hold.since), shrinkage });
        if let Some(reason) = self.release_of(id, now) {
            warn!(target: "runner", "{} goes through {reason}: {shrinkage}", self.jobs[id].name);
            return false;
        }
        self.jobs[id].history.counts.holds += u64::from(earlier.is_none());
        let job = &self.jobs[id];
        let advice = format!("liveconf accept {:?} lets it through", job.config.target());
        let failure = Failure::Held(job.name.clone(), format!("{shrinkage}; {advice}"));
        if self.config.once {
            self.failures.push(failure);
            return true;
        }
        if earlier.is_none_or(|hold| hold.shrinkage != shrinkage) {
            warn!(target: "runner", "{failure}");
        }
        self.agenda.set(Task::Release(id), now + WORD_POLL);
        self.keep_live_files(id, &failure);
        true
    }

    fn release_of(&self, id: ReaderId, now: Instant) -> Option<&'static str> {
        let job = &self.jobs[id];
        let (hold, longest) = (job.hold?, job.config.rollout.max_shrink_hold);
        if guard::has_word(job.config.target()) {
            return Some("on the operator's word");
        }
        longest.filter(|it| now >= hold.since + FOR_EVER.min(*it)).map(|_| "after max_shrink_hold")
    }

    pub(super) fn look_for_release(&mut self, id: ReaderId, now: Instant) {
        match self.release_of(id, now) {
            Some(_) => self.agenda.set(Task::Run(id), now),
            None => self.agenda.set(Task::Release(id), now + WORD_POLL),
        }
    }

    /// Gives the rollout back if it can go in with this round.
    pub(super) fn unless_it_must_wait(&mut self, rollout: Rollout) -> Option<Rollout> {
        let lead = rollout[0].0;
        for (id, _) in &rollout {
            self.agenda.cancel(Task::Release(*id));
        }
        if !self.jobs[lead].may_wait() || !rollout.iter().any(|(_, part)| part.is_change()) {
            return Some(rollout);
        }
        for (id, _) in &rollout {
            let job = &mut self.jobs[*id];
            job.history.counts.checks += u64::from(job.config.rollout.check_command.is_some());
        }
        let parts: Vec<_> = rollout.iter().map(|(id, it)| (&self.jobs[*id].config, it)).collect();
        let check = match check::prepare(&parts, &self.config.generated) {
            Ok((checks, _)) if checks.is_empty() => None,
            Ok((checks, view)) => Some((self.waiting.checker.submit(checks), view)),
            Err(error) => {
                self.fail_write(lead, error);
                return None;
            }
        };
        // With no check it is a bundle, and only `advance_waiting` keeps the child from reading.
        if check.is_none()
            && !self.commands.is_running()
            && !self.waiting.child_reads.has_had_child()
        {
            return Some(rollout);
        }
        self.waiting.rollouts.insert(lead, Entry { rollout, check, is_outdated: false });
        None
    }

    /// Spends what let a rollout past the guard, so that a later loss is judged afresh. One that
    /// fails with no verdict keeps it for the next try.
    pub(super) fn end_holds(&mut self, rollout: &Rollout) {
        for (id, _) in rollout {
            if self.jobs[*id].hold.take().is_some() {
                guard::clear_word(self.jobs[*id].config.target());
            }
        }
    }

    /// Takes the checkers' verdicts, and puts in place what no longer has to wait.
    pub(super) fn advance_waiting(&mut self) {
        while let Some((ticket, verdict)) = self.waiting.checker.take_verdict() {
            let is_its = |entry: &Entry| entry.check.as_ref().is_some_and(|it| it.0 == ticket);
            let found = self.waiting.rollouts.iter_mut().find(|(_, entry)| is_its(entry));
            let Some((&lead, entry)) = found else { continue };
            entry.check = None;
            if let Err(refusal) = verdict {
                let rollout = self.take_waiting(lead);
                self.refuse(&rollout, &refusal);
            }
        }
        let passed = self.waiting.rollouts.iter().filter(|(_, entry)| entry.check.is_none());
        let (bundles, mut ready): (Vec<_>, Vec<_>) = passed
            .map(|(&lead, _)| lead)
            .filter(|&lead| !self.commands.needs_steady(lead))
            .partition(|&lead| self.jobs[lead].config.rollout.bundle.is_some());
        // Neither the child nor a server that a command reloads may meet half a bundle.
        let child_reads = self.child_reads();
        let lull = (!bundles.is_empty() && !self.commands.is_running()).then(|| child_reads.lull());
        self.waiting.next_turn = lull.as_ref().and_then(|lull| lull.reads_until());
        if lull.is_some() && self.waiting.next_turn.is_none() {
            ready.extend(bundles);
        }
        if !ready.is_empty() {
            let rollouts = ready.into_iter().map(|lead| self.take_waiting(lead)).collect();
            self.install(rollouts);
        }
    }

    fn take_waiting(&mut self, lead: ReaderId) -> Rollout {
        let Some(entry) = self.waiting.rollouts.remove(&lead) else { return Rollout::new() };
        if entry.is_outdated && !self.config.once {
            self.agenda.set(Task::Run(lead), Instant::now());
        }
        entry.rollout
    }

    fn refuse(&mut self, rollout: &Rollout, refusal: &Refusal) {
        let Some(&(id, _)) = rollout.get(refusal.part) else { return };
        if refusal.is_verdict() {
            self.end_holds(rollout);
        }
        // A checker can see, and quote, every file of its bundle.
        let is_secret =
            rollout.iter().any(|(_, part)| part.is_withheld) && !self.config.show_secrets;
        let output = match refusal.output.as_str() {
            "" => String::new(),
            _ if is_secret => "; its output is withheld, and -show-secrets prints it".into(),
            output => format!(", and printed:\n{output}"),
        };
        let failure =
            Failure::Check(self.jobs[id].name.clone(), format!("{}{output}", refusal.cause));
        // The status is open to whoever can connect, whatever the log may show.
        let job = &mut self.jobs[id];
        let bare = Failure::Check(job.name.clone(), refusal.cause.to_string());
        job.history.counts.check_failures += 1;
        let may_be_secret = rollout.iter().any(|(_, part)| part.may_hold_secrets);
        job.history.note_error(if may_be_secret { &bare } else { &failure }.to_string());
        if self.config.once {
            return self.failures.push(failure);
        }
        error!(target: "runner", "{failure}");
        self.keep_live_files(id, &failure);
        if !refusal.is_verdict() {
            self.try_again_later(id);
        }
    }

    /// Files that a safeguard keeps are the last good ones, so the child need not wait for new.
    fn keep_live_files(&mut self, id: ReaderId, cause: &Failure) {
        self.jobs[id].progress = Progress::Failed(cause.to_string().into());
        let members = self.jobs[id].members.clone();
        let is_live = |&member: &ReaderId| {
            let job = &self.jobs[member];
            // Staging makes the folder, so that alone shows nothing.
            job.config.target().exists()
                && (job.config.main_destination().is_some()
                    || job.has_rendered
                    || !self.state.get(&job.key).emitted.is_empty())
        };
        if members.iter().all(is_live) {
            self.has_rendered = true;
            for &member in &*members {
                self.owe_what_was_owed(member);
                self.finish(member);
            }
        }
    }
}
