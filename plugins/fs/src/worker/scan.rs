//! The first part of a round: read the signalled files, and put what is new in them.

use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use foldhash::HashSet;
use liveconf_core::document::Document;
use liveconf_core::{Fault, FaultCode, Item};

use super::{Wait, Worker};
use crate::catalog::{self, Reading};
use crate::parallel::{self, CORES};
use crate::place::Place;
use crate::read::{self, Evidence, Outcome, Section, Stamp};
use crate::settings::{GRACE, PATIENCE, RETRY};
use crate::tree::Signal;

/// Files are read in groups of this many for each core, which bounds the memory of a large load.
const FILES_PER_CORE: usize = 128;
/// How many files, and how many documents, are worth handing to another thread.
const FILE_GRAIN: usize = 4;
const DOCUMENT_GRAIN: usize = 128;

const FIRST_REVISIT: Duration = Duration::from_millis(10);

struct Visit {
    place: Place,
    real: PathBuf,
    evidence: Evidence,
}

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
        let evidence = match signal {
            Signal::Written => Evidence::Written,
            Signal::Created if self.tree.is_plain_config(place) => Evidence::Found,
            Signal::Unknown => return true,
            Signal::Created | Signal::Closed | Signal::Moved => {
                self.stop_waiting(place);
                return true;
            }
        };
        // Its close will be signalled. The revisit is for writes that have none, like truncate(2).
        self.wait_for(place, evidence);
        self.revisits.set(place, Instant::now() + GRACE);
        false
    }

    fn wait_for(&mut self, place: &Place, evidence: Evidence) -> Duration {
        let wait = self.waiting.entry(place.clone());
        let wait = wait.or_insert_with(|| Wait { since: Instant::now(), evidence });
        if wait.evidence != Evidence::Preexisting {
            wait.evidence = evidence;
        }
        let waited = wait.since.elapsed();
        if waited > PATIENCE + GRACE {
            self.note_failure(place, &io::Error::other("it is still being written"));
        }
        waited
    }

    fn stop_waiting(&mut self, place: &Place) {
        for place in place.within(&self.waiting) {
            self.waiting.remove(&place);
            self.revisits.cancel(&place);
        }
    }

    fn examine(&mut self, place: &Place, signal: Signal, visits: &mut Vec<Visit>) {
        let Some(findings) = self.tree.examine(place) else {
            self.outbox.note_settled(place);
            return self.stop_waiting(place);
        };
        if findings.swapped {
            self.stop_waiting(place);
            self.outbox.begin_swap();
        }
        findings.affected.into_iter().for_each(|place| self.look_at(place));

        let files: HashSet<_> = findings.files.iter().map(|(file, _)| file).collect();
        let failing: HashSet<_> = findings.failures.iter().map(|(failing, _)| failing).collect();
        let mended = place.within(&self.failures).into_iter();
        for mended in mended.filter(|old| !failing.contains(old) && !files.contains(old)) {
            self.clear_failure(&mended);
        }
        let known = self.catalog.files_within(place).into_iter();
        let known =
            known.chain(place.within(&self.waiting)).chain(self.outbox.unread_within(place));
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
            Signal::Written | Signal::Unknown => Evidence::Found,
        };
        visits.extend(findings.files.into_iter().map(|(place, real)| {
            let evidence = self.waiting.get(&place).map_or(by_default, |wait| wait.evidence);
            Visit { place, real, evidence }
        }));
    }

    fn visit(&mut self, visits: &[Visit]) {
        let catalog = &self.catalog;
        let outcomes = parallel::map(visits, FILE_GRAIN, |Visit { place, real, evidence }| {
            let parse = |bytes: &[u8]| read::parse(bytes, &catalog.digests(place));
            read::file(real, *evidence, catalog.stamp(place), parse)
        });
        // A writer who began before a read ended has been signalled by now.
        self.collect_events();
        let all_spoiled = self.spoiled.contains(&Place::default());

        let mut arrivals = Vec::new();
        for (Visit { place, evidence, .. }, outcome) in visits.iter().zip(outcomes) {
            match outcome {
                _ if all_spoiled || self.spoiled.contains(place) => self.outbox.note_unread(place),
                Outcome::BeingWritten => {
                    self.outbox.note_unread(place);
                    let evidence =
                        if *evidence == Evidence::Closed { Evidence::Found } else { *evidence };
                    let waited = self.wait_for(place, evidence);
                    self.revisits.set(place, Instant::now() + waited.clamp(FIRST_REVISIT, GRACE));
                }
                Outcome::Failed(error) => {
                    self.stop_waiting(place);
                    self.fail(place, &error);
                }
                Outcome::Unchanged => self.settle(place),
                Outcome::Gone => {
                    self.settle(place);
                    self.record(place, Vec::new(), None);
                    // A link may now lead nowhere, or a folder have been swapped. With no
                    // notification to say which, everything must be looked at again.
                    let notified = self.tree.notifier.descriptor().is_some();
                    let doubtful = if notified { place.clone() } else { Place::default() };
                    self.revisits.set(&doubtful, Instant::now() + FIRST_REVISIT);
                    self.outbox.note_unread(place);
                }
                Outcome::Read(sections, stamp) => {
                    self.settle(place);
                    let documents = self.record(place, sections, stamp);
                    if !documents.is_empty() {
                        arrivals.push((place.shown(&self.settings.shown_root), documents));
                    }
                }
            }
        }
        self.put(&arrivals);
    }

    fn settle(&mut self, place: &Place) {
        self.outbox.note_settled(place);
        self.stop_waiting(place);
        self.clear_failure(place);
    }

    fn record(
        &mut self,
        place: &Place,
        sections: Vec<Section>,
        stamp: Option<Stamp>,
    ) -> Vec<Document> {
        let now = Instant::now();
        let emptied = sections.is_empty() && !self.catalog.digests(place).is_empty();
        if emptied {
            self.last_removal = Some(now);
        }
        let reading = Reading { wanted: &self.wanted, default_namespace: &self.settings.namespace };
        let documents = self.catalog.update(place, sections, stamp, &reading);
        if self.catalog.has_shifted(place) {
            self.renumbering.set(place, now + GRACE);
        }
        self.plan_expiry(place);
        documents
    }

    fn put(&mut self, arrivals: &[(String, Vec<Document>)]) {
        let documents =
            arrivals.iter().flat_map(|(origin, all)| all.iter().map(move |one| (origin, one)));
        let documents: Vec<_> = documents.collect();
        if documents.is_empty() {
            return;
        }
        let batch = self.outbox.batch(&self.host);
        let (wanted, namespace) = (&self.wanted, &self.settings.namespace);
        parallel::map(&documents, DOCUMENT_GRAIN, |(origin, document)| {
            let item = Item { origin, ..catalog::item(document, namespace) };
            wanted.covering(item.key()).for_each(|subscription| batch.put(subscription.id, &item));
        });
    }

    fn fail(&mut self, place: &Place, error: &io::Error) {
        self.note_failure(place, error);
        // Nothing tells us when a file limit eases or a disk comes back.
        self.revisits.set(place, Instant::now() + RETRY);
    }

    fn note_failure(&mut self, place: &Place, error: &io::Error) {
        let code = match error.kind() {
            ErrorKind::PermissionDenied => FaultCode::Denied,
            ErrorKind::FileTooLarge => FaultCode::Invalid,
            _ => FaultCode::Unavailable,
        };
        let shown = place.shown(&self.settings.shown_root);
        let fault = Fault::new(code, shown, format_args!("cannot be read: {error}"));
        if self.failures.insert(place.clone(), fault.clone()) != Some(fault) {
            self.catalog.faults_changed.insert(place.clone());
        }
        self.outbox.note_settled(place);
    }

    fn clear_failure(&mut self, place: &Place) {
        if self.failures.remove(place).is_some() {
            self.catalog.faults_changed.insert(place.clone());
            // A folder that has just come back may not be filled yet.
            for file in self.catalog.files_within(place) {
                self.catalog.restart_grace(&file, Instant::now());
                self.plan_expiry(&file);
            }
        }
    }
}
