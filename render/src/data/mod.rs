//! The remote data that templates read.
//!
//! ```text
//! template ─ reads → reading (one call, decoded once) ─ of → watch (one selector) ─ in → source
//! ```
//!
//! A run records its readings. A change to a watch outdates its readings and names their
//! templates, and whatever no template reads any more is dropped.

mod faults;
mod fixtures;
mod lookup;
mod reading;
mod report;
mod sharing;
mod sources;
mod watch;

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::time::Instant;

use foldhash::{HashMap, HashSet};
use liveconf_core::{Registry, SourceUrl, Watcher};
use liveconf_template::{Error, Place, Result};
use slab::Slab;

pub use self::faults::Trouble;
pub use self::lookup::{Answer, Guess, Lookup, Query};
use self::reading::Reading;
pub use self::reading::{Found, Shortfall};
use self::sharing::Sharing;
pub use self::sharing::{Answers, Publication, Role};
use self::sources::Sources;
pub use self::sources::{Opened, SourceError};
use self::watch::Watches;
use crate::config::SourceConfig;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ReadingId(usize);

/// A template's position in the config.
pub type ReaderId = usize;

#[derive(Default)]
pub struct Data {
    sources: Sources,
    watches: Watches,
    readings: Slab<Reading>,
    /// By [`Lookup::write_key`].
    by_call: HashMap<Box<[u8]>, ReadingId>,
    readers: Vec<Reader>,
    /// Readings that may have no reader. They last until [`Data::settle`], so that one template
    /// can take over what another has just dropped.
    orphans: HashSet<ReadingId>,
    /// What the present run has read, in order and once each.
    run: Vec<ReadingId>,
    /// How many of those it had read when it first met something sensitive.
    run_before_secret: Option<usize>,
    /// Whether it has been given a placeholder.
    run_is_short: bool,
    run_number: u64,
    sharing: Sharing,
    key: Vec<u8>,
}

#[derive(Default)]
struct Reader {
    /// What its last run read.
    current: Vec<ReadingId>,
    /// What its last complete run read, if that was an earlier one. An incomplete run may stop
    /// short of them, and dropping them meanwhile would fetch them twice.
    earlier: Vec<ReadingId>,
    /// Whether its last run was complete.
    is_complete: bool,
    /// How many of `current` it asked for before it knew a secret, if it came to know one.
    before_secret: Option<usize>,
}

impl Data {
    pub fn new(registry: Registry, sources: &BTreeMap<String, SourceConfig>, once: bool) -> Self {
        Self { sources: Sources::new(registry, sources, once), ..Self::default() }
    }

    pub fn begin_run(&mut self) {
        self.run.clear();
        self.run_before_secret = None;
        self.run_is_short = false;
        self.run_number += 1;
    }

    /// What a call gives at present. `private_place` says where it stands if its arguments may be
    /// secret, and is asked only if the call is new.
    pub fn read(
        &mut self,
        lookup: &'static Lookup,
        arguments: &[&[u8]],
        private_place: impl FnOnce() -> Option<Place>,
    ) -> Result<Found> {
        lookup.write_key(arguments, &mut self.key);
        let id = match self.by_call.get(&self.key[..]) {
            Some(&id) => id,
            None => self.add_reading(lookup, (lookup.query)(arguments)?, private_place())?,
        };
        let reading = &mut self.readings[id.0];
        if mem::replace(&mut reading.last_run, self.run_number) != self.run_number {
            self.run.push(id);
        }
        reading.is_firm |= !self.run_is_short;
        let found = reading.find(&self.watches[reading.watch], arguments)?;
        self.run_is_short |= found.value.is_none();
        if found.sensitive {
            self.run_before_secret.get_or_insert(self.run.len());
        }
        Ok(found)
    }

    /// Notes that the run was given a secret from no source, or a placeholder for one.
    pub fn note_local_secret(&mut self, is_placeholder: bool) {
        self.run_before_secret.get_or_insert(self.run.len());
        self.run_is_short |= is_placeholder;
    }

    /// Whether some template makes this call already.
    pub fn knows(&mut self, lookup: &'static Lookup, arguments: &[&[u8]]) -> bool {
        lookup.write_key(arguments, &mut self.key);
        self.by_call.contains_key(&self.key[..])
    }

