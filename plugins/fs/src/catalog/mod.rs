//! What each file held when it was last read, and so what the store should hold.
//!
//! Bodies are not kept, since the store has them. When one is needed again, as when the loser of a
//! collision becomes the winner, its file is read again.

mod file;
mod owners;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::Instant;

use file::{Claim, File, Known};
use foldhash::{HashMap, HashSet};
use liveconf_core::document::Document;
use liveconf_core::{Fault, FaultCode, Item, KeyBuf};
use owners::{Arrival, Owners};

use crate::place::Place;
use crate::read::{Earlier, Parsed, Section, Stamp};
use crate::settings::GRACE;
use crate::wanted::Wanted;

#[derive(Default)]
pub struct Catalog {
    files: BTreeMap<Place, File>,
    owners: Owners,
    /// For each broken file, the names that it may be meant to define.
    mentions: BTreeMap<Place, HashSet<String>>,
    /// Every kind that was seen, wanted or not.
    pub kinds: BTreeSet<String>,
    /// Where each of the latest was first seen, until the worker takes them.
    pub new_kinds: Vec<(String, Place, u32)>,
    faults_changed: BTreeSet<Place>,
    /// Keys whose collisions may have changed.
    contested: HashSet<KeyBuf>,
    /// Files that have a body which the store needs, until the worker takes them.
    pub needed: BTreeSet<Place>,
}

/// The keys of one update that have several owners, and whether each has lost its winner.
type Shared = HashMap<KeyBuf, bool>;

/// A document as the store gets it.
pub fn item<'a>(document: &'a Document, default_namespace: &'a str) -> Item<'a> {
    let item = document.item();
    let namespace = if item.namespace.is_empty() { default_namespace } else { item.namespace };
    Item { namespace, ..item }
}

impl Catalog {
    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    pub fn files_within(&self, place: &Place) -> Vec<Place> {
        place.within(&self.files)
    }

    pub fn stamp(&self, place: &Place) -> Option<Stamp> {
        self.files.get(place)?.stamp
    }

