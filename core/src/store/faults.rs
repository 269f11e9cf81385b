//! The faults that are raised at present, and what clears each.

use std::sync::Arc;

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
    pub faults: Arc<[Arc<Fault>]>,
}

#[derive(Clone, Default)]
pub(super) struct Faults {
    groups: OrdMap<(SubscriptionId, Subject), Group>,
    /// How often each fault is in the groups: overlapping subscriptions report the same one.
    counts: OrdMap<Arc<Fault>, usize>,
}

impl Faults {
    pub fn is_empty(&self) -> bool {
        self.groups.is_empty()
    }

    /// Whether no `set` since the copy was made has had an effect.
    pub fn is_untouched_copy_of(&self, other: &Self) -> bool {
        self.groups.ptr_eq(&other.groups)
    }

    /// Replaces a subject's faults; with none, clears them.
    pub fn set(&mut self, id: SubscriptionId, subject: Subject, faults: Vec<Fault>, now: u64) {
        let slot = (id, subject);
        let old = self.groups.get(&slot).cloned();
        let old_faults = old.as_ref().map_or(&[][..], |old| &old.faults);
        if old_faults.iter().map(Arc::as_ref).eq(&faults) {
            return;
        }
        for fault in old_faults {
            if let Some(count @ 2..) = self.counts.remove(fault) {
                self.counts.insert(fault.clone(), count - 1);
            }
        }
        if faults.is_empty() {
            self.groups.remove(&slot);
            return;
        }
        let faults: Arc<[_]> = faults.into_iter().map(Arc::new).collect();
        faults.iter().for_each(|fault| *self.counts.entry(fault.clone()).or_default() += 1);
        // A warning from the first load must not make a later failure look as old.
        let failing = old.filter(|old| old.faults.iter().any(|it| it.code.affects_status()));
        self.groups.insert(slot, Group { since: failing.map_or(now, |old| old.since), faults });
    }

    /// The groups that were raised for exactly this id.
    pub fn raised_for(&self, id: SubscriptionId) -> impl Iterator<Item = (&Subject, &Group)> {
        let from = self.groups.range((id, Subject::Unnamed)..);
        from.take_while(move |(slot, _)| slot.0 == id).map(|(slot, group)| (&slot.1, group))
    }

    /// The groups that bear on a subscription: its own, and the whole source's.
    pub fn affecting(&self, id: SubscriptionId) -> impl Iterator<Item = (&Subject, &Group)> {
        self.raised_for(SubscriptionId::EVERY).chain(self.raised_for(id))
    }

    /// Sorted, and once each.
    pub fn all(&self) -> Vec<Fault> {
        self.counts.keys().map(|fault| Fault::clone(fault)).collect()
    }

    /// As [`all`](Self::all), for those that bear on a subscription.
    pub fn all_affecting(&self, id: SubscriptionId) -> Vec<Fault> {
        let faults = self.affecting(id).flat_map(|(_, group)| &*group.faults);
        faults.map(Arc::as_ref).sorted().dedup().cloned().collect()
    }

    /// The ids whose own faults are not the same in `other`.
    pub fn differing_from(&self, other: &Self) -> Vec<SubscriptionId> {
        other.groups.diff(&self.groups).map(|difference| sides(difference).0.0).dedup().collect()
    }

    /// The faults that are here and were not in `other`, sorted. It costs as much as the change.
    pub fn not_in(&self, other: &Self) -> Vec<Fault> {
        let added = other.counts.diff(&self.counts).filter_map(|difference| match difference {
            DiffItem::Add(fault, _) => Some(Fault::clone(fault)),
            DiffItem::Update { .. } | DiffItem::Remove(..) => None,
        });
        added.collect()
    }
}
