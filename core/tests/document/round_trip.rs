//! A value reads back the same, however it is written.

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::values::{any_value, seeded, shuffled, to_json};
use crate::{read, read_values};

/// Block YAML with shuffled keys and comments.
fn to_yaml(value: &Value, indent: usize, seed: u64) -> String {
    let entry = |lead: String, value| {
        format!("\n{:indent$}{lead} {}", "", to_yaml(value, indent + 2, seed))
    };
    match value {
        Value::Array(all) if !all.is_empty() => {
            all.iter().map(|it| entry("-".into(), it)).collect()
        }
        Value::Object(object) if !object.is_empty() => shuffled(object, seed)
            .into_iter()
            .map(|(key, value)| entry(format!("{}:", Value::from(key.as_str())), value))
            .collect(),
        leaf if seed.is_multiple_of(2) => format!("{leaf} # ---\n# note"),
        leaf => leaf.to_string(),
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn every_spelling_reads_back_equal(spec in any_value(), seed: u64, crlf: bool) {
        let value = json!({"apiVersion": "v1", "kind": "r", "metadata": {"name": "a"}, "spec": spec});
        let json = to_json(&value, seed);
        let flow = format!("--- {json}");
        let list = to_yaml(&json!({"kind": "List", "items": [value]}), 0, seed);
        let mut bodies = Vec::new();
        for text in [to_yaml(&value, 0, seed), json, flow, list] {
            let text = if crlf { text.replace('\n', "\r\n") } else { text };
            prop_assert_eq!(read_values(&text), Ok(vec![value.clone()]), "{}", text);
            bodies.push(read(&text).remove(0).unwrap().item().body.to_owned());
        }
        prop_assert!(bodies.iter().all(|body| *body == bodies[0]), "{:?}", bodies);
    }
}
