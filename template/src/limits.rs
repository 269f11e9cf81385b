//! The bounds that turn a runaway template into an error.

use crate::{Error, Result, Value};

/// What one run may use. The defaults are far above what real templates need.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The size in bytes of the output, and of any one string or list.
    pub bytes: usize,
    /// The bytes that the values made by a run may hold at one time.
    pub memory: usize,
    /// The work: a step is a turn of a `range`, a template call, or 256 bytes that a function
    /// reads or makes.
    pub steps: u64,
    /// The depth of template calls, counting the blocks and parentheses around each.
    pub depth: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { bytes: 128 << 20, memory: 1 << 30, steps: 100_000_000, depth: 50_000 }
    }
}

impl Limits {
    /// Refuses a string of `length` bytes if it is too long. Ask before allocating, and work the
    /// length out with saturating arithmetic.
    #[inline]
    pub fn check_bytes(&self, length: usize) -> Result<()> {
        if length > self.bytes { Err(too_large("text", self.bytes, "bytes")) } else { Ok(()) }
    }

    /// Refuses a list of `count` items if it is too long.
    #[inline]
    pub fn check_items(&self, count: usize) -> Result<()> {
        let most = self.bytes / size_of::<Value>();
        if count > most { Err(too_large("list", most, "items")) } else { Ok(()) }
    }
}

#[cold]
fn too_large(what: &str, most: usize, unit: &str) -> Error {
    Error::limit(format!("the {what} is longer than the limit of {most} {unit}"))
}

/// How far a walk has gone into a value. A map can hold itself, so every recursive walk needs one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Depth(usize);

impl Depth {
    /// The depth of the value that a walk starts from.
    pub const TOP: Self = Self(0);
    const LIMIT: usize = 200;

    /// The depth of a value's members.
    #[inline]
    pub fn descend(self) -> Result<Self> {
        if self.0 < Self::LIMIT { Ok(Self(self.0 + 1)) } else { Err(Self::exceeded()) }
    }

    #[cold]
    fn exceeded() -> Error {
        Error::limit(format!("the value holds itself, or is nested more than {} deep", Self::LIMIT))
    }
}

/// How deep blocks, parentheses and the stages of pipelines may nest in the source.
pub(crate) const NESTING: usize = 150;

/// Runs `work` with enough stack for the deepest source and the deepest value, whatever the thread.
#[inline]
pub(crate) fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    const NEEDED: usize = if cfg!(debug_assertions) { 1536 << 10 } else { 384 << 10 };
    stacker::maybe_grow(NEEDED, 8 << 20, work)
}
