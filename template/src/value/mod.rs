//! Go's values: 32 bytes each, cheap to clone, and for one thread.

mod chan;
mod convert;
pub(crate) mod deferred;
pub(crate) mod heap;
mod lending;
mod list;
mod map;
mod object;
mod string;
mod table;
pub mod types;

use std::any::Any;
use std::fmt;
use std::rc::Rc;

pub use chan::Chan;
pub use lending::lending;
pub use list::{List, Struct};
pub use map::{Entries, Map};
pub use object::Object;
pub use string::Str;
pub use types::{Field, Kind, Type};

use crate::functions::{Numbers, unmarshal_as};

/// A Go value. A variant is a kind, and carries its type where the kind has several.
///
/// `From` makes one of the obvious type: `isize` and `usize` give `int`, `i64` gives `int64`,
/// `Vec<Str>` gives `[]string`, `Vec<Value>` gives `[]interface {}`, and `None` gives nil.
#[derive(Clone, Default)]
pub enum Value {
    /// The untyped nil, which an action prints as `<no value>`.
    #[default]
    Nil,
    /// A `bool`.
    Bool(bool),
    /// A signed integer: `int`, `int64`, `time.Duration` and so on.
    Int(i64, &'static Type),
    /// An unsigned integer.
    Uint(u64, &'static Type),
    /// A `float64`.
    Float(f64),
    /// A `complex128`.
    Complex(f64, f64),
    /// A `string`.
    Str(Str),
    /// A string of a named type, such as `json.Number`.
    NamedStr(Rc<Str>, &'static Type),
    /// A slice.
    List(List),
    /// A map.
    Map(Map),
    /// A struct, or a pointer to one, which may be nil.
    Struct(Struct),
    /// The channel that `loop` returns.
    Chan(Rc<Chan>),
    /// A Rust value that templates see through its methods.
    Object(Rc<dyn Object>),
}

const _: () = assert!(size_of::<Value>() <= 32);

impl Value {
    /// An `int`.
    #[inline]
    pub fn int(number: i64) -> Self {
        Self::Int(number, &types::INT)
    }

    /// A string of a named type.
    pub fn named_str(ty: &'static Type, text: impl Into<Str>) -> Self {
        Self::NamedStr(Rc::new(text.into()), ty)
    }

    /// What Go's JSON decoder gives for an `interface {}` with `UseNumber`.
    pub fn from_json_keeping_digits(text: &[u8]) -> crate::Result<Self> {
        unmarshal_as(text, Numbers::Digits)
    }

    /// JSON as `parseYAML` would type it: a whole number is an `int`.
    pub fn from_json_with_integers(text: &[u8]) -> crate::Result<Self> {
        unmarshal_as(text, Numbers::Natural)
    }

    /// A host object.
    pub fn object(object: impl Object) -> Self {
        Self::Object(Rc::new(object))
    }

    /// The type. That of nil is [`types::ANY`].
    #[inline]
    pub fn ty(&self) -> &'static Type {
        match self {
            Self::Nil => &types::ANY,
            Self::Bool(_) => &types::BOOL,
            Self::Int(_, ty) | Self::Uint(_, ty) | Self::NamedStr(_, ty) => ty,
            Self::Float(_) => &types::FLOAT64,
            Self::Complex(..) => &types::COMPLEX128,
            Self::Str(_) => &types::STRING,
            Self::List(list) => list.ty(),
            Self::Map(map) => map.ty(),
            Self::Struct(record) => record.ty(),
            Self::Chan(_) => &types::INT64_CHAN,
            Self::Object(object) => object.ty(),
        }
    }

    /// What `%T` prints.
    pub fn type_name(&self) -> &'static str {
        if self.is_nil() { "<nil>" } else { self.ty().name() }
    }

    /// Whether this is the untyped nil. A nil list, map or pointer is not.
    #[inline]
    pub fn is_nil(&self) -> bool {
        matches!(self, Self::Nil)
    }

    /// Whether this is a nil pointer.
    #[inline]
    pub fn is_nil_pointer(&self) -> bool {
        matches!(self, Self::Struct(record) if record.is_nil())
    }

    /// Whether `if` takes its first branch.
    #[inline]
    pub fn is_true(&self) -> bool {
        match self {
            Self::Nil => false,
            Self::Bool(truth) => *truth,
            Self::Int(number, _) => *number != 0,
            Self::Uint(number, _) => *number != 0,
            Self::Float(number) => *number != 0.0,
            Self::Complex(real, imaginary) => *real != 0.0 || *imaginary != 0.0,
            Self::Str(text) => !text.is_empty(),
            Self::NamedStr(text, _) => !text.is_empty(),
            Self::List(list) => !list.is_empty(),
            Self::Map(map) => !map.is_empty(),
            Self::Struct(record) => !record.is_nil(),
            Self::Chan(_) | Self::Object(_) => true,
        }
    }

    /// The text of a `string` or of a named string type.
    #[inline]
    pub fn as_str(&self) -> Option<&Str> {
        match self {
            Self::Str(text) => Some(text),
            Self::NamedStr(text, _) => Some(text),
            _ => None,
        }
    }

    /// The value of an integer of any type.
    #[inline]
    pub fn as_integer(&self) -> Option<i128> {
        match *self {
            Self::Int(number, _) => Some(number.into()),
            Self::Uint(number, _) => Some(number.into()),
            _ => None,
        }
    }

    /// The host object, if it is a `T`.
    #[inline]
    pub fn as_object<T: Object>(&self) -> Option<&T> {
        let Self::Object(object) = self else { return None };
        (&**object as &dyn Any).downcast_ref()
    }

    /// Where the shared part of a list, map, struct, channel or object lies; otherwise 0.
    pub fn address(&self) -> usize {
        match self {
            Self::List(list) => list.address(),
            Self::Map(map) => map.address(),
            Self::Struct(record) => record.address(),
            Self::Chan(chan) => Rc::as_ptr(chan).addr(),
            Self::Object(object) => Rc::as_ptr(object).addr(),
            _ => 0,
        }
    }

    /// Whether it can hold other values.
    #[inline]
    pub(crate) fn is_container(&self) -> bool {
        matches!(self, Self::List(_) | Self::Map(_) | Self::Struct(_) | Self::Object(_))
    }
}

/// Shows what `%#v` prints.
impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match crate::format::sprintf(b"%#v", std::slice::from_ref(self), &Default::default()) {
            Ok(text) => f.write_str(&text.to_string_lossy()),
            Err(error) => write!(f, "<{error}>"),
        }
    }
}
