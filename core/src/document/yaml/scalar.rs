//! Gives scalars their types by the YAML 1.1 rules that `kubectl` follows.

use std::borrow::Cow;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::json::Writer;

/// What decides the type of a scalar.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Typing {
    /// Neither quoted nor tagged: the text decides.
    Inferred,
    Text,
    Null,
    Bool,
    Integer,
    Float,
    Binary,
    Merge,
}

impl Typing {
    pub fn new(tag: Option<&str>, plain: bool) -> Self {
        let Some(tag) = tag else { return if plain { Self::Inferred } else { Self::Text } };
        match tag.strip_prefix("tag:yaml.org,2002:") {
            Some("null") => Self::Null,
            Some("bool") => Self::Bool,
            Some("int") => Self::Integer,
            Some("float") => Self::Float,
            Some("binary") => Self::Binary,
            Some("merge") => Self::Merge,
            _ => Self::Text,
        }
    }
}

pub(super) struct Scalar {
    pub text: String,
    pub typing: Typing,
}

#[derive(Clone, Copy)]
enum Value {
    Null,
    Bool(bool),
    /// Within the range of `i64` or of `u64`.
    Integer(i128),
    Float(f64),
    Text,
}

impl Scalar {
    pub fn is_merge_key(&self) -> bool {
        self.text == "<<" && matches!(self.typing, Typing::Inferred | Typing::Merge)
    }

    pub fn is_null(&self) -> bool {
        matches!(self.typing, Typing::Inferred | Typing::Null) && is_null(&self.text)
    }

    /// The text as written, or nothing for a null.
    pub fn into_text(mut self) -> Result<String, &'static str> {
        if self.is_null() {
            self.text.clear();
        } else if self.typing != Typing::Inferred {
            self.resolve()?;
        }
        Ok(self.text)
    }

    /// The scalar as a JSON key.
    pub fn into_key(mut self) -> Result<String, &'static str> {
        Ok(match self.resolve()? {
            Value::Text => self.text,
            Value::Null => return Err("a key is empty or null; quote it if it is meant as text"),
            Value::Bool(value) => value.to_string(),
            Value::Integer(value) => value.to_string(),
            Value::Float(value) => float_key(value as f32),
        })
    }

    pub fn write(mut self, writer: &mut Writer) -> Result<(), &'static str> {
        match self.resolve()? {
            Value::Text => writer.string(&self.text),
            Value::Null => writer.raw("null"),
            Value::Bool(value) => writer.raw(if value { "true" } else { "false" }),
            Value::Integer(value) => writer.integer(value),
            Value::Float(value) if value.is_finite() => writer.float(value),
            Value::Float(_) => {
                return Err("JSON has no infinite or undefined numbers; quote the value");
            }
        }
        Ok(())
    }

    /// For `Value::Text`, the value is then in `self.text`.
    #[inline]
    fn resolve(&mut self) -> Result<Value, &'static str> {
        match self.typing {
            Typing::Inferred => Ok(infer(&self.text)),
            Typing::Text | Typing::Merge => Ok(Value::Text),
            Typing::Binary => {
                let bytes = BASE64_STANDARD
                    .decode(self.text.replace(['\r', '\n'], ""))
                    .map_err(|_| "a `!!binary` value is not base64")?;
                self.text = String::from_utf8(bytes).map_err(
                    |_| "a `!!binary` value is not UTF-8; drop the tag to keep the base64",
                )?;
                Ok(Value::Text)
            }
            tag => match (tag, infer(&self.text)) {
                (Typing::Float, Value::Integer(value)) => Ok(Value::Float(value as f64)),
                (Typing::Null, value @ Value::Null)
                | (Typing::Bool, value @ Value::Bool(_))
                | (Typing::Integer, value @ Value::Integer(_))
                | (Typing::Float, value @ Value::Float(_)) => Ok(value),
                _ => Err("a value does not have the type that its tag names"),
            },
        }
    }
}

fn is_null(text: &str) -> bool {
    matches!(text, "" | "~" | "null" | "Null" | "NULL")
}

#[inline]
fn infer(text: &str) -> Value {
    match text.as_bytes() {
        [b'0'..=b'9' | b'+' | b'-' | b'.', ..] => number(text).unwrap_or(Value::Text),
        long if long.len() > "false".len() => Value::Text,
        b"y" | b"Y" | b"yes" | b"Yes" | b"YES" | b"on" | b"On" | b"ON" | b"true" | b"True"
        | b"TRUE" => Value::Bool(true),
        b"n" | b"N" | b"no" | b"No" | b"NO" | b"off" | b"Off" | b"OFF" | b"false" | b"False"
        | b"FALSE" => Value::Bool(false),
        _ if is_null(text) => Value::Null,
        _ => Value::Text,
    }
}

fn number(text: &str) -> Option<Value> {
    match text.strip_prefix(['+', '-']).unwrap_or(text) {
        ".inf" | ".Inf" | ".INF" if text.starts_with('-') => {
            return Some(Value::Float(f64::NEG_INFINITY));
        }
        ".inf" | ".Inf" | ".INF" => return Some(Value::Float(f64::INFINITY)),
        ".nan" | ".NaN" | ".NAN" if text.starts_with('.') => return Some(Value::Float(f64::NAN)),
        _ => {}
    }
    let bare = without_underscores(text)?;
    // Of Rust's spellings only `inf` and `nan` are not YAML's. Overflow gives text as well.
    let float = || bare.parse().ok().filter(|value: &f64| value.is_finite()).map(Value::Float);
    integer(&bare).map(Value::Integer).or_else(float)
}

/// Underscores may stand anywhere, but only between digits in a number that starts with a point.
fn without_underscores(text: &str) -> Option<Cow<'_, str>> {
    if !text.contains('_') {
        return Some(text.into());
    }
    let is_digit = |at: usize| text.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
    let allowed = !text.starts_with('.')
        || text.match_indices('_').all(|(at, _)| is_digit(at - 1) && is_digit(at + 1));
    allowed.then(|| text.replace('_', "").into())
}

fn integer(text: &str) -> Option<i128> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', ..] => (8, unsigned),
        _ => (10, unsigned),
    };
    if digits.starts_with('+') {
        return None;
    }
    let magnitude = i128::from(u64::from_str_radix(digits, radix).ok()?);
    let value = if text.starts_with('-') { -magnitude } else { magnitude };
    (value >= i64::MIN.into()).then_some(value)
}

/// `kubectl` writes a fractional key in single precision, with Go's `%g`.
fn float_key(value: f32) -> String {
    let scientific = format!("{value:e}");
    let parts = scientific.split_once('e').and_then(|(m, e)| Some((m, e.parse::<i32>().ok()?)));
    match parts {
        Some((_, -4..6)) => value.to_string(),
        Some((mantissa, exponent)) => format!("{mantissa}e{exponent:+03}"),
        None if value.is_nan() => ".nan".into(),
        None => scientific.replace("inf", ".inf"),
    }
}
