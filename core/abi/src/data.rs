//! The values that cross the boundary. All zeroes is a valid, empty value of each.

use std::ffi::{c_char, c_void};

use abi_stable::StableAbi;

/// As a subscription id: the fault concerns the whole source.
pub const EVERY_SUBSCRIPTION: u64 = 0;

/// Fault code: the source does not define what was asked for.
pub const FAULT_ABSENT: u32 = 1;
/// Fault code: the source refuses the credentials, or they lack a right.
pub const FAULT_DENIED: u32 = 2;
/// Fault code: the source cannot be reached or read at present.
pub const FAULT_UNAVAILABLE: u32 = 3;
/// Fault code: the data or the request is wrong, and retrying will not help.
pub const FAULT_INVALID: u32 = 4;
/// Fault code: two resources share a key, and one of them is served.
pub const FAULT_COLLISION: u32 = 5;
/// Fault code: a resource is served although part of it is doubtful, such as an unknown field.
pub const FAULT_WARNING: u32 = 6;
/// Fault code: the source is itself serving its last good data, which is whole but may be behind.
pub const FAULT_STALE: u32 = 7;

/// Log level: something failed.
pub const LOG_ERROR: u32 = 1;
/// Log level: something is probably wrong.
pub const LOG_WARN: u32 = 2;
/// Log level: something worth knowing happened.
pub const LOG_INFO: u32 = 3;
/// Log level: detail for whoever debugs the plugin.
pub const LOG_DEBUG: u32 = 4;

/// Config flag: the host reads the first load and closes, so the backend need not watch.
pub const CONFIG_ONCE: u32 = 1;
/// Item flag: the values must stay out of logs, errors and listings.
pub const ITEM_SENSITIVE: u32 = 1;
/// Subscription flag: the host will not count itself synced while this kind is absent.
pub const SUBSCRIPTION_CRITICAL: u32 = 1;
/// Replace flag: the order in which the items are put is part of the data.
pub const REPLACE_ORDERED: u32 = 1;

/// Borrowed bytes; UTF-8 unless a field says otherwise. There is no terminating NUL.
#[repr(C)]
#[derive(Clone, Copy, StableAbi)]
pub struct Str {
    /// May be null if `len` is 0.
    pub data: *const c_char,
    /// The length in bytes.
    pub len: usize,
}

/// A named setting.
#[repr(C)]
#[derive(Clone, Copy, StableAbi)]
pub struct Pair {
    /// The setting's name.
    pub name: Str,
    /// Its value.
    pub value: Str,
}

/// A named secret.
#[repr(C)]
#[derive(Clone, Copy, StableAbi)]
pub struct Credential {
    /// What the secret is for, such as `token`.
    pub name: Str,
    /// Any bytes.
    pub value: Str,
    /// The path that `value` was read from, or empty. Read it again to follow a rotation.
    pub file: Str,
}

/// What identifies a resource within one subscription.
#[repr(C)]
#[derive(Clone, Copy, StableAbi)]
pub struct Key {
    /// Required.
    pub kind: Str,
    /// The namespace, or empty.
    pub ns: Str,
    /// Required.
    pub name: Str,
}

/// A resource. Only the key's kind and name are required.
#[repr(C)]
#[derive(Clone, Copy, StableAbi)]
pub struct Item {
    /// Its identity.
    pub key: Key,
    /// `group/version`, or a bare version.
    pub api_version: Str,
    /// A JSON object with the rest of the metadata: `labels`, `annotations` and any other field.
    pub metadata: Str,
    /// A JSON object with `spec` and every other top-level field.
    pub body: Str,
    /// The source's own version. Like the fields below, it never counts as a change.
    pub revision: Str,
    /// The file or address that the resource came from.
    pub origin: Str,
    /// The line within `origin`, from 1.
    pub line: u32,
    /// `ITEM_` flags.
    pub flags: u32,
    /// When the source created it, in nanoseconds since 1970.
    pub created: i64,
    /// When it stops being valid, in nanoseconds since 1970.
    pub expires: i64,
}

/// Something that is wrong with the source. It must not quote a secret.
#[repr(C)]
#[derive(Clone, Copy, StableAbi)]
pub struct Fault {
    /// A `FAULT_` code.
    pub code: u32,
    /// The line within `place`, from 1.
    pub line: u32,
    /// The file, address or path at fault.
    pub place: Str,
    /// What is wrong, for a person to read.
    pub cause: Str,
}

/// A request for a set of resources. An empty field does not narrow it.
///
/// The host drops what does not match, so a backend may send more than was asked for.
#[repr(C)]
#[derive(Clone, Copy, StableAbi)]
pub struct Subscription {
    /// Never 0, and never reused by the same store.
    pub id: u64,
    /// The kind as the user typed it. A backend may refuse an empty one with an invalid fault.
    pub kind: Str,
    /// The API group; `core` is the group with no name.
    pub group: Str,
    /// The API version within the group.
    pub version: Str,
    /// The namespace.
    pub ns: Str,
    /// The whole name.
    pub name: Str,
    /// The start of the name.
    pub name_prefix: Str,
    /// A label selector in Kubernetes syntax.
    pub labels: Str,
    /// Settings that only this source understands. They may hold secrets.
    pub params: *const Pair,
    /// The length of `params`.
    pub param_count: usize,
    /// `SUBSCRIPTION_` flags.
    pub flags: u32,
}

/// Takes a plugin's answer: a result, or the reason for a failure.
#[repr(C)]
#[derive(Clone, Copy, StableAbi)]
pub struct Reply {
    /// The first argument of `write`.
    pub context: *mut c_void,
    /// Appends bytes to the answer.
    pub write: unsafe extern "C" fn(context: *mut c_void, bytes: Str),
}
