//! Go's `time.Location`.

use std::sync::{Arc, LazyLock};

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::calendar::CYCLE_SECONDS;

/// As in Go, it is read once, and `TZ` names a zone or a file but holds no POSIX rule.
static LOCAL: LazyLock<TimeZone> = LazyLock::new(|| {
    let zone = match std::env::var("TZ").as_deref().map(|name| name.trim_start_matches(':')) {
        Ok(name) if !name.starts_with('/') => TimeZone::get(name),
        _ => TimeZone::try_system(),
    };
    zone.unwrap_or(TimeZone::UTC)
});

/// Where a time is shown.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Zone {
    /// UTC.
    #[default]
    Utc,
    /// The zone of the machine, or the one that `TZ` names.
    Local,
    /// A name, which may be empty, and the seconds east of UTC.
    Fixed(Arc<str>, i64),
}

impl Zone {
    /// The seconds east of UTC at a Unix time.
    pub(super) fn offset(&self, unix: i64) -> i64 {
        match self {
            Self::Utc => 0,
            Self::Local => LOCAL.to_offset(within_range(unix)).seconds().into(),
            Self::Fixed(_, offset) => *offset,
        }
    }

    /// The short name at a Unix time, such as `CEST`.
    pub(super) fn abbreviation(&self, unix: i64) -> String {
        match self {
            Self::Local => LOCAL.to_offset_info(within_range(unix)).abbreviation().into(),
            _ => self.name().into(),
        }
    }

    pub(super) fn name(&self) -> &str {
        match self {
            Self::Utc => "UTC",
            Self::Local if std::env::var_os("TZ").is_some() => LOCAL.iana_name().unwrap_or("UTC"),
            Self::Local => "Local",
            Self::Fixed(name, _) => name,
        }
    }

    pub(super) fn is_summer_time(&self, unix: i64) -> bool {
        *self == Self::Local && LOCAL.to_offset_info(within_range(unix)).dst().is_dst()
    }

    /// The Unix time at which clocks here show `wall`. Where they skip or repeat it, this makes
    /// the choice that Go makes.
    pub(super) fn unix_at(&self, wall: i64) -> i64 {
        wall.wrapping_sub(self.offset(wall.wrapping_sub(self.offset(wall))))
    }

    /// The offset that an abbreviation stands for here, preferring its meaning at `wall`.
    pub(super) fn offset_named(&self, name: &str, wall: i64) -> Option<i64> {
        // Rules go on for ever, but no zone has a history longer than this.
        const TRANSITIONS: usize = 400;
        let unix = self.unix_at(wall);
        if self.abbreviation(unix) == name {
            return Some(self.offset(unix));
        }
        let history = (*self == Self::Local).then(|| LOCAL.following(Timestamp::MIN))?;
        let first = history.take(TRANSITIONS).find(|change| change.abbreviation() == name)?;
        Some(first.offset().seconds().into())
    }
}

/// A moment that jiff can hold and that falls under the same rule.
fn within_range(unix: i64) -> Timestamp {
    Timestamp::from_second(unix).unwrap_or_else(|_| match unix {
        ..0 => Timestamp::MIN,
        _ => Timestamp::constant(unix % CYCLE_SECONDS + CYCLE_SECONDS, 0),
    })
}
