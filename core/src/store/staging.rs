//! A batch that a backend is still filling.
//!
//! The costly work on each item is done here, on the backend's threads and outside the writer's
//! lock: checking, hashing, filtering, decoding and validating.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;

use super::{Mirror, Op, SubscriptionId};
use crate::{Fault, FaultCode, Item, Key, Resource};

pub(crate) struct Staging {
    mirror: Arc<Mirror>,
    ops: Mutex<BTreeMap<SubscriptionId, Vec<Op>>>,
    /// What passed the checks, so that overlapping subscriptions do not decode it again.
    checked: Mutex<HashMap<[u8; 32], Resource>>,
}

impl Staging {
    pub(crate) fn new(mirror: Arc<Mirror>) -> Self {
        Self { mirror, ops: Mutex::default(), checked: Mutex::default() }
    }

    pub(crate) fn mirror(&self) -> Arc<Mirror> {
        self.mirror.clone()
    }

    pub(crate) fn push(&self, id: SubscriptionId, op: Op) {
        self.ops.lock().entry(id).or_default().push(op);
    }

    pub(crate) fn put(&self, id: SubscriptionId, item: &Item) {
        if item.kind.is_empty() || item.name.is_empty() {
            return self.malformed(id, None, "it has no kind or no name");
        }
        let state = self.mirror.state();
        let key = item.key();
        let Some(set) = state.sets.get(&id).map(|set| &set.0) else {
            // Whether the subscription has ended or never existed is for the commit to say.
            return self.push(id, Op::Remove(key.into()));
        };
        if !set.covers(key) {
            return;
        }
        let refuse = |cause: String| {
            let fault = match item.origin {
                "" => Fault::new(FaultCode::Invalid, key.to_string(), cause),
                file => Fault::new(FaultCode::Invalid, file, format_args!("{key}: {cause}")),
            };
            self.reject(id, Some(key), fault.at_line(item.line));
        };
        match Resource::try_from(item) {
            Err(malformed) => refuse(malformed.to_string()),
            // It may have matched until now.
            Ok(resource) if !set.selector.matches(&resource) => {
                self.push(id, Op::Remove(key.into()))
            }
            Ok(resource) => {
                let several = state.sets.len() > 1;
                match self.admit(resource, state.index.get(key), &set.selector.kind, several) {
                    Ok(resource) => self.push(id, Op::Put(resource)),
                    Err(cause) => refuse(cause),
                }
            }
        }
    }

    /// Runs the host's checks, unless this content has passed them already.
    fn admit(
        &self,
        mut resource: Resource,
        current: Option<&Resource>,
        alias: &str,
        may_overlap: bool,
    ) -> Result<Resource, String> {
        let checks = &self.mirror.checks;
        let remember = may_overlap && !checks.is_empty();
        let twin = current.filter(|current| **current == resource).cloned().or_else(|| {
            remember.then(|| self.checked.lock().get(resource.digest()).cloned()).flatten()
        });
        match twin {
            // Sharing the old copy keeps a relist from doubling the memory.
            Some(twin) if twin.is_identical(&resource) => return Ok(twin),
            Some(twin) => resource.set_decoded(twin.decoded().cloned()),
            None if checks.is_empty() => {}
            None => checks.run(&mut resource, alias)?,
        }
        if remember {
            self.checked.lock().insert(*resource.digest(), resource.clone());
        }
        Ok(resource)
    }

    /// Reports an item that broke the ABI's rules.
    pub(crate) fn malformed(&self, id: SubscriptionId, key: Option<Key>, cause: &str) {
        let place = key.map_or("backend".into(), |key| key.to_string());
        let cause = format_args!("a malformed item was refused: {cause}");
        self.reject(id, key, Fault::new(FaultCode::Invalid, place, cause));
    }

    pub(crate) fn reject(&self, id: SubscriptionId, key: Option<Key>, fault: Fault) {
        self.push(id, Op::Reject(key.map(Into::into), self.redacted(fault)));
    }

    pub(crate) fn raise(&self, id: SubscriptionId, fault: Fault) {
        self.push(id, Op::Raise(self.redacted(fault)));
    }

    pub(crate) fn clear(&self, id: SubscriptionId, place: String) {
        self.push(id, Op::Clear(self.mirror.url.redact(place)));
    }

    pub(crate) fn commit(self) {
        self.mirror.commit(self.ops.into_inner());
    }

    fn redacted(&self, fault: Fault) -> Box<Fault> {
        let url = &self.mirror.url;
        Box::new(Fault { place: url.redact(fault.place), cause: url.redact(fault.cause), ..fault })
    }
}
