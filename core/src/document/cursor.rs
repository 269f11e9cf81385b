//! What YAML and JSON have in common, so that the rules for resources are written once.

use super::error::{Fallible, Flaw};
use crate::json::Writer;

/// What sort of value comes next.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    Null,
    Scalar,
    Mapping,
    Sequence,
}

/// A key of a mapping.
#[derive(Clone, Copy)]
pub(super) struct Key<'a> {
    pub text: &'a str,
    pub offset: usize,
    /// Whether a merge key (`<<`) brought it in.
    pub merged: bool,
}

/// Stands before a value. `members`, `text`, `copy` and `defer` each consume it.
///
/// An `Err` means that reading cannot go on. A value that is merely unacceptable is noted with
/// `reject` instead, so that the error can still tell the kind of its document.
pub(super) trait Cursor: Sized {
    /// A value that was set aside.
    type Deferred: Copy;

    /// The shape and offset of the value.
    fn peek(&mut self) -> Fallible<(Shape, usize)>;

    /// Calls `visit` before each value of a mapping. Of equal keys, the last one counts.
    fn members(&mut self, visit: &mut impl FnMut(&mut Self, Key) -> Fallible) -> Fallible;

    /// A scalar as it was written, or nothing for a null.
    fn text(&mut self) -> Fallible<String>;

    /// Writes the value as JSON.
    fn copy(&mut self, writer: &mut Writer) -> Fallible;

    /// Sets aside a value that has not been peeked at.
    fn defer(&mut self) -> Fallible<Self::Deferred>;

    /// Calls `read` before a deferred value. Whatever it returns, the cursor stays usable.
    fn resume<T>(&mut self, value: Self::Deferred, read: impl FnOnce(&mut Self) -> T) -> T;

    /// Sets aside each element of a resumed value, which `peek` has shown to be a sequence.
    fn elements(&mut self) -> Fallible<Vec<Self::Deferred>>;

    /// Pays for repeating `bytes` of the document.
    fn spend(&mut self, bytes: usize, offset: usize) -> Fallible;

    /// The first rejected value.
    fn rejected(&mut self) -> &mut Option<Box<Flaw>>;

    /// Notes an unacceptable value.
    fn reject(&mut self, flaw: Box<Flaw>) {
        self.rejected().get_or_insert(flaw);
    }
}
