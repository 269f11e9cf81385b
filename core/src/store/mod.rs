//! The store: one writer, many lock-free readers.
//!
//! ```text
//! backend → staging → commit → state → snapshot, health
//!           (checks)    ↑ mirror ↓
//!                          update → watcher
//! ```

mod builder;
mod checks;
mod commit;
mod faults;
mod field_lines;
mod health;
mod inspection;
mod mirror;
mod snapshot;
mod staging;
mod state;
mod update;
mod watcher;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

pub use builder::StoreBuilder;
pub(crate) use commit::Op;
pub use crossbeam_channel::{RecvError, RecvTimeoutError, TryRecvError};
pub use health::{Health, Status};
pub use inspection::Inspection;
pub(crate) use mirror::Mirror;
use parking_lot::{Mutex, RwLock};
pub use snapshot::{Snapshot, View};
pub(crate) use staging::Staging;
pub use update::{Change, Update};
use watcher::Interest;
pub use watcher::Watcher;

use crate::backend::Backend;
use crate::plugin::host_table::Connection;
use crate::{Error, Selector, SourceUrl};

/// Names one subscription of one store.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SubscriptionId(pub(crate) u64);

impl SubscriptionId {
    /// For a backend's faults: the whole source.
    pub const EVERY: Self = Self(liveconf_abi::EVERY_SUBSCRIPTION);

    /// For faults of the union of the sets, which leave each set as it is.
    const UNION: Self = Self(u64::MAX);
}

impl From<SubscriptionId> for u64 {
    fn from(id: SubscriptionId) -> Self {
        id.0
    }
}

impl From<u64> for SubscriptionId {
    fn from(id: u64) -> Self {
        Self(id)
    }
}

/// A live mirror of one source. Share it between threads by reference or in an `Arc`.
///
/// Dropping it stops it.
pub struct Store {
    mirror: Arc<Mirror>,
    /// `None` once stopped. Only stopping takes the write lock.
    attached: RwLock<Option<Attached>>,
    /// Backends are promised one subscribe or unsubscribe at a time.
    control: Mutex<()>,
}

/// Dropped in this order, so that a backend can still log while it closes.
struct Attached {
    backend: Box<dyn Backend>,
    _connection: Connection,
}

impl Store {
    /// Starts to describe a store. A bare path means `fs://`.
    pub fn builder(url: impl Into<SourceUrl>) -> StoreBuilder {
        StoreBuilder::new(url.into())
    }

    /// The source's URL.
    pub fn url(&self) -> &SourceUrl {
        &self.mirror.url
    }

    /// The present state, which never changes afterwards. Takes no lock.
    #[inline]
    pub fn snapshot(&self) -> Snapshot {
        self.mirror.snapshot()
    }

    /// Waits until every subscription has its first load, and gives that state.
    ///
    /// A kind that the source does not define is waited for only if it is critical.
    ///
    /// # Errors
    ///
    /// [`Error::Timeout`] names what is missing. [`Error::Incomplete`] comes at once when a first
    /// load has faults; its good part is in [`snapshot`](Self::snapshot). In both cases the store
    /// keeps trying, and a later call can succeed.
    pub fn wait_for_sync(&self, timeout: Duration) -> Result<Snapshot, Error> {
        let snapshot = self.mirror.wait_until(timeout, |state| !state.is_waiting());
        let Health { status, faults, waiting } = snapshot.health();
        let url = self.url().to_string();
        match status {
            Status::Live | Status::Stale | Status::Absent => Ok(snapshot),
            Status::Incomplete => Err(Error::Incomplete { url, faults }),
            Status::Syncing => Err(Error::Timeout { url, timeout, waiting, faults }),
            Status::Stopped => Err(Error::Stopped),
        }
    }

    /// The present state, and a watcher of everything after it, with no gap between them.
    pub fn watch(&self) -> (Snapshot, Watcher) {
        self.mirror.watch(Interest::Everything)
    }

    /// How the store is doing at present.
    pub fn health(&self) -> Health {
        self.snapshot().health()
    }

    /// The present health, and a watcher that gets only the updates that affect it.
    pub fn watch_health(&self) -> (Health, Watcher) {
        let (snapshot, watcher) = self.mirror.watch(Interest::Health);
        (snapshot.health(), watcher)
    }

    /// Starts to mirror more resources.
    pub fn subscribe(&self, selector: Selector) -> Result<SubscriptionId, Error> {
        Ok(self.subscribe_all([selector])?[0])
    }

    /// As [`subscribe`](Self::subscribe), for several that the backend can then load together.
    pub fn subscribe_all(
        &self,
        selectors: impl IntoIterator<Item = Selector>,
    ) -> Result<Vec<SubscriptionId>, Error> {
        let selectors = selectors.into_iter().collect();
        let _turn = self.control.lock();
        self.with_backend(|backend| {
            let subscriptions = self.mirror.add_subscriptions(selectors);
            let ids = subscriptions.iter().map(|subscription| subscription.id).collect();
            backend.subscribe(subscriptions);
            ids
        })
    }

    /// Ends a subscription. Watchers see the resources that only it covered as deleted.
    pub fn unsubscribe(&self, id: SubscriptionId) {
        let _turn = self.control.lock();
        // A stopped store has nothing left to end.
        let _ = self.with_backend(|backend| {
            if self.mirror.remove_subscription(id) {
                backend.unsubscribe(id);
            }
        });
    }

    /// Runs an action that only this source has, such as a write.
    pub fn call(&self, action: &str, input: &[u8]) -> Result<Vec<u8>, Error> {
        self.with_backend(|backend| backend.call(action, input))?.map_err(|cause| Error::Call {
            action: action.into(),
            cause: self.url().redact(cause.to_string()),
        })
    }

    /// Closes the backend, ends its threads and wakes whoever waits. The last data stays readable.
    ///
    /// Stopping twice is harmless. A validator or a logger must not stop its own store.
    pub fn stop(&self) {
        self.mirror.stop();
        *self.attached.write() = None;
    }

    fn with_backend<T>(&self, work: impl FnOnce(&dyn Backend) -> T) -> Result<T, Error> {
        let attached = self.attached.read();
        Ok(work(&*attached.as_ref().ok_or(Error::Stopped)?.backend))
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        self.stop();
    }
}

impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Store").field(self.url()).finish()
    }
}
