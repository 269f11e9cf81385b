//! Keeps a bundle's renames apart from the moments at which the child reads its files.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};

/// A child does not say when it has read them, so it gets this long.
const READING_TIME: Duration = Duration::from_secs(1);

/// When the child was last started or told to reload. Clones share it.
#[derive(Clone, Default)]
pub struct ChildReads(Arc<Mutex<Option<Instant>>>);

/// The child is neither started nor told to reload while this lives.
pub struct Lull<'a>(MutexGuard<'a, Option<Instant>>);

impl ChildReads {
    /// Does something that has the child read its files.
    pub(super) fn begin<T>(&self, prompt: impl FnOnce() -> T) -> T {
        let mut last = self.0.lock();
        let outcome = prompt();
        *last = Some(Instant::now());
        outcome
    }

    pub fn has_had_child(&self) -> bool {
        self.0.lock().is_some()
    }

    pub fn lull(&self) -> Lull<'_> {
        Lull(self.0.lock())
    }
}

impl Lull<'_> {
    /// When the child will have had its time, if that is still to come.
    pub fn reads_until(&self) -> Option<Instant> {
        self.0.map(|last| last + READING_TIME).filter(|end| Instant::now() < *end)
    }
}
