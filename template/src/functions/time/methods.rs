//! Times and durations as templates see them.

use super::calendar::{MONTHS, WEEKDAYS};
use super::layout::PRINTED;
use super::{Duration, RFC3339_NANO, Time, Zone};
use crate::call::{Argument, Parameter};
use crate::{Kind, Object, Result, Type, Value, method};

/// `time.Time`, the type of a [`Time`].
pub static TIME: Type = Type::structure("time.Time", &[])
    .string(|time, out| out.extend(formatted(time, PRINTED)))
    .marshal(|time| formatted(time, RFC3339_NANO).into())
    .methods(&[
        method!("Format", Time::format),
        method!("Unix", Time::unix),
        method!("UnixMilli", |time: &Time| unix_in(time, Duration::MILLISECOND)),
        method!("UnixMicro", |time: &Time| unix_in(time, Duration::MICROSECOND)),
        method!("UnixNano", |time: &Time| unix_in(time, Duration(1))),
        method!("UTC", |time: &Time| time.in_zone(Zone::Utc)),
        method!("Local", |time: &Time| time.in_zone(Zone::Local)),
        method!("In", |time: &Time, zone: &Zone| time.in_zone(zone.clone())),
        method!("Location", |time: &Time| Value::object(time.zone.clone())),
        method!("IsDST", |time: &Time| time.zone.is_summer_time(time.unix())),
        method!("Add", Time::plus),
        method!("AddDate", |time: &Time, years: isize, months: isize, days: isize| {
            time.plus_date(years as i64, months as i64, days as i64)
        }),
        method!("Sub", Time::since),
        method!("Truncate", Time::truncate),
        method!("Round", Time::round),
        method!("Before", |time: &Time, other: &Time| time.since(other).0 < 0),
        method!("After", |time: &Time, other: &Time| time.since(other).0 > 0),
        method!("Equal", |time: &Time, other: &Time| time.since(other).0 == 0),
        method!("Compare", |time: &Time, other: &Time| Value::int(time.since(other).0.signum())),
        method!("IsZero", |time: &Time| time.since(&Time::ZERO).0 == 0),
        method!("Year", |time: &Time| Value::int(time.reading().year)),
        method!("Month", |time: &Time| Value::Int(time.reading().month, &MONTH)),
        method!("Day", |time: &Time| Value::int(time.reading().day)),
        method!("Hour", |time: &Time| Value::int(time.reading().hour)),
        method!("Minute", |time: &Time| Value::int(time.reading().minute)),
        method!("Second", |time: &Time| Value::int(time.reading().second)),
        method!("Nanosecond", |time: &Time| Value::int(time.nanosecond())),
        method!("Weekday", |time: &Time| Value::Int(time.reading().weekday, &WEEKDAY)),
        method!("YearDay", |time: &Time| Value::int(time.reading().year_day)),
    ]);

/// `time.Duration`, the type of a [`Duration`].
pub static DURATION: Type = Type::new("time.Duration", Kind::Int("int64"))
    .string(|duration, out| out.extend(Duration(integer(duration)).to_string().bytes()))
    .methods(&[
        method!("Hours", |duration: Duration| duration.in_units(Duration::HOUR)),
        method!("Minutes", |duration: Duration| duration.in_units(Duration::MINUTE)),
        method!("Seconds", |duration: Duration| duration.in_units(Duration::SECOND)),
        method!("Milliseconds", |duration: Duration| duration.0 / Duration::MILLISECOND.0),
        method!("Microseconds", |duration: Duration| duration.0 / Duration::MICROSECOND.0),
        method!("Nanoseconds", |duration: Duration| duration.0),
        method!("Abs", |duration: Duration| Duration(duration.0.saturating_abs())),
        method!("Truncate", Duration::truncate),
        method!("Round", Duration::round),
    ]);

static MONTH: Type = Type::new("time.Month", Kind::Int("int"))
    .string(|month, out| out.extend(nth_name(&MONTHS, integer(month) - 1)));
static WEEKDAY: Type = Type::new("time.Weekday", Kind::Int("int"))
    .string(|weekday, out| out.extend(nth_name(&WEEKDAYS, integer(weekday))));
static LOCATION: Type = Type::structure("time.Location", &[]);
static LOCATION_POINTER: Type = Type::pointer("*time.Location", &LOCATION)
    .string(|zone, out| out.extend(zone.as_object().map_or("", Zone::name).bytes()));

/// The type's own zero value is an empty struct, which stands for the zero time.
fn formatted(time: &Value, layout: &[u8]) -> Vec<u8> {
    time.as_object().unwrap_or(&Time::ZERO).format(layout)
}

fn unix_in(time: &Time, unit: Duration) -> i64 {
    time.unix_nanoseconds().div_euclid(unit.0.into()) as i64
}

fn integer(value: &Value) -> i64 {
    if let Value::Int(number, _) = value { *number } else { 0 }
}

fn nth_name(names: &[&'static str], index: i64) -> &'static [u8] {
    names.get(index as usize).map_or(&[], |name| name.as_bytes())
}

impl Object for Time {
    fn ty(&self) -> &'static Type {
        &TIME
    }

    fn equals(&self, other: &Value) -> bool {
        other.as_object() == Some(self)
    }
}

impl Object for Zone {
    fn ty(&self) -> &'static Type {
        &LOCATION_POINTER
    }
}

impl From<Time> for Value {
    fn from(time: Time) -> Self {
        Self::object(time)
    }
}

impl From<Duration> for Value {
    fn from(duration: Duration) -> Self {
        Self::Int(duration.0, &DURATION)
    }
}

impl Parameter for Duration {
    type At<'a> = Self;

    fn take(argument: Argument<'_>) -> Result<Self> {
        argument.integer(&DURATION).map(Self)
    }
}
