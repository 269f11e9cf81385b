//! The text of go-spew, which shows values with their Go types.
//!
//! Maps come in the order of their keys, where Go's order is random. A list's capacity is shown as
//! its length.

mod dump;
mod inline;

pub use dump::sdump;
pub use inline::sprintf;

use crate::format::{write_float, write_value};
use crate::{Context, Functions, Limits, Result, Value};

pub(super) fn register(functions: &mut Functions) {
    functions.add("spew_sdump", |context: &mut Context, values: &[Value]| {
        sdump(values, context.limits())
    });
    functions.add("spew_sprintf", |context: &mut Context, format: &[u8], values: &[Value]| {
        sprintf(format, values, context.limits())
    });
}

fn is_any_nil(value: &Value) -> bool {
    value.is_nil() || (value.is_container() && value.address() == 0)
}

/// Whether a value is shown member by member.
fn is_opened(value: &Value) -> bool {
    value.is_container() && !is_any_nil(value) && value.ty().stringer().is_none()
}

/// Appends a value that is not opened, without quotes.
fn write_leaf(out: &mut Vec<u8>, value: &Value, limits: &Limits) -> Result<()> {
    match value {
        _ if is_any_nil(value) => out.extend_from_slice(b"<nil>"),
        Value::Float(number) => write_float(out, *number, b'g', None),
        _ => write_value(out, value, limits)?,
    }
    limits.check_bytes(out.len())
}

/// The names and values of a struct's fields.
fn fields(value: &Value) -> impl Iterator<Item = (&'static str, &Value)> {
    let values = if let Value::Struct(record) = value { record.values() } else { &[] };
    value.ty().fields().iter().map(|field| field.name).zip(values)
}
