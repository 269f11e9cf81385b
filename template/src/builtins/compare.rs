//! `eq`, `ne`, `lt`, `le`, `gt` and `ge`.

use crate::call::wrong_count;
use crate::{Error, Kind, Result, Type, Value};

#[derive(Clone, Copy)]
pub enum Comparison {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl Comparison {
    const ALL: [Self; 6] = [Self::Eq, Self::Ne, Self::Lt, Self::Le, Self::Gt, Self::Ge];

    pub fn name(self) -> &'static str {
        ["eq", "ne", "lt", "le", "gt", "ge"][self as usize]
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|comparison| comparison.name() == name)
    }

    /// As in Go, `gt` and `ge` are the opposites of `le` and `lt`, and so are true of NaN.
    #[inline]
    pub fn apply(self, left: &Value, right: &Value) -> Result<bool> {
        Ok(match self {
            Self::Eq => equal(left, right)?,
            Self::Ne => !equal(left, right)?,
            Self::Lt => less(left, right)?,
            Self::Ge => !less(left, right)?,
            Self::Le => less(left, right)? || equal(left, right)?,
            Self::Gt => !(less(left, right)? || equal(left, right)?),
        })
    }
}

pub(super) fn equals_any(values: &[Value]) -> Result<bool> {
    let [first, others @ ..] = values else { return Err(wrong_count("at least ", 2, 0)) };
    if others.is_empty() {
        return Err(wrong_count("at least ", 2, 1));
    }
    others.iter().try_fold(false, |found, other| Ok(found || equal(first, other)?))
}

#[inline]
fn equal(left: &Value, right: &Value) -> Result<bool> {
    match (left, right) {
        (Value::Str(left), Value::Str(right)) => Ok(left == right),
        (Value::Int(left, _), Value::Int(right, _)) => Ok(left == right),
        _ => equal_in_general(left, right),
    }
}

fn equal_in_general(left: &Value, right: &Value) -> Result<bool> {
    if let (Some(left), Some(right)) = (left.as_integer(), right.as_integer()) {
        return Ok(left == right);
    }
    let is_nil = |value: &Value| value.is_nil() || (value.is_container() && value.address() == 0);
    let same_kind = left.ty().kind().name() == right.ty().kind().name();
    match (left.as_str(), right.as_str()) {
        (Some(left), Some(right)) => Ok(left == right),
        _ if !same_kind && !left.is_nil() && !right.is_nil() => Err(incompatible(left, right)),
        _ if is_nil(left) || is_nil(right) => Ok(is_nil(left) == is_nil(right)),
        _ if !is_comparable(right.ty()) => Err(not_comparable(right)),
        _ => identical(left, right),
    }
}

/// Go's `==` on two interface values.
fn identical(left: &Value, right: &Value) -> Result<bool> {
    Ok(match (left, right) {
        _ if left.ty() != right.ty() => false,
        _ if !is_comparable(left.ty()) => return Err(not_comparable(left)),
        _ if left.ty().is_pointer() => left.address() == right.address(),
        (Value::Bool(left), Value::Bool(right)) => left == right,
        (Value::Float(left), Value::Float(right)) => left == right,
        (Value::Complex(a, b), Value::Complex(c, d)) => (a, b) == (c, d),
        (Value::Object(object), _) => object.equals(right),
        (Value::Struct(left), Value::Struct(right)) => {
            let mut pairs = left.values().iter().zip(right.values());
            pairs.try_fold(true, |same, (left, right)| Ok(same && identical(left, right)?))?
        }
        _ => {
            (left.as_integer(), left.as_str(), left.address())
                == (right.as_integer(), right.as_str(), right.address())
        }
    })
}

pub(super) fn is_comparable(ty: &Type) -> bool {
    match ty.kind() {
        Kind::List(_) | Kind::Map(..) => false,
        Kind::Struct(fields) => fields.iter().all(|field| is_comparable(field.ty)),
        _ => true,
    }
}

#[inline]
fn less(left: &Value, right: &Value) -> Result<bool> {
    if let (Some(left), Some(right)) = (left.as_integer(), right.as_integer()) {
        return Ok(left < right);
    }
    match (left, right, left.as_str().zip(right.as_str())) {
        (Value::Float(left), Value::Float(right), _) => Ok(left < right),
        (_, _, Some((left, right))) => Ok(left < right),
        _ if left.ty() != right.ty() => Err(incompatible(left, right)),
        _ => Err(Error::new(format!("values of type {} have no order", left.type_name()))),
    }
}

#[cold]
fn incompatible(left: &Value, right: &Value) -> Error {
    let (left, right) = (left.type_name(), right.type_name());
    Error::new(format!("incompatible types for comparison: {left} and {right}"))
}

#[cold]
fn not_comparable(value: &Value) -> Error {
    Error::new(format!("values of type {} cannot be compared", value.type_name()))
}
