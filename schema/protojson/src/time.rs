//! The text forms of `Duration` and `Timestamp`.

use jiff::SignedDuration;
use jiff::civil::{DateTime, date};

const EPOCH: DateTime = date(1970, 1, 1).at(0, 0, 0, 0);
const NANOS_PER_SECOND: i32 = 1_000_000_000;
/// Ten thousand years, protobuf's limit.
const MAX_DURATION_SECONDS: u64 = 315_576_000_000;

/// The two fields that both messages have.
#[derive(Clone, Copy)]
pub(crate) struct Time {
    pub seconds: i64,
    pub nanos: i32,
}

impl Time {
    /// Reads any Go duration, of which protobuf's `1.5s` is one.
    pub fn parse_duration(text: &str) -> Option<Self> {
        let sign: i32 = if text.starts_with('-') { -1 } else { 1 };
        let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
        if unsigned != "0" && !unsigned.ends_with(char::is_alphabetic) {
            return None;
        }
        let span = liveconf_core::duration::parse(unsigned).ok()?;
        (span.as_secs() <= MAX_DURATION_SECONDS).then(|| Self {
            seconds: i64::from(sign) * span.as_secs() as i64,
            nanos: sign * span.subsec_nanos() as i32,
        })
    }

    /// Reads an RFC 3339 time.
    pub fn parse_timestamp(text: &str) -> Option<Self> {
        let (local, offset) = match text.strip_suffix(['Z', 'z']) {
            Some(local) => (local, 0),
            None => {
                let (local, offset) = text.split_at_checked(text.len().checked_sub(6)?)?;
                (local, offset_seconds(offset)?)
            }
        };
        // jiff reads much more than RFC 3339, such as a bare date.
        let (whole, fraction) = local.split_once('.').unwrap_or((local, "0"));
        if !has_shape(whole, "0000-00-00T00:00:00") || !fraction.bytes().all(|b| b.is_ascii_digit())
        {
            return None;
        }
        let utc = local.parse::<DateTime>().ok()?.checked_sub(SignedDuration::from_secs(offset));
        let utc = utc.ok().filter(|utc| utc.year() >= 1)?;
        let nanos = utc.subsec_nanosecond();
        let since = utc.duration_since(EPOCH) - SignedDuration::from_nanos(nanos.into());
        Some(Self { seconds: since.as_secs(), nanos })
    }

    pub fn format_duration(self) -> Option<String> {
        let (seconds, nanos) = (self.seconds.unsigned_abs(), self.nanos.unsigned_abs());
        let signs_agree = self.seconds.signum() * i64::from(self.nanos.signum()) >= 0;
        let sign = if self.seconds < 0 || self.nanos < 0 { "-" } else { "" };
        (signs_agree && seconds <= MAX_DURATION_SECONDS && nanos < NANOS_PER_SECOND as u32)
            .then(|| format!("{sign}{seconds}{}s", fraction(nanos)))
    }

    pub fn format_timestamp(self) -> Option<String> {
        let whole = EPOCH.checked_add(SignedDuration::from_secs(self.seconds)).ok()?;
        (whole.year() >= 1 && (0..NANOS_PER_SECOND).contains(&self.nanos))
            .then(|| format!("{whole}{}Z", fraction(self.nanos as u32)))
    }
}

/// Whether `text` is like `shape`, in which `0` stands for any digit.
fn has_shape(text: &str, shape: &str) -> bool {
    let fits = |(b, wanted): (u8, u8)| match wanted {
        b'0' => b.is_ascii_digit(),
        _ => b.eq_ignore_ascii_case(&wanted),
    };
    text.len() == shape.len() && text.bytes().zip(shape.bytes()).all(fits)
}

fn offset_seconds(text: &str) -> Option<i64> {
    let clock = text.strip_prefix(['+', '-']).filter(|clock| has_shape(clock, "00:00"))?;
    let (hours, minutes): (i64, i64) = (clock[..2].parse().ok()?, clock[3..].parse().ok()?);
    let sign = if text.starts_with('-') { -1 } else { 1 };
    (hours < 24 && minutes < 60).then_some(sign * (hours * 3600 + minutes * 60))
}

/// No, three, six or nine digits, as protobuf JSON asks.
fn fraction(nanos: u32) -> String {
    match nanos {
        0 => String::new(),
        _ if nanos.is_multiple_of(1_000_000) => format!(".{:03}", nanos / 1_000_000),
        _ if nanos.is_multiple_of(1_000) => format!(".{:06}", nanos / 1_000),
        _ => format!(".{nanos:09}"),
    }
}
