//! Durations as Go writes them.

use std::time::Duration;

const EXPECTED: &str = "expected a duration such as 500ms, 30s or 1m30s";

/// Reads a run of numbers with units, such as `1m30s`, or a bare number of seconds.
pub fn parse(text: &str) -> Result<Duration, &'static str> {
    let is_numeric = |c: char| c.is_ascii_digit() || c == '.';
    if text.chars().all(is_numeric) {
        return term(text, "s").ok_or(EXPECTED);
    }
    let (mut total, mut rest) = (Duration::ZERO, text);
    while !rest.is_empty() {
        let (number, after) = rest.split_at(rest.find(|c| !is_numeric(c)).ok_or(EXPECTED)?);
        let (unit, after) = after.split_at(after.find(is_numeric).unwrap_or(after.len()));
        total = term(number, unit).and_then(|term| total.checked_add(term)).ok_or(EXPECTED)?;
        rest = after;
    }
    Ok(total)
}

/// Counts in whole nanoseconds, because a float cannot hold those of a long duration.
fn term(number: &str, unit: &str) -> Option<Duration> {
    let unit: u128 = match unit {
        "ns" => 1,
        "us" | "µs" | "μs" => 1_000,
        "ms" => 1_000_000,
        "s" => 1_000_000_000,
        "m" => 60_000_000_000,
        "h" => 3_600_000_000_000,
        _ => return None,
    };
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    if whole.len() + fraction.len() == 0 || fraction.contains('.') {
        return None;
    }
    let whole: u64 = if whole.is_empty() { 0 } else { whole.parse().ok()? };
    let part =
        fraction.bytes().rfold(0, |rest, digit| (u128::from(digit - b'0') * unit + rest) / 10);
    let nanos = u128::from(whole) * unit + part;
    (nanos <= Duration::MAX.as_nanos()).then(|| Duration::from_nanos_u128(nanos))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_units_fractions_and_bare_seconds() {
        let cases = [("500ms", 500), ("1m30s", 90_000), ("1.5h", 5_400_000), ("2", 2000), ("0", 0)];
        for (text, millis) in cases {
            assert_eq!(parse(text), Ok(Duration::from_millis(millis)), "{text}");
        }
    }

    #[test]
    fn keeps_every_nanosecond() {
        assert_eq!(
            parse("315576000000.999999999s"),
            Ok(Duration::new(315_576_000_000, 999_999_999))
        );
    }

    #[test]
    fn refuses_all_else() {
        for text in ["", "s", "-1s", "1m30", "1d", "1 s", "1.2.3s", "inf", "99999999999999999999h"]
        {
            assert_eq!(parse(text), Err(EXPECTED), "{text}");
        }
    }
}
