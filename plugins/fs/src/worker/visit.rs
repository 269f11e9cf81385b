//! Reads a group of files, and puts what is new in them.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use liveconf_core::Item;
use liveconf_core::document::Document;

use super::Worker;
use crate::catalog::{self, Reading};
use crate::parallel;
use crate::place::Place;
use crate::read::{self, Evidence, History, Outcome, Section, Stamp};
use crate::settings::GRACE;

/// How much is worth handing to another thread.
const READ_GRAIN: usize = 32;
const PARSE_GRAIN: usize = 4;
const PUT_GRAIN: usize = 128;

/// A close is signalled just before the writer lets go of the file, so the first look can be early.
const FIRST_REVISIT: Duration = Duration::from_micros(100);

pub struct Visit {
    pub place: Place,
    pub real: PathBuf,
    pub evidence: Evidence,
}

impl Worker {
    pub(super) fn visit(&mut self, visits: &[Visit]) {
        let whole = self.read(visits);
        let catalog = &self.catalog;
        let parsed = parallel::map(&whole, PARSE_GRAIN, |(place, bytes, _)| {
            read::parse(bytes, &catalog.sections(place))
        });
        let arrivals = whole.into_iter().zip(parsed).map(|((place, _, stamp), sections)| {
            (place.shown(&self.settings.shown_root), self.record(place, sections, stamp))
        });
        let arrivals: Vec<_> = arrivals.collect();
        self.put(&arrivals);
    }

    /// Gives the files that were read whole. Parsing comes after this is decided, or a file that
    /// is saved faster than it parses would never count as whole.
    fn read<'v>(&mut self, visits: &'v [Visit]) -> Vec<(&'v Place, Vec<u8>, Option<Stamp>)> {
        let (catalog, waiting) = (&self.catalog, &self.waiting);
        let outcomes = parallel::map(visits, READ_GRAIN, |Visit { place, real, evidence }| {
            let busy = waiting.get(place).and_then(|wait| wait.stamp);
            read::file(real, &History { evidence: *evidence, read: catalog.stamp(place), busy })
        });
        // A writer who began before a read ended has been signalled by now.
        self.collect_events();
        let all_spoiled = self.spoiled.contains(&Place::default());

        let mut whole = Vec::with_capacity(visits.len());
        for (Visit { place, evidence, .. }, outcome) in visits.iter().zip(outcomes) {
            match outcome {
                _ if all_spoiled || self.spoiled.contains(place) => self.outbox.note_unread(place),
                Outcome::BeingWritten(stamp) => {
                    self.outbox.note_unread(place);
                    let waited = self.wait_for(place, *evidence, Some(stamp));
                    self.revisits
                        .set(place, Instant::now() + waited.clamp(FIRST_REVISIT, GRACE / 2));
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
                Outcome::Read(bytes, stamp) => {
                    self.settle(place);
                    whole.push((place, bytes, stamp));
                }
            }
        }
        whole
    }

    fn settle(&mut self, place: &Place) {
        self.outbox.note_settled(place);
        self.stop_waiting(place);
        self.clear_failure(place);
    }

    pub(super) fn record(
        &mut self,
        place: &Place,
        sections: Vec<Section>,
        stamp: Option<Stamp>,
    ) -> Vec<Document> {
        let now = Instant::now();
        let emptied = sections.is_empty() && !self.catalog.sections(place).is_empty();
        if emptied {
            self.last_removal = Some(now);
        } else if !sections.is_empty() && self.catalog.is_missing(place) {
            self.outbox.note_return(now);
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
        parallel::map(&documents, PUT_GRAIN, |(origin, document)| {
            let item = Item { origin, ..catalog::item(document, namespace) };
            wanted.covering(item.key()).for_each(|subscription| batch.put(subscription.id, &item));
        });
    }
}
