//! Go's rules for passing an argument to a parameter.

use std::ops::Deref;

use smallvec::SmallVec;

use super::Arguments;
use crate::{Error, Kind, List, Map, Object, Result, Str, Struct, Type, Value, types};

/// A Rust type that a function's parameter can have.
pub trait Parameter {
    /// The same type, borrowing for `'a`.
    type At<'a>;
    /// Whether it takes all the remaining arguments.
    const VARIADIC: bool = false;

    /// Converts the argument, or refuses it.
    fn take(argument: Argument<'_>) -> Result<Self::At<'_>>;
}

/// One argument of a call.
#[derive(Clone, Copy)]
pub struct Argument<'a> {
    pub(super) arguments: &'a Arguments<'a>,
    pub(super) index: usize,
}

impl<'a> Argument<'a> {
    /// The value. A literal has its default type.
    #[inline]
    pub fn value(self) -> &'a Value {
        &self.arguments.values[self.index]
    }

    /// The error for an argument that is not of the `expected` type.
    #[cold]
    pub fn mismatch(self, expected: &str) -> Error {
        let given = if self.value().is_nil() { "no value" } else { self.value().type_name() };
        Error::new(format!("expected {expected}, but was given {given}")).in_argument(self.index)
    }

    /// An integer of type `ty`, or a literal with a whole value.
    #[inline]
    pub fn integer<T: TryFrom<i64> + TryFrom<u64>>(self, ty: &Type) -> Result<T> {
        let whole = |number: f64| (number as i64 as f64 == number).then_some(number as i64);
        let number = match *self.value() {
            Value::Int(number, given) if given == ty => T::try_from(number).ok(),
            Value::Uint(number, given) if given == ty => T::try_from(number).ok(),
            Value::Int(number, _) if self.is_literal() => T::try_from(number).ok(),
            _ => self.real_literal().and_then(whole).and_then(|number| T::try_from(number).ok()),
        };
        number.ok_or_else(|| self.mismatch(ty.name()))
    }

    /// A value that can be assigned to `ty`. Nil gives the nil list, map or pointer.
    #[inline]
    pub fn assigned_to(self, ty: &'static Type) -> Result<Value> {
        match (self.value(), ty.kind()) {
            (Value::Nil, Kind::List(_) | Kind::Map(..) | Kind::Pointer(_)) => Ok(ty.zero()),
            (value, _) if ty.accepts(value.ty()) => Ok(value.clone()),
            _ => Err(self.mismatch(ty.name())),
        }
    }

    /// Whether it is written out in the template.
    pub(crate) fn is_literal(self) -> bool {
        self.index < 64 && self.arguments.site.literals >> self.index & 1 == 1
    }

    fn real_literal(self) -> Option<f64> {
        match *self.value() {
            _ if !self.is_literal() => None,
            Value::Int(number, _) => Some(number as f64),
            Value::Float(number) | Value::Complex(number, 0.0) => Some(number),
            _ => None,
        }
    }
}

