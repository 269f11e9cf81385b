//! The host's side: the functions that backends call. Nothing that they pass is trusted.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use liveconf_abi as abi;
use log::Level;
use parking_lot::RwLock;

use super::convert::{read_fault, read_item, read_key, read_lossy};
use crate::backend::Host;
use crate::store::{Mirror, Op, Staging};
use crate::{SubscriptionId, catch_panic};

pub(super) static TABLE: abi::Host = abi::Host {
    header: abi::Header { version: abi::VERSION, size: size_of::<abi::Host>() as u32 },
    v1: abi::HostV1 {
        log,
        name_kind,
        begin,
        replace,
        put,
        remove,
        reject,
        synced,
        raise,
        clear,
        commit,
        abort,
    },
};

/// Backends know a store by a number that is never reused, and not by a pointer, so a call that
/// comes after the store is gone is harmless.
static STORES: RwLock<BTreeMap<u64, Arc<Mirror>>> = RwLock::new(BTreeMap::new());

/// Lets backends reach a mirror until it is dropped.
pub(crate) struct Connection(u64);

impl Connection {
    pub(crate) fn new(mirror: Arc<Mirror>) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        let store = NEXT.fetch_add(1, Ordering::Relaxed);
        STORES.write().insert(store, mirror);
        Self(store)
    }

    pub(crate) fn host(&self) -> Host {
        Host::new(&TABLE, self.0)
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        // Bound first, so that the mirror is freed outside the lock.
        let _mirror = STORES.write().remove(&self.0);
    }
}

fn with_mirror<T>(store: u64, work: impl FnOnce(Arc<Mirror>) -> T) -> Option<T> {
    let mirror = STORES.read().get(&store).cloned()?;
    catch_panic(|| work(mirror)).ok()
}

/// `batch` must be null, or from `begin` and not yet ended.
unsafe fn stage(batch: *mut abi::Batch, id: u64, work: impl FnOnce(&Staging, SubscriptionId)) {
    // SAFETY: the caller vouches for the batch.
    let Some(staging) = (unsafe { batch.cast::<Staging>().as_ref() }) else { return };
    let id = SubscriptionId(id);
    if let Err(panic) = catch_panic(|| work(staging, id)) {
        staging.malformed(id, None, &format!("the store {panic}"));
    }
}

unsafe extern "C" fn log(store: u64, level: u32, message: abi::Str) {
    let level = Level::iter().find(|known| *known as u32 == level).unwrap_or(Level::Trace);
    // SAFETY: the backend lends the message for the call.
    with_mirror(store, |mirror| mirror.log(level, unsafe { read_lossy(message) }.into()));
}

unsafe extern "C" fn name_kind(store: u64, id: u64, kind: abi::Str) {
    // SAFETY: the backend lends the kind for the call.
    with_mirror(store, |mirror| mirror.name_kind(SubscriptionId(id), &unsafe { read_lossy(kind) }));
}

extern "C" fn begin(store: u64) -> *mut abi::Batch {
    with_mirror(store, |mirror| Box::into_raw(Box::new(Staging::new(mirror))).cast())
        .unwrap_or_default()
}

unsafe extern "C" fn replace(batch: *mut abi::Batch, id: u64, flags: u32) {
    let ordered = flags & abi::REPLACE_ORDERED != 0;
    // SAFETY: the backend passes an open batch.
    unsafe { stage(batch, id, |staging, id| staging.push(id, Op::Replace { ordered })) }
}

unsafe extern "C" fn put(batch: *mut abi::Batch, id: u64, item: *const abi::Item) {
    // SAFETY: the backend passes an open batch, and lends the item for the call. The key is the
    // item's first field, and reading it has ruled out null before the item is read.
    unsafe {
        stage(batch, id, |staging, id| match read_key(item.cast()) {
            Ok(key) => match read_item(&*item, key) {
                Ok(item) => staging.put(id, &item),
                Err(cause) => staging.malformed(id, Some(key), &cause),
            },
            Err(cause) => staging.malformed(id, None, &cause),
        });
    }
}

unsafe extern "C" fn remove(batch: *mut abi::Batch, id: u64, key: *const abi::Key) {
    // SAFETY: the backend passes an open batch, and lends the key for the call.
    unsafe {
        stage(batch, id, |staging, id| match read_key(key) {
            Ok(key) => staging.push(id, Op::Remove(key.into())),
            Err(cause) => staging.malformed(id, None, &cause),
        });
    }
}

unsafe extern "C" fn reject(
    batch: *mut abi::Batch,
    id: u64,
    key: *const abi::Key,
    fault: *const abi::Fault,
) {
    // SAFETY: the backend passes an open batch, and lends the key and the fault for the call.
    unsafe {
        stage(batch, id, |staging, id| staging.reject(id, read_key(key).ok(), read_fault(fault)));
    }
}

unsafe extern "C" fn synced(batch: *mut abi::Batch, id: u64) {
    // SAFETY: the backend passes an open batch.
    unsafe { stage(batch, id, |staging, id| staging.push(id, Op::Synced)) }
}

unsafe extern "C" fn raise(batch: *mut abi::Batch, id: u64, fault: *const abi::Fault) {
    // SAFETY: the backend passes an open batch, and lends the fault for the call.
    unsafe { stage(batch, id, |staging, id| staging.raise(id, read_fault(fault))) }
}

unsafe extern "C" fn clear(batch: *mut abi::Batch, id: u64, place: abi::Str) {
    // SAFETY: the backend passes an open batch, and lends the place for the call.
    unsafe { stage(batch, id, |staging, id| staging.clear(id, read_lossy(place).into())) }
}

unsafe extern "C" fn commit(batch: *mut abi::Batch) {
    // SAFETY: the backend passes an open batch, and does not use it again.
    unsafe { end(batch, Staging::commit) }
}

unsafe extern "C" fn abort(batch: *mut abi::Batch) {
    // SAFETY: the backend passes an open batch, and does not use it again.
    unsafe { end(batch, drop) }
}

unsafe fn end(batch: *mut abi::Batch, finish: fn(Staging)) {
    if !batch.is_null() {
        // SAFETY: the caller gives up a batch that came from `begin`.
        let staging = unsafe { Box::from_raw(batch.cast::<Staging>()) };
        let mirror = staging.mirror();
        if let Err(panic) = catch_panic(|| finish(*staging)) {
            let _ = catch_panic(|| mirror.log(Level::Error, format!("the store {panic}")));
        }
    }
}
