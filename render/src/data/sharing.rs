//! Answers that are lent to other instances, or borrowed from them.
//!
//! A watch is borrowed while every template that reads it follows a leader, and one of those
//! leaders answers it. So a leader lends only what it has fetched itself. A watch that has an
//! answer changes hands only when both sides agree on it, so no file goes back in time.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::sync::Arc;

use liveconf_core::{Resource, Selector, Store, SubscriptionId};

use super::watch::{Supply, Watch, WatchId};
use super::{Data, ReaderId, ReadingId, SourceError};
use crate::digest::fingerprint;

/// By [`query_id`].
pub type Answers = BTreeMap<String, Vec<Resource>>;

/// Where a template's shareable data comes from.
#[derive(Clone, Default)]
pub enum Role {
    #[default]
    Alone,
    Leader,
    Follower(Arc<Answers>),
}

/// What a leader has for its followers.
pub struct Publication {
    pub answers: Answers,
    /// Whether no first answer is still on its way.
    pub is_whole: bool,
}

#[derive(Default)]
pub(super) struct Sharing {
    /// By reader. Empty when nothing is shared.
    roles: Vec<Role>,
    /// The readers whose role, queries or answers have changed.
    touched: BTreeSet<ReaderId>,
    running: Option<ReaderId>,
}

impl Sharing {
    pub fn touch(&mut self, reader: ReaderId) {
        if !self.roles.is_empty() {
            self.touched.insert(reader);
        }
    }

    pub fn end_run(&mut self, reader: ReaderId) {
        self.running = None;
        self.touch(reader);
    }

    fn borrowed(&self, reader: ReaderId) -> Option<&Answers> {
        match self.roles.get(reader)? {
            Role::Follower(answers) => Some(answers),
            _ => None,
        }
    }

    fn answer(&self, reader: ReaderId, watch: &Watch) -> Option<&Vec<Resource>> {
        self.borrowed(reader)?.get(watch.query_id()?)
    }
}

impl Data {
    /// Opens it if need be. `None` if no source has that name.
    pub fn store(&mut self, source: &str) -> Result<Option<Arc<Store>>, SourceError> {
        Ok(self.sources.get_or_open(source)?.map(|source| source.store.clone()))
    }

    /// Lets the log quote the faults of subscriptions that another has made on that store.
    pub fn vouch_for(&mut self, source: &str, subscriptions: &[SubscriptionId]) {
        if let Some(source) = self.sources.open.get_mut(source) {
            source.harmless = subscriptions.into();
        }
    }

    /// Leaves that many readers alone; with zero, roles are no longer kept.
    pub fn reset_roles(&mut self, readers: usize) {
        self.sharing = Sharing { roles: vec![Role::Alone; readers], ..Sharing::default() };
        for (_, reading) in &self.readings {
            self.watches.reclaim(reading.watch);
        }
    }

    /// Returns the readers whose data has changed.
    pub fn set_role(&mut self, reader: ReaderId, role: Role) -> BTreeSet<ReaderId> {
        self.sharing.roles[reader] = role;
        self.sharing.touch(reader);
        let mut affected = BTreeSet::new();
        for id in self.watches_of(self.held_by(reader)) {
            let watch = &self.watches[id];
            if watch.supply == Supply::Borrowed(reader)
                && let Some(answer) = self.sharing.answer(reader, watch)
                && watch.resources.as_ref() != Some(answer)
            {
                self.watches.borrow(id, reader, answer.clone(), &mut self.sources);
                for reading in &self.watches[id].readings {
                    self.readings[reading.0].outdate();
                    affected.extend(&self.readings[reading.0].readers);
                }
            }
        }
        affected
    }

    /// Names the reader of the next run, whose new queries its leader may answer.
    pub fn run_for(&mut self, reader: ReaderId) {
        self.sharing.running = Some(reader);
    }

    pub(super) fn borrow_if_new(&mut self, id: WatchId) {
        let watch = &self.watches[id];
        if let Some(reader) = self.sharing.running.filter(|_| watch.readings.len() == 1)
            && let Some(answer) = self.sharing.answer(reader, watch)
        {
            self.watches.borrow(id, reader, answer.clone(), &mut self.sources);
        }
    }

    pub(super) fn touch_readers_of(&mut self, id: WatchId) {
        if !self.sharing.roles.is_empty() {
            self.sharing.touched.extend(self.readers_of(id).collect::<Vec<_>>());
        }
    }

