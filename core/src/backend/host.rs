//! A backend's way to its store: safe wrappers over the host's function table.

#![allow(unsafe_code, reason = "calls across the ABI, and one to the system")]

use std::fmt::Display;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::thread::{self, JoinHandle};

use liveconf_abi as abi;

use super::Level;
use crate::plugin::convert::{lend, lend_fault, lend_item, lend_key};
use crate::{Fault, FaultCode, Item, Key, SubscriptionId, catch_panic};

/// The store, as its backend sees it. Once the store has stopped, calls have no effect.
#[derive(Clone, Copy)]
pub struct Host {
    table: &'static abi::Host,
    store: u64,
}

impl Host {
    pub(crate) fn new(table: &'static abi::Host, store: u64) -> Self {
        Self { table, store }
    }

    pub(crate) fn parts(self) -> (&'static abi::Host, u64) {
        (self.table, self.store)
    }

    /// Starts a batch.
    pub fn batch(&self) -> Batch {
        // SAFETY: `begin` takes any store number.
        Batch { host: &self.table.v1, raw: unsafe { (self.table.v1.begin)(self.store) } }
    }

    /// Says what the source calls a subscription's kind, such as `Deployment` for `deploy`.
    /// Call it before putting items, if the two differ.
    pub fn name_kind(&self, id: SubscriptionId, kind: &str) {
        // SAFETY: the string outlives the call.
        unsafe { (self.table.v1.name_kind)(self.store, id.0, lend(kind)) }
    }

    /// Logs a line through the host. A plugin's own `log` macros do not reach it.
    pub fn log(&self, level: Level, message: impl Display) {
        let message = message.to_string();
        // SAFETY: the string outlives the call.
        unsafe { (self.table.v1.log)(self.store, level as u32, lend(&message)) }
    }

    /// Starts a thread whose panic becomes a fault, and which, like the threads that it starts,
    /// cannot end the host with SIGPIPE. Join it when the backend is dropped.
    pub fn spawn(
        &self,
        name: &str,
        work: impl FnOnce() + Send + 'static,
    ) -> std::io::Result<JoinHandle<()>> {
        let host = *self;
        thread::Builder::new().name(name.into()).spawn(move || {
            block_sigpipe();
            host.guard(work);
        })
    }

    /// Runs `work`, and turns its panic into a fault of the whole source.
    pub fn guard(&self, work: impl FnOnce()) {
        if let Err(panic) = catch_panic(work) {
            self.report_panic(&[SubscriptionId::EVERY], &panic);
        }
    }

    pub(super) fn report_panic(&self, ids: &[SubscriptionId], panic: &str) {
        let fault = Fault::new(FaultCode::Invalid, "backend", panic);
        let batch = self.batch();
        ids.iter().for_each(|&id| batch.raise(id, &fault));
        batch.commit();
    }
}

/// Rust programs ignore the signal, but by default a write to a lost connection ends a C host.
fn block_sigpipe() {
    let mut signals = MaybeUninit::<libc::sigset_t>::uninit();
    // SAFETY: the set is initialised before it is used, and only this thread's mask changes.
    unsafe {
        libc::sigemptyset(signals.as_mut_ptr());
        libc::sigaddset(signals.as_mut_ptr(), libc::SIGPIPE);
        libc::pthread_sigmask(libc::SIG_BLOCK, signals.as_ptr(), std::ptr::null_mut());
    }
}

/// Changes that the store applies together, as one revision, when they are committed.
///
/// Each item is checked and copied as it is put, so a large load can be streamed, and from several
/// threads at once. Dropping a batch discards it.
#[must_use = "a batch does nothing until it is committed"]
pub struct Batch {
    host: &'static abi::HostV1,
    raw: *mut abi::Batch,
}

// SAFETY: the ABI lets any thread fill and end a batch.
unsafe impl Send for Batch {}
// SAFETY: the ABI lets several threads fill one batch, and ending it takes it by value.
unsafe impl Sync for Batch {}

impl Batch {
    /// Says that this batch has the subscription's full set: whatever it lacks is deleted.
    pub fn replace(&self, id: SubscriptionId) {
        // SAFETY: the batch is open.
        unsafe { (self.host.replace)(self.raw, id.0, 0) }
    }

    /// As [`replace`](Self::replace), and the order of the puts is part of the data.
    pub fn replace_ordered(&self, id: SubscriptionId) {
        // SAFETY: the batch is open.
        unsafe { (self.host.replace)(self.raw, id.0, abi::REPLACE_ORDERED) }
    }

    /// Adds or updates a resource. A malformed one is a fault, and its old value stays.
    pub fn put(&self, id: SubscriptionId, item: &Item) {
        // SAFETY: the batch is open, and the item outlives the call.
        unsafe { (self.host.put)(self.raw, id.0, &lend_item(item)) }
    }

    /// Deletes a resource.
    pub fn remove(&self, id: SubscriptionId, key: Key) {
        // SAFETY: the batch is open, and the key outlives the call.
        unsafe { (self.host.remove)(self.raw, id.0, &lend_key(key)) }
    }

    /// Says that a resource exists but cannot be read. Its old value stays, and the fault lasts
    /// until the key is next put, removed or left out of a replace.
    pub fn reject(&self, id: SubscriptionId, key: Key, fault: &Fault) {
        // SAFETY: the batch is open, and the key and the fault outlive the call.
        unsafe { (self.host.reject)(self.raw, id.0, &lend_key(key), &lend_fault(fault)) }
    }

    /// Says that the subscription's first load is over, even if it found nothing.
    pub fn synced(&self, id: SubscriptionId) {
        // SAFETY: the batch is open.
        unsafe { (self.host.synced)(self.raw, id.0) }
    }

    /// Raises a fault for one subscription, or for [`SubscriptionId::EVERY`].
    ///
    /// The faults of one batch replace the earlier ones at the same place. An invalid fault ends
    /// a wait for sync, so send a first load's together with [`synced`](Self::synced).
    pub fn raise(&self, id: SubscriptionId, fault: &Fault) {
        // SAFETY: the batch is open, and the fault outlives the call.
        unsafe { (self.host.raise)(self.raw, id.0, &lend_fault(fault)) }
    }

    /// Clears the faults that were raised for `id` at a place.
    pub fn clear(&self, id: SubscriptionId, place: &str) {
        // SAFETY: the batch is open, and the string outlives the call.
        unsafe { (self.host.clear)(self.raw, id.0, lend(place)) }
    }

    /// Applies the batch.
    pub fn commit(self) {
        let batch = ManuallyDrop::new(self);
        // SAFETY: the batch is open, and is not dropped afterwards.
        unsafe { (batch.host.commit)(batch.raw) }
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        // SAFETY: the batch is open, since committing skips the drop.
        unsafe { (self.host.abort)(self.raw) }
    }
}
