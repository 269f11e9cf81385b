//! Floats as Go's `strconv` writes them. Libraries find the digits; this lays them out.

use std::io::Write;

use smallvec::SmallVec;

use super::number::write_decimal;
use super::spec::hex_digits;

/// No `f64` has a digit other than zero this far after the point.
const EXACT_DIGITS: usize = 1100;

/// Go's `strconv.AppendFloat`, for a `style` among `b e E f g G x X`. With no `precision` it
/// writes the fewest digits that read back the same.
pub fn write_float(out: &mut Vec<u8>, number: f64, style: u8, precision: Option<usize>) {
    if !number.is_finite() {
        let name = if number.is_nan() {
            "NaN"
        } else if number > 0.0 {
            "+Inf"
        } else {
            "-Inf"
        };
        return out.extend_from_slice(name.as_bytes());
    }
    if number.is_sign_negative() {
        out.push(b'-');
    }
    let number = number.abs();
    let letter = if style.is_ascii_uppercase() { b'E' } else { b'e' };
    match (style.to_ascii_lowercase(), precision) {
        (b'b', _) => write_binary(out, number),
        (b'x', _) => write_hex(out, number, style == b'X', precision),
        (b'e', None) => Decimal::shortest(number).write_scientific(out, letter, 0),
        (b'e', Some(places)) => {
            Decimal::rounded(number, places).write_scientific(out, letter, places)
        }
        (b'f' | b'g', None) if number < 1e6 && f64::from(number as u32) == number => {
            write_decimal(out, number as u32);
        }
        (b'f', None) => Decimal::shortest(number).write_positional(out),
        (b'f', Some(places)) => {
            let _ = write!(out, "{number:.*}", places.min(EXACT_DIGITS));
            out.resize(out.len() + places.saturating_sub(EXACT_DIGITS), b'0');
        }
        (_, None) => Decimal::shortest(number).write_general(out, letter, 6),
        (_, Some(digits)) => {
            let digits = digits.max(1);
            Decimal::rounded(number, digits - 1).write_general(out, letter, digits);
        }
    }
}

/// Significant digits without trailing zeros, and the power of ten of the first.
struct Decimal {
    digits: SmallVec<[u8; 32]>,
    exponent: i32,
}

impl Decimal {
    fn shortest(number: f64) -> Self {
        Self::read(zmij::Buffer::new().format_finite(number))
    }

    /// Rounded to `places` digits after the first.
    fn rounded(number: f64, places: usize) -> Self {
        Self::read(&format!("{number:.*e}", places.min(EXACT_DIGITS)))
    }

    fn read(text: &str) -> Self {
        let (mantissa, exponent) = text.split_once('e').unwrap_or((text, "0"));
        let whole = mantissa.find('.').unwrap_or(mantissa.len());
        let all = mantissa.trim_end_matches(['0', '.']).bytes().filter(|&byte| byte != b'.');
        let leading = all.clone().take_while(|&digit| digit == b'0').count();
        let digits: SmallVec<_> = all.skip(leading).collect();
        if digits.is_empty() {
            return Self { digits: SmallVec::from_slice(b"0"), exponent: 0 };
        }
        Self { digits, exponent: exponent.parse().unwrap_or(0) + whole as i32 - leading as i32 - 1 }
    }

    fn write_general(&self, out: &mut Vec<u8>, letter: u8, positional_digits: usize) {
        if self.exponent < -4 || i64::from(self.exponent) >= positional_digits as i64 {
            self.write_scientific(out, letter, 0);
        } else {
            self.write_positional(out);
        }
    }

    fn write_scientific(&self, out: &mut Vec<u8>, letter: u8, least_places: usize) {
        let (first, fraction) = self.digits.split_at(1);
        out.extend_from_slice(first);
        write_fraction(out, fraction, least_places);
        write_exponent(out, letter, self.exponent, true);
    }

    fn write_positional(&self, out: &mut Vec<u8>) {
        let Ok(last_whole) = usize::try_from(self.exponent) else {
            out.extend_from_slice(b"0.");
            out.resize(out.len() + self.exponent.unsigned_abs() as usize - 1, b'0');
            return out.extend_from_slice(&self.digits);
        };
        let (whole, fraction) = self.digits.split_at(self.digits.len().min(last_whole + 1));
        out.extend_from_slice(whole);
        out.resize(out.len() + last_whole + 1 - whole.len(), b'0');
        write_fraction(out, fraction, 0);
    }
}

fn write_fraction(out: &mut Vec<u8>, digits: &[u8], least_places: usize) {
    if digits.len().max(least_places) > 0 {
        out.push(b'.');
        out.extend_from_slice(digits);
        out.resize(out.len() + least_places.saturating_sub(digits.len()), b'0');
    }
}

fn write_exponent(out: &mut Vec<u8>, letter: u8, exponent: i32, two_digits: bool) {
    out.extend([letter, if exponent < 0 { b'-' } else { b'+' }]);
    if two_digits && exponent.abs() < 10 {
        out.push(b'0');
    }
    write_decimal(out, exponent.unsigned_abs());
}

/// The integer and the power of two whose product is `number`.
fn decompose(number: f64) -> (u64, i32) {
    let fraction = number.to_bits() & ((1 << 52) - 1);
    match (number.to_bits() >> 52) as i32 {
        0 => (fraction, -1074),
        biased => (fraction | 1 << 52, biased - 1075),
    }
}

fn write_binary(out: &mut Vec<u8>, number: f64) {
    let (mantissa, exponent) = decompose(number);
    write_decimal(out, mantissa);
    write_exponent(out, b'p', exponent, false);
}

fn write_hex(out: &mut Vec<u8>, number: f64, upper: bool, precision: Option<usize>) {
    const PLACES: usize = 13;
    let (mut mantissa, mut exponent) = decompose(number);
    if mantissa == 0 {
        exponent = 0;
    } else {
        let shift = mantissa.leading_zeros() - 11;
        mantissa <<= shift;
        exponent += 52 - shift as i32;
    }
    if let Some(places @ ..PLACES) = precision {
        let unit = 1 << (4 * (PLACES - places));
        let is_odd = u64::from(mantissa & unit != 0);
        mantissa = (mantissa + unit / 2 - 1 + is_odd) & !(unit - 1);
        if mantissa >> 53 != 0 {
            (mantissa, exponent) = (mantissa >> 1, exponent + 1);
        }
    }
    let digit = |place: usize| hex_digits(upper)[(mantissa >> (52 - 4 * place)) as usize & 15];
    let digits: [u8; PLACES + 1] = std::array::from_fn(digit);
    let last = digits.iter().rposition(|&digit| digit != b'0').unwrap_or(0);
    out.extend([b'0', if upper { b'X' } else { b'x' }, digits[0]]);
    write_fraction(out, &digits[1..=last], precision.unwrap_or(0));
    write_exponent(out, if upper { b'P' } else { b'p' }, exponent, true);
}
