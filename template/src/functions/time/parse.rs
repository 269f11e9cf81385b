//! Reading a time by a Go layout.

use super::calendar::{self, MONTHS, Reading, WEEKDAYS};
use super::duration::take_while;
use super::layout::{Padding, Piece, Unit, pieces, shortened};
use super::{Time, Zone};
use crate::{Error, Result};

impl Time {
    /// Reads `text` by a Go layout. It is in `zone` unless it says otherwise, as with Go's
    /// `ParseInLocation`.
    pub fn parse(layout: &[u8], text: &[u8], zone: &Zone) -> Result<Self> {
        let mut reader = Reader { text, ..Reader::default() };
        let time = reader.read(layout).and_then(|()| reader.time(zone));
        time.ok_or_else(|| Error::new("the text is not a time in that layout").quoting(text))
    }
}

/// The text that is left, and what the rest said.
#[derive(Default)]
struct Reader<'t> {
    text: &'t [u8],
    year: i64,
    month: Option<i64>,
    day: Option<i64>,
    year_day: Option<i64>,
    hour: i64,
    minute: i64,
    second: i64,
    nanosecond: i64,
    /// Whether it said AM, and whether it said PM.
    halves: [bool; 2],
    utc: bool,
    offset: Option<i64>,
    zone_name: &'t str,
}

impl<'t> Reader<'t> {
    fn read(&mut self, layout: &[u8]) -> Option<()> {
        let mut pieces = pieces(layout);
        while let Some(piece) = pieces.next() {
            self.piece(piece)?;
            // Decimals may follow the seconds even if the layout has none.
            if let Piece::Number(Unit::Second, _) = piece {
                let next = pieces.clone().find(|piece| !matches!(piece, Piece::Literal(_)));
                if !matches!(next, Some(Piece::Fraction { .. })) {
                    self.any_fraction();
                }
            }
            if let Piece::Literal(b' ') = piece {
                while let Some(Piece::Literal(b' ')) = pieces.clone().next() {
                    pieces.next();
                }
            }
        }
        self.text.is_empty().then_some(())
    }

    fn piece(&mut self, piece: Piece) -> Option<()> {
        match piece {
            Piece::Literal(b' ') => {
                let spaces = take_while(&mut self.text, |&byte| byte == b' ');
                (!spaces.is_empty() || self.text.is_empty()).then_some(())?;
            }
            Piece::Literal(byte) => self.eat(&[byte]).then_some(())?,
            Piece::Number(unit, padding) => self.number(unit, padding)?,
            Piece::MonthName { short } => self.month = Some(self.name(&MONTHS, short)? + 1),
            Piece::WeekdayName { short } => drop(self.name(&WEEKDAYS, short)?),
            Piece::HalfOfDay(words) => {
                self.halves[words.iter().position(|word| self.eat(word.as_bytes()))?] = true;
            }
            Piece::ZoneName if self.eat(b"UTC") => self.utc = true,
            Piece::ZoneName => {
                let name = self.text.split_off(..zone_name_length(self.text)?)?;
                self.zone_name = str::from_utf8(name).ok()?;
            }
            Piece::Offset { z_for_utc: true, .. } if self.eat(b"Z") => self.utc = true,
            Piece::Offset { colons, fields, .. } => {
                self.offset = Some(self.offset(colons, fields)?)
            }
            Piece::Fraction { trimmed: true, .. } => self.any_fraction(),
            Piece::Fraction { digits, .. } => {
                (self.eat(b".") || self.eat(b",")).then_some(())?;
                self.nanosecond = nanoseconds(self.text.split_off(..digits)?)?;
            }
        }
        Some(())
    }

    fn eat(&mut self, prefix: &[u8]) -> bool {
        self.text.strip_prefix(prefix).map(|rest| self.text = rest).is_some()
    }

    fn digits(&mut self, fewest: usize, most: usize) -> Option<i64> {
        let count = self.text.iter().take(most).take_while(|byte| byte.is_ascii_digit()).count();
        signed(self.text.split_off(..count).filter(|_| count >= fewest)?)
    }

    fn number(&mut self, unit: Unit, padding: Padding) -> Option<()> {
        let width = unit.width();
        if padding == Padding::Spaces {
            (1..width).for_each(|_| _ = self.eat(b" "));
        }
        let number = match (unit, padding) {
            (Unit::ShortYear, _) => signed(self.text.split_off(..width)?)?,
            (Unit::Hour, _) | (_, Padding::None | Padding::Spaces) => self.digits(1, width)?,
            (_, Padding::Zeros) => self.digits(width, width)?,
        };
        match (unit, number) {
            (Unit::Year, _) => self.year = number,
            (Unit::ShortYear, _) => self.year = number + if number >= 69 { 1900 } else { 2000 },
            (Unit::Month, 1..=12) => self.month = Some(number),
            (Unit::Day, _) => self.day = Some(number),
            (Unit::YearDay, _) => self.year_day = Some(number),
            (Unit::Hour, ..24) | (Unit::Hour12, ..=12) => self.hour = number,
            (Unit::Minute, ..60) => self.minute = number,
            (Unit::Second, ..60) => self.second = number,
            _ => return None,
        }
        Some(())
    }

