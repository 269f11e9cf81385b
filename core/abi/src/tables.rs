//! The two function tables: the host's and the plugin's.

use std::ffi::c_void;

use abi_stable::StableAbi;

use crate::{Credential, Fault, Item, Key, Pair, Reply, Str, Subscription};

/// The major version. A host loads only plugins with the same one.
pub const VERSION: u32 = 1;

/// Returned by a plugin function that succeeded.
pub const OK: i32 = 0;
/// Returned by a plugin function that failed, after it wrote the reason to its reply.
pub const FAILED: i32 = -1;

/// The start of either table.
#[repr(C)]
#[derive(Clone, Copy, StableAbi)]
pub struct Header {
    /// The major version that the table was built for.
    pub version: u32,
    /// The size of the whole table in bytes, which tells which blocks it has.
    pub size: u32,
}

/// Changes that the store applies together, as one revision.
// Written this way so that cbindgen does not see it, and leaves the type opaque.
#[cfg_attr(true, repr(C))]
#[derive(StableAbi)]
pub struct Batch {
    _opaque: [u8; 0],
}

/// Revision 1 of the host's functions.
///
/// Any thread may call them, also from inside a plugin function. Several threads may fill one
/// batch. After `close`, calls have no effect, and `begin` gives null, which the rest accept.
#[repr(C)]
#[derive(Clone, Copy, StableAbi)]
pub struct HostV1 {
    /// Logs a line at a `LOG_` level.
    pub log: unsafe extern "C" fn(store: u64, level: u32, message: Str),
    /// Says what the source calls the subscription's kind, such as `Deployment` for `deploy`.
    /// Call it before putting items, if the two differ.
    pub name_kind: unsafe extern "C" fn(store: u64, subscription: u64, kind: Str),
    /// Starts a batch, which must end in `commit` or `abort`.
    pub begin: unsafe extern "C" fn(store: u64) -> *mut Batch,
    /// Says that the batch has the subscription's full set: whatever it lacks is deleted.
    /// Takes `REPLACE_` flags.
    pub replace: unsafe extern "C" fn(batch: *mut Batch, subscription: u64, flags: u32),
    /// Adds or updates a resource. A malformed one is a fault, and its old value stays.
    pub put: unsafe extern "C" fn(batch: *mut Batch, subscription: u64, item: *const Item),
    /// Deletes a resource.
    pub remove: unsafe extern "C" fn(batch: *mut Batch, subscription: u64, key: *const Key),
    /// Says that a resource exists but cannot be read. Its old value stays, and the fault lasts
    /// until the key is next put, removed or left out of a replace.
    pub reject: unsafe extern "C" fn(
        batch: *mut Batch,
        subscription: u64,
        key: *const Key,
        fault: *const Fault,
    ),
    /// Says that the subscription's first load is over, even if it found nothing.
    pub synced: unsafe extern "C" fn(batch: *mut Batch, subscription: u64),
    /// Raises a fault. Those of one batch replace the earlier ones at the same place.
    /// An invalid fault ends a wait for sync, so send a first load's together with `synced`.
    pub raise: unsafe extern "C" fn(batch: *mut Batch, subscription: u64, fault: *const Fault),
    /// Clears the faults at a place.
    pub clear: unsafe extern "C" fn(batch: *mut Batch, subscription: u64, place: Str),
    /// Applies the batch and frees it.
    pub commit: unsafe extern "C" fn(batch: *mut Batch),
    /// Frees the batch without applying it.
    pub abort: unsafe extern "C" fn(batch: *mut Batch),
}

/// What the host offers a plugin. It lives as long as the process.
#[repr(C)]
pub struct Host {
    /// Which blocks follow.
    pub header: Header,
    /// Always present.
    pub v1: HostV1,
}

/// What a backend is opened with.
#[repr(C)]
#[derive(Clone, Copy, StableAbi)]
pub struct Config {
    /// The host's functions. This pointer alone may be kept.
    // Opaque to the layout check because the table grows; its blocks are checked one by one.
    #[sabi(unsafe_opaque_field)]
    pub host: *const Host,
    /// Names the store in calls to the host.
    pub store: u64,
    /// The whole URL, scheme included.
    pub url: Str,
    /// Settings that the host gave apart from the URL.
    pub options: *const Pair,
    /// The length of `options`.
    pub option_count: usize,
    /// Secrets that the host gave.
    pub credentials: *const Credential,
    /// The length of `credentials`.
    pub credential_count: usize,
    /// `CONFIG_` flags.
    pub flags: u32,
}

/// Revision 1 of a plugin's functions. For one backend, the host calls one at a time.
#[repr(C)]
#[derive(Clone, Copy, StableAbi)]
pub struct PluginV1 {
    /// Null in C. A Rust plugin gives the `abi_stable` layout of the named block, or null.
    pub layout: Option<unsafe extern "C" fn(block: Str) -> *const c_void>,
    /// Checks the configuration and sets `*backend`, without waiting for the source.
    pub open: Option<
        unsafe extern "C" fn(config: *const Config, backend: *mut *mut c_void, error: Reply) -> i32,
    >,
    /// Starts to mirror each subscription. Answers come through batches, now or later: each
    /// subscription must in time get `synced`, or a fault that says why not.
    pub subscribe: Option<
        unsafe extern "C" fn(
            backend: *mut c_void,
            subscriptions: *const Subscription,
            count: usize,
        ),
    >,
    /// Stops mirroring one. The host ignores batches for it that are still on their way.
    /// May be null if the backend sends nothing after a first load.
    pub unsubscribe: Option<unsafe extern "C" fn(backend: *mut c_void, subscription: u64)>,
    /// Ends the backend's threads and batches, and frees it, without waiting for the source.
    pub close: Option<unsafe extern "C" fn(backend: *mut c_void)>,
}

/// Revision 2 of a plugin's functions.
#[repr(C)]
#[derive(Clone, Copy, StableAbi)]
pub struct PluginV2 {
    /// Runs an action that only this source has, such as a write. May be null. It may run on
    /// several threads, and beside any function but `close`.
    pub call: Option<
        unsafe extern "C" fn(backend: *mut c_void, action: Str, input: Str, reply: Reply) -> i32,
    >,
}

/// What a plugin NAME returns from its entry function, `liveconf_plugin_NAME`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Plugin {
    /// Which blocks follow.
    pub header: Header,
    /// Required.
    pub v1: PluginV1,
    /// Optional.
    pub v2: PluginV2,
}
