//! What changed between two snapshots.
//!
//! An update is only the two snapshots. Their maps share whatever did not change, so comparing
//! them costs as much as the change, and merging a run of updates costs nothing.

use std::fmt;
use std::sync::{Arc, OnceLock};

use imbl::OrdMap;
use imbl::ordmap::DiffItem;

use super::state::Set;
use super::{Snapshot, SubscriptionId};
use crate::{Fault, Key, Resource};

/// One step from a snapshot to a later one: a whole batch, or several merged. Cheap to clone.
#[derive(Clone)]
pub struct Update(Arc<Step>);

struct Step {
    before: Snapshot,
    after: Snapshot,
    /// Worked out by the first watcher that asks, for all of them.
    changes: OnceLock<Vec<Change>>,
}

/// What happened to one key.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Change {
    /// The key is new.
    Added(Resource),
    /// The content differs.
    Updated {
        /// The value before.
        old: Resource,
        /// The value now.
        new: Resource,
    },
    /// The key is gone; this was its last value.
    Deleted(Resource),
}

impl Change {
    /// The change from one value to another, if they differ.
    pub fn between(old: Option<&Resource>, new: Option<&Resource>) -> Option<Self> {
        match (old.cloned(), new.cloned()) {
            (None, Some(new)) => Some(Self::Added(new)),
            (Some(old), None) => Some(Self::Deleted(old)),
            (Some(old), Some(new)) if old != new => Some(Self::Updated { old, new }),
            _ => None,
        }
    }

    /// The key that changed.
    pub fn key(&self) -> Key<'_> {
        self.resource().key()
    }

    /// The new value or, for a delete, the last one.
    pub fn resource(&self) -> &Resource {
        match self {
            Self::Added(resource)
            | Self::Updated { new: resource, .. }
            | Self::Deleted(resource) => resource,
        }
    }

    /// The value before the change.
    pub fn before(&self) -> Option<&Resource> {
        match self {
            Self::Added(_) => None,
            Self::Updated { old, .. } | Self::Deleted(old) => Some(old),
        }
    }

    /// The value after the change.
    pub fn after(&self) -> Option<&Resource> {
        match self {
            Self::Added(new) | Self::Updated { new, .. } => Some(new),
            Self::Deleted(_) => None,
        }
    }
}

impl Update {
    pub(super) fn new(before: Snapshot, after: Snapshot) -> Self {
        Self(Arc::new(Step { before, after, changes: OnceLock::new() }))
    }

    /// The store before the update.
    pub fn previous(&self) -> &Snapshot {
        &self.0.before
    }

    /// The store after the update.
    pub fn snapshot(&self) -> &Snapshot {
        &self.0.after
    }

    /// The revision after the update.
    pub fn revision(&self) -> u64 {
        self.snapshot().revision()
    }

    /// One change for each key that differs, sorted by key. Empty if only health changed.
    pub fn changes(&self) -> &[Change] {
        self.0.changes.get_or_init(|| {
            let none = OrdMap::new();
            let mut touched = Vec::new();
            for (_, old, new) in self.touched_sets() {
                let [old, new] = [old, new].map(|set| set.map_or(&none, |set| &set.resources));
                touched.extend(old.diff(new).map(|difference| sides(difference).0));
            }
            touched.sort();
            touched.dedup();
            let (before, after) = (&self.0.before.0.index, &self.0.after.0.index);
            let keys = touched.into_iter().map(|resource| resource.0.key());
            keys.filter_map(|key| Change::between(before.get(key), after.get(key))).collect()
        })
    }

    /// The subscriptions that began, ended or synced, or whose content or order changed.
    pub fn changed_subscriptions(&self) -> impl Iterator<Item = SubscriptionId> {
        self.touched_sets().filter_map(|(id, old, new)| {
            let same = old.zip(new).is_some_and(|(old, new)| {
                old.synced_at == new.synced_at
                    && old.order == new.order
                    && old.resources.diff(&new.resources).next().is_none()
            });
            (!same).then_some(id)
        })
    }

    /// The subscriptions whose [`faults`](super::View::faults) differ.
    pub fn subscriptions_with_changed_faults(&self) -> Vec<SubscriptionId> {
        let after = &self.0.after.0;
        let ids = after.faults.differing_from(&self.0.before.0.faults);
        if ids.contains(&SubscriptionId::EVERY) {
            return after.sets.keys().copied().collect();
        }
        ids.into_iter().filter(|id| after.sets.contains_key(id)).collect()
    }

    /// Whether [`Snapshot::health`] may differ from before.
    pub fn health_changed(&self) -> bool {
        self.0.before.0.health_revision != self.0.after.0.health_revision
    }

    /// The faults that are new.
    pub fn raised(&self) -> Vec<Fault> {
        self.0.after.0.faults.not_in(&self.0.before.0.faults)
    }

    /// The faults that are over.
    pub fn cleared(&self) -> Vec<Fault> {
        self.0.before.0.faults.not_in(&self.0.after.0.faults)
    }

    fn touched_sets(&self) -> impl Iterator<Item = (SubscriptionId, Option<&Set>, Option<&Set>)> {
        self.0.before.0.sets.diff(&self.0.after.0.sets).map(|difference| {
            let (&id, old, new) = sides(difference);
            (id, old.map(|set| &*set.0), new.map(|set| &*set.0))
        })
    }
}

/// A difference's key, old value and new value.
pub(super) fn sides<'a, K, V>(
    difference: DiffItem<'a, 'a, K, V>,
) -> (&'a K, Option<&'a V>, Option<&'a V>) {
    match difference {
        DiffItem::Add(key, new) => (key, None, Some(new)),
        DiffItem::Update { old, new } => (new.0, Some(old.1), Some(new.1)),
        DiffItem::Remove(key, old) => (key, Some(old), None),
    }
}

impl fmt::Debug for Update {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut update = f.debug_struct("Update");
        update.field("revision", &self.revision()).field("changes", &self.changes());
        update.field("raised", &self.raised()).field("cleared", &self.cleared()).finish()
    }
}