    /// Whether the source has said that it lacks the kind of a guess.
    pub fn is_absent(&mut self, lookup: &'static Lookup, arguments: &[&[u8]]) -> bool {
        lookup.write_key(arguments, &mut self.key);
        let reading = self.by_call.get(&self.key[..]).map(|id| &self.readings[id.0]);
        reading.is_some_and(|reading| self.watches[reading.watch].absence.is_some())
    }

    /// Logs that, once.
    pub fn log_absence(&mut self, lookup: &'static Lookup, arguments: &[&[u8]]) {
        lookup.write_key(arguments, &mut self.key);
        let Some(id) = self.by_call.get(&self.key[..]) else { return };
        let reading = &mut self.readings[id.0];
        if let Some(cause) = &self.watches[reading.watch].absence
            && !mem::replace(&mut reading.is_absence_logged, true)
        {
            log::warn!(target: "view", "{} is nil: {cause}", reading.name);
        }
    }

    fn add_reading(
        &mut self,
        lookup: &'static Lookup,
        query: Query,
        private_place: Option<Place>,
    ) -> Result<ReadingId> {
        if !self.sources.has(&query.source) {
            return Err(Error::new("no source has this name").quoting(query.source.as_bytes()));
        }
        let private = private_place.is_some();
        let name = private_place.map_or_else(|| query.name.clone(), |it| query.withheld_name(&it));
        let id = ReadingId(self.readings.vacant_key());
        let watch = self.watches.join(query, id, private);
        self.readings.insert(Reading::new(lookup, self.key[..].into(), name, watch));
        self.by_call.insert(self.key[..].into(), id);
        self.orphans.insert(id);
        self.borrow_if_new(watch);
        Ok(id)
    }

    /// Makes what the run has read the reader's own.
    pub fn end_run(&mut self, reader: ReaderId, complete: bool) {
        if self.readers.len() <= reader {
            self.readers.resize_with(reader + 1, Reader::default);
        }
        self.sharing.end_run(reader);
        let (old, before_secret) = (&mut self.readers[reader], self.run_before_secret);
        if old.current == self.run && complete && old.earlier.is_empty() {
            (old.is_complete, old.before_secret) = (true, before_secret);
            return;
        }
        let Reader { current, earlier, is_complete: was_complete, .. } = mem::take(old);
        self.release(reader, current.iter().chain(&earlier));
        let earlier = match complete {
            true => Vec::new(),
            false if was_complete => current,
            false => earlier,
        };
        let current = mem::take(&mut self.run);
        self.assign(reader, Reader { current, earlier, is_complete: complete, before_secret });
    }

