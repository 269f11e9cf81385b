//! Random JSON values, and the means to write them with their keys in any order.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::Value;

/// The same cases on every run.
pub fn seeded() -> ProptestConfig {
    ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// Numbers are in canonical form: a whole one is an integer.
pub fn any_value() -> impl Strategy<Value = Value> {
    let text = || prop_oneof!["[a-c\"\\\\\n\t #:'<-]{0,4}", "\\PC{0,8}", "yes|~|010|1e3|<<|---"];
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any::<u64>().prop_map(Value::from),
        any::<f64>()
            .prop_filter("whole", |number| number.fract() != 0.0 || number.abs() > 1e21)
            .prop_map(Value::from),
        text().prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 40, 6, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..6).prop_map(Value::from),
            prop::collection::vec((text(), inner), 0..6).prop_map(Value::from_iter),
        ]
    })
}

/// The members of an object, in an order that depends on `seed`.
pub fn shuffled(object: &serde_json::Map<String, Value>, seed: u64) -> Vec<(&String, &Value)> {
    use std::hash::BuildHasher;
    let mut members: Vec<_> = object.iter().collect();
    members.sort_by_key(|(key, _)| foldhash::quality::FixedState::with_seed(seed).hash_one(key));
    members
}

/// Loosely spaced JSON with shuffled keys.
pub fn to_json(value: &Value, seed: u64) -> String {
    use itertools::Itertools;
    match value {
        Value::Array(all) => format!("[ {} ]", all.iter().map(|it| to_json(it, seed)).join(",\t")),
        Value::Object(object) => {
            let member = |(key, value): (&String, _)| {
                format!("{}: {}", Value::from(key.as_str()), to_json(value, seed))
            };
            format!("{{{}}}", shuffled(object, seed).into_iter().map(member).join(",\n\t"))
        }
        scalar => scalar.to_string(),
    }
}
