//! Listing from a snapshot.

use std::mem::MaybeUninit;
use std::sync::Arc;

use liveconf_core::Resource;

use crate::pointers::{create, free, given, room};
use crate::resource::liveconf_resource;
use crate::selector::liveconf_selector;
use crate::snapshot::liveconf_snapshot;
use crate::status::{Outcome, liveconf_status, reading};
use crate::text::liveconf_str;

/// A resource with its body, as liveconf_iter_fill() gives it.
#[repr(C)]
pub struct liveconf_entry<'a> {
    /// The resource.
    resource: &'a liveconf_resource,
    /// What liveconf_resource_body() gives for it.
    body: liveconf_str,
}

/// An iterator that fills a whole array for one dynamic call.
trait Listing<'a>: Iterator<Item = &'a Resource> + Send {
    fn fill(&mut self, entries: &mut [MaybeUninit<liveconf_entry<'a>>]) -> usize;
}

impl<'a, I: Iterator<Item = &'a Resource> + Send> Listing<'a> for I {
    fn fill(&mut self, entries: &mut [MaybeUninit<liveconf_entry<'a>>]) -> usize {
        let mut filled = 0;
        for (entry, resource) in entries.iter_mut().zip(self) {
            let resource = liveconf_resource::of(resource);
            entry.write(liveconf_entry { resource, body: liveconf_str::default() });
            filled += 1;
        }
        // In a loop of their own, the bodies' cache misses overlap.
        for entry in &mut entries[..filled] {
            // SAFETY: it was just written.
            let entry = unsafe { entry.assume_init_mut() };
            entry.body = liveconf_str::of(entry.resource.0.body());
        }
        filled
    }
}

/// Goes through resources. It keeps them valid, even if their snapshot is freed.
pub struct liveconf_iter {
    /// Borrows from `_snapshot`, so it comes first and is dropped first.
    resources: Box<dyn Listing<'static>>,
    _snapshot: Arc<liveconf_snapshot>,
}

impl liveconf_iter {
    fn over(
        snapshot: Option<&liveconf_snapshot>,
        list: impl for<'a> FnOnce(&'a liveconf_snapshot) -> Outcome<Box<dyn Listing<'a> + 'a>>,
    ) -> Outcome<Self> {
        let snapshot = Arc::new(liveconf_snapshot(given(snapshot, "snapshot")?.0.clone()));
        // SAFETY: the snapshot is on the heap and outlives the iterator, and C is told that the
        // resources last no longer than either.
        let resources = list(unsafe { &*Arc::as_ptr(&snapshot) })?;
        Ok(Self { resources, _snapshot: snapshot })
    }
}

/// Lists the resources that a selector covers, sorted by key. A null selector covers them all.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_snapshot_list(
    snapshot: Option<&liveconf_snapshot>,
    selector: Option<&liveconf_selector>,
    out: Option<&mut MaybeUninit<*mut liveconf_iter>>,
) -> liveconf_status {
    create(out, || {
        liveconf_iter::over(snapshot, |snapshot| match selector {
            Some(selector) => Ok(Box::new(snapshot.0.list(&selector.read()?))),
            None => Ok(Box::new(snapshot.0.iter())),
        })
    })
}

/// Lists one subscription's own set, in the source's order if it gave one and else by key.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_snapshot_list_subscription(
    snapshot: Option<&liveconf_snapshot>,
    subscription: u64,
    out: Option<&mut MaybeUninit<*mut liveconf_iter>>,
) -> liveconf_status {
    create(out, || {
        liveconf_iter::over(snapshot, |snapshot| {
            Ok(Box::new(snapshot.subscription(subscription)?.iter()))
        })
    })
}

/// The next resource, or null after the last. It is valid until the iterator is freed.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_iter_next(
    iter: Option<&mut liveconf_iter>,
) -> Option<&liveconf_resource> {
    reading(|| Ok(given(iter, "iter")?.resources.next().map(liveconf_resource::of)))
}

/// Writes the next resources to `out`, and returns how many: fewer than `capacity` only at the end.
///
/// It is the fast way through a long list. They are valid until the iterator is freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn liveconf_iter_fill(
    iter: Option<&mut liveconf_iter>,
    out: *mut liveconf_entry<'static>,
    capacity: usize,
) -> usize {
    // SAFETY: the caller gives that much room.
    reading(|| Ok(given(iter, "iter")?.resources.fill(unsafe { room(out, capacity, "out") }?)))
}

/// Frees an iterator.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_iter_free(iter: Option<Box<liveconf_iter>>) {
    free(iter);
}
