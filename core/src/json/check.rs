//! Recognises text that is canonical already, several times faster than rewriting it.
//!
//! Most bodies are, since they come from our own reader or from Go. A "no" is always safe, so the
//! rare forms (fractions, `\u` escapes, escapes in keys) are left to the full rewrite.

use super::MAX_DEPTH;

/// Every integer with this many digits fits in an `i64`.
const SAFE_DIGITS: usize = 18;

/// Whether `json` is certainly a canonical object, with none of the `reserved` keys.
pub(crate) fn is_canonical_object(json: &str, reserved: &[&str]) -> bool {
    let rest = json.as_bytes().strip_prefix(b"{").and_then(|rest| object(rest, 1, reserved));
    rest.is_some_and(<[u8]>::is_empty)
}

// Each function takes the text after the opening character, and gives the text after the value.

fn object<'a>(mut rest: &'a [u8], depth: usize, reserved: &[&str]) -> Option<&'a [u8]> {
    if let [b'}', after @ ..] = rest {
        return Some(after);
    }
    let mut previous = None;
    loop {
        let quoted = rest.strip_prefix(b"\"")?;
        let (key, after) = quoted.split_at(plain_length(quoted));
        // Keys mostly differ in their first byte, which a loop finds sooner than `memcmp`.
        let in_order = previous.is_none_or(|previous: &[u8]| previous.iter().lt(key));
        if !in_order || reserved.iter().any(|name| name.as_bytes() == key) {
            return None;
        }
        previous = Some(key);
        match value(after.strip_prefix(b"\":")?, depth)? {
            [b',', after @ ..] => rest = after,
            [b'}', after @ ..] => return Some(after),
            _ => return None,
        }
    }
}

fn array(mut rest: &[u8], depth: usize) -> Option<&[u8]> {
    if let [b']', after @ ..] = rest {
        return Some(after);
    }
    loop {
        match value(rest, depth)? {
            [b',', after @ ..] => rest = after,
            [b']', after @ ..] => return Some(after),
            _ => return None,
        }
    }
}

#[inline]
fn value(text: &[u8], depth: usize) -> Option<&[u8]> {
    match text {
        [b'"', rest @ ..] => string(rest),
        [b'{', rest @ ..] if depth < MAX_DEPTH => object(rest, depth + 1, &[]),
        [b'[', rest @ ..] if depth < MAX_DEPTH => array(rest, depth + 1),
        // Whatever else a number holds is refused by the caller, who expects a separator.
        [b'0', rest @ ..] => Some(rest),
        [b'1'..=b'9', rest @ ..] | [b'-', b'1'..=b'9', rest @ ..] => {
            let digits = rest.iter().take(SAFE_DIGITS - 1).take_while(|byte| byte.is_ascii_digit());
            Some(&rest[digits.count()..])
        }
        _ => ["true", "false", "null"].iter().find_map(|word| text.strip_prefix(word.as_bytes())),
    }
}

fn string(mut rest: &[u8]) -> Option<&[u8]> {
    loop {
        match &rest[plain_length(rest)..] {
            [b'"', after @ ..] => return Some(after),
            [b'\\', b'"' | b'\\' | b'n' | b'r' | b't', after @ ..] => rest = after,
            _ => return None,
        }
    }
}

/// The number of bytes before the first quote, backslash or control character.
#[inline]
pub(super) fn plain_length(text: &[u8]) -> usize {
    const ONES: u64 = u64::MAX / 0xff;
    // Sets the top bit of the first byte of a word that is below `limit`, and of none before it.
    let below = |word: u64, limit: u64| word.wrapping_sub(ONES * limit) & !word & (ONES << 7);

    let (words, tail) = text.as_chunks::<8>();
    for (index, word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(*word);
        let equal_to = |byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
        let found = below(word, 0x20) | equal_to(b'"') | equal_to(b'\\');
        if found != 0 {
            return index * 8 + found.trailing_zeros() as usize / 8;
        }
    }
    words.len() * 8 + tail.iter().take_while(|byte| !matches!(byte, ..0x20 | b'"' | b'\\')).count()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::json::{Writer, canonicalize};

    const SAMPLE: &str = r#"{"a":[0,-12,{"":null,"b":"é\n\"long enough for a word"},[]],"ab":true,"b":{"c":123456789012345678}}"#;

    #[test]
    fn usual_text_is_recognised_within_the_limits() {
        assert!(is_canonical_object(SAMPLE, &["c"]));
        assert!(!is_canonical_object(SAMPLE, &["ab"]));
        let nested = |depth| format!("{{\"a\":{}{}}}", "[".repeat(depth), "]".repeat(depth));
        assert!(is_canonical_object(&nested(MAX_DEPTH - 1), &[]));
        assert!(!is_canonical_object(&nested(MAX_DEPTH), &[]));
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 20_000,
            rng_seed: RngSeed::Fixed(3),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn what_is_recognised_is_what_the_rewrite_gives(
            edits in prop::collection::vec((0..90usize, 0..3usize, r#"[-09.eab{}\[\]",:\\/u \t\x1f\x7f]{0,3}"#), 1..3),
        ) {
            let mut text: Vec<char> = SAMPLE.chars().collect();
            for (at, removed, inserted) in edits {
                text.splice(at..at + removed, inserted.chars());
            }
            let text = String::from_iter(text);
            if is_canonical_object(&text, &[]) {
                let mut writer = Writer::default();
                prop_assert!(canonicalize(&text, &mut writer).is_ok());
                prop_assert_eq!(writer.as_str(), text);
            }
        }
    }
}
