//! Canonical JSON.

mod values;

use liveconf_core::json::{Writer, canonicalize};
use proptest::prelude::*;
use serde_json::Value;
use values::{any_value, seeded, to_json};

fn canonical(json: &str) -> String {
    let mut writer = Writer::default();
    canonicalize(json, &mut writer).unwrap();
    writer.as_str().to_owned()
}

#[test]
fn equal_values_have_one_spelling() {
    for (json, expected) in [
        ("[1.0, 1e3, -0.0, 1.50, 1e21, 1e-7]", "[1,1000,0,1.5,1e21,1e-7]"),
        (r#""\u0041\/\ud83d\ude00\u000a""#, r#""A/😀\n""#),
        (r#"{"b":1,"a":{"x":1},"b":2,"\u0061":3}"#, r#"{"a":3,"b":2}"#),
        (r#"{"A":0,"\"":{"\t":0,"\b":0},"\n":0}"#, r#"{"\n":0,"\"":{"\b":0,"\t":0},"A":0}"#),
    ] {
        assert_eq!(canonical(json), expected);
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn the_value_is_kept(value in any_value(), seed: u64) {
        let text = canonical(&to_json(&value, seed));
        prop_assert_eq!(serde_json::from_str::<Value>(&text).unwrap(), value);
    }

    #[test]
    fn a_second_pass_changes_nothing(value in any_value(), seed: u64) {
        let text = canonical(&to_json(&value, seed));
        prop_assert_eq!(canonical(&text), text);
    }

    #[test]
    fn key_order_does_not_count(value in any_value(), seed: u64) {
        prop_assert_eq!(canonical(&to_json(&value, seed)), canonical(&value.to_string()));
    }
}
