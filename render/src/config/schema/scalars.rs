//! The types of single values. In a file, no string, number or boolean stands for another.

use std::ffi::OsString;
use std::num::NonZeroU16;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::time::Duration;

use super::Reader;
use crate::config::syntax::Value;
use crate::process::Signal;

pub trait Scalar: Sized {
    fn read(value: &Value, reader: &mut Reader) -> Result<Self, String>;

    /// Whether the environment may fill it although it is set.
    fn is_empty(&self) -> bool {
        false
    }
}

/// A string that need not be UTF-8.
#[derive(Clone, PartialEq)]
pub struct Bytes(pub Vec<u8>);

/// A command: one line, or a program and its arguments.
#[derive(Clone, PartialEq)]
pub struct Words(pub Vec<Vec<u8>>);

/// `None` is no signal.
#[derive(Clone, Copy, PartialEq)]
pub struct SignalName(pub Option<Signal>);

/// A file's permission bits.
#[derive(Clone, Copy, PartialEq)]
pub struct Mode(pub u32);

/// From 0 to 100.
#[derive(Clone, Copy, PartialEq)]
pub struct Percentage(pub f64);

/// The name or number of a user or group. Empty for none.
#[derive(Clone, PartialEq)]
pub struct Account(pub String);

/// Go's spellings.
pub fn parse_bool(text: &[u8]) -> Option<bool> {
    match text {
        b"1" | b"t" | b"T" | b"true" | b"TRUE" | b"True" => Some(true),
        b"0" | b"f" | b"F" | b"false" | b"FALSE" | b"False" => Some(false),
        _ => None,
    }
}

/// As Go reads it: only zero may lack a unit, and the nanoseconds fit 63 bits.
pub(super) fn parse_duration(text: &str) -> Option<Duration> {
    let text = text.strip_prefix('+').unwrap_or(text);
    let duration = liveconf_core::duration::parse(text).ok()?;
    let has_unit = text == "0" || text.ends_with(char::is_alphabetic);
    (has_unit && i64::try_from(duration.as_nanos()).is_ok()).then_some(duration)
}

fn parse_word<T: std::str::FromStr>(word: &[u8]) -> Option<T> {
    str::from_utf8(word).ok()?.parse().ok()
}

impl Scalar for Bytes {
    fn read(value: &Value, reader: &mut Reader) -> Result<Self, String> {
        match value {
            Value::Text(bytes) | Value::Word(bytes) => Ok(Self(bytes.clone())),
            _ => Err(reader.mismatch("a string", value)),
        }
    }
}

/// It needs its sign, since a bare 0.5 could mean either half or half a percent.
impl Scalar for Percentage {
    fn read(value: &Value, reader: &mut Reader) -> Result<Self, String> {
        let text = String::read(value, reader).unwrap_or_default();
        let number = text.trim().strip_suffix('%').and_then(|it| it.trim_end().parse().ok());
        let number = number.filter(|number| (0.0..=100.0).contains(number));
        number.map(Self).ok_or_else(|| reader.about("expected a share from \"0%\" to \"100%\""))
    }
}

impl Scalar for String {
    fn read(value: &Value, reader: &mut Reader) -> Result<Self, String> {
        Self::from_utf8(Bytes::read(value, reader)?.0).map_err(|_| reader.about("it is not UTF-8"))
    }

    fn is_empty(&self) -> bool {
        self.is_empty()
    }
}

impl Scalar for PathBuf {
    fn read(value: &Value, reader: &mut Reader) -> Result<Self, String> {
        Ok(OsString::from_vec(Bytes::read(value, reader)?.0).into())
    }

    fn is_empty(&self) -> bool {
        self.as_os_str().is_empty()
    }
}

impl Scalar for bool {
    fn read(value: &Value, reader: &mut Reader) -> Result<Self, String> {
        let on = match value {
            Value::Bool(on) => Some(*on),
            Value::Word(word) => parse_bool(word),
            _ => None,
        };
        on.ok_or_else(|| reader.mismatch("true or false", value))
    }
}

