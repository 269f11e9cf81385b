//! Booleans and numbers from text, as Go's `strconv` reads them. Empty text is the zero value.

use crate::syntax::number;
use crate::{Error, Functions, Result};

pub(super) fn register(functions: &mut Functions) {
    functions.add("parseBool", |text: &[u8]| read(text, "a boolean", boolean));
    functions.add("parseFloat", |text: &[u8]| read(text, "a float64", float));
    functions.add("parseInt", int);
    functions.add("parseUint", |text: &[u8]| {
        read(text, "a uint64", |text| text.parse::<u64>().ok().filter(|_| !text.starts_with('+')))
    });
}

pub(super) fn int(text: &[u8]) -> Result<i64> {
    read(text, "an int64", |text| text.parse().ok())
}

fn read<T: Default>(text: &[u8], what: &str, parse: impl Fn(&str) -> Option<T>) -> Result<T> {
    if text.is_empty() {
        return Ok(T::default());
    }
    let parsed = str::from_utf8(text).ok().and_then(parse);
    parsed.ok_or_else(|| Error::new(format!("the text is not {what}")).quoting(text))
}

fn boolean(text: &str) -> Option<bool> {
    match text {
        "1" | "t" | "T" | "true" | "True" | "TRUE" => Some(true),
        "0" | "f" | "F" | "false" | "False" | "FALSE" => Some(false),
        _ => None,
    }
}

/// `strconv.ParseFloat`: a literal of the language, or the name of an infinity or of NaN.
pub(crate) fn float(text: &str) -> Option<f64> {
    let is_name = text.ends_with(['f', 'F', 'y', 'Y']) || text.eq_ignore_ascii_case("nan");
    if is_name { text.parse().ok() } else { number::float(text) }
}
