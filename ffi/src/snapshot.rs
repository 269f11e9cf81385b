//! Getting from a snapshot.

use std::mem::MaybeUninit;

use liveconf_core::{Snapshot, View};

use crate::pointers::{CText, free, given, output, utf8};
use crate::resource::{liveconf_key, liveconf_resource};
use crate::status::liveconf_status::LiveconfNotFound;
use crate::status::{Failure, Outcome, liveconf_status, reading};

/// The store at one moment. It never changes.
pub struct liveconf_snapshot(pub Snapshot);

impl liveconf_snapshot {
    pub fn subscription(&self, id: u64) -> Outcome<View<'_>> {
        let missing =
            || Failure::new(LiveconfNotFound, format_args!("there is no subscription {id}"));
        self.0.subscription(id.into()).ok_or_else(missing)
    }
}

/// Counts the batches that have changed the content, from 0.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_snapshot_revision(snapshot: Option<&liveconf_snapshot>) -> u64 {
    reading(|| Ok(given(snapshot, "snapshot")?.0.revision()))
}

/// The number of resources.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_snapshot_count(snapshot: Option<&liveconf_snapshot>) -> usize {
    reading(|| Ok(given(snapshot, "snapshot")?.0.len()))
}

// Left to itself, the compiler passes the key through memory.
#[inline(always)]
fn get<'a>(
    snapshot: Option<&'a liveconf_snapshot>,
    key: [&[u8]; 3],
) -> Outcome<Option<&'a liveconf_resource>> {
    let found = given(snapshot, "snapshot")?.0.get_by_bytes(key);
    // What was found is UTF-8, so only a miss pays for the check.
    if found.is_none() {
        check_utf8(key)?;
    }
    Ok(found.map(liveconf_resource::of))
}

#[inline(never)]
fn check_utf8(key: [&[u8]; 3]) -> Outcome {
    key.iter().try_for_each(|part| utf8(part, "the key").map(drop))
}

/// One resource, or null if there is none, which is not an error. It does not allocate.
///
/// `ns` is "" for a resource outside any namespace.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_snapshot_get(
    snapshot: Option<&liveconf_snapshot>,
    kind: CText,
    ns: CText,
    name: CText,
) -> Option<&liveconf_resource> {
    reading(|| get(snapshot, [kind.bytes("kind")?, ns.bytes("ns")?, name.bytes("name")?]))
}

/// As liveconf_snapshot_get(), for strings whose lengths are known.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_snapshot_get_key<'a>(
    snapshot: Option<&'a liveconf_snapshot>,
    key: Option<&liveconf_key>,
) -> Option<&'a liveconf_resource> {
    reading(|| {
        let liveconf_key { kind, ns, name } = given(key, "key")?;
        get(snapshot, [kind.bytes("key.kind")?, ns.bytes("key.ns")?, name.bytes("key.name")?])
    })
}

/// The resource whose key is written "name.kind.namespace" or "name.kind".
///
/// Names may hold dots, so a text can fit several; that is LIVECONF_BAD_ARGUMENT, and the error
/// lists them.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_snapshot_find<'a>(
    snapshot: Option<&'a liveconf_snapshot>,
    key: CText,
    out: Option<&mut MaybeUninit<&'a liveconf_resource>>,
) -> liveconf_status {
    output(out, || {
        let key = key.text("key")?;
        let found = given(snapshot, "snapshot")?.0.find(key)?.map(liveconf_resource::of);
        found.ok_or_else(|| {
            Failure::new(LiveconfNotFound, format_args!("there is no resource {key}"))
        })
    })
}

/// Frees a snapshot.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_snapshot_free(snapshot: Option<Box<liveconf_snapshot>>) {
    free(snapshot);
}