macro_rules! parameters {
    ($($rust:ty as $at:ty, $go:literal: $pattern:pat => $result:expr;)*) => {$(
        impl Parameter for $rust {
            type At<'a> = $at;

            #[inline]
            fn take(argument: Argument<'_>) -> Result<Self::At<'_>> {
                if let $pattern = argument.value() { Ok($result) } else { Err(argument.mismatch($go)) }
            }
        }
    )*};
}

parameters! {
    bool as bool, "bool": Value::Bool(truth) => *truth;
    &[u8] as &'a [u8], "string": Value::Str(text) => text;
    &Str as &'a Str, "string": Value::Str(text) => text;
    &List as &'a List, "a list": Value::List(list) => list;
    &Map as &'a Map, "a map": Value::Map(map) => map;
    &Struct as &'a Struct, "a struct": Value::Struct(record) => record;
}

macro_rules! integers {
    ($($rust:ty => $go:ident),*) => {$(
        impl Parameter for $rust {
            type At<'a> = Self;

            #[inline]
            fn take(argument: Argument<'_>) -> Result<Self> {
                argument.integer(&types::$go)
            }
        }
    )*};
}

integers!(isize => INT, i32 => INT32, i64 => INT64, u32 => UINT32, u64 => UINT64);

impl Parameter for f64 {
    type At<'a> = Self;

    fn take(argument: Argument<'_>) -> Result<Self> {
        match argument.value() {
            Value::Float(number) => Ok(*number),
            _ => argument.real_literal().ok_or_else(|| argument.mismatch("float64")),
        }
    }
}

impl Parameter for &Value {
    type At<'a> = &'a Value;

    #[inline]
    fn take(argument: Argument<'_>) -> Result<&Value> {
        Ok(argument.value())
    }
}

impl<T: Object> Parameter for &T {
    type At<'a> = &'a T;

    #[inline]
    fn take(argument: Argument<'_>) -> Result<&T> {
        let name = || std::any::type_name::<T>().rsplit("::").next().unwrap_or_default();
        argument.value().as_object().ok_or_else(|| argument.mismatch(name()))
    }
}

impl Parameter for &[Value] {
    type At<'a> = &'a [Value];
    const VARIADIC: bool = true;

    #[inline]
    fn take(argument: Argument<'_>) -> Result<&[Value]> {
        Ok(&argument.arguments.values[argument.index..])
    }
}

/// The remaining arguments, each converted to `T`. It dereferences to a slice.
pub struct Rest<T>(SmallVec<[T; 4]>);

impl<T: Parameter> Parameter for Rest<T> {
    type At<'a> = Rest<T::At<'a>>;
    const VARIADIC: bool = true;

    fn take(first: Argument<'_>) -> Result<Self::At<'_>> {
        let indexes = first.index..first.arguments.values.len();
        indexes.map(|index| T::take(Argument { index, ..first })).collect::<Result<_>>().map(Rest)
    }
}

impl<T> Deref for Rest<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

/// Declares a parameter type for one Go list, map or pointer type: a wrapper of a `List`, `Map`
/// or `Struct` that dereferences to it.
///
/// ```
/// # use liveconf_template::{parameter, types};
/// parameter!(pub Ports(List) = types::INT_LIST);
/// ```
#[macro_export]
macro_rules! parameter {
    ($(#[$doc:meta])* $visibility:vis $name:ident($kind:ident) = $ty:path) => {
        $(#[$doc])*
        #[derive(Clone)]
        $visibility struct $name(pub $crate::$kind);

        impl $crate::call::Parameter for $name {
            type At<'a> = Self;

            #[inline]
            fn take(argument: $crate::call::Argument<'_>) -> $crate::Result<Self> {
                match argument.assigned_to(&$ty)? {
                    $crate::Value::$kind(inner) => Ok(Self(inner)),
                    _ => Err(argument.mismatch($ty.name())),
                }
            }
        }

        impl ::std::ops::Deref for $name {
            type Target = $crate::$kind;

            fn deref(&self) -> &Self::Target {
                &self.0
            }
        }

        impl From<$name> for $crate::Value {
            fn from(wrapper: $name) -> Self {
                wrapper.0.into()
            }
        }
    };
}

parameter! {
    /// A `[]string` parameter.
    pub Strings(List) = types::STRING_LIST
}
parameter! {
    /// A `[]interface {}` parameter.
    pub Values(List) = types::ANY_LIST
}
parameter! {
    /// A `map[string]interface {}` parameter.
    pub Dict(Map) = types::DICT
}
parameter! {
    /// A `map[string]string` parameter.
    pub StringMap(Map) = types::STRING_MAP
}

impl Strings {
    /// The strings.
    pub fn texts(&self) -> impl DoubleEndedIterator<Item = &Str> + Clone {
        self.iter().filter_map(Value::as_str)
    }
}
