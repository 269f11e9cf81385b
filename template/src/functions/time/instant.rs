//! Go's `time.Time` and its arithmetic.

use jiff::Timestamp;

use super::calendar::{self, DAY_SECONDS, Reading};
use super::{Duration, Zone};

const NANOSECONDS: i128 = Duration::SECOND.0 as i128;

/// A moment, and the zone to show it in. It converts into a `time.Time` value.
///
/// As with Go's `==`, two times are equal only if their zones are too.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Time {
    unix: i64,
    nanosecond: i64,
    pub(super) zone: Zone,
}

impl Time {
    /// Go's zero time: the start of the year 1.
    pub const ZERO: Self = Self { unix: -62_135_596_800, nanosecond: 0, zone: Zone::Utc };

    /// The present, in UTC.
    pub fn now() -> Self {
        Timestamp::now().into()
    }

    /// The time so long after the start of 1970, in UTC. Go's `time.Unix` gives it in
    /// [`Zone::Local`].
    pub fn from_unix(seconds: i64, nanoseconds: i64) -> Self {
        Self::from_nanoseconds(i128::from(seconds) * NANOSECONDS + i128::from(nanoseconds))
    }

    fn from_nanoseconds(total: i128) -> Self {
        let (unix, nanosecond) = (total.div_euclid(NANOSECONDS), total.rem_euclid(NANOSECONDS));
        Self { unix: unix as i64, nanosecond: nanosecond as i64, zone: Zone::Utc }
    }

    /// The whole seconds since the start of 1970.
    pub fn unix(&self) -> i64 {
        self.unix
    }

    /// The nanoseconds since the start of 1970.
    pub fn unix_nanoseconds(&self) -> i128 {
        i128::from(self.unix) * NANOSECONDS + i128::from(self.nanosecond)
    }

    pub(super) fn nanosecond(&self) -> i64 {
        self.nanosecond
    }

    /// The same moment in another zone.
    pub fn in_zone(&self, zone: Zone) -> Self {
        Self { zone, ..*self }
    }

    /// The time a `duration` later.
    pub fn plus(&self, duration: Duration) -> Self {
        Self::from_nanoseconds(self.unix_nanoseconds() + i128::from(duration.0))
            .in_zone(self.zone.clone())
    }

    /// How long after `earlier` it is, up to about 292 years either way.
    pub fn since(&self, earlier: &Self) -> Duration {
        Duration::saturating(self.unix_nanoseconds() - earlier.unix_nanoseconds())
    }

    /// The same clock time on another date. The 31st of a shorter month falls in the next.
    pub(super) fn plus_date(&self, years: i64, months: i64, days: i64) -> Self {
        let Reading { year, month, day, .. } = self.reading();
        let (year, month) = (year.wrapping_add(years), month.wrapping_add(months));
        let wall = calendar::midnight(year, month, day.wrapping_add(days))
            .wrapping_add(self.wall().rem_euclid(DAY_SECONDS));
        Self { unix: self.zone.unix_at(wall), ..self.clone() }
    }

    pub(super) fn truncate(&self, unit: Duration) -> Self {
        self.plus(Duration(-self.past_multiple(unit)))
    }

    pub(super) fn round(&self, unit: Duration) -> Self {
        let past = self.past_multiple(unit);
        let down = past == 0 || past < unit.0 - past;
        self.plus(Duration(if down { -past } else { unit.0 - past }))
    }

    /// Multiples count from the zero time, whatever the zone.
    fn past_multiple(&self, unit: Duration) -> i64 {
        let elapsed = self.unix_nanoseconds() - Self::ZERO.unix_nanoseconds();
        elapsed.rem_euclid(unit.0.max(1).into()) as i64
    }

    fn wall(&self) -> i64 {
        self.unix.wrapping_add(self.zone.offset(self.unix))
    }

    pub(super) fn reading(&self) -> Reading {
        Reading::at(self.wall())
    }
}

impl From<Timestamp> for Time {
    fn from(timestamp: Timestamp) -> Self {
        Self::from_nanoseconds(timestamp.as_nanosecond())
    }
}
