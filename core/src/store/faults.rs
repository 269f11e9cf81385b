//! The faults that are raised at present, and what clears each.

use std::cell::LazyCell;
use std::sync::Arc;

use foldhash::HashSet;
use imbl::OrdMap;
use imbl::ordmap::DiffItem;
use itertools::Itertools;

use super::SubscriptionId;
use super::update::sides;
use crate::{Fault, KeyBuf};

/// What a group of faults is about, which decides how it ends.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Subject {
    /// Data that could not be tied to a key. It lasts until the next full set.
    Unnamed,
    /// One resource. It lasts until that is put, removed or left out of a full set.
    Resource(KeyBuf),
    /// A place that the backend named, and will clear.
    Place(String),
}

#[derive(Clone, PartialEq)]
pub(super) struct Group {
    /// The health revision since which the subject has been at fault without a break.
    pub since: u64,
    pub faults: Arc<[Fault]>,
}

#[derive(Clone, Default)]
pub(super) struct Faults(OrdMap<(SubscriptionId, Subject), Group>);

impl Faults {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether no `set` since the copy was made has had an effect.
    pub fn is_untouched_copy_of(&self, other: &Self) -> bool {
        self.0.ptr_eq(&other.0)
    }

    /// Replaces a subject's faults; with none, clears them.
    pub fn set(&mut self, id: SubscriptionId, subject: Subject, faults: Vec<Fault>, now: u64) {
        let slot = (id, subject);
        let old = self.0.get(&slot);
        if old.map_or(&[][..], |old| &old.faults) == faults {
            return;
        }
        if faults.is_empty() {
            self.0.remove(&slot);
        } else {
            // A warning from the first load must not make a later failure look as old.
            let failing = old.filter(|old| old.faults.iter().any(|it| it.code.affects_status()));
            let since = failing.map_or(now, |old| old.since);
            self.0.insert(slot, Group { since, faults: faults.into() });
        }
    }

    /// The groups that were raised for exactly this id.
    pub fn raised_for(&self, id: SubscriptionId) -> impl Iterator<Item = (&Subject, &Group)> {
        let from = self.0.range((id, Subject::Unnamed)..);
        from.take_while(move |(slot, _)| slot.0 == id).map(|(slot, group)| (&slot.1, group))
    }

    /// The groups that bear on a subscription: its own, and the whole source's.
    pub fn affecting(&self, id: SubscriptionId) -> impl Iterator<Item = (&Subject, &Group)> {
        self.raised_for(SubscriptionId::EVERY).chain(self.raised_for(id))
    }

    pub fn all(&self) -> Vec<Fault> {
        listed(self.0.values())
    }

    /// The ids whose own faults are not the same in `other`.
    pub fn differing_from(&self, other: &Self) -> Vec<SubscriptionId> {
        other.0.diff(&self.0).map(|difference| sides(difference).0.0).dedup().collect()
    }

    /// The faults that are here and were not in `other`.
    pub fn not_in(&self, other: &Self) -> Vec<Fault> {
        let changed = other.0.diff(&self.0).filter_map(|difference| match difference {
            DiffItem::Add(_, group) | DiffItem::Update { new: (_, group), .. } => Some(group),
            DiffItem::Remove(..) => None,
        });
        // Another subscription may have the same fault, so all of `other` counts.
        let there = LazyCell::new(|| {
            other.0.values().flat_map(|group| &*group.faults).collect::<HashSet<_>>()
        });
        listed(changed).into_iter().filter(|fault| !there.contains(fault)).collect()
    }
}

/// Sorted, and once each: overlapping subscriptions report the same fault.
pub(super) fn listed<'a>(groups: impl IntoIterator<Item = &'a Group>) -> Vec<Fault> {
    groups.into_iter().flat_map(|group| &*group.faults).sorted().dedup().cloned().collect()
}
