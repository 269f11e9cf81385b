//! Writes YAML that a YAML 1.1 reader, such as kubectl's or ours, reads to the same values.
//!
//! `serde_yaml` quotes by the rules of YAML 1.2, so it leaves `yes`, `1_000` and `<<` bare, and it
//! has no way to ask for quotes. It does put any string with a control character in double quotes.
//! So a string that needs them is given a marker that starts with one, and the marker is then
//! taken out of the text.

use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;

use itertools::Itertools;
use serde_yaml::Value;

use super::text::{is_unprintable, printable};

/// In some letter case, each is a boolean, a null, or a key with a meaning of its own.
const KEYWORDS: [&str; 12] =
    ["y", "n", "yes", "no", "on", "off", "true", "false", "null", "~", "<<", "="];

/// Random, so that no data holds it.
static NONCE: LazyLock<String> =
    LazyLock::new(|| format!("{:016x}", RandomState::new().hash_one("marker")));

pub fn to_string(document: Value) -> serde_yaml::Result<String> {
    let text = serde_yaml::to_string(&marked(document))?;
    let text = text.replace(&format!(r"\0{}", *NONCE), "");
    // What the emitter left unprintable is in double quotes, where JSON's escapes are valid.
    Ok(text.split('\n').map(printable).join("\n"))
}

fn marked(value: Value) -> Value {
    match value {
        Value::String(text) if needs_quotes(&text) => format!("\0{}{text}", *NONCE).into(),
        Value::Sequence(elements) => elements.into_iter().map(marked).collect(),
        Value::Mapping(members) => Value::Mapping(
            members.into_iter().map(|(key, value)| (marked(key), marked(value))).collect(),
        ),
        other => other,
    }
}

fn needs_quotes(text: &str) -> bool {
    // Readers disagree on what is a number or a date, but all of those start alike.
    let may_be_number = text.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c));
    (may_be_number && !text.contains('\n'))
        || KEYWORDS.iter().any(|keyword| keyword.eq_ignore_ascii_case(text))
        // Outside double quotes, a line break other than `\n` may be read as `\n`.
        || text.contains(|c| c != '\n' && is_unprintable(c))
}

#[cfg(test)]
mod tests {
    use liveconf_core::document::{Budget, split};
    use liveconf_core::{Item, Resource};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::{Value as Json, json};

    use super::*;
    use crate::output::document::tree;

    /// Whatever has a meaning in YAML, to be joined in any order.
    #[rustfmt::skip]
    const PIECES: &[&str] = &[
        "y", "N", "yes", "No", "ON", "off", "true", "null", "~", "<<", "=", "0", "1", "644", "_",
        ".", "+", "-", "e", "0x", "0o", "0b", ":", ".inf", ".NaN", "2001-01-01", " ", "\n", "\n\n",
        "\r", "\t", "\0", "\\0", "\\", "\"", "'", "#", "---", "...", "|", ">", "!", "&", "*", "%",
        "@", "?", ",", "[", "{", "a", "é", "😀", "\u{7f}", "\u{85}", "\u{a0}", "\u{2028}",
        "\u{202e}", "\u{feff}",
    ];

    fn text() -> impl Strategy<Value = String> {
        prop::collection::vec(prop::sample::select(PIECES), 0..5).prop_map(|parts| parts.concat())
    }

    fn value() -> impl Strategy<Value = Json> {
        let scalar = prop_oneof![
            8 => text().prop_map(Json::from),
            1 => any::<Option<bool>>().prop_map(Json::from),
            1 => any::<i64>().prop_map(Json::from),
            1 => any::<u64>().prop_map(Json::from),
            1 => any::<f64>().prop_map(Json::from),
        ];
        scalar.prop_recursive(3, 24, 6, |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..6).prop_map(Json::from),
                prop::collection::vec((text(), inner), 0..6).prop_map(Json::from_iter),
            ]
        })
    }

    fn resource(spec: &Json) -> Resource {
        let body = json!({ "spec": spec }).to_string();
        Resource::try_from(&Item { kind: "k", name: "a", body: &body, ..Item::default() }).unwrap()
    }

    #[test]
    fn only_doubtful_strings_are_quoted() {
        let spec = json!({"<<": "0644", "on": ["yes", "web", "a\nb\n", u64::MAX]});
        assert_eq!(
            to_string(tree(&resource(&spec)).unwrap()).unwrap(),
            "kind: k\nmetadata:\n  name: a\nspec:\n  \"<<\": \"0644\"\n  \"on\":\n  - \"yes\"\n  \
             - web\n  - |\n    a\n    b\n  - 18446744073709551615\n"
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 3000,
            rng_seed: RngSeed::Fixed(11),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn any_value_reads_back(spec in value()) {
            let written = resource(&spec);
            let yaml = to_string(tree(&written).unwrap()).unwrap();
            prop_assert!(!yaml.contains(|c| c != '\n' && is_unprintable(c)), "{yaml:?}");

            let (budget, stream) = (Budget::default(), [yaml.as_str(); 2].join("---\n"));
            let documents = split(&stream).flat_map(|source| source.read(&budget));
            let read = documents.map(|read| Resource::try_from(&read.unwrap().item()).unwrap());
            prop_assert_eq!(read.collect::<Vec<_>>(), [written.clone(), written], "{}", yaml);
        }
    }
}