    fn release<'a>(&mut self, reader: ReaderId, readings: impl Iterator<Item = &'a ReadingId>) {
        for &id in readings {
            self.readings[id.0].readers.remove(&reader);
            self.orphans.insert(id);
        }
    }

    fn assign(&mut self, id: ReaderId, reader: Reader) {
        for reading in reader.current.iter().chain(&reader.earlier) {
            self.readings[reading.0].readers.insert(id);
        }
        self.readers[id] = reader;
    }

    /// Opens the sources whose settings have changed, without using them yet.
    pub fn prepare_reload(
        &self,
        registry: Registry,
        sources: &BTreeMap<String, SourceConfig>,
    ) -> std::result::Result<Opened, SourceError> {
        self.sources.prepare(registry, sources)
    }

    /// Brings what is only polled up to date, and returns the readers whose data has changed.
    pub fn reread(&mut self, opened: &Opened) -> BTreeSet<ReaderId> {
        self.sources.reread(opened);
        self.absorb()
    }

    /// Moves to a new config. `predecessors` gives, for each new reader, the old one that it
    /// follows. The watches of an unchanged source go on as they are.
    pub fn reload(&mut self, opened: Opened, predecessors: &[Option<ReaderId>]) {
        for source in self.sources.replace(opened) {
            for id in self.watches.restart(&source) {
                self.readings[id.0].forget();
            }
        }
        let old = mem::take(&mut self.readers);
        for (id, reader) in old.iter().enumerate() {
            self.release(id, reader.current.iter().chain(&reader.earlier));
        }
        self.readers.resize_with(predecessors.len(), Reader::default);
        for (id, predecessor) in predecessors.iter().enumerate() {
            if let Some(Reader { current, earlier, .. }) = predecessor.and_then(|id| old.get(id)) {
                let earlier = current.iter().chain(earlier).copied().collect::<HashSet<_>>();
                self.assign(id, Reader { earlier: Vec::from_iter(earlier), ..Reader::default() });
            }
        }
    }

    /// Ends the watches that nothing reads, and starts the new ones together.
    pub fn settle(&mut self) -> std::result::Result<(), SourceError> {
        self.choose_supplies();
        for id in mem::take(&mut self.orphans) {
            if self.readings[id.0].readers.is_empty() {
                let reading = self.readings.remove(id.0);
                log::debug!(target: "watcher", "{} is no longer needed", reading.name);
                self.by_call.remove(&reading.key);
                self.watches.leave(reading.watch, id, &mut self.sources);
            }
        }
        self.sources.drop_unnamed(|source| self.watches.awaits(source));
        self.watches.subscribe(&mut self.sources)
    }

    /// For a store that reads only once: keeps looking for what a reader cannot do without.
    pub fn await_absent(&mut self, reader: ReaderId) {
        for id in &self.readers[reader].current {
            let reading = &self.readings[id.0];
            if reading.absent_since().is_some() {
                self.watches.keep_looking(reading.watch, &mut self.sources);
            }
        }
    }

    pub fn has_source(&self, name: &str) -> bool {
        self.sources.has(name)
    }

    pub fn is_cluster(&self, source: &str) -> bool {
        self.sources.config(source).is_some_and(|it| it.has_plugin("k8s"))
    }

    /// The name of the source with this URL. A new one is added only if `may_add`.
    pub fn source_for(
        &mut self,
        url: &SourceUrl,
        may_add: bool,
        is_private: bool,
    ) -> Result<Option<String>> {
        self.sources.name_for(url, may_add, is_private).map_err(Error::new)
    }

    /// One for each open store.
    pub fn watchers(&self) -> impl Iterator<Item = &Watcher> {
        self.sources.watchers()
    }

    /// Takes in what the stores have sent, and returns the readers whose data has changed.
    pub fn absorb(&mut self) -> BTreeSet<ReaderId> {
        let mut affected = BTreeSet::new();
        for watch in self.watches.absorb(&mut self.sources) {
            for id in &self.watches[watch].readings {
                let reading = &mut self.readings[id.0];
                reading.note(&self.watches[watch]);
                affected.extend(&reading.readers);
            }
        }
        self.watches.take_reviewed().into_iter().for_each(|id| self.touch_readers_of(id));
        affected
    }

    /// Whether some first answer is on its way, as opposed to failing.
    pub fn is_loading(&self) -> bool {
        self.watches.is_loading()
    }

    /// Whether a reader still lacks some first answer.
    pub fn is_unanswered(&self, reader: ReaderId) -> bool {
        // Answers come roughly in the order of asking.
        self.is_loading_or_failing()
            && self.read_by(reader).rev().any(|it| self.watches[it.watch].resources.is_none())
    }

    fn is_loading_or_failing(&self) -> bool {
        self.is_loading() || self.watches.troubled().next().is_some()
    }

    /// What keeps a reader from rendering.
    pub fn shortfalls(&self, reader: ReaderId) -> impl Iterator<Item = Shortfall<'_>> {
        self.read_by(reader).filter_map(|reading| reading.shortfall(&self.watches[reading.watch]))
    }

    /// The failing watch whose retries run out first, with that moment and its name. `deadline`
    /// is also told whether the query is firm: one that no placeholder can have shaped.
    pub fn next_exhaustion(
        &self,
        deadline: impl Fn(&Trouble, &SourceConfig, bool) -> Option<Instant>,
    ) -> Option<(Instant, &str, &Trouble)> {
        let deadlines = self.watches.troubled().filter_map(|(watch, trouble)| {
            let name = &*self.readings[watch.readings.first()?.0].name;
            let is_firm = watch.readings.iter().any(|id| self.readings[id.0].is_firm);
            Some((deadline(trouble, self.sources.config(&watch.source)?, is_firm)?, name, trouble))
        });
        deadlines.min_by_key(|(deadline, ..)| *deadline)
    }

    /// Closes every store, and forgets what they gave.
    pub fn close(&mut self) {
        *self = Self { sources: mem::take(&mut self.sources), ..Self::default() };
        self.sources.open.clear();
    }

    fn read_by(&self, reader: ReaderId) -> impl DoubleEndedIterator<Item = &Reading> {
        let ids = self.readers.get(reader).into_iter().flat_map(|reader| &reader.current);
        ids.map(|id| &self.readings[id.0])
    }
}
