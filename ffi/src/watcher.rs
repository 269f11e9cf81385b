//! Watchers and their updates.

use std::ffi::c_int;
use std::mem::MaybeUninit;
use std::os::fd::AsRawFd;

use liveconf_core::{Error, Update, Watcher};

use crate::health::liveconf_faults;
use crate::pointers::{create, free, given, output};
use crate::resource::liveconf_resource;
use crate::snapshot::liveconf_snapshot;
use crate::status::liveconf_status::{LiveconfFailed, LiveconfTimeout};
use crate::status::{Failure, liveconf_status, reading};
use crate::store::{liveconf_store, timeout};

/// Receives a store's updates in order.
///
/// One that falls behind holds up nobody. Its waiting updates are merged, so it skips states but
/// ends at the true one.
pub struct liveconf_watcher(Watcher);

/// One step from a snapshot to a later one: changes of content, of health, or of both.
pub struct liveconf_update(Update);

/// What happened to one key. An add has no `before`, and a delete has no `after`.
#[repr(C)]
#[derive(Default)]
pub struct liveconf_change<'a> {
    /// The old value, or null.
    before: Option<&'a liveconf_resource>,
    /// The new value, or null.
    after: Option<&'a liveconf_resource>,
}

/// Gives the present state, and a watcher of everything after it, with no gap between them.
///
/// `start` may be null if you do not want that state.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_store_watch(
    store: Option<&liveconf_store>,
    start: Option<&mut MaybeUninit<*mut liveconf_snapshot>>,
    out: Option<&mut MaybeUninit<*mut liveconf_watcher>>,
) -> liveconf_status {
    create(out, || {
        let (snapshot, watcher) = given(store, "store")?.0.watch();
        if let Some(start) = start {
            start.write(Box::into_raw(Box::new(liveconf_snapshot(snapshot))));
        }
        Ok(liveconf_watcher(watcher))
    })
}

/// Gives a watcher of only the updates that affect health. Read the present health after this call.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_store_watch_health(
    store: Option<&liveconf_store>,
    out: Option<&mut MaybeUninit<*mut liveconf_watcher>>,
) -> liveconf_status {
    create(out, || Ok(liveconf_watcher(given(store, "store")?.0.watch_health().1)))
}

/// Takes the next update, waiting up to a timeout; 0 does not wait.
///
/// Gives LIVECONF_TIMEOUT if none came, and LIVECONF_STOPPED after a stopped store's last update.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_watcher_next(
    watcher: Option<&liveconf_watcher>,
    timeout_ms: i64,
    out: Option<&mut MaybeUninit<*mut liveconf_update>>,
) -> liveconf_status {
    create(out, || {
        let watcher = &given(watcher, "watcher")?.0;
        // A poll reads no clock.
        let taken = match timeout_ms {
            0 => watcher.try_recv().map_err(|error| error.is_disconnected()),
            _ => watcher.recv_timeout(timeout(timeout_ms)).map_err(|error| error.is_disconnected()),
        };
        taken.map(liveconf_update).map_err(|stopped| match stopped {
            true => Error::Stopped.into(),
            false => Failure::with_message(LiveconfTimeout, c"no update came in time"),
        })
    })
}

/// A descriptor for poll or epoll. It is readable while liveconf_watcher_next() would not wait.
///
/// The watcher owns it: do not read from it or close it.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_watcher_fd(
    watcher: Option<&liveconf_watcher>,
    out: Option<&mut MaybeUninit<c_int>>,
) -> liveconf_status {
    output(out, || {
        let descriptor = given(watcher, "watcher")?.0.descriptor();
        Ok(descriptor.map_err(|error| Failure::new(LiveconfFailed, error))?.as_raw_fd())
    })
}

/// Frees a watcher. No thread may be waiting on it: stop the store first to wake one.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_watcher_free(watcher: Option<Box<liveconf_watcher>>) {
    free(watcher);
}

/// The revision after the update.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_update_revision(update: Option<&liveconf_update>) -> u64 {
    reading(|| Ok(given(update, "update")?.0.revision()))
}

/// The store after the update.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_update_snapshot(
    update: Option<&liveconf_update>,
    out: Option<&mut MaybeUninit<*mut liveconf_snapshot>>,
) -> liveconf_status {
    create(out, || Ok(liveconf_snapshot(given(update, "update")?.0.snapshot().clone())))
}

/// The number of keys that changed; 0 if only health did.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_update_count(update: Option<&liveconf_update>) -> usize {
    reading(|| Ok(given(update, "update")?.0.changes().len()))
}

/// One change, borrowed from the update. They are sorted by key.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_update_change(
    update: Option<&liveconf_update>,
    index: usize,
) -> liveconf_change<'_> {
    reading(|| {
        let change = given(update, "update")?.0.changes().get(index);
        let change = change.ok_or_else(|| Failure::argument("index", "is past the end"))?;
        let [before, after] =
            [change.before(), change.after()].map(|side| side.map(liveconf_resource::of));
        Ok(liveconf_change { before, after })
    })
}

/// Whether the health or the faults may differ from before.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_update_health_changed(update: Option<&liveconf_update>) -> bool {
    reading(|| Ok(given(update, "update")?.0.health_changed()))
}

/// The faults that are new.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_update_raised(
    update: Option<&liveconf_update>,
    out: Option<&mut MaybeUninit<*mut liveconf_faults>>,
) -> liveconf_status {
    create(out, || Ok(given(update, "update")?.0.raised().into()))
}

/// The faults that are over.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_update_cleared(
    update: Option<&liveconf_update>,
    out: Option<&mut MaybeUninit<*mut liveconf_faults>>,
) -> liveconf_status {
    create(out, || Ok(given(update, "update")?.0.cleared().into()))
}

/// Gives a second handle to an update, which is freed on its own. Its changes are shared.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_update_clone(
    update: Option<&liveconf_update>,
    out: Option<&mut MaybeUninit<*mut liveconf_update>>,
) -> liveconf_status {
    create(out, || Ok(liveconf_update(given(update, "update")?.0.clone())))
}

/// Frees an update.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_update_free(update: Option<Box<liveconf_update>>) {
    free(update);
}