    pub fn sections(&self, place: &Place) -> Vec<Earlier<'_>> {
        let sections = self.files.get(place).map_or(&[][..], |file| &file.sections);
        sections.iter().map(|section| (section.line, section.digest.as_ref())).collect()
    }

    /// Makes the next read of each file under `place` parse all of it.
    pub fn forget(&mut self, place: &Place) {
        for place in self.files_within(place) {
            self.forget_sections(&place, |_| true);
        }
    }

    /// Makes the next read parse the sections whose line numbers are out of date.
    pub fn forget_shifted(&mut self, place: &Place) {
        self.forget_sections(place, |section| section.shifted);
    }

    fn forget_sections(&mut self, place: &Place, which: fn(&Known) -> bool) {
        let Some(file) = self.files.get_mut(place) else { return };
        file.stamp = None;
        file.sections.iter_mut().filter(|known| which(known)).for_each(|known| known.digest = None);
    }

    pub fn has_shifted(&self, place: &Place) -> bool {
        self.files.get(place).is_some_and(|file| file.sections.iter().any(|known| known.shifted))
    }

    /// Records a read of a file, and gives the documents that the store must be sent.
    /// A file that is gone has no sections.
    pub fn update(
        &mut self,
        place: &Place,
        sections: Vec<Section>,
        stamp: Option<Stamp>,
        reading: &Reading,
    ) -> Vec<Document> {
        let mut file = self.files.remove(place).unwrap_or_default();
        let had_faults = file.contested || !file.errors.is_empty();
        let (mut fresh, lost) = file.replace_sections(sections);
        self.note_errors(place, &mut file, &mut fresh, reading.wanted);

        let now = Instant::now();
        let mut shared = Shared::default();
        for (key, position) in lost.into_iter().flat_map(|known| known.claims) {
            self.owners.depart(&key, place, position);
            if self.owners.of(&key).len() > 1 {
                shared.entry(key.clone()).or_default();
            }
            file.departed.push((key, now));
        }
        let mut arrivals = Vec::with_capacity(fresh.len());
        for (section, parsed) in fresh {
            for (document, index) in parsed.documents.into_iter().zip(0..) {
                if let Some(claim) = self.claim(place, &document, index, reading, &mut shared) {
                    file.sections[section].claims.push(claim.clone());
                    arrivals.push((claim, document));
                }
            }
        }

        file.departed.retain(|(key, _)| self.owners.has_departed(key, place));
        file.departed.shrink_to_fit();
        file.stamp = stamp;
        if had_faults || !file.errors.is_empty() {
            self.faults_changed.insert(place.clone());
        }
        self.files.insert(place.clone(), file);
        self.drop_if_empty(place);
        self.winners(place, arrivals, shared)
    }

    fn claim(
        &mut self,
        place: &Place,
        document: &Document,
        index: u32,
        reading: &Reading,
        shared: &mut Shared,
    ) -> Option<Claim> {
        let item = item(document, reading.default_namespace);
        if !self.kinds.contains(item.kind) {
            self.kinds.insert(item.kind.into());
            self.new_kinds.push((item.kind.into(), place.clone(), item.line));
        }
        reading.wanted.wants(&item).then(|| {
            let (key, position) = (KeyBuf::from(item.key()), (item.line, index));
            if let Arrival::Shared { unseated } = self.owners.arrive(&key, place, position) {
                *shared.entry(key.clone()).or_default() |= unseated;
            }
            (key, position)
        })
    }

    /// Keeps the arrivals that own their keys, and asks for any other body that the store lacks.
    fn winners(
        &mut self,
        place: &Place,
        arrivals: Vec<(Claim, Document)>,
        mut shared: Shared,
    ) -> Vec<Document> {
        let winners = arrivals.into_iter().filter_map(|((key, position), document)| {
            if let Some(unseated) = shared.get_mut(&key) {
                self.owners
                    .of(&key)
                    .first()
                    .filter(|w| w.place == *place && w.position == position)?;
                *unseated = false;
            }
            Some(document)
        });
        let winners = winners.collect();
        for (key, unseated) in shared {
            let heir = self.owners.of(&key).first().filter(|_| unseated);
            self.needed.extend(heir.map(|heir| heir.place.clone()));
            self.contested.insert(key);
        }
        winners
    }

    fn note_errors(
        &mut self,
        place: &Place,
        file: &mut File,
        fresh: &mut [(usize, Parsed)],
        wanted: &Wanted,
    ) {
        file.errors.clear();
        let mut mentions = HashSet::default();
        for (_, parsed) in fresh {
            parsed
                .errors
                .retain(|error| error.kind.as_ref().is_none_or(|kind| wanted.wants_kind(kind)));
            if !parsed.errors.is_empty() {
                file.errors.append(&mut parsed.errors);
                mentions.extend(parsed.mentions.drain());
            }
        }
        if file.errors.is_empty() {
            self.mentions.remove(place);
        } else {
            self.mentions.insert(place.clone(), mentions);
        }
    }

    /// The files whose faults may have changed since the last call.
    pub fn take_faults_changed(&mut self) -> BTreeSet<Place> {
        for owner in std::mem::take(&mut self.contested).iter().flat_map(|key| self.owners.of(key))
        {
            if let Some(file) = self.files.get_mut(&owner.place) {
                file.contested = true;
                self.faults_changed.insert(owner.place.clone());
            }
        }
        std::mem::take(&mut self.faults_changed)
    }

    fn drop_if_empty(&mut self, place: &Place) {
        let is_empty = |file: &File| file.sections.is_empty() && file.departed.is_empty();
        if self.files.get(place).is_some_and(is_empty) {
            self.files.remove(place);
        }
    }

    /// Whether the file is gone, and its keys are still waiting to be deleted.
    pub fn is_missing(&self, place: &Place) -> bool {
        self.files.get(place).is_some_and(|file| file.sections.is_empty())
    }

    /// When the file's longest-departed key left.
    pub fn first_departure(&self, place: &Place) -> Option<Instant> {
        self.files.get(place)?.departed.iter().map(|(_, since)| *since).min()
    }

    /// When the first of the file's keys to leave after `time` did so.
    pub fn next_departure(&self, place: &Place, time: Instant) -> Option<Instant> {
        let departures = self.files.get(place)?.departed.iter().map(|(_, since)| *since);
        departures.filter(|since| *since > time).min()
    }

    /// Gives the file's departed keys their whole grace again.
    pub fn restart_grace(&mut self, place: &Place, now: Instant) {
        let departed = self.files.get_mut(place).map_or(&mut [][..], |file| &mut file.departed);
        departed.iter_mut().for_each(|(_, since)| *since = now);
    }

    /// Ends the grace of the file's departed keys, and gives those that the store must delete.
    ///
    /// A key stays while a typo could be hiding it, in its own file or one that it was moved to.
    pub fn expire(&mut self, place: &Place, now: Instant) -> Vec<KeyBuf> {
        let Some(file) = self.files.get_mut(place).filter(|file| file.errors.is_empty()) else {
            return Vec::new();
        };
        let hidden =
            |key: &KeyBuf| self.mentions.values().any(|names| names.contains(key.as_key().name));
        let over =
            file.departed.extract_if(.., |(key, since)| *since + GRACE <= now && !hidden(key));
        let mut keys: Vec<_> = over.map(|(key, _)| key).collect();
        keys.retain(|key| {
            if !self.owners.has_departed(key, place) {
                return false;
            }
            let winner = self.owners.of(key).first().cloned();
            self.owners.expire(key, place);
            self.contested.insert(key.clone());
            let heir = self.owners.of(key).first();
            self.needed.extend(
                heir.filter(|heir| Some(*heir) != winner.as_ref()).map(|heir| heir.place.clone()),
            );
            heir.is_none()
        });
        self.drop_if_empty(place);
        keys
    }

    /// The file's errors and the collisions that it loses.
    pub fn faults(&mut self, place: &Place, root: &Path) -> Vec<Fault> {
        let Some(file) = self.files.get_mut(place) else { return Vec::new() };
        let fault =
            |code, line, cause: &str| Fault::new(code, place.shown(root), cause).at_line(line);
        let errors =
            file.errors.iter().map(|error| fault(FaultCode::Invalid, error.line, &error.cause));
        let mut faults: Vec<_> = errors.collect();

        if std::mem::take(&mut file.contested) {
            for (key, position) in file.sections.iter().flat_map(|section| &section.claims) {
                let owners = self.owners.of(key);
                file.contested |= owners.len() > 1;
                let Some(winner) = owners.iter().find(|owner| !owner.departed) else { continue };
                if (&winner.place, winner.position) != (place, *position) {
                    let (other, line) = (winner.place.shown(root), winner.position.0);
                    let cause = format!("{key} is also defined at {other}:{line}, which is used");
                    faults.push(fault(FaultCode::Collision, position.0, &cause));
                }
            }
        }
        faults
    }
}

/// What decides which documents count, and under which keys.
pub struct Reading<'a> {
    pub wanted: &'a Wanted,
    pub default_namespace: &'a str,
}
