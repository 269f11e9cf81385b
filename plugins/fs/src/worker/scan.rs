//! The first part of a round: from signals to the files that must be read.

use std::io;
use std::time::{Duration, Instant};

use foldhash::HashSet;

use super::visit::Visit;
use super::{Wait, Worker};
use crate::parallel::CORES;
use crate::place::Place;
use crate::read::{Evidence, Stamp};
use crate::settings::{GRACE, PATIENCE};
use crate::tree::{Newcomer, Signal};

/// Files are read in groups of this many for each core, which bounds the memory of a large load.
const FILES_PER_CORE: usize = 128;

/// How long a new link to a folder is given to take another's place.
const LINK_DELAY: Duration = Duration::from_millis(100);

impl Worker {
    pub(super) fn scan(&mut self) {
        if self.signals.is_empty() {
            return;
        }
        self.spoiled.clear();
        let mut signals = std::mem::take(&mut self.signals);
        signals.retain(|place, signal| self.is_ready(place, *signal));

        let mut visits = Vec::new();
        let mut examined: Option<Place> = None;
        for (place, signal) in signals {
            if !examined.as_ref().is_some_and(|folder| folder.contains(&place)) {
                self.examine(&place, signal, &mut visits);
                examined = Some(place);
            }
        }
        for group in visits.chunks(FILES_PER_CORE * *CORES) {
            if self.is_stopping() {
                return;
            }
            self.visit(group);
        }
        self.unpark();
    }

    /// Notes what a signal says about writers, and whether the place should be read now.
    fn is_ready(&mut self, place: &Place, signal: Signal) -> bool {
        let newcomer = if signal == Signal::Created { self.tree.newcomer(place) } else { None };
        let evidence = match (signal, newcomer) {
            (Signal::Unknown, _) => return true,
            (Signal::Written, _) => Evidence::Written,
            (_, Some(Newcomer::OpenedFile)) => Evidence::Found,
            (_, Some(Newcomer::FolderLink)) => {
                self.revisits.set(place, Instant::now() + LINK_DELAY);
                return false;
            }
            (_, None) => {
                self.stop_waiting(place);
                return true;
            }
        };
        // Its close will be signalled. The revisit is for writes that have none, like truncate(2).
        self.wait_for(place, evidence, None);
        self.revisits.set(place, Instant::now() + GRACE);
        false
    }

    /// Gives how long the file has been waited for.
    pub(super) fn wait_for(
        &mut self,
        place: &Place,
        evidence: Evidence,
        stamp: Option<Stamp>,
    ) -> Duration {
        let wait = self.waiting.entry(place.clone());
        let wait = wait.or_insert_with(|| Wait { since: Instant::now(), evidence, stamp });
        wait.stamp = stamp;
        if wait.evidence != Evidence::Preexisting {
            wait.evidence = evidence;
        }
        let waited = wait.since.elapsed();
        if waited > PATIENCE + GRACE {
            self.note_failure(place, &io::Error::other("it is still being written"));
        }
        waited
    }

    pub(super) fn stop_waiting(&mut self, place: &Place) {
        for place in place.within(&self.waiting) {
            self.waiting.remove(&place);
            self.revisits.cancel(&place);
        }
    }

    fn examine(&mut self, place: &Place, signal: Signal, visits: &mut Vec<Visit>) {
        let was_folder = self.tree.is_folder(place);
        let Some(findings) = self.tree.examine(place) else {
            self.outbox.note_settled(place);
            return self.stop_waiting(place);
        };
        let known = self.catalog.files_within(place);
        let came_back = !was_folder && self.tree.is_folder(place) && !known.is_empty();
        if findings.swapped || came_back {
            self.stop_waiting(place);
            self.outbox.begin_swap();
        }
        findings.affected.into_iter().for_each(|place| self.look_at(place));

        let files: HashSet<_> = findings.files.iter().map(|(file, _)| file).collect();
        let failing: HashSet<_> = findings.failures.iter().map(|(failing, _)| failing).collect();
        let mended = place.within(&self.failures.current).into_iter();
        for mended in mended.filter(|old| !failing.contains(old) && !files.contains(old)) {
            self.clear_failure(&mended);
        }
        let awaited =
            place.within(&self.waiting).into_iter().chain(self.outbox.unread_within(place));
        let known = known.into_iter().chain(awaited);
        for missing in known.filter(|file| !files.contains(file)) {
            self.outbox.note_settled(&missing);
            self.waiting.remove(&missing);
            if !missing.ancestors().any(|above| failing.contains(&above)) {
                self.record(&missing, Vec::new(), None);
            }
        }
        for (failing, error) in &findings.failures {
            self.fail(failing, error);
        }

        let by_default = match signal {
            _ if self.outbox.is_loading() => Evidence::Preexisting,
            Signal::Closed => Evidence::Closed,
            Signal::Moved | Signal::Created => Evidence::Moved,
            Signal::Written | Signal::Unknown => self.scan_evidence(),
        };
        visits.extend(findings.files.into_iter().map(|(place, real)| {
            let evidence = self.waiting.get(&place).map_or(by_default, |wait| wait.evidence);
            Visit { place, real, evidence }
        }));
    }
}
