//! Which keys each namespace has put into a subscription's set.
//!
//! A list of the only scope is the full set, and the store works out the deletes. With several
//! scopes it is only a part, so they are worked out here.

use std::collections::{HashMap, HashSet};

use liveconf_core::backend::{Batch, Host};
use liveconf_core::{Key, KeyBuf, SubscriptionId};
use parking_lot::Mutex;

use super::target::{Scope, Target};

#[derive(Default)]
pub struct Holdings(Mutex<HashMap<String, HashSet<KeyBuf>>>);

/// The keys of a list that is being read, if they are needed.
pub struct Listed(Option<HashSet<KeyBuf>>);

impl Listed {
    pub fn new(target: &Target) -> Self {
        Self((target.scopes.len() > 1).then(HashSet::new))
    }

    pub fn note(&mut self, key: Key) {
        if let Some(keys) = &mut self.0 {
            keys.insert(key.into());
        }
    }
}

impl Holdings {
    /// Deletes what a scope's list lacks, and gives how many scopes have now been listed.
    pub fn replace(
        &self,
        scope: &Scope,
        listed: Listed,
        batch: &Batch,
        id: SubscriptionId,
    ) -> usize {
        let Some(keys) = listed.0 else {
            batch.replace(id);
            return 1;
        };
        let mut held = self.0.lock();
        let before = held.remove(&scope.resource).unwrap_or_default();
        before.difference(&keys).for_each(|gone| batch.remove(id, gone.as_key()));
        held.insert(scope.resource.clone(), keys);
        held.len()
    }

    pub fn note(&self, scope: &Scope, key: Key, exists: bool) {
        if let Some(keys) = self.0.lock().get_mut(&scope.resource) {
            if exists {
                keys.insert(key.into())
            } else {
                keys.remove(&key.into())
            };
        }
    }

    pub fn empty(&self, host: &Host, id: SubscriptionId) {
        self.0.lock().clear();
        let batch = host.batch();
        batch.replace(id);
        batch.commit();
    }
}
