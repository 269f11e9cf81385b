//! Opening, steering and stopping a store.

use std::mem::MaybeUninit;
use std::sync::Arc;
use std::time::Duration;

use liveconf_core::Store;

use crate::options::liveconf_options;
use crate::pointers::{CText, create, free, given, output};
use crate::registry::liveconf_registry;
use crate::selector::liveconf_selector;
use crate::snapshot::liveconf_snapshot;
use crate::status::{Outcome, fallible, liveconf_status};
use crate::text::{liveconf_str, liveconf_text};

/// A live mirror of one source.
pub struct liveconf_store(pub Arc<Store>);

/// As a timeout: wait without limit. Any negative number means the same.
#[expect(dead_code, reason = "only for the header")]
pub const LIVECONF_FOREVER: i64 = -1;

pub fn timeout(milliseconds: i64) -> Duration {
    u64::try_from(milliseconds).map_or(Duration::MAX, Duration::from_millis)
}

/// For a call that can block. The handle may be freed meanwhile, so it is not borrowed that long.
///
/// `store` must be null, or alive when the call starts.
unsafe fn hold(store: *const liveconf_store) -> Outcome<Arc<Store>> {
    // SAFETY: the caller vouches for the handle.
    Ok(given(unsafe { store.as_ref() }, "store")?.0.clone())
}

/// Opens the backend and subscribes. It does not wait for data.
///
/// `registry` may be null for the standard search.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_store_open(
    options: Option<&liveconf_options>,
    registry: Option<&liveconf_registry>,
    out: Option<&mut MaybeUninit<*mut liveconf_store>>,
) -> liveconf_status {
    create(out, || {
        let registry = registry.map_or_else(liveconf_bundled::registry, |given| given.0.clone());
        let liveconf_options { builder, schemas } = given(options, "options")?;
        Ok(liveconf_store(schemas.apply(builder.clone()).open(&registry)?.into()))
    })
}

/// Waits until every subscription has its first load.
///
/// After LIVECONF_TIMEOUT or LIVECONF_INCOMPLETE, the error names what is missing, what was loaded
/// is readable, and a later call can succeed. Stopping or freeing the store gives LIVECONF_STOPPED.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn liveconf_store_wait_for_sync(
    store: *const liveconf_store,
    timeout_ms: i64,
) -> liveconf_status {
    fallible(|| {
        // SAFETY: the handle is alive now.
        let store = unsafe { hold(store) }?;
        store.wait_for_sync(timeout(timeout_ms))?;
        Ok(())
    })
}

/// Takes the present state, without a lock.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_store_snapshot(
    store: Option<&liveconf_store>,
    out: Option<&mut MaybeUninit<*mut liveconf_snapshot>>,
) -> liveconf_status {
    create(out, || Ok(liveconf_snapshot(given(store, "store")?.0.snapshot())))
}

/// Starts to mirror more resources, and gives the subscription's id.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn liveconf_store_subscribe(
    store: *const liveconf_store,
    selector: Option<&liveconf_selector>,
    out: Option<&mut MaybeUninit<u64>>,
) -> liveconf_status {
    output(out, || {
        // SAFETY: the handle is alive now.
        Ok(unsafe { hold(store) }?.subscribe(given(selector, "selector")?.read()?)?.into())
    })
}

/// Ends a subscription. Watchers see the resources that only it covered as deleted.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn liveconf_store_unsubscribe(
    store: *const liveconf_store,
    subscription: u64,
) -> liveconf_status {
    // SAFETY: the handle is alive now.
    fallible(|| unsafe { hold(store) }.map(|store| store.unsubscribe(subscription.into())))
}

/// Runs an action that only this source has, such as a write, and gives its answer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn liveconf_store_call(
    store: *const liveconf_store,
    action: CText,
    input: liveconf_str,
    out: Option<&mut MaybeUninit<liveconf_text>>,
) -> liveconf_status {
    output(out, || {
        // SAFETY: the handle is alive now.
        let store = unsafe { hold(store) }?;
        let answer = store.call(action.text("action")?, input.bytes("input")?)?;
        Ok(liveconf_text::new(answer))
    })
}

/// Closes the backend, ends its threads, and wakes every call that waits on the store or on one of
/// its watchers. The last data stays readable. An action that is running finishes first.
/// Stopping twice is harmless.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn liveconf_store_stop(store: *const liveconf_store) -> liveconf_status {
    // SAFETY: the handle is alive now.
    fallible(|| unsafe { hold(store) }.map(|store| store.stop()))
}

/// Stops a store and frees it.
///
/// Calls that are already waiting return, but none may start. If other threads use the store, stop
/// it, join them, and then free it.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_store_free(store: Option<Box<liveconf_store>>) {
    // A waiter holds the store too, so dropping the handle would not stop it.
    if let Some(store) = &store {
        // SAFETY: the handle is ours.
        unsafe { liveconf_store_stop(&raw const **store) };
    }
    free(store);
}