impl Scalar for i64 {
    fn read(value: &Value, reader: &mut Reader) -> Result<Self, String> {
        let number = match value {
            Value::Integer(number, _) => Some(*number),
            Value::Float(number) if number.fract() == 0.0 => Some(*number as Self),
            Value::Float(_) => return Err(reader.about("expected a whole number")),
            Value::Word(word) => parse_word(word),
            _ => None,
        };
        number.ok_or_else(|| reader.mismatch("a whole number", value))
    }
}

impl Scalar for NonZeroU16 {
    fn read(value: &Value, reader: &mut Reader) -> Result<Self, String> {
        let number = i64::read(value, reader)?.try_into().ok().and_then(Self::new);
        number.ok_or_else(|| reader.about(format!("expected a number from 1 to {}", Self::MAX)))
    }
}

impl Scalar for f64 {
    fn read(value: &Value, reader: &mut Reader) -> Result<Self, String> {
        let number = match value {
            Value::Integer(number, _) => Some(*number as Self),
            Value::Float(number) => Some(*number),
            Value::Word(word) => parse_word(word),
            _ => None,
        };
        number.ok_or_else(|| reader.mismatch("a number", value))
    }
}

impl Scalar for Duration {
    fn read(value: &Value, reader: &mut Reader) -> Result<Self, String> {
        let duration = match value {
            Value::Integer(..) | Value::Float(_) => {
                let nanos = u64::try_from(i64::read(value, reader)?).ok();
                if nanos.is_some_and(|nanos| (1..1_000_000).contains(&nanos)) {
                    reader.warn(r#"a bare number counts nanoseconds; seconds are written "30s""#);
                }
                nanos.map(Self::from_nanos)
            }
            Value::Text(_) | Value::Word(_) => parse_duration(&String::read(value, reader)?),
            _ => return Err(reader.mismatch("a duration", value)),
        };
        duration.ok_or_else(|| reader.about("expected a duration such as 500ms, 30s or 1h30m"))
    }
}

impl Scalar for Words {
    fn read(value: &Value, reader: &mut Reader) -> Result<Self, String> {
        let mut word = |value| Bytes::read(value, reader).map(|bytes| bytes.0);
        match value {
            Value::List(items) => items.iter().map(|item| word(&item.value)).collect(),
            line => word(line).map(|line| vec![line]),
        }
        .map(Self)
    }
}

impl Scalar for SignalName {
    fn read(value: &Value, reader: &mut Reader) -> Result<Self, String> {
        let name = String::read(value, reader)?.to_ascii_uppercase();
        if name == "SIGNULL" || name.is_empty() && matches!(value, Value::Text(_)) {
            return Ok(Self(None));
        }
        let signal = Signal::parse(&name).map(|signal| Self(Some(signal)));
        signal.ok_or_else(|| reader.about("expected a signal such as SIGHUP, SIGTERM or SIGNULL"))
    }
}

impl Scalar for Mode {
    fn read(value: &Value, reader: &mut Reader) -> Result<Self, String> {
        let octal = |digits: &str| u32::from_str_radix(digits, 8).ok();
        let mode = match value {
            // Nobody means these as decimal, where 660 lets everyone read and the owner not.
            Value::Integer(number @ (400 | 440 | 444 | 500 | 512..=777), 10) => {
                let advice = format!(r#"{number} is read as octal; write it as "0{number}""#);
                octal(&number.to_string()).inspect(|_| reader.warn(advice))
            }
            Value::Integer(778.., 10) => None,
            Value::Integer(number, _) => u32::try_from(*number).ok(),
            Value::Text(_) | Value::Word(_) => octal(&String::read(value, reader)?),
            _ => None,
        };
        let mode = mode.filter(|mode| *mode <= 0o7777).map(Self);
        mode.ok_or_else(|| reader.about(r#"expected an octal mode such as "0640""#))
    }
}

impl Scalar for Account {
    fn read(value: &Value, reader: &mut Reader) -> Result<Self, String> {
        Ok(Self(match value {
            // What chown takes for "leave it".
            Value::Integer(-1, _) => String::new(),
            Value::Integer(number @ 0..=0xffff_fffe, _) => number.to_string(),
            Value::Integer(..) => return Err(reader.about("no account has this number")),
            _ => String::read(value, reader)?,
        }))
    }
}
