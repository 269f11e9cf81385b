//! Rust values inside templates.

use std::any::Any;

use super::{Type, Value};

/// A Rust value that templates see only through the methods and hooks of its type.
///
/// The type is a struct without fields, or a pointer to one. An object that holds values which
/// can hold the object in turn should keep them in a [`Map`](super::Map) and list it in
/// [`members`](Self::members), so that such a cycle is freed.
pub trait Object: Any {
    /// The Go type.
    fn ty(&self) -> &'static Type;

    /// Go's `==` for an object that is no pointer; `other` has the same type.
    fn equals(&self, _other: &Value) -> bool {
        false
    }

    /// The values that it holds, which print as its fields where no `String` method applies.
    fn members(&self) -> Vec<Value> {
        Vec::new()
    }
}
