//! The verbs for numbers. Each `write_` method returns `false` if the verb is not one of its own.

use std::io::Write;

use super::float::write_float;
use super::spec::{Spec, hex_digits, insert_run};
use super::text::{is_printable, push_char, quote_with};

#[inline]
pub(super) fn write_decimal(out: &mut Vec<u8>, number: impl itoa::Integer) {
    out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
}

impl Spec {
    pub fn write_integer(&self, out: &mut Vec<u8>, number: i128) -> bool {
        let character = || u32::try_from(number).ok().and_then(char::from_u32);
        let or_replacement = || character().unwrap_or(char::REPLACEMENT_CHARACTER);
        match self.verb {
            'v' | 'd' => self.write_in_base(out, number, 10),
            'b' => self.write_in_base(out, number, 2),
            'o' | 'O' => self.write_in_base(out, number, 8),
            'x' | 'X' => self.write_in_base(out, number, 16),
            'c' => self.padded(out, |out| push_char(out, or_replacement())),
            'q' => self.padded(out, |out| {
                quote_with(
                    out,
                    or_replacement().encode_utf8(&mut [0; 4]).as_bytes(),
                    b'\'',
                    self.plus,
                );
            }),
            'U' => self.without_zeros().padded(out, |out| {
                let start = out.len() + 2;
                let _ = write!(out, "U+{:04X}", number as u64);
                let missing = self.precision.unwrap_or(0).saturating_sub(out.len() - start);
                insert_run(out, start, b'0', missing);
                if let Some(shown) = character().filter(|&c| self.sharp && is_printable(c)) {
                    let _ = write!(out, " '{shown}'");
                }
            }),
            _ => return false,
        }
        true
    }

    /// Lower-case hexadecimal, as addresses and unsigned numbers in Go syntax are written.
    pub fn write_address(&self, out: &mut Vec<u8>, address: u64, prefixed: bool) {
        Self { verb: 'x', sharp: prefixed, ..*self }.write_in_base(out, address.into(), 16);
    }

    fn write_in_base(&self, out: &mut Vec<u8>, number: i128, base: u64) {
        let sign = self.sign(number < 0);
        let least_digits = match self.precision {
            Some(0) if number == 0 => return self.without_zeros().write_padded(out, b""),
            Some(precision) => precision,
            None if self.pads_with_zeros() => self.width.saturating_sub(sign.iter().len()),
            None => 0,
        };
        let magnitude = number.unsigned_abs() as u64;
        self.without_zeros().padded(out, |out| {
            out.extend(sign);
            match self.verb {
                'O' => out.extend(b"0o"),
                'b' | 'x' | 'X' if self.sharp => out.extend([b'0', self.verb as u8]),
                _ => {}
            }
            let start = out.len();
            if base == 10 {
                write_decimal(out, magnitude);
            } else {
                let places = (0..=magnitude.checked_ilog(base).unwrap_or(0)).rev();
                let digit = |place: u32| (magnitude >> (place * base.ilog2())) & (base - 1);
                out.extend(places.map(|place| hex_digits(self.verb == 'X')[digit(place) as usize]));
            }
            let octal_mark = usize::from(base == 8 && self.sharp && magnitude != 0);
            let zeros = least_digits.saturating_sub(out.len() - start).max(octal_mark);
            insert_run(out, start, b'0', zeros);
        });
    }

    /// The `strconv` style of the verb, and its precision when none is given.
    fn float_style(&self) -> Option<(u8, Option<usize>)> {
        match self.verb {
            'v' => Some((b'g', None)),
            'b' | 'g' | 'G' | 'x' | 'X' => Some((self.verb as u8, None)),
            'e' | 'E' => Some((self.verb as u8, Some(6))),
            'f' | 'F' => Some((b'f', Some(6))),
            _ => None,
        }
    }

    pub fn write_float(&self, out: &mut Vec<u8>, number: f64) -> bool {
        let Some((style, default_precision)) = self.float_style() else { return false };
        let sign = self.sign(number.is_sign_negative() && !number.is_nan());
        self.without_zeros().padded(out, |out| {
            let start = out.len();
            out.extend(sign.or(number.is_infinite().then_some(b'+')));
            if !number.is_finite() {
                return out.extend(if number.is_nan() { b"NaN" } else { b"Inf" });
            }
            let digits = out.len();
            write_float(out, number.abs(), style, self.precision.or(default_precision));
            if self.sharp && style != b'b' {
                self.keep_point_and_zeros(out, digits, style);
            }
            if self.pads_with_zeros() {
                insert_run(out, digits, b'0', self.width.saturating_sub(out.len() - start));
            }
        });
        true
    }

    /// What `#` does to the float that begins at `start`.
    fn keep_point_and_zeros(&self, out: &mut Vec<u8>, start: usize, style: u8) {
        let markers = if matches!(style, b'x' | b'X') { b"pP" } else { b"eE" };
        let length = out[start..].iter().take_while(|byte| !markers.contains(byte)).count();
        let exponent = out.split_off(start + length);
        let mantissa = &out[start..];
        let digits = mantissa.iter().filter(|&&byte| byte != b'.');
        let significant =
            if mantissa == b"0" { 1 } else { digits.skip_while(|&&byte| byte == b'0').count() };
        if !mantissa.contains(&b'.') {
            out.push(b'.');
        }
        if matches!(style, b'g' | b'G' | b'x') {
            out.resize(out.len() + self.precision.unwrap_or(6).saturating_sub(significant), b'0');
        }
        out.extend(exponent);
    }

    pub fn write_complex(&self, out: &mut Vec<u8>, real: f64, imaginary: f64) -> bool {
        if self.float_style().is_none() {
            return false;
        }
        out.push(b'(');
        self.write_float(out, real);
        Self { plus: true, ..*self }.write_float(out, imaginary);
        out.extend(b"i)");
        true
    }
}
