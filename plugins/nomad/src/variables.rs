//! The variables under a prefix. A listing has no items, so it only says which to read.

use std::collections::{BTreeSet, HashMap, HashSet};

use futures_util::{StreamExt, TryStreamExt, stream};
use liveconf_core::backend::Batch;
use liveconf_core::{Fault, FaultCode, Key, SubscriptionId};

use crate::api::Api;
use crate::failure::Failure;
use crate::items::{Entry, Metadata, Version};
use crate::query::Scope;

const KIND: &str = "variable";

/// A namespace and a path.
type Name = (String, String);

/// What the store has been given.
#[derive(Default)]
pub struct Variables {
    held: HashMap<Name, Option<Version>>,
    /// Those that have a fault of their own.
    refused: HashSet<Name>,
}

pub enum Change {
    Put(Entry),
    Remove,
    Refuse(Failure),
}

impl Variables {
    /// Reads what differs from a listing at `index`. One that has left the listing is read too,
    /// since a listing hides what is denied and a read does not.
    pub async fn changes(
        &self,
        api: &Api,
        scope: &Scope,
        (listing, index): (Vec<Metadata>, u64),
    ) -> Result<Vec<(Name, Change)>, Failure> {
        let listed: HashMap<_, _> = listing
            .into_iter()
            .map(|it| (it.version(), (it.namespace, it.path)))
            .map(|(version, name)| (name, Some(version)))
            .collect();
        let differs = |name: &&Name| {
            self.held.get(*name) != listed.get(*name) || self.refused.contains(*name)
        };
        let wanted: BTreeSet<_> =
            listed.keys().chain(self.held.keys()).filter(differs).cloned().collect();
        let forgotten = self.refused.iter().filter(|name| !wanted.contains(*name));
        let mut changes: Vec<_> = forgotten.map(|name| (name.clone(), Change::Remove)).collect();

        let reads = stream::iter(wanted).map(|name| async move {
            let change = match api.get(scope.within(&name.0).variable(&name.1)).await {
                Ok(page) => match &page.body {
                    Some(body) => Change::Put(Entry::variable(&name.1, body)?),
                    None => page.not_before(index).map(|_| Change::Remove)?,
                },
                Err(failure) if failure.is_general || failure.code == FaultCode::Unavailable => {
                    return Err(failure);
                }
                Err(failure) => Change::Refuse(failure),
            };
            Ok((name, change))
        });
        changes
            .extend(reads.buffer_unordered(api.settings.readers()).try_collect::<Vec<_>>().await?);
        Ok(changes)
    }

    pub fn apply(&mut self, changes: Vec<(Name, Change)>, batch: &Batch, id: SubscriptionId) {
        for (name, change) in changes {
            let key = Key::new(KIND, &name.0, &name.1);
            self.refused.remove(&name);
            match change {
                Change::Put(entry) => {
                    entry.put(batch, id, KIND);
                    self.held.insert(name, entry.version);
                }
                Change::Remove => {
                    batch.remove(id, key);
                    self.held.remove(&name);
                }
                Change::Refuse(Failure { code, cause, .. }) => {
                    let place = format!("{KIND} {} in {}", name.1, name.0);
                    batch.reject(id, key, &Fault::new(code, place, cause));
                    self.refused.insert(name);
                }
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.held.is_empty()
    }

    pub fn has_refusals(&self) -> bool {
        !self.refused.is_empty()
    }
}
