//! Times and durations.

use super::convert::clamped_decimal;
use crate::time::{Duration, Time, Zone};
use crate::{Functions, Value, types};

pub(super) fn register(functions: &mut Functions) {
    declare! { functions:
        "ago" => ago,
        "duration" => duration_of_seconds,
        "durationRound" => in_largest_unit,
        "mustDateModify" | "must_date_modify" => |change: &[u8], time: &Time| {
            Duration::parse(change).map(|change| time.plus(change))
        },
        "toDate" => |layout: &[u8], text: &[u8]| {
            Time::parse(layout, text, &Zone::Local).unwrap_or(Time::ZERO)
        },
        "mustToDate" => |layout: &[u8], text: &[u8]| Time::parse(layout, text, &Zone::Local),
        "unixEpoch" => |time: &Time| time.unix().to_string(),
    }
}

fn elapsed(time: &Value) -> Duration {
    time.as_object().map_or(Duration(0), |time| Time::now().since(time))
}

fn ago(time: &Value) -> String {
    let elapsed = match *time {
        Value::Int(unix, ty) if *ty == types::INT || *ty == types::INT64 => {
            Time::now().since(&Time::from_unix(unix, 0))
        }
        _ => elapsed(time),
    };
    elapsed.round(Duration::SECOND).to_string()
}

/// Sprig reads a string or an `int64` here, but takes an `int` for zero.
fn duration_of_seconds(seconds: &Value) -> String {
    let seconds = match seconds {
        Value::Str(digits) => clamped_decimal(digits),
        &Value::Int(seconds, ty) if *ty == types::INT64 => seconds,
        _ => 0,
    };
    Duration(seconds.wrapping_mul(Duration::SECOND.0)).to_string()
}

/// Counts the largest unit that the duration exceeds, so exactly an hour is `60m`.
fn in_largest_unit(duration: &Value) -> String {
    const DAY: i64 = 24 * Duration::HOUR.0;
    const UNITS: [(i64, &str); 6] = [
        (365 * DAY, "y"),
        (30 * DAY, "mo"),
        (DAY, "d"),
        (Duration::HOUR.0, "h"),
        (Duration::MINUTE.0, "m"),
        (Duration::SECOND.0, "s"),
    ];
    let Duration(nanoseconds) = match duration {
        Value::Str(text) => Duration::parse(text).unwrap_or_default(),
        &Value::Int(nanoseconds, ty) if *ty == types::INT64 => Duration(nanoseconds),
        _ => elapsed(duration),
    };
    let size = nanoseconds.saturating_abs();
    let unit = UNITS.iter().find(|(unit, _)| size > *unit);
    unit.map_or_else(|| "0s".into(), |(unit, name)| format!("{}{name}", size / unit))
}
