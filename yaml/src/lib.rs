//! The YAML 1.1 rules of Go's yaml.v2, which both `kubectl` and consul-template follow.

use std::borrow::Cow;

/// `libyaml-safer` mistakes this Chinese character for a byte order mark. Its parser drops it at
/// the start of a line, and its emitter escapes it.
pub const MISTAKEN_FOR_BOM: &str = "\u{7eff}";
/// A noncharacter of the same length, for the parser to see in its place.
pub const STAND_IN: &str = "\u{fdd0}";

/// Whether the parser would drop a [`MISTAKEN_FOR_BOM`] from `text`.
pub fn needs_stand_ins(text: &str) -> bool {
    !text.is_ascii() && text.lines().any(|line| line.starts_with(MISTAKEN_FOR_BOM))
}

/// What decides the type of a scalar.
#[derive(Clone, Copy, PartialEq)]
pub enum Typing {
    /// Neither quoted nor tagged: the text decides.
    Inferred,
    /// Quotes, `!!str`, or an unknown tag.
    Text,
    /// `!!null`
    Null,
    /// `!!bool`
    Bool,
    /// `!!int`
    Integer,
    /// `!!float`
    Float,
    /// `!!binary`: text, which the caller decodes as base64.
    Binary,
    /// `!!merge`
    Merge,
}

/// What a scalar stands for.
#[derive(Clone, Copy)]
pub enum Typed {
    /// Nothing.
    Null,
    /// A boolean.
    Bool(bool),
    /// An integer within the range of `i64` or of `u64`.
    Integer(i128),
    /// A float.
    Float(f64),
    /// Its text.
    Text,
}

impl Typing {
    /// That of a scalar with this `tag`, which is `plain` if it has no quotes and is no block.
    #[inline]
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

    /// Whether a key with this `text` merges its value into the map.
    #[inline]
    pub fn is_merge_key(self, text: &str) -> bool {
        text == "<<" && matches!(self, Self::Inferred | Self::Merge)
    }

    /// Whether `text` stands for nothing.
    #[inline]
    pub fn is_null(self, text: &str) -> bool {
        matches!(self, Self::Inferred | Self::Null) && is_null(text)
    }

    /// What `text` stands for, or why it does not suit its tag.
    #[inline]
    pub fn resolve(self, text: &str) -> Result<Typed, &'static str> {
        if matches!(self, Self::Text | Self::Binary | Self::Merge) {
            return Ok(Typed::Text);
        }
        match (self, infer(text)) {
            (Self::Float, Typed::Integer(value)) => Ok(Typed::Float(value as f64)),
            (Self::Inferred, value)
            | (Self::Null, value @ Typed::Null)
            | (Self::Bool, value @ Typed::Bool(_))
            | (Self::Integer, value @ Typed::Integer(_))
            | (Self::Float, value @ Typed::Float(_)) => Ok(value),
            _ => Err("a value does not have the type that its tag names"),
        }
    }
}

fn is_null(text: &str) -> bool {
    matches!(text, "" | "~" | "null" | "Null" | "NULL")
}

/// The type of a scalar that is neither quoted nor tagged.
#[inline]
pub fn infer(text: &str) -> Typed {
    match text.as_bytes() {
        [b'0'..=b'9' | b'+' | b'-' | b'.', ..] => number(text).unwrap_or(Typed::Text),
        long if long.len() > "false".len() => Typed::Text,
        b"y" | b"Y" | b"yes" | b"Yes" | b"YES" | b"on" | b"On" | b"ON" | b"true" | b"True"
        | b"TRUE" => Typed::Bool(true),
        b"n" | b"N" | b"no" | b"No" | b"NO" | b"off" | b"Off" | b"OFF" | b"false" | b"False"
        | b"FALSE" => Typed::Bool(false),
        _ if is_null(text) => Typed::Null,
        _ => Typed::Text,
    }
}

fn number(text: &str) -> Option<Typed> {
    match text.strip_prefix(['+', '-']).unwrap_or(text) {
        ".inf" | ".Inf" | ".INF" if text.starts_with('-') => {
            return Some(Typed::Float(f64::NEG_INFINITY));
        }
        ".inf" | ".Inf" | ".INF" => return Some(Typed::Float(f64::INFINITY)),
        ".nan" | ".NaN" | ".NAN" if text.starts_with('.') => return Some(Typed::Float(f64::NAN)),
        _ => {}
    }
    let bare = without_underscores(text)?;
    // Of Rust's spellings only `inf` and `nan` are not YAML's. Overflow gives text as well.
    let float = || bare.parse().ok().filter(|value: &f64| value.is_finite()).map(Typed::Float);
    integer(&bare).map(Typed::Integer).or_else(float)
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
    // In binary alone, the sign may follow the prefix.
    if let Some(signed) = text.strip_prefix("0b").filter(|rest| rest.starts_with(['+', '-'])) {
        return i64::from_str_radix(signed, 2).ok().map(i128::from);
    }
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
