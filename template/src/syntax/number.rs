//! The values of number literals.

use crate::{Value, types};

/// The value that a number has when no parameter gives it a type. An integer too large for `int`
/// comes back as a `uint64`.
pub fn parse(text: &str) -> Option<Value> {
    if let Some(sum) = text.strip_suffix('i') {
        return complex(sum);
    }
    let Some(number) = integer(text) else {
        return text.contains(['.', 'e', 'E', 'p', 'P']).then(|| float(text))?.map(Value::Float);
    };
    // Go takes the `e` of a signed hexadecimal integer for an exponent, and makes it a float.
    let is_signed = text.starts_with(['+', '-']);
    match i64::try_from(number) {
        Ok(number) if is_signed && text.contains(['e', 'E']) => Some(Value::Float(number as f64)),
        Ok(number) => Some(Value::int(number)),
        Err(_) if is_signed => None,
        Err(_) => Some(Value::Uint(number.try_into().ok()?, &types::UINT64)),
    }
}

fn complex(sum: &str) -> Option<Value> {
    if let Some(imaginary) = float(sum) {
        return Some(Value::Complex(0.0, imaginary));
    }
    let mut halves = sum.match_indices(['+', '-']).map(|(sign, _)| sum.split_at(sign));
    halves.find_map(|(real, imaginary)| Some(Value::Complex(float(real)?, float(imaginary)?)))
}

/// A number's sign, the radix that its prefix names, and the rest without underscores.
fn split(text: &str) -> Option<(bool, u32, std::borrow::Cow<'_, str>)> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        _ => (10, unsigned),
    };
    let is_digit = |character: char| character.is_digit(radix);
    for (at, _) in digits.match_indices('_') {
        let follows_prefix = at == 0 && radix != 10;
        if !(follows_prefix || digits[..at].ends_with(is_digit))
            || !digits[at + 1..].starts_with(is_digit)
        {
            return None;
        }
    }
    let digits = if digits.contains('_') { digits.replace('_', "").into() } else { digits.into() };
    Some((text.starts_with('-'), radix, digits))
}

/// An integer in the radix that its prefix names.
pub fn integer(text: &str) -> Option<i128> {
    let (negative, radix, digits) = split(text).filter(|(.., digits)| !digits.starts_with('+'))?;
    let radix = if radix == 10 && digits.starts_with('0') { 8 } else { radix };
    let magnitude = i128::from(u64::from_str_radix(&digits, radix).ok()?);
    Some(if negative { -magnitude } else { magnitude })
}

/// A finite float, decimal or hexadecimal.
pub fn float(text: &str) -> Option<f64> {
    let (negative, radix, digits) = split(text)?;
    let magnitude = match radix {
        10 if !digits.starts_with(['+', '-']) => digits.parse().ok()?,
        16 => hexadecimal_float(&digits)?,
        _ => return None,
    };
    magnitude.is_finite().then_some(if negative { -magnitude } else { magnitude })
}

fn hexadecimal_float(text: &str) -> Option<f64> {
    let (mantissa, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    if whole.is_empty() && fraction.is_empty() {
        return None;
    }
    let mut exponent = exponent.parse::<f64>().ok()? - 4.0 * fraction.len() as f64;
    let mut bits = 0_u64;
    for digit in whole.chars().chain(fraction.chars()) {
        let digit = u64::from(digit.to_digit(16)?);
        if bits >> 60 == 0 {
            bits = bits << 4 | digit;
        } else {
            // Digits that do not fit matter only to rounding.
            bits |= u64::from(digit != 0);
            exponent += 4.0;
        }
    }
    // Two steps, because the power alone may be out of range when the product is not.
    let half = (exponent.clamp(-2000.0, 2000.0) / 2.0).floor();
    Some(bits as f64 * half.exp2() * (exponent.clamp(-2000.0, 2000.0) - half).exp2())
}