    /// Decides anew who answers the watches whose circumstances have changed.
    pub(super) fn choose_supplies(&mut self) {
        if self.sharing.roles.is_empty() {
            return;
        }
        let held = self.sharing.touched.iter().flat_map(|&reader| self.held_by(reader));
        for id in self.watches_of(held.chain(self.orphans.iter().copied())) {
            match self.lender(id) {
                Some((reader, _)) if self.watches[id].supply == Supply::Borrowed(reader) => {}
                Some((reader, answer)) => {
                    let answer = answer.clone();
                    self.watches.borrow(id, reader, answer, &mut self.sources);
                }
                None => self.watches.reclaim(id),
            }
        }
    }

    fn lender(&self, id: WatchId) -> Option<(ReaderId, &Vec<Resource>)> {
        let watch = &self.watches[id];
        if self.readers_of(id).any(|reader| self.sharing.borrowed(reader).is_none()) {
            return None;
        }
        let offer = |reader| Some((reader, self.sharing.answer(reader, watch)?));
        let offers = self.readers_of(id).filter_map(offer);
        let agreeing = offers.filter(|(_, answer)| watch.resources.as_ref() == Some(answer));
        agreeing.max_by_key(|(reader, _)| watch.supply == Supply::Borrowed(*reader))
    }

    /// The readers whose role, queries or answers have changed since the last call.
    pub fn take_touched(&mut self) -> BTreeSet<ReaderId> {
        mem::take(&mut self.sharing.touched)
    }

    /// What a reader may lend, if it leads. Answers that are failing or stale are left out, so
    /// that followers ask for themselves.
    pub fn publication(&self, reader: ReaderId) -> Option<Publication> {
        let Role::Leader = self.sharing.roles.get(reader)? else { return None };
        let mut publication = Publication { answers: Answers::new(), is_whole: true };
        for watch in self.public(reader).iter().map(|id| &self.watches[self.readings[id.0].watch]) {
            let Some(id) = watch.query_id().filter(|_| watch.trouble.is_none()) else { continue };
            match watch.resources.as_ref().filter(|_| watch.supply == Supply::Own) {
                Some(resources) if resources.iter().any(Resource::is_sensitive) => {}
                Some(resources) => drop(publication.answers.insert(id.into(), resources.clone())),
                None => publication.is_whole = false,
            }
        }
        Some(publication)
    }

    /// The name of a query that a follower's leader should answer and does not.
    pub fn unanswered_by_leader(&self, reader: ReaderId) -> Option<&str> {
        let answers = self.sharing.borrowed(reader)?;
        let readings = self.public(reader).iter().map(|id| &self.readings[id.0]);
        let mut readings = readings.map(|reading| (reading, &self.watches[reading.watch]));
        // Its next run may no longer ask.
        if readings.clone().any(|(it, watch)| it.is_outdated() && watch.resources.is_some()) {
            return None;
        }
        let lacks = |watch: &Watch| watch.query_id().is_some_and(|id| !answers.contains_key(id));
        readings.find(|(_, watch)| lacks(watch)).map(|(reading, _)| &*reading.name)
    }

    /// What a reader asked for before it had read anything sensitive.
    fn public(&self, reader: ReaderId) -> &[ReadingId] {
        let Some(reader) = self.readers.get(reader) else { return &[] };
        &reader.current[..reader.before_secret.unwrap_or(reader.current.len())]
    }

    fn held_by(&self, reader: ReaderId) -> impl Iterator<Item = ReadingId> {
        let reader = self.readers.get(reader).into_iter();
        reader.flat_map(|reader| reader.current.iter().chain(&reader.earlier)).copied()
    }

    fn watches_of(&self, readings: impl Iterator<Item = ReadingId>) -> BTreeSet<WatchId> {
        readings.map(|id| self.readings[id.0].watch).collect()
    }

    fn readers_of(&self, id: WatchId) -> impl Iterator<Item = ReaderId> {
        self.watches[id].readings.iter().flat_map(|id| &self.readings[id.0].readers).copied()
    }
}

/// The same text for the same query in every instance.
pub(super) fn query_id(source: &str, selector: &Selector) -> String {
    let Selector {
        kind,
        group,
        version,
        namespace,
        name,
        name_prefix,
        labels,
        params,
        critical: _,
    } = selector;
    let labels = labels.to_string();
    let parts = [source, kind, group, version, namespace, name, name_prefix, &labels];
    let params = params.iter().flat_map(|(name, value)| [&**name, value]);
    fingerprint(parts.into_iter().chain(params).map(str::as_bytes))
}
