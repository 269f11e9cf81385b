//! The types that Go's YAML and TOML encoders both treat specially.

use std::borrow::Cow;

use crate::{Str, Value, types};

/// A `json.Number` as a number, a duration as its text, and a nil pointer as nil.
pub(super) fn simplified(value: &Value) -> Cow<'_, Value> {
    Cow::Owned(match (value, value.ty().stringer()) {
        (Value::Struct(record), _) if record.is_nil() => Value::Nil,
        (Value::NamedStr(digits, ty), _) if **ty == types::JSON_NUMBER => {
            let digits = digits.to_string_lossy();
            let float = || digits.parse().ok().filter(|n: &f64| n.is_finite()).map(Value::Float);
            digits.parse().map(Value::int).ok().or_else(float).unwrap_or_else(|| digits.into())
        }
        (Value::Int(_, ty), Some(write)) if ty.name() == "time.Duration" => {
            let mut text = Vec::new();
            write(value, &mut text);
            text.into()
        }
        // Go's objects that have a form of their own in JSON have the same as text.
        (Value::Object(_), _) if timestamp(value).is_none() => match value.ty().marshaler() {
            Some(own_form) => own_form(value),
            None => crate::Map::new(&types::DICT).into(),
        },
        _ => return Cow::Borrowed(value),
    })
}

/// A time in RFC 3339, which both formats write without quotes.
pub(super) fn timestamp(value: &Value) -> Option<Str> {
    let own_form = value.ty().marshaler().filter(|_| value.ty().target().name() == "time.Time")?;
    own_form(value).as_str().cloned()
}
