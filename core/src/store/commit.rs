//! Turns one state into the next.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::SubscriptionId;
use super::faults::Subject;
use super::state::{ByKey, Set, SharedSet, State};
use crate::{Fault, FaultCode, Key, KeyBuf, Resource, Selector};

/// One step of a batch, for one subscription.
pub(crate) enum Op {
    Replace {
        ordered: bool,
    },
    /// A resource and its warnings.
    Put(Resource, Box<[Fault]>),
    Remove(KeyBuf),
    Reject(Option<KeyBuf>, Box<[Fault]>),
    Synced,
    Raise(Box<Fault>),
    Clear(String),
}

/// The next state, while the writer is making it.
pub(super) struct Draft {
    pub state: State,
    /// The size of the resources that were added, replaced or deleted.
    pub bytes: usize,
    content_changed: bool,
    health_changed: bool,
}

/// The faults that a batch leaves on each subject that it mentions.
type Verdicts = BTreeMap<Subject, Vec<Fault>>;

impl Draft {
    pub fn new(state: &State) -> Self {
        Self { state: state.clone(), bytes: 0, content_changed: false, health_changed: false }
    }

    /// Numbers the state, if it differs from the one that it was made from.
    pub fn finish(mut self, before: &State) -> State {
        self.health_changed |= !self.state.faults.is_untouched_copy_of(&before.faults);
        self.state.revision += u64::from(self.content_changed);
        self.state.health_revision += u64::from(self.health_changed);
        self.state
    }

    pub fn stop(&mut self) {
        self.state.stopped = true;
        self.health_changed = true;
    }

    pub fn add_subscription(&mut self, selector: Selector) -> SubscriptionId {
        self.state.last_subscription += 1;
        let id = SubscriptionId(self.state.last_subscription);
        self.state.sets.insert(id, SharedSet(Arc::new(Set::new(selector))));
        self.health_changed = true;
        id
    }

    pub fn remove_subscription(&mut self, id: SubscriptionId) -> bool {
        let Some(set) = self.state.sets.remove(&id) else { return false };
        set.0.resources.values().for_each(|resource| self.unindex(id, resource));
        let ended = self.state.faults.raised_for(id).map(|(subject, _)| (subject.clone(), vec![]));
        self.settle(id, ended.collect());
        self.health_changed = true;
        true
    }

    pub fn name_kind(&mut self, id: SubscriptionId, kind: &str) {
        if let Some(set) = self.state.sets.get_mut(&id) {
            Arc::make_mut(&mut set.0).kind = kind.into();
        }
    }

    pub fn apply(&mut self, id: SubscriptionId, ops: &[Op]) {
        let mut verdicts = place_verdicts(ops);
        if let Some(shared) = self.state.sets.get(&id) {
            let mut set = Set::clone(&shared.0);
            self.apply_to_set(id, &mut set, ops, &mut verdicts);
            self.state.sets.insert(id, SharedSet(Arc::new(set)));
            return self.settle(id, verdicts);
        }

        // Batches for a subscription that has just ended are expected, and are dropped.
        let only_faults = ops.iter().all(|op| matches!(op, Op::Raise(_) | Op::Clear(_)));
        if id == SubscriptionId::EVERY && only_faults {
            self.settle(id, verdicts);
        } else if id == SubscriptionId::EVERY || id.0 > self.state.last_subscription {
            let cause = format!("it sent data for the unknown subscription {}", id.0);
            let fault = Fault::new(FaultCode::Invalid, "backend", cause);
            verdicts.insert(Subject::Unnamed, vec![fault]);
            self.settle(SubscriptionId::EVERY, verdicts);
        }
    }

    /// A full set is a backend's fresh start, so what it did wrong before is forgiven.
    pub fn forgive_if_replaced(&mut self, batch: &BTreeMap<SubscriptionId, Vec<Op>>) {
        if !self.state.faults.is_empty() && batch.values().any(|ops| replacement(ops).is_some()) {
            self.settle(SubscriptionId::EVERY, [(Subject::Unnamed, vec![])].into());
        }
    }

    fn apply_to_set(
        &mut self,
        id: SubscriptionId,
        set: &mut Set,
        ops: &[Op],
        verdicts: &mut Verdicts,
    ) {
        let replacement = replacement(ops);
        if replacement.is_some() {
            let raised = self.state.faults.raised_for(id).map(|(subject, _)| subject);
            let on_items = raised.filter(|subject| !matches!(subject, Subject::Place(_)));
            verdicts.extend(on_items.map(|subject| (subject.clone(), vec![])));
        }
        let may_have_faults = !self.state.faults.is_empty();
        let mend = |verdicts: &mut Verdicts, key: Key| {
            if may_have_faults || !verdicts.is_empty() {
                verdicts.insert(Subject::Resource(key.into()), vec![]);
            }
        };

        // What a full set holds. `None` is a key that is there but unreadable.
        let mut present = HashMap::<Key, Option<&Resource>>::default();
        let mut all_named = true;
        for op in ops {
            match op {
                Op::Put(resource, warnings) => {
                    let key = resource.key();
                    if let Some(Some(first)) = present.get(&key) {
                        let faults = verdicts.entry(Subject::Resource(key.into())).or_default();
                        faults.push(collision(first, resource));
                        continue;
                    }
                    if replacement.is_some() {
                        present.insert(key, Some(resource));
                    }
                    if warnings.is_empty() {
                        mend(verdicts, key);
                    } else {
                        verdicts.insert(Subject::Resource(key.into()), warnings.to_vec());
                    }
                    self.put(id, set, resource);
                }
                // In a full set, a copy that does not match must not delete one that does.
                Op::Remove(key) if !present.contains_key(&key.as_key()) => {
                    mend(verdicts, key.as_key());
                    self.remove(id, set, key.as_key());
                }
                Op::Reject(Some(key), faults) if set.covers(key.as_key()) => {
                    if replacement.is_some() {
                        present.entry(key.as_key()).or_default();
                    }
                    verdicts.insert(Subject::Resource(key.clone()), faults.to_vec());
                }
                Op::Reject(None, faults) => {
                    all_named = false;
                    verdicts.entry(Subject::Unnamed).or_default().extend_from_slice(faults);
                }
                Op::Synced if set.synced_at.is_none() => {
                    set.synced_at = Some(self.state.health_revision + 1);
                    self.health_changed = true;
                }
                _ => {}
            }
        }

        // An item without a readable key could be any of the missing ones.
        if replacement.is_some() && all_named {
            let held = set.resources.clone();
            for gone in held.values().filter(|held| !present.contains_key(&held.key())) {
                self.remove(id, set, gone.key());
            }
        }
        self.reorder(set, ops, replacement);
    }

