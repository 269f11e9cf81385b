//! The immutable data behind a snapshot. Its maps share structure, so a copy is cheap.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use equivalent::{Comparable, Equivalent};
use imbl::shared_ptr::DefaultSharedPtr;
use imbl::{GenericHashMap, OrdMap, OrdSet};

use super::SubscriptionId;
use super::faults::Faults;
use crate::{Key, Resource, Selector};

#[derive(Clone, Default)]
pub(super) struct State {
    /// Counts changes of content.
    pub revision: u64,
    /// Counts changes of faults and of sync, and orders them.
    pub health_revision: u64,
    pub stopped: bool,
    /// Ids up to this one have been handed out.
    pub last_subscription: u64,
    pub sets: OrdMap<SubscriptionId, SharedSet>,
    pub index: Index,
    pub faults: Faults,
}

/// One subscription and its resources.
#[derive(Clone)]
pub(super) struct Set {
    pub selector: Arc<Selector>,
    /// The source's own name for the selector's kind.
    pub kind: Arc<str>,
    /// The resource is the value too, because the map's diff compares values.
    pub resources: OrdMap<ByKey, Resource>,
    /// The same resources in the source's order, if that matters.
    pub order: Option<Arc<[Resource]>>,
    /// The health revision at which the first load ended.
    pub synced_at: Option<u64>,
}

impl Set {
    pub fn new(selector: Selector) -> Self {
        Self {
            kind: selector.kind.as_str().into(),
            selector: Arc::new(selector),
            resources: OrdMap::new(),
            order: None,
            synced_at: None,
        }
    }

    /// Whether a resource with this key could belong.
    pub fn covers(&self, key: Key) -> bool {
        (self.kind.is_empty() || *self.kind == *key.kind) && self.selector.matches_name(key)
    }
}

/// Compares by address, so that a diff passes over untouched sets at once.
#[derive(Clone)]
pub(super) struct SharedSet(pub Arc<Set>);

impl PartialEq for SharedSet {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// Every set's resources by key. Where sets overlap, the oldest subscription's copy is seen.
#[derive(Clone, Default)]
pub(super) struct Index {
    seen: GenericHashMap<ByKey, SubscriptionId, foldhash::fast::RandomState, DefaultSharedPtr>,
    hidden: OrdSet<(ByKey, SubscriptionId)>,
}

impl Index {
    #[inline]
    pub fn get(&self, key: Key) -> Option<&Resource> {
        self.get_by_bytes([key.kind, key.namespace, key.name].map(str::as_bytes))
    }

    #[inline]
    pub fn get_by_bytes(&self, key: [&[u8]; 3]) -> Option<&Resource> {
        self.seen.get_key_value(&KeyBytes(key)).map(|(found, _)| &found.0)
    }

    /// The copy that is seen, and whose it is.
    pub fn owner(&self, key: &ByKey) -> Option<(&Resource, SubscriptionId)> {
        self.seen.get_key_value(key).map(|(found, &owner)| (&found.0, owner))
    }

    /// The copy that is seen and a hidden one, if they are from different API groups and so are
    /// not copies of one resource at all.
    pub fn namesakes(&self, resource: &Resource) -> Option<[&Resource; 2]> {
        let first = (ByKey(resource.clone()), SubscriptionId::EVERY);
        let hidden = self.hidden.range(first.clone()..).map(|(copy, _)| copy);
        let mut hidden = hidden.take_while(|copy| **copy == first.0);
        let (seen, _) = self.owner(&first.0)?;
        let group =
            |of: &Resource| of.api_version().split_once('/').map(|parts| parts.0.to_owned());
        hidden.find(|copy| group(&copy.0) != group(seen)).map(|copy| [seen, &copy.0])
    }

    pub fn has_overlaps(&self) -> bool {
        !self.hidden.is_empty()
    }

    pub fn len(&self) -> usize {
        self.seen.len()
    }

    pub fn insert(&mut self, id: SubscriptionId, resource: &Resource) {
        let copy = ByKey(resource.clone());
        match self.seen.get_key_value(&copy) {
            Some((_, &owner)) if owner < id => {
                self.hidden.insert((copy, id));
                return;
            }
            Some((displaced, &owner)) if owner > id => {
                self.hidden.insert((displaced.clone(), owner));
            }
            _ => {}
        }
        self.seen.insert(copy, id);
    }

    pub fn remove(&mut self, id: SubscriptionId, resource: &Resource) {
        let entry = (ByKey(resource.clone()), id);
        if self.hidden.remove(&entry).is_some() {
            return;
        }
        self.seen.remove(&entry.0);
        let next = self.hidden.get_next(&entry).filter(|next| next.0 == entry.0).cloned();
        if let Some(next) = next {
            self.hidden.remove(&next);
            self.seen.insert(next.0, next.1);
        }
    }
}

/// A resource that compares and hashes as its key.
#[derive(Clone)]
pub(super) struct ByKey(pub Resource);

impl Hash for ByKey {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        KeyBytes(self.0.key_bytes()).hash(hasher);
    }
}

impl Ord for ByKey {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.sort_key().cmp(other.0.sort_key())
    }
}

impl PartialOrd for ByKey {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for ByKey {
    fn eq(&self, other: &Self) -> bool {
        self.0.sort_key() == other.0.sort_key()
    }
}

impl Eq for ByKey {}

impl Equivalent<ByKey> for Key<'_> {
    #[inline]
    fn equivalent(&self, stored: &ByKey) -> bool {
        *self == stored.0.key()
    }
}

impl Comparable<ByKey> for Key<'_> {
    fn compare(&self, stored: &ByKey) -> Ordering {
        self.cmp(&stored.0.key())
    }
}

/// A key as the hash index sees it, which spares a lookup any check of UTF-8.
struct KeyBytes<'a>([&'a [u8]; 3]);

impl Hash for KeyBytes<'_> {
    #[inline]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.iter().for_each(|part| hasher.write(part));
    }
}

impl Equivalent<ByKey> for KeyBytes<'_> {
    #[inline]
    fn equivalent(&self, stored: &ByKey) -> bool {
        self.0 == stored.0.key_bytes()
    }
}
