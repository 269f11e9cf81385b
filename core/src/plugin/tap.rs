//! A second host table, which shows each call to an observer and then passes it to the real one.
//!
//! Only the conformance suite hands it out. Its batches are numbers that are never reused, so one
//! that is used after its end is noticed, and touches no freed memory.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering};

use liveconf_abi as abi;
use parking_lot::RwLock;

use super::convert::{read_item, read_key, read_str};
use super::host_table::TABLE as REAL;
use crate::backend::Host;
use crate::{Item, SubscriptionId};

/// What a call to the host amounts to.
pub(crate) enum Call<'a> {
    Log,
    NameKind(SubscriptionId, &'a str),
    Begin,
    Put(SubscriptionId, &'a Item<'a>),
    /// `replace`, `remove`, `reject` or `synced`.
    Data(SubscriptionId),
    /// `raise` or `clear`.
    Health(SubscriptionId),
    End,
    /// The batch had ended, so the call was not passed on.
    AfterEnd,
    /// An argument cannot be read, for this reason.
    Unreadable(String),
}

pub(crate) trait Observer: Send + Sync {
    /// It must not panic, since it runs under a plugin's frames.
    fn observe(&self, function: &str, call: Call);
}

static TABLE: abi::Host = abi::Host {
    header: REAL.header,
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

static OBSERVERS: RwLock<BTreeMap<u64, Arc<dyn Observer>>> = RwLock::new(BTreeMap::new());

/// A batch is filled under the read lock and ended under the write lock.
static BATCHES: RwLock<BTreeMap<usize, TappedBatch>> = RwLock::new(BTreeMap::new());

struct TappedBatch {
    store: u64,
    /// `None` once it has ended.
    real: Option<AtomicPtr<abi::Batch>>,
}

/// Observes one store's backend until it is dropped, which may be long after the store is gone.
pub(crate) struct Tap(u64);

impl Tap {
    pub(crate) fn new(real: Host, observer: Arc<dyn Observer>) -> Self {
        let (_, store) = real.parts();
        OBSERVERS.write().insert(store, observer);
        Self(store)
    }

    pub(crate) fn host(&self) -> Host {
        Host::new(&TABLE, self.0)
    }
}

impl Drop for Tap {
    fn drop(&mut self) {
        OBSERVERS.write().remove(&self.0);
        BATCHES.write().retain(|_, batch| batch.store != self.0);
    }
}

fn show(store: u64, function: &str, call: Result<Call, String>) {
    let observer = OBSERVERS.read().get(&store).cloned();
    if let Some(observer) = observer {
        observer.observe(function, call.unwrap_or_else(Call::Unreadable));
    }
}

/// Gives `forward` the real batch, if it is still open.
fn fill(
    batch: *mut abi::Batch,
    function: &str,
    call: Result<Call, String>,
    forward: impl FnOnce(*mut abi::Batch),
) {
    let batches = BATCHES.read();
    let Some(TappedBatch { store, real }) = batches.get(&batch.addr()) else { return };
    let Some(real) = real else { return show(*store, function, Ok(Call::AfterEnd)) };
    show(*store, function, call);
    forward(real.load(Ordering::Relaxed));
}

fn end(batch: *mut abi::Batch, function: &str, finish: unsafe extern "C" fn(*mut abi::Batch)) {
    let taken = BATCHES.write().get_mut(&batch.addr()).map(|it| (it.store, it.real.take()));
    let Some((store, real)) = taken else { return };
    let Some(real) = real else { return show(store, function, Ok(Call::AfterEnd)) };
    show(store, function, Ok(Call::End));
    // SAFETY: the batch is open, and taking it under the write lock has left no other user.
    unsafe { finish(real.into_inner()) }
}

/// The real table mends a fault's text in silence; here a flaw in it is to be reported.
unsafe fn check_fault(fault: *const abi::Fault) -> Result<(), String> {
    // SAFETY: the caller vouches for the pointers.
    unsafe {
        let fault = fault.as_ref().ok_or("its fault is a null pointer")?;
        read_str(fault.place, "place").and(read_str(fault.cause, "cause")).map(drop)
    }
}

unsafe extern "C" fn log(store: u64, level: u32, message: abi::Str) {
    // SAFETY: the backend lends the message for the call.
    unsafe {
        show(store, "log", read_str(message, "message").map(|_| Call::Log));
        (REAL.v1.log)(store, level, message);
    }
}

unsafe extern "C" fn name_kind(store: u64, id: u64, kind: abi::Str) {
    // SAFETY: the backend lends the kind for the call.
    unsafe {
        let call = read_str(kind, "kind").map(|kind| Call::NameKind(id.into(), kind));
        show(store, "name_kind", call);
        (REAL.v1.name_kind)(store, id, kind);
    }
}

extern "C" fn begin(store: u64) -> *mut abi::Batch {
    static NEXT: AtomicUsize = AtomicUsize::new(1);
    show(store, "begin", Ok(Call::Begin));
    // SAFETY: `begin` takes any store number.
    let real = unsafe { (REAL.v1.begin)(store) };
    if real.is_null() {
        return real;
    }
    let number = NEXT.fetch_add(1, Ordering::Relaxed);
    BATCHES.write().insert(number, TappedBatch { store, real: Some(real.into()) });
    std::ptr::without_provenance_mut(number)
}

extern "C" fn replace(batch: *mut abi::Batch, id: u64, flags: u32) {
    // SAFETY: `fill` gives an open batch.
    let forward = |real| unsafe { (REAL.v1.replace)(real, id, flags) };
    fill(batch, "replace", Ok(Call::Data(id.into())), forward);
}

unsafe extern "C" fn put(batch: *mut abi::Batch, id: u64, item: *const abi::Item) {
    // SAFETY: `fill` gives an open batch, and the backend lends the item for the call. The key is
    // the item's first field, and reading it has ruled out null before the item is read.
    unsafe {
        let read = read_key(item.cast()).and_then(|key| read_item(&*item, key));
        let call = read.as_ref().map(|item| Call::Put(id.into(), item)).map_err(String::clone);
        fill(batch, "put", call, |real| (REAL.v1.put)(real, id, item));
    }
}

unsafe extern "C" fn remove(batch: *mut abi::Batch, id: u64, key: *const abi::Key) {
    // SAFETY: `fill` gives an open batch, and the backend lends the key for the call.
    unsafe {
        let call = read_key(key).map(|_| Call::Data(id.into()));
        fill(batch, "remove", call, |real| (REAL.v1.remove)(real, id, key));
    }
}

unsafe extern "C" fn reject(
    batch: *mut abi::Batch,
    id: u64,
    key: *const abi::Key,
    fault: *const abi::Fault,
) {
    // SAFETY: `fill` gives an open batch, and the backend lends the key and the fault for the call.
    unsafe {
        let call = read_key(key).and(check_fault(fault)).map(|()| Call::Data(id.into()));
        fill(batch, "reject", call, |real| (REAL.v1.reject)(real, id, key, fault));
    }
}

extern "C" fn synced(batch: *mut abi::Batch, id: u64) {
    // SAFETY: `fill` gives an open batch.
    let forward = |real| unsafe { (REAL.v1.synced)(real, id) };
    fill(batch, "synced", Ok(Call::Data(id.into())), forward);
}

unsafe extern "C" fn raise(batch: *mut abi::Batch, id: u64, fault: *const abi::Fault) {
    // SAFETY: `fill` gives an open batch, and the backend lends the fault for the call.
    unsafe {
        let call = check_fault(fault).map(|()| Call::Health(id.into()));
        fill(batch, "raise", call, |real| (REAL.v1.raise)(real, id, fault));
    }
}

unsafe extern "C" fn clear(batch: *mut abi::Batch, id: u64, place: abi::Str) {
    // SAFETY: `fill` gives an open batch, and the backend lends the place for the call.
    unsafe {
        let call = read_str(place, "place").map(|_| Call::Health(id.into()));
        fill(batch, "clear", call, |real| (REAL.v1.clear)(real, id, place));
    }
}

extern "C" fn commit(batch: *mut abi::Batch) {
    end(batch, "commit", REAL.v1.commit);
}

extern "C" fn abort(batch: *mut abi::Batch) {
    end(batch, "abort", REAL.v1.abort);
}
