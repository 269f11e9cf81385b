//! Sprig's coercions, which give zero for what they cannot read.

use crate::format::display;
use crate::functions::parse;
use crate::syntax::number;
use crate::{Context, Functions, Limits, List, Result, Str, Value, types};

pub(super) fn register(functions: &mut Functions) {
    declare! { functions:
        "toString" => |run: &mut Context, value: &Value| to_string(value, run.limits()),
        "toStrings" => |run: &mut Context, value: &Value| to_string_list(value, run.limits()),
        "atoi" => |digits: &[u8]| Value::int(clamped_decimal(digits)),
        "int" => |value: &Value| Value::int(to_integer(value)),
        "int64" => to_integer,
        "float64" => to_float,
        "toDecimal" => from_octal,
    }
}

pub(super) fn to_string(value: &Value, limits: &Limits) -> Result<Str> {
    match value {
        Value::Str(text) => Ok(text.clone()),
        Value::List(list) if let Some(bytes) = list.bytes() => Ok(bytes.into()),
        _ => display(value, limits),
    }
}

/// The text of each item of a list, or of anything else as one item. Nils are left out.
pub(super) fn to_strings(value: &Value, limits: &Limits) -> Result<Vec<Str>> {
    let items = if let Value::List(list) = value { list } else { std::slice::from_ref(value) };
    let mut made = 0;
    let convert = |item: &Value| {
        let text = to_string(item, limits)?;
        made += if item.as_str().is_some() { 0 } else { text.len() };
        limits.check_bytes(made).map(|()| text)
    };
    items.iter().filter(|item| !item.is_nil()).map(convert).collect()
}

pub(super) fn to_string_list(value: &Value, limits: &Limits) -> Result<List> {
    match value {
        Value::List(list) if *list.ty() == types::STRING_LIST => Ok(list.clone()),
        _ => to_strings(value, limits).map(List::strings),
    }
}

pub(super) fn to_integer(value: &Value) -> i64 {
    const BOUND: f64 = -(i64::MIN as f64);
    match *value {
        _ if is_unknown_type(value) => 0,
        Value::Bool(truth) => truth.into(),
        Value::Int(number, _) => number,
        Value::Uint(number, _) => number as i64,
        Value::Float(number) if number.abs() < BOUND => number as i64,
        // What Go gives on x86-64 for a float out of range.
        Value::Float(_) => i64::MIN,
        _ => value.as_str().and_then(|text| integer_in(text)).unwrap_or(0),
    }
}

pub(super) fn to_float(value: &Value) -> f64 {
    match *value {
        _ if is_unknown_type(value) => 0.0,
        Value::Bool(truth) => truth.into(),
        Value::Int(number, _) => number as f64,
        Value::Uint(number, _) => number as f64,
        Value::Float(number) => number,
        _ => value.as_str().and_then(|text| parse::float(&text.to_string_lossy())).unwrap_or(0.0),
    }
}

/// Sprig goes by type and not by kind, and knows few named types: a duration counts as zero.
fn is_unknown_type(value: &Value) -> bool {
    let name = value.type_name();
    name != value.ty().kind().name()
        && !matches!(name, "json.Number" | "time.Month" | "time.Weekday")
}

/// An integer literal of Go, which may have decimals if they are zeros.
fn integer_in(text: &[u8]) -> Option<i64> {
    let text = str::from_utf8(text).ok()?;
    let before_zeros =
        text.trim_end_matches('.').strip_suffix('0').map(|rest| rest.trim_end_matches('0'));
    let whole = before_zeros.and_then(|rest| rest.strip_suffix('.')).unwrap_or(text);
    number::integer(whole)?.try_into().ok()
}

/// What Go's `ParseInt` returns beside its error: the nearest bound, or zero for bad syntax.
pub(super) fn clamped_decimal(text: &[u8]) -> i64 {
    let (sign, digits) = match text {
        [b'-', digits @ ..] => (-1, digits),
        [b'+', digits @ ..] | digits => (1, digits),
    };
    let mut size = 0_u64;
    for digit in digits {
        let Some(digit) = char::from(*digit).to_digit(10) else { return 0 };
        size = match size.checked_mul(10).and_then(|size| size.checked_add(digit.into())) {
            Some(size) => size,
            None => return if sign < 0 { i64::MIN } else { i64::MAX },
        };
    }
    (sign * i128::from(size)).clamp(i64::MIN.into(), i64::MAX.into()) as i64
}

fn from_octal(run: &mut Context, value: &Value) -> Result<i64> {
    Ok(i64::from_str_radix(&display(value, run.limits())?.to_string_lossy(), 8).unwrap_or(0))
}
