//! Writing a time by a Go layout, which shows how `Mon Jan 2 15:04:05 MST 2006` would be written.

use super::Time;
use super::calendar::{MONTHS, Reading, WEEKDAYS};

/// The layout of RFC 3339, to the second.
pub const RFC3339: &[u8] = b"2006-01-02T15:04:05Z07:00";
/// The layout of RFC 3339 with as many decimals as it takes, which is a time's form in JSON.
pub const RFC3339_NANO: &[u8] = b"2006-01-02T15:04:05.999999999Z07:00";
/// The layout that a time prints in.
pub(super) const PRINTED: &[u8] = b"2006-01-02 15:04:05.999999999 -0700 MST";

#[derive(Clone, Copy)]
pub(super) enum Piece {
    Literal(u8),
    Number(Unit, Padding),
    MonthName {
        short: bool,
    },
    WeekdayName {
        short: bool,
    },
    /// The words for before and after noon.
    HalfOfDay([&'static str; 2]),
    ZoneName,
    /// One to three `fields` of two digits.
    Offset {
        z_for_utc: bool,
        colons: bool,
        fields: usize,
    },
    Fraction {
        separator: u8,
        digits: usize,
        trimmed: bool,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Unit {
    Year,
    ShortYear,
    Month,
    Day,
    YearDay,
    Hour,
    Hour12,
    Minute,
    Second,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Padding {
    None,
    Spaces,
    Zeros,
}

impl Unit {
    pub fn width(self) -> usize {
        match self {
            Self::Year => 4,
            Self::YearDay => 3,
            _ => 2,
        }
    }

    fn of(self, reading: &Reading) -> i64 {
        match self {
            Self::Year => reading.year,
            Self::ShortYear => reading.year.max(0) % 100,
            Self::Month => reading.month,
            Self::Day => reading.day,
            Self::YearDay => reading.year_day,
            Self::Hour => reading.hour,
            Self::Hour12 => (reading.hour + 11) % 12 + 1,
            Self::Minute => reading.minute,
            Self::Second => reading.second,
        }
    }
}

pub(super) fn pieces(mut layout: &[u8]) -> impl Iterator<Item = Piece> + Clone {
    std::iter::from_fn(move || {
        let literal = (Piece::Literal(*layout.first()?), 1);
        let (piece, length) = field_at(layout).unwrap_or(literal);
        layout = &layout[length..];
        Some(piece)
    })
}

/// The field that `layout` starts with, and its length.
fn field_at(layout: &[u8]) -> Option<(Piece, usize)> {
    const BY_DIGIT: [Unit; 6] =
        [Unit::Month, Unit::Day, Unit::Hour12, Unit::Minute, Unit::Second, Unit::ShortYear];
    let by_digit = |digit: &u8| BY_DIGIT[usize::from(digit - b'1')];
    let starts = |text: &str| layout.starts_with(text.as_bytes());
    let word = |text: &str| starts(text) && !layout.get(3).is_some_and(u8::is_ascii_lowercase);
    Some(match layout {
        _ if starts("January") => (Piece::MonthName { short: false }, 7),
        _ if word("Jan") => (Piece::MonthName { short: true }, 3),
        _ if starts("Monday") => (Piece::WeekdayName { short: false }, 6),
        _ if word("Mon") => (Piece::WeekdayName { short: true }, 3),
        _ if starts("MST") => (Piece::ZoneName, 3),
        _ if starts("PM") => (Piece::HalfOfDay(["AM", "PM"]), 2),
        _ if starts("pm") => (Piece::HalfOfDay(["am", "pm"]), 2),
        _ if starts("2006") => (Piece::Number(Unit::Year, Padding::Zeros), 4),
        _ if starts("15") => (Piece::Number(Unit::Hour, Padding::Zeros), 2),
        _ if starts("002") => (Piece::Number(Unit::YearDay, Padding::Zeros), 3),
        _ if starts("__2") => (Piece::Number(Unit::YearDay, Padding::Spaces), 3),
        _ if starts("_2") && !starts("_2006") => (Piece::Number(Unit::Day, Padding::Spaces), 2),
        [b'0', digit @ b'1'..=b'6', ..] => (Piece::Number(by_digit(digit), Padding::Zeros), 2),
        [digit @ b'1'..=b'5', ..] => (Piece::Number(by_digit(digit), Padding::None), 1),
        [sign @ (b'-' | b'Z'), rest @ ..] => {
            let forms = ["070000", "07:00:00", "0700", "07:00", "07"];
            let form = forms.iter().find(|form| rest.starts_with(form.as_bytes()))?;
            let (colons, fields) =
                (form.contains(':'), form.bytes().filter(u8::is_ascii_digit).count() / 2);
            (Piece::Offset { z_for_utc: *sign == b'Z', colons, fields }, 1 + form.len())
        }
        &[separator @ (b'.' | b','), digit @ (b'0' | b'9'), ..] => {
            let digits = layout[1..].iter().take_while(|&&other| other == digit).count();
            if layout.get(1 + digits).is_some_and(u8::is_ascii_digit) {
                return None;
            }
            (Piece::Fraction { separator, digits, trimmed: digit == b'9' }, 1 + digits)
        }
        _ => return None,
    })
}

pub(super) fn shortened(name: &str, short: bool) -> &[u8] {
    &name.as_bytes()[..if short { 3 } else { name.len() }]
}

impl Time {
    /// Writes it by a Go layout.
    pub fn format(&self, layout: &[u8]) -> Vec<u8> {
        let (reading, offset) = (self.reading(), self.zone.offset(self.unix()));
        let mut out = Vec::with_capacity(layout.len() + 16);
        for piece in pieces(layout) {
            match piece {
                Piece::Literal(byte) => out.push(byte),
                Piece::Number(unit, padding) => {
                    write_number(&mut out, unit.of(&reading), unit.width(), padding);
                }
                Piece::MonthName { short } => {
                    out.extend(shortened(MONTHS[reading.month as usize - 1], short));
                }
                Piece::WeekdayName { short } => {
                    out.extend(shortened(WEEKDAYS[reading.weekday as usize], short));
                }
                Piece::HalfOfDay(words) => out.extend(words[reading.hour as usize / 12].bytes()),
                Piece::ZoneName => match self.zone.abbreviation(self.unix()).as_bytes() {
                    [] => write_offset(&mut out, offset, false, 2),
                    name => out.extend(name),
                },
                Piece::Offset { z_for_utc: true, .. } if offset == 0 => out.push(b'Z'),
                Piece::Offset { colons, fields, .. } => {
                    write_offset(&mut out, offset, colons, fields)
                }
                Piece::Fraction { separator, digits, trimmed } => {
                    let all = format!("{:09}", self.nanosecond());
                    let shown = &all[..digits.min(9)];
                    let shown = if trimmed { shown.trim_end_matches('0') } else { shown };
                    if !shown.is_empty() {
                        out.push(separator);
                        out.extend(shown.bytes());
                    }
                }
            }
        }
        out
    }
}

fn write_number(out: &mut Vec<u8>, number: i64, width: usize, padding: Padding) {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(number.unsigned_abs());
    out.extend((number < 0).then_some(b'-'));
    if padding != Padding::None {
        let filler = if padding == Padding::Zeros { b'0' } else { b' ' };
        out.resize(out.len() + width.saturating_sub(digits.len()), filler);
    }
    out.extend(digits.bytes());
}

fn write_offset(out: &mut Vec<u8>, offset: i64, colons: bool, fields: usize) {
    // Go takes the sign from the minutes, so less than a minute west shows it on the seconds.
    let west = offset <= -60;
    out.push(if west { b'-' } else { b'+' });
    let size = if west { -offset } else { offset };
    for (index, field) in [size / 3600, size / 60 % 60, size % 60][..fields].iter().enumerate() {
        out.extend((colons && index > 0).then_some(b':'));
        write_number(out, *field, 2, Padding::Zeros);
    }
}
