//! Which strings yaml.v2 quotes because a reader could take them for another type.

use std::sync::LazyLock;

use liveconf_yaml::{Typed, infer};
use regex::Regex;

pub(super) fn reads_as_another_type(text: &str) -> bool {
    !matches!(infer(text), Typed::Text) || is_sexagesimal(text) || is_timestamp(text)
}

/// YAML 1.1's numbers in base 60, such as `1:30`.
fn is_sexagesimal(text: &str) -> bool {
    let is_digits = |text: &str| text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'_'));
    let is_sixtieth =
        |text: &str| matches!(text.as_bytes(), [b'0'..=b'9'] | [b'0'..=b'5', b'0'..=b'9']);
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let Some((first, rest)) = whole.split_once(':') else { return false };
    first.starts_with(|rune: char| rune.is_ascii_digit())
        && is_digits(first)
        && is_digits(fraction)
        && rest.split(':').all(is_sixtieth)
}

fn is_timestamp(text: &str) -> bool {
    static SHAPE: LazyLock<Regex> = LazyLock::new(|| {
        let date = "([0-9]{4})-(0?[1-9]|1[0-2])-([0-9]{1,2})";
        let clock = "(?:[01]?[0-9]|2[0-3])(?::[0-5]?[0-9]){2}(?:[.,][0-9]+)?";
        let zone = "(?:Z|[-+](?:[01][0-9]|2[0-4]):(?:[0-5][0-9]|60))";
        Regex::new(&format!("^{date}(?:[Tt]{clock}{zone}| +{clock})?$")).expect("it is valid")
    });
    if text.as_bytes().get(4) != Some(&b'-') || !text.as_bytes()[0].is_ascii_digit() {
        return false;
    }
    SHAPE.captures(text).is_some_and(|date| {
        let [year, month, day] = date.extract().1.map(|digits| digits.parse().unwrap_or(0));
        jiff::civil::Date::new(year, month as i8, day as i8).is_ok()
    })
}
