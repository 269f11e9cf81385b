//! Reading a resource. Nothing here copies its text.

use std::mem::MaybeUninit;
use std::time::SystemTime;

use liveconf_core::{Pairs, Resource};

use crate::pointers::{CText, create, free, given, output, room};
use crate::status::liveconf_status::LiveconfNotFound;
use crate::status::{Failure, Outcome, liveconf_status, reading};
use crate::text::{liveconf_str, liveconf_text};

/// An immutable document.
// Written this way so that cbindgen does not see it, and leaves the type opaque.
#[cfg_attr(true, repr(transparent))]
pub struct liveconf_resource(pub Resource);

impl liveconf_resource {
    #[inline]
    pub fn of(resource: &Resource) -> &Self {
        // SAFETY: the wrapper is transparent.
        unsafe { &*std::ptr::from_ref(resource).cast() }
    }
}

/// What identifies a resource. It is written "name.kind.namespace", or "name.kind".
#[repr(C)]
#[derive(Default)]
pub struct liveconf_key {
    /// What sort of resource it is.
    pub kind: liveconf_str,
    /// The namespace, or empty.
    pub ns: liveconf_str,
    /// Unique within the kind and namespace.
    pub name: liveconf_str,
}

/// What is known about a resource besides its key, labels, annotations and body.
#[repr(C)]
#[derive(Default)]
pub struct liveconf_metadata {
    /// "group/version", a bare version, or empty.
    api_version: liveconf_str,
    /// Other metadata, such as "uid", as a JSON object.
    other: liveconf_str,
    /// The source's own version of the resource, or empty.
    revision: liveconf_str,
    /// The file or address that it came from, or empty.
    origin: liveconf_str,
    /// The line within `origin`, from 1; 0 if there is none.
    line: u32,
    /// Whether its values must stay out of logs and errors.
    sensitive: bool,
    /// When the source created it, in nanoseconds since 1970; 0 if unknown.
    created: i64,
    /// When it stops being valid, in nanoseconds since 1970; 0 if never.
    expires: i64,
    /// The SHA-256 of its content.
    digest: [u8; 32],
}

/// A label or an annotation.
#[repr(C)]
pub struct liveconf_pair {
    /// Its name.
    name: liveconf_str,
    /// Its value.
    value: liveconf_str,
}

#[inline]
fn read<T: Default>(resource: Option<&liveconf_resource>, part: impl FnOnce(&Resource) -> T) -> T {
    reading(|| Ok(part(&given(resource, "resource")?.0)))
}

/// The resource's kind, namespace and name.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_resource_key(resource: Option<&liveconf_resource>) -> liveconf_key {
    read(resource, |resource| liveconf_key {
        kind: liveconf_str::of(resource.kind()),
        ns: liveconf_str::of(resource.namespace()),
        name: liveconf_str::of(resource.name()),
    })
}

/// "spec" and every other top-level field, as a compact JSON object with sorted keys.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_resource_body(resource: Option<&liveconf_resource>) -> liveconf_str {
    read(resource, |resource| liveconf_str::of(resource.body()))
}

/// The resource's metadata.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_resource_metadata(
    resource: Option<&liveconf_resource>,
) -> liveconf_metadata {
    let nanoseconds = |time: Option<SystemTime>| {
        let since_epoch = time?.duration_since(SystemTime::UNIX_EPOCH).ok()?;
        i64::try_from(since_epoch.as_nanos()).ok()
    };
    read(resource, |resource| liveconf_metadata {
        api_version: liveconf_str::of(resource.api_version()),
        other: liveconf_str::of(resource.other_metadata()),
        revision: liveconf_str::of(resource.revision()),
        origin: liveconf_str::of(resource.origin()),
        line: resource.line(),
        sensitive: resource.is_sensitive(),
        created: nanoseconds(resource.created()).unwrap_or(0),
        expires: nanoseconds(resource.expires()).unwrap_or(0),
        digest: *resource.digest(),
    })
}

fn value_of(pairs: &Pairs, name: &CText, what: &str) -> Outcome<liveconf_str> {
    let name = name.text("name")?;
    let missing = || Failure::new(LiveconfNotFound, format_args!("there is no {what} {name}"));
    pairs.get(name).map(liveconf_str::of).ok_or_else(missing)
}

/// The value of one label, or LIVECONF_NOT_FOUND.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_resource_label(
    resource: Option<&liveconf_resource>,
    name: CText,
    out: Option<&mut MaybeUninit<liveconf_str>>,
) -> liveconf_status {
    output(out, || value_of(&given(resource, "resource")?.0.labels(), &name, "label"))
}

/// The value of one annotation, or LIVECONF_NOT_FOUND.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_resource_annotation(
    resource: Option<&liveconf_resource>,
    name: CText,
    out: Option<&mut MaybeUninit<liveconf_str>>,
) -> liveconf_status {
    output(out, || value_of(&given(resource, "resource")?.0.annotations(), &name, "annotation"))
}

fn copy_pairs(pairs: Pairs, out: &mut [MaybeUninit<liveconf_pair>]) -> usize {
    for (pair, (name, value)) in out.iter_mut().zip(pairs.clone()) {
        pair.write(liveconf_pair { name: liveconf_str::of(name), value: liveconf_str::of(value) });
    }
    pairs.count()
}

/// Writes up to `capacity` labels to `out`, sorted by name, and returns how many there are in all.
/// To count them, give null and 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn liveconf_resource_labels(
    resource: Option<&liveconf_resource>,
    out: *mut liveconf_pair,
    capacity: usize,
) -> usize {
    reading(|| {
        // SAFETY: the caller gives that much room.
        let out = unsafe { room(out, capacity, "out") }?;
        Ok(copy_pairs(given(resource, "resource")?.0.labels(), out))
    })
}

/// As liveconf_resource_labels(), for annotations.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn liveconf_resource_annotations(
    resource: Option<&liveconf_resource>,
    out: *mut liveconf_pair,
    capacity: usize,
) -> usize {
    reading(|| {
        // SAFETY: the caller gives that much room.
        let out = unsafe { room(out, capacity, "out") }?;
        Ok(copy_pairs(given(resource, "resource")?.0.annotations(), out))
    })
}

/// The whole document as one line of JSON.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_resource_to_json(
    resource: Option<&liveconf_resource>,
    out: Option<&mut MaybeUninit<liveconf_text>>,
) -> liveconf_status {
    output(out, || Ok(liveconf_text::new(given(resource, "resource")?.0.to_json())))
}

/// Keeps a resource beyond the snapshot or update that it came from. Its text is shared, not copied.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_resource_clone(
    resource: Option<&liveconf_resource>,
    out: Option<&mut MaybeUninit<*mut liveconf_resource>>,
) -> liveconf_status {
    create(out, || Ok(liveconf_resource(given(resource, "resource")?.0.clone())))
}

/// Frees a resource that came from liveconf_resource_clone().
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_resource_free(resource: Option<Box<liveconf_resource>>) {
    free(resource);
}
