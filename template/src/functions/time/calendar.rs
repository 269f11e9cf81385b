//! The Gregorian calendar for any year. jiff's ends at 9999, but it repeats every 400 years.

use jiff::SignedDuration;
use jiff::civil::{self, DateTime};

const CYCLE_YEARS: i64 = 400;
pub(super) const DAY_SECONDS: i64 = 86_400;
pub(super) const CYCLE_SECONDS: i64 = 146_097 * DAY_SECONDS;
const EPOCH: DateTime = civil::datetime(1970, 1, 1, 0, 0, 0, 0);

pub(super) const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
pub(super) const WEEKDAYS: [&str; 7] =
    ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

/// What a calendar and a clock show.
pub(super) struct Reading {
    pub year: i64,
    pub month: i64,
    pub day: i64,
    pub hour: i64,
    pub minute: i64,
    pub second: i64,
    /// From 0 for Sunday.
    pub weekday: i64,
    pub year_day: i64,
}

impl Reading {
    /// The reading `seconds` after that of 1970-01-01 00:00.
    pub fn at(seconds: i64) -> Self {
        let shown = EPOCH + SignedDuration::from_secs(seconds.rem_euclid(CYCLE_SECONDS));
        Self {
            year: i64::from(shown.year()) + seconds.div_euclid(CYCLE_SECONDS) * CYCLE_YEARS,
            month: shown.month().into(),
            day: shown.day().into(),
            hour: shown.hour().into(),
            minute: shown.minute().into(),
            second: shown.second().into(),
            weekday: shown.weekday().to_sunday_zero_offset().into(),
            year_day: shown.day_of_year().into(),
        }
    }
}

/// The seconds from 1970 to the start of a day. Months and days out of range carry over.
pub(super) fn midnight(year: i64, month: i64, day: i64) -> i64 {
    let months = month.wrapping_sub(1);
    let year = year.wrapping_add(months.div_euclid(12));
    let first =
        civil::date(year.rem_euclid(CYCLE_YEARS) as i16, months.rem_euclid(12) as i8 + 1, 1);
    (first.duration_since(EPOCH.date()).as_secs())
        .wrapping_add(year.div_euclid(CYCLE_YEARS).wrapping_mul(CYCLE_SECONDS))
        .wrapping_add(day.wrapping_sub(1).wrapping_mul(DAY_SECONDS))
}
