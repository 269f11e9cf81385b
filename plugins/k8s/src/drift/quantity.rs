//! Gives each quantity one spelling: `0.5` and `500m` are the same, as are `1024Mi` and `1Gi`.

use serde_json::Value;

/// Each is a thousand times the one before. The server keeps nothing finer than the first.
const DECIMAL: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const BINARY: [&str; 7] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
const NANOS: u128 = 1_000_000_000;

/// What is not a quantity stays as it is.
pub fn rewrite(value: &mut Value) {
    let text = value.as_str().map_or_else(|| value.to_string(), |text| text.trim().into());
    let (sign, digits) = match text.strip_prefix('-') {
        Some(digits) => ("-", digits),
        None => ("", text.strip_prefix('+').unwrap_or(&text)),
    };
    if let Some(nanos) = parse(digits) {
        *value = format!("{sign}{}", spell(nanos)).into();
    }
}

/// In billionths, rounded up.
fn parse(text: &str) -> Option<u128> {
    let end = text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len());
    let (number, suffix) = text.split_at(end);
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let digits: u128 = format!("{whole}{fraction}").parse().ok()?;

    let position = |units: &[&str]| units.iter().position(|&unit| unit == suffix);
    let (factor, exponent) = match (position(&BINARY), position(&DECIMAL)) {
        (Some(power), _) => (1 << (10 * power), 9),
        (_, Some(power)) => (1, 3 * power as i64),
        _ => (1, i64::from(suffix.strip_prefix(['e', 'E'])?.parse::<i32>().ok()?) + 9),
    };
    let exponent = exponent - fraction.len() as i64;
    let scale = 10u128.checked_pow(exponent.unsigned_abs().try_into().ok()?)?;
    let digits = digits.checked_mul(factor)?;
    if exponent < 0 { Some(digits.div_ceil(scale)) } else { digits.checked_mul(scale) }
}

/// The shorter of the decimal and the binary spelling, which is mostly how it was written.
fn spell(nanos: u128) -> String {
    if nanos == 0 {
        return "0".into();
    }
    let decimal = in_largest_unit(nanos, 1000, &DECIMAL);
    let binary = nanos.is_multiple_of(NANOS).then(|| in_largest_unit(nanos / NANOS, 1024, &BINARY));
    binary.filter(|binary| binary.len() < decimal.len()).unwrap_or(decimal)
}

fn in_largest_unit(mut amount: u128, step: u128, units: &[&str]) -> String {
    let mut unit = 0;
    while amount.is_multiple_of(step) && unit + 1 < units.len() {
        (amount, unit) = (amount / step, unit + 1);
    }
    format!("{amount}{}", units[unit])
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn equal_amounts_get_one_spelling() {
        for (expected, spellings) in [
            ("500m", json!([0.5, "0.5", ".5", "500m", "+5e-1"])),
            ("1536Mi", json!(["1.5Gi", "1536Mi", 1_610_612_736])),
            ("1G", json!(["1000M", "1e9", "1E9"])),
            ("1E", json!(["1E", "1000P"])),
            ("-2", json!([-2, "-2000m"])),
            ("1n", json!(["0.1n"])),
            ("0", json!([0, "0Gi"])),
        ] {
            for mut value in spellings.as_array().unwrap().clone() {
                rewrite(&mut value);
                assert_eq!(value, expected);
            }
        }
    }

    #[test]
    fn what_is_no_quantity_stays() {
        for given in [json!(""), json!("1.2.3"), json!("1GB"), json!("1e99"), json!([1])] {
            let mut value = given.clone();
            rewrite(&mut value);
            assert_eq!(value, given);
        }
    }
}
