//! A source that lives in memory, for testing programs that use a store.
//!
//! Every change is in each store by the time that its method returns.
//!
//! ```
//! use liveconf_core::{Registry, Status, Store, memory};
//!
//! let source = memory::Source::new();
//! let registry = Registry::new().register("memory", source.opener());
//! let store = Store::builder("memory://").kind("rule").open(&registry)?;
//!
//! source.apply("{kind: rule, metadata: {name: deny}}")?;
//! source.fail("the link is down");
//! assert_eq!(store.health().status, Status::Stale);
//! assert!(store.snapshot().get("rule", "", "deny").is_some());
//!
//! source.recover();
//! assert_eq!(store.health().status, Status::Live);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::backend::{Backend, Batch, BoxError, Config, Host, Subscription};
use crate::document::{self, Budget, Document};
use crate::{Fault, FaultCode, Key, KeyBuf, SubscriptionId};

const PLACE: &str = "memory";

/// Resources that a test controls. Clones share them, and any number of stores can mirror them.
#[derive(Clone, Default)]
pub struct Source(Arc<Mutex<Contents>>);

#[derive(Default)]
struct Contents {
    documents: BTreeMap<KeyBuf, Document>,
    outage: Option<Fault>,
    mirrors: BTreeMap<u64, (Host, Vec<SubscriptionId>)>,
    opened: u64,
}

impl Source {
    /// An empty source.
    pub fn new() -> Self {
        Self::default()
    }

    /// What [`Registry::register`](crate::Registry::register) takes to serve this source.
    pub fn opener(&self) -> impl Fn(Config, Host) -> Result<Connection, BoxError> + use<> {
        let source = self.clone();
        move |_, host| {
            let mut contents = source.0.lock();
            contents.opened += 1;
            let number = contents.opened;
            contents.mirrors.insert(number, (host, Vec::new()));
            Ok(Connection { source: source.clone(), number })
        }
    }

    /// Adds or updates the resources in a YAML or JSON text, as one revision.
    pub fn apply(&self, text: &str) -> Result<(), document::Error> {
        let documents = read(text)?;
        let mut contents = self.0.lock();
        contents.send(|batch, id| documents.values().for_each(|new| batch.put(id, &new.item())));
        contents.documents.extend(documents);
        Ok(())
    }

    /// Makes the resources in a text the only ones, as one revision.
    pub fn replace(&self, text: &str) -> Result<(), document::Error> {
        let documents = read(text)?;
        let mut contents = self.0.lock();
        contents.documents = documents;
        contents.send(|batch, id| contents.load(batch, id));
        Ok(())
    }

    /// Deletes a resource.
    pub fn remove(&self, key: Key) {
        let mut contents = self.0.lock();
        contents.documents.remove(&key.into());
        contents.send(|batch, id| batch.remove(id, key));
    }

    /// Starts an outage. Until it ends, stores see a fault and no change, and new ones do not sync.
    pub fn fail(&self, cause: &str) {
        let fault = Fault::new(FaultCode::Unavailable, PLACE, cause);
        let mut contents = self.0.lock();
        contents.outage = None;
        contents.send(|batch, id| batch.raise(id, &fault));
        contents.outage = Some(fault);
    }

    /// Ends an outage, and delivers what changed during it.
    pub fn recover(&self) {
        let mut contents = self.0.lock();
        contents.outage = None;
        contents.send(|batch, id| contents.load(batch, id));
    }
}

fn read(text: &str) -> Result<BTreeMap<KeyBuf, Document>, document::Error> {
    let budget = Budget::default();
    let documents = document::split(text).flat_map(|source| source.read(&budget));
    documents.map(|read| read.map(|document| (document.item().key().into(), document))).collect()
}

impl Contents {
    fn send(&self, fill: impl Fn(&Batch, SubscriptionId)) {
        for (host, ids) in self.mirrors.values().filter(|_| self.outage.is_none()) {
            let batch = host.batch();
            ids.iter().for_each(|&id| fill(&batch, id));
            batch.commit();
        }
    }

    fn load(&self, batch: &Batch, id: SubscriptionId) {
        if let Some(fault) = &self.outage {
            return batch.raise(id, fault);
        }
        batch.replace(id);
        self.documents.values().for_each(|document| batch.put(id, &document.item()));
        batch.clear(id, PLACE);
        batch.synced(id);
    }
}

/// One store's link to a [`Source`].
pub struct Connection {
    source: Source,
    number: u64,
}

impl Backend for Connection {
    fn subscribe(&self, subscriptions: Vec<Subscription>) {
        let mut contents = self.source.0.lock();
        let Some((host, ids)) = contents.mirrors.get_mut(&self.number) else { return };
        ids.extend(subscriptions.iter().map(|subscription| subscription.id));
        let batch = host.batch();
        subscriptions.iter().for_each(|subscription| contents.load(&batch, subscription.id));
        batch.commit();
    }

    fn unsubscribe(&self, id: SubscriptionId) {
        if let Some((_, ids)) = self.source.0.lock().mirrors.get_mut(&self.number) {
            ids.retain(|kept| *kept != id);
        }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.source.0.lock().mirrors.remove(&self.number);
    }
}
