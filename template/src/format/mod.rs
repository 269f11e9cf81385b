//! The output of Go's `fmt` and `strconv`.
//!
//! Functions that take values fail if one holds itself or the text outgrows the limits.

mod directive;
mod float;
mod number;
mod printer;
mod printf;
mod spec;
mod text;

pub use float::write_float;
pub use printf::Format;
pub(crate) use text::push_char;
pub use text::{is_printable, quote, runes};

use crate::{Error, Kind, Limits, Result, Str, Value};
use printer::Printer;

/// Appends what `%v` prints.
#[inline]
pub fn write_value(out: &mut Vec<u8>, value: &Value, limits: &Limits) -> Result<()> {
    match value {
        Value::Str(text) => text.append_to(out),
        Value::Int(number, ty) if ty.stringer().is_none() => number::write_decimal(out, *number),
        _ => Printer::plain(out, limits).argument(value)?,
    }
    limits.check_bytes(out.len())
}

/// What `%v` prints.
pub fn display(value: &Value, limits: &Limits) -> Result<Str> {
    match value {
        Value::Str(text) => Ok(text.clone()),
        _ => Str::build(|out| write_value(out, value, limits)),
    }
}

/// Go's `fmt.Sprintf`.
pub fn sprintf(format: &[u8], arguments: &[Value], limits: &Limits) -> Result<Str> {
    Str::build(|out| Format::parse(format).write(out, arguments, limits))
}

/// Appends what an action prints: `%v`, but looking through a pointer and naming nil differently.
#[inline]
pub(crate) fn write_result(out: &mut Vec<u8>, value: &Value, limits: &Limits) -> Result<()> {
    match value {
        Value::Nil => out.extend_from_slice(b"<no value>"),
        Value::Int(_, ty) if let Some(write) = ty.action_writer() => write(value, out),
        Value::Chan(_) => return Err(Error::new("cannot print a channel; range over it")),
        Value::Struct(_) | Value::Object(_) if value.address() != 0 => {
            Printer::plain(out, limits).pointee(value)?;
        }
        _ => return write_value(out, value, limits),
    }
    limits.check_bytes(out.len())
}

/// Whether `print` puts a space between two neighbours.
pub(crate) fn needs_space(left: &Value, right: &Value) -> bool {
    [left, right].iter().all(|value| !matches!(value.ty().kind(), Kind::String))
}