    fn name(&mut self, names: &[&str], short: bool) -> Option<i64> {
        names.iter().zip(0..).find_map(|(name, index)| {
            let name = shortened(name, short);
            let (word, rest) = self.text.split_at_checked(name.len())?;
            word.eq_ignore_ascii_case(name).then(|| self.text = rest).and(Some(index))
        })
    }

    fn offset(&mut self, colons: bool, fields: usize) -> Option<i64> {
        let sign = if self.eat(b"-") { -1 } else { self.eat(b"+").then_some(1)? };
        let mut seconds = 0;
        for (index, (most, size)) in [(24, 3600), (60, 60), (60, 1)][..fields].iter().enumerate() {
            (!colons || index == 0 || self.eat(b":")).then_some(())?;
            seconds += self.digits(2, 2).filter(|field| field <= most)? * size;
        }
        Some(sign * seconds)
    }

    fn any_fraction(&mut self) {
        if let [b'.' | b',', b'0'..=b'9', ..] = self.text {
            self.text = &self.text[1..];
            let digits = take_while(&mut self.text, u8::is_ascii_digit);
            self.nanosecond = nanoseconds(digits).unwrap_or_default();
        }
    }

    /// The start of the day, if there is such a day and all that was said of it agrees.
    fn midnight(&self) -> Option<i64> {
        let midnight = match self.year_day {
            Some(year_day) => calendar::midnight(self.year, 1, year_day),
            None => calendar::midnight(self.year, self.month.unwrap_or(1), self.day.unwrap_or(1)),
        };
        let Reading { year, month, day, .. } = Reading::at(midnight);
        let agrees = |said: Option<i64>, found| said.is_none_or(|said| said == found);
        (year == self.year && agrees(self.month, month) && agrees(self.day, day))
            .then_some(midnight)
    }

    fn time(&self, zone: &Zone) -> Option<Time> {
        let hour = match (self.hour, self.halves) {
            (..12, [_, true]) => self.hour + 12,
            (12, [true, _]) => 0,
            _ => self.hour,
        };
        let wall = self.midnight()? + hour * 3600 + self.minute * 60 + self.second;
        let name = self.zone_name;
        let (unix, zone) = match self.offset {
            _ if self.utc => (wall, Zone::Utc),
            Some(offset) => {
                let unix = wall - offset;
                let same_name = name.is_empty() || zone.abbreviation(unix) == name;
                let same = same_name && zone.offset(unix) == offset;
                (unix, if same { zone.clone() } else { Zone::Fixed(name.into(), offset) })
            }
            None if name.is_empty() => (zone.unix_at(wall), zone.clone()),
            None => match zone.offset_named(name, wall) {
                Some(offset) => (wall - offset, zone.clone()),
                // Go reads the clock of an unknown zone as UTC, even for `GMT+3`.
                None => {
                    let hours = name.strip_prefix("GMT").and_then(|hours| signed(hours.as_bytes()));
                    (wall, Zone::Fixed(name.into(), hours.unwrap_or(0) * 3600))
                }
            },
        };
        Some(Time::from_unix(unix, self.nanosecond).in_zone(zone))
    }
}

fn signed(digits: &[u8]) -> Option<i64> {
    str::from_utf8(digits).ok()?.parse().ok()
}

fn nanoseconds(decimals: &[u8]) -> Option<i64> {
    let decimals = &decimals[..decimals.len().min(9)];
    Some(signed(decimals).filter(|&number| number >= 0)? * 10_i64.pow(9 - decimals.len() as u32))
}

/// How much of `text` Go takes for the name of a zone.
fn zone_name_length(text: &[u8]) -> Option<usize> {
    let signed_hours = |text: &[u8]| {
        let [b'+' | b'-', rest @ ..] = text else { return None };
        let digits = take_while(&mut &*rest, u8::is_ascii_digit);
        (signed(digits)? <= 23).then_some(1 + digits.len())
    };
    match text {
        [] | [_] | [_, _] => None,
        [b'C', b'h', b'S', b'T', ..] | [b'M', b'e', b'S', b'T', ..] => Some(4),
        [b'G', b'M', b'T', rest @ ..] => Some(3 + signed_hours(rest).unwrap_or(0)),
        [b'+' | b'-', ..] => signed_hours(text),
        _ => match take_while(&mut &*text, u8::is_ascii_uppercase) {
            name @ ([_, _, _] | [_, _, _, b'T'] | [_, _, _, _, b'T'] | b"WITA") => Some(name.len()),
            _ => None,
        },
    }
}
