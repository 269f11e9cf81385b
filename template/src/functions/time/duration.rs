//! Go's `time.Duration` and its text.

use std::fmt;

use crate::{Error, Result};

/// A span of time in nanoseconds. It converts into a `time.Duration` value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Duration(pub i64);

impl Duration {
    /// A microsecond.
    pub const MICROSECOND: Self = Self(1_000);
    /// A millisecond.
    pub const MILLISECOND: Self = Self(1_000_000);
    /// A second.
    pub const SECOND: Self = Self(1_000_000_000);
    /// A minute.
    pub const MINUTE: Self = Self(60 * Self::SECOND.0);
    /// An hour.
    pub const HOUR: Self = Self(60 * Self::MINUTE.0);

    /// Reads text such as `-1h30m` or `1.5s`.
    pub fn parse(text: &[u8]) -> Result<Self> {
        let (sign, terms) = match text {
            [b'-', terms @ ..] => (-1, terms),
            [b'+', terms @ ..] | terms => (1, terms),
        };
        let total =
            sum_of_terms(terms).and_then(|total| (sign * i128::from(total)).try_into().ok());
        total.map(Self).ok_or_else(|| Error::new("not a duration").quoting(text))
    }

    /// The nearest duration to a count of nanoseconds.
    pub(super) fn saturating(nanoseconds: i128) -> Self {
        Self(nanoseconds.clamp(i64::MIN.into(), i64::MAX.into()) as i64)
    }

    /// How many of `unit` it is.
    pub(super) fn in_units(self, unit: Self) -> f64 {
        (self.0 / unit.0) as f64 + (self.0 % unit.0) as f64 / unit.0 as f64
    }

    /// The next multiple of `unit` towards zero. A unit that is not positive changes nothing.
    pub fn truncate(self, unit: Self) -> Self {
        Self(self.0 - self.0 % unit.0.max(1))
    }

    /// The nearest multiple of `unit`, with halves going away from zero.
    pub fn round(self, unit: Self) -> Self {
        let unit = i128::from(unit.0.max(1));
        let pushed = i128::from(self.0) + i128::from(self.0.signum()) * (unit / 2);
        Self::saturating(pushed - pushed % unit)
    }
}

fn sum_of_terms(mut text: &[u8]) -> Option<u64> {
    if text == b"0" {
        return Some(0);
    }
    let mut total = take_term(&mut text)?;
    while !text.is_empty() {
        total = total.checked_add(take_term(&mut text)?)?;
    }
    Some(total)
}

/// Takes a number and its unit.
fn take_term(text: &mut &[u8]) -> Option<u64> {
    let whole = take_while(text, u8::is_ascii_digit);
    let fraction = take_while(text, |&byte| byte == b'.');
    let fraction = match fraction.len() {
        0 => fraction,
        1 => take_while(text, u8::is_ascii_digit),
        _ => return None,
    };
    let unit = take_while(text, |&byte| byte != b'.' && !byte.is_ascii_digit());
    let Duration(unit) = match str::from_utf8(unit).ok()? {
        _ if whole.is_empty() && fraction.is_empty() => return None,
        "ns" => Duration(1),
        "us" | "\u{b5}s" | "\u{3bc}s" => Duration::MICROSECOND,
        "ms" => Duration::MILLISECOND,
        "s" => Duration::SECOND,
        "m" => Duration::MINUTE,
        "h" => Duration::HOUR,
        _ => return None,
    };
    let push = |number: u64, digit: &u8| {
        let number = number.checked_mul(10)?.checked_add((digit - b'0').into())?;
        (number <= 1 << 63).then_some(number)
    };
    // Go drops the decimals that do not fit, and scales the rest as a float.
    let (mut numerator, mut scale) = (0, 1.0);
    for digit in fraction {
        let Some(longer) = push(numerator, digit) else { break };
        (numerator, scale) = (longer, scale * 10.0);
    }
    let part = (numerator as f64 * (unit as f64 / scale)) as u64;
    whole.iter().try_fold(0, push)?.checked_mul(unit as u64)?.checked_add(part)
}

pub(super) fn take_while<'t>(text: &mut &'t [u8], wanted: impl Fn(&u8) -> bool) -> &'t [u8] {
    let taken;
    (taken, *text) = text.split_at(text.iter().take_while(|byte| wanted(byte)).count());
    taken
}

impl fmt::Display for Duration {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [size, minute, hour] = [*self, Self::MINUTE, Self::HOUR].map(|d| d.0.unsigned_abs());
        if self.0 < 0 {
            f.write_str("-")?;
        }
        if size >= hour {
            write!(f, "{}h", size / hour)?;
        }
        if size >= minute {
            write!(f, "{}m", size % hour / minute)?;
        }
        let (decimals, unit) = match size {
            1..1_000 => (0, "ns"),
            1_000..1_000_000 => (3, "\u{b5}s"),
            1_000_000..1_000_000_000 => (6, "ms"),
            _ => (9, "s"),
        };
        let (rest, scale) = (size % minute, 10_u64.pow(decimals as u32));
        let number = format!("{}.{:0decimals$}", rest / scale, rest % scale);
        write!(f, "{}{unit}", number.trim_end_matches('0').trim_end_matches('.'))
    }
}
