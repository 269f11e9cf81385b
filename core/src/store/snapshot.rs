//! Reading a state.

use std::fmt;
use std::sync::Arc;

use itertools::{Either, Itertools};

use super::state::{Set, State};
use super::{Health, Status, SubscriptionId};
use crate::{Error, Fault, FaultCode, Key, Resource, Selector};

/// The store at one moment. It never changes, is cheap to clone, and outlives its store.
///
/// Where subscriptions overlap, each key is seen once, with the oldest subscription's value.
#[derive(Clone)]
pub struct Snapshot(pub(super) Arc<State>);

impl Snapshot {
    /// Counts the batches that have changed the content, from 0.
    pub fn revision(&self) -> u64 {
        self.0.revision
    }

    /// One resource. This does not allocate.
    #[inline]
    pub fn get(&self, kind: &str, namespace: &str, name: &str) -> Option<&Resource> {
        self.0.index.get(Key::new(kind, namespace, name))
    }

    /// As [`get`](Self::get), for a kind, namespace and name that are not known to be UTF-8.
    #[inline]
    pub fn get_by_bytes(&self, key: [&[u8]; 3]) -> Option<&Resource> {
        self.0.index.get_by_bytes(key)
    }

    /// The resource whose key is written `name.kind.namespace` or `name.kind`.
    ///
    /// # Errors
    ///
    /// Names may hold dots, so a text can fit several resources; the error lists them.
    pub fn find(&self, written: &str) -> Result<Option<&Resource>, Error> {
        let aliases = self.sets().map(|set| (set.selector.kind.as_str(), &*set.kind));
        let kinds = self.kinds().into_iter().map(|kind| (kind, kind)).chain(aliases);
        let found = kinds.flat_map(|(alias, kind)| {
            Key::readings(written, alias)
                .filter_map(move |key| self.get(kind, key.namespace, key.name))
        });
        found.unique_by(|resource| resource.key()).at_most_one().map_err(|all| {
            let candidates = all.map(|resource| resource.key().into()).collect();
            Error::AmbiguousKey { key: written.into(), candidates }
        })
    }

    /// The number of resources.
    pub fn len(&self) -> usize {
        self.0.index.len()
    }

    /// Whether there is no resource. See [`health`](Self::health) for whether that is the truth.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Every resource, sorted by key.
    pub fn iter(&self) -> impl Iterator<Item = &Resource> + Send + use<'_> {
        merged(self.sets().map(|set| set.resources.values()).collect())
    }

    /// The resources that a selector covers, sorted by key.
    ///
    /// A kind, with or without a namespace and a name prefix, is found without a scan.
    pub fn list<'a>(
        &'a self,
        selector: &Selector,
    ) -> impl Iterator<Item = &'a Resource> + Send + use<'a> {
        let named = self.sets().find(|set| set.selector.kind == selector.kind);
        let kind = named.map_or(selector.kind.as_str(), |set| &set.kind).to_owned();
        let selector = Selector { kind, ..selector.clone() };

        // The matches lie together only as far as the key is fixed from its start.
        let namespace = if selector.kind.is_empty() { "" } else { &selector.namespace };
        let name = if selector.name.is_empty() { &selector.name_prefix } else { &selector.name };
        let first =
            Key::new(&selector.kind, namespace, if namespace.is_empty() { "" } else { name });
        let prefix = match first {
            Key { kind: "", .. } => String::new(),
            Key { kind, namespace: "", .. } => format!("{kind}\0"),
            Key { kind, namespace, name } => format!("{kind}\0{namespace}\0{name}"),
        };

        let runs = self.sets().map(|set| set.resources.range(first..).map(|(_, found)| found));
        merged(runs.collect())
            .take_while(move |resource| resource.sort_key().starts_with(prefix.as_bytes()))
            .filter(move |resource| selector.matches(resource))
    }

    /// The kinds that have a resource, sorted.
    pub fn kinds(&self) -> Vec<&str> {
        let kinds = self.sets().flat_map(|set| {
            let first = set.resources.values().next().map(Resource::kind);
            std::iter::successors(first, |kind| {
                let beyond = format!("{kind}\0");
                set.resources.get_next(&Key::new(&beyond, "", "")).map(|(_, next)| next.kind())
            })
        });
        kinds.sorted().dedup().collect()
    }

    /// One subscription's own set, which no other subscription affects.
    pub fn subscription(&self, id: SubscriptionId) -> Option<View<'_>> {
        self.0.sets.get(&id).map(|set| View { state: &self.0, id, set: &set.0 })
    }

    /// Every subscription, oldest first.
    pub fn subscriptions(&self) -> impl Iterator<Item = View<'_>> {
        self.0.sets.iter().map(|(&id, set)| View { state: &self.0, id, set: &set.0 })
    }

    /// How the store was doing at this moment.
    pub fn health(&self) -> Health {
        self.0.health()
    }

    fn sets(&self) -> impl Iterator<Item = &Set> {
        self.0.sets.values().map(|set| &*set.0)
    }
}

/// Merges sorted runs. Of equal keys, the earliest run's stays.
fn merged<'a>(
    runs: Vec<impl Iterator<Item = &'a Resource> + Send>,
) -> impl Iterator<Item = &'a Resource> + Send {
    let runs = match runs.into_iter().exactly_one() {
        Ok(only) => return Either::Left(only),
        Err(runs) => runs.enumerate().map(|(rank, run)| run.map(move |item| (item, rank))),
    };
    let sorted = runs.kmerge_by(|a, b| (a.0.sort_key(), a.1) < (b.0.sort_key(), b.1));
    Either::Right(sorted.map(|(item, _)| item).dedup_by(|a, b| a.sort_key() == b.sort_key()))
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Snapshot(revision {}, {} resources)", self.revision(), self.len())
    }
}

/// One subscription within a snapshot.
#[derive(Clone, Copy)]
pub struct View<'a> {
    state: &'a State,
    id: SubscriptionId,
    set: &'a Set,
}

impl<'a> View<'a> {
    /// The subscription's id.
    pub fn id(&self) -> SubscriptionId {
        self.id
    }

    /// What was asked for.
    pub fn selector(&self) -> &'a Selector {
        &self.set.selector
    }

    /// The source's own name for the kind that was asked for.
    pub fn kind(&self) -> &'a str {
        &self.set.kind
    }

    /// One resource.
    pub fn get(&self, key: Key) -> Option<&'a Resource> {
        self.set.resources.get(&key)
    }

    /// The resources, in the source's order if it gave one, and else sorted by key.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &'a Resource> + use<'a> {
        match &self.set.order {
            Some(order) => Either::Left(order.iter()),
            None => Either::Right(self.set.resources.values()),
        }
    }

    /// How far the resources can be trusted.
    pub fn status(&self) -> Status {
        self.state.status_of(self.id, self.set)
    }

    /// The subscription's faults, and those of the whole source.
    pub fn faults(&self) -> Vec<Fault> {
        self.state.faults.all_affecting(self.id)
    }

    /// Whether the source has turned down this very subscription, and so never answered it.
    pub fn is_refused(&self) -> bool {
        let mut own = self.state.faults.raised_for(self.id).flat_map(|(_, group)| &*group.faults);
        self.set.synced_at.is_none()
            && own.any(|fault| matches!(fault.code, FaultCode::Denied | FaultCode::Invalid))
    }
}