    fn put(&mut self, id: SubscriptionId, set: &mut Set, resource: &Resource) {
        let key = ByKey(resource.clone());
        // The hash index is quicker than the tree, and enough unless sets overlap.
        let old = match self.state.index.owner(&key) {
            Some((old, owner)) if owner == id => Some(old),
            Some(_) => set.resources.get(&key),
            None => None,
        };
        if old.is_some_and(|old| old.is_identical(resource)) {
            return;
        }
        self.content_changed |= old != Some(resource);
        self.bytes += resource.size();
        set.resources.insert(key, resource.clone());
        self.state.index.insert(id, resource);
        if self.state.index.has_overlaps() {
            self.check_namesakes(resource);
        }
    }

    fn remove(&mut self, id: SubscriptionId, set: &mut Set, key: Key) {
        if let Some(old) = set.resources.remove(&key) {
            self.unindex(id, &old);
        }
    }

    fn unindex(&mut self, id: SubscriptionId, resource: &Resource) {
        self.content_changed = true;
        self.bytes += resource.size();
        let had_overlaps = self.state.index.has_overlaps();
        self.state.index.remove(id, resource);
        if had_overlaps {
            self.check_namesakes(resource);
        }
    }

    fn check_namesakes(&mut self, resource: &Resource) {
        let key = resource.key();
        let fault = self.state.index.namesakes(resource).map(|both| {
            let [seen, hidden] = both.map(Resource::api_version);
            let cause = format_args!("it exists in {seen}, which is used, and in {hidden}");
            Fault::new(FaultCode::Collision, key.to_string(), cause)
        });
        let verdict = (Subject::Resource(key.into()), Vec::from_iter(fault));
        self.settle(SubscriptionId::UNION, [verdict].into());
    }

    /// A full set gives the order. Otherwise resources keep their places, and new ones go last.
    fn reorder(&mut self, set: &mut Set, ops: &[Op], replacement: Option<bool>) {
        let old = set.order.take();
        if !replacement.unwrap_or(old.is_some()) {
            self.content_changed |= old.is_some();
            return;
        }
        let sent = ops.iter().filter_map(|op| match op {
            Op::Put(resource, _) => Some(resource.key()),
            Op::Reject(key, _) => key.as_ref().map(KeyBuf::as_key),
            _ => None,
        });
        let kept = old.as_deref().unwrap_or_default().iter().map(Resource::key);
        let keys = if replacement.is_some() {
            sent.chain(kept).collect_vec()
        } else {
            kept.chain(sent).collect()
        };
        let mut placed = HashSet::default();
        let keys = keys.into_iter().chain(set.resources.values().map(Resource::key));
        let order =
            keys.filter(|key| placed.insert(*key)).filter_map(|key| set.resources.get(&key));
        set.order = Some(order.cloned().collect());
        self.content_changed |= set.order != old;
    }

    fn settle(&mut self, id: SubscriptionId, verdicts: Verdicts) {
        for (subject, faults) in verdicts {
            self.state.faults.set(id, subject, faults, self.state.health_revision + 1);
        }
    }
}

/// If the batch has a full set, whether it is ordered.
fn replacement(ops: &[Op]) -> Option<bool> {
    ops.iter().find_map(|op| if let Op::Replace { ordered } = op { Some(*ordered) } else { None })
}

fn place_verdicts(ops: &[Op]) -> Verdicts {
    let mut verdicts = Verdicts::new();
    for op in ops {
        match op {
            Op::Raise(fault) => {
                let place = Subject::Place(fault.place.clone());
                verdicts.entry(place).or_default().push(Fault::clone(fault));
            }
            Op::Clear(place) => drop(verdicts.insert(Subject::Place(place.clone()), vec![])),
            _ => {}
        }
    }
    verdicts
}

fn collision(first: &Resource, second: &Resource) -> Fault {
    let key = first.key();
    let place = if second.origin().is_empty() { key.to_string() } else { second.origin().into() };
    let cause = format_args!("{key} was sent twice; the first is used");
    Fault::new(FaultCode::Collision, place, cause).at_line(second.line())
}
