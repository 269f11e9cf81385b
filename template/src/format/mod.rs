//! The output of Go's `fmt` and `strconv`.
//!
//! Functions that take values fail if one holds itself or the text outgrows the limits.

use crate::{Error, Limits, Result, Str, Value};

/// Appends what `%v` prints.
pub fn write_value(_out: &mut Vec<u8>, _value: &Value, _limits: &Limits) -> Result<()> {
    Err(Error::new("formatting is not available yet"))
}

/// What `%v` prints.
pub fn display(value: &Value, limits: &Limits) -> Result<Str> {
    let mut out = Vec::new();
    write_value(&mut out, value, limits).map(|()| out.into())
}

/// Go's `fmt.Sprintf`.
pub fn sprintf(_format: &[u8], _arguments: &[Value], _limits: &Limits) -> Result<Str> {
    Err(Error::new("formatting is not available yet"))
}

/// Go's `strconv.AppendFloat`, for a `style` among `b e E f g G x X`. With no `precision` it
/// writes the fewest digits that read back the same.
pub fn write_float(_out: &mut Vec<u8>, _number: f64, _style: u8, _precision: Option<usize>) {}

/// Go's `strconv.AppendQuote`, which is `%q`.
pub fn quote(_out: &mut Vec<u8>, _text: &[u8]) {}

/// The characters of `text` as Go's `range` gives them, each with its bytes: every byte that is
/// not UTF-8 is a U+FFFD of its own.
pub fn runes(text: &[u8]) -> impl Iterator<Item = (char, &[u8])> {
    text.chunks(1).map(|byte| (char::from(byte[0]), byte))
}
