//! The values of options. Each error says what was expected, and the caller names the option.

use std::ops::RangeInclusive;
use std::time::Duration;

/// No timer is set further ahead than this, so that adding to the clock cannot overflow.
const LONGEST: Duration = Duration::from_hours(24 * 365);

/// The data that the host already has for a selector.
#[derive(Clone, Copy, PartialEq)]
pub enum Kept {
    /// It was right when the host last heard.
    Current,
    /// It is from before the server lost its state.
    Stale,
}

/// The selector parameter `kept`.
pub fn kept(text: &str) -> Result<Kept, String> {
    match text {
        "true" => Ok(Kept::Current),
        "stale" => Ok(Kept::Stale),
        _ => Err("expected true or stale".into()),
    }
}

/// A boolean, in any of the spellings that Go accepts.
pub fn flag(text: &str) -> Result<bool, String> {
    match text.to_ascii_lowercase().as_str() {
        "1" | "t" | "true" => Ok(true),
        "0" | "f" | "false" => Ok(false),
        _ => Err("expected true or false".into()),
    }
}

/// A duration such as `1m30s`.
pub fn duration(text: &str) -> Result<Duration, String> {
    Ok(liveconf_core::duration::parse(text)?.min(LONGEST))
}

/// A duration, where zero means that there is no limit.
pub fn time_limit(text: &str) -> Result<Duration, String> {
    duration(text).map(|limit| if limit.is_zero() { LONGEST } else { limit })
}

/// A whole number within a range.
pub fn number(text: &str, range: RangeInclusive<usize>) -> Result<usize, String> {
    let number = text.parse().ok().filter(|number| range.contains(number));
    number.ok_or_else(|| format!("expected a number from {} to {}", range.start(), range.end()))
}

/// A count, where zero means that there is no limit.
pub fn count_limit(text: &str) -> Result<usize, String> {
    let limit = number(text, 0..=u32::MAX as usize)?;
    Ok(if limit == 0 { usize::MAX } else { limit })
}
