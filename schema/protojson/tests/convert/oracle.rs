//! Seeded random messages, compared with prost-reflect's own JSON mapping.

use fastrand::Rng;
use liveconf_core::json::{Writer, canonicalize};
use liveconf_protojson::{decode, encode};
use prost::Message;
use prost_reflect::{DynamicMessage, FieldDescriptor, Kind, MessageDescriptor};
use serde_json::{Map, Value, json};

use crate::ALL;

fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}

fn text(rng: &mut Rng) -> String {
    pick(rng, &["", "a", "é\"\n", "\u{1f600}"]).repeat(pick(rng, &[1, 1, 2, 70]))
}

fn free_form(rng: &mut Rng, depth: u32) -> Value {
    match rng.u32(..if depth == 0 { 4 } else { 6 }) {
        0 => Value::Null,
        1 => rng.bool().into(),
        2 => (f64::from(rng.i32(..)) / 4.0).into(),
        3 => text(rng).into(),
        4 => (0..rng.u32(..3)).map(|_| free_form(rng, depth - 1)).collect(),
        _ => (0..rng.u32(..3)).map(|_| (text(rng), free_form(rng, depth - 1))).collect(),
    }
}

fn single(rng: &mut Rng, kind: &Kind, depth: u32) -> Value {
    let shift = rng.u32(..32);
    match kind {
        Kind::String => text(rng).into(),
        Kind::Bytes => pick(rng, &["", "AA==", "+/8="]).into(),
        Kind::Bool => rng.bool().into(),
        Kind::Int32 | Kind::Sint32 | Kind::Sfixed32 => (rng.i32(..) >> shift).into(),
        Kind::Uint32 | Kind::Fixed32 => (rng.u32(..) >> shift).into(),
        Kind::Int64 | Kind::Sint64 | Kind::Sfixed64 => (rng.i64(..) >> (2 * shift)).into(),
        Kind::Uint64 | Kind::Fixed64 => (rng.u64(..) >> (2 * shift)).to_string().into(),
        Kind::Float | Kind::Double => json!(rng.f64() * pick(rng, &[0.0, -1.0, 1e-9, 1e5, 1e30])),
        Kind::Enum(_) => pick(rng, &[json!("REPLACE"), json!("APPEND"), json!(1), json!(-5)]),
        Kind::Message(inner) => message(rng, inner, depth),
    }
}

fn field(rng: &mut Rng, field: &FieldDescriptor, depth: u32) -> Value {
    match field.kind() {
        Kind::Message(entry) if field.is_map() => (0..rng.u32(..3))
            .map(|_| {
                let key = single(rng, &entry.map_entry_key_field().kind(), depth);
                let key = key.as_str().map_or(key.to_string(), Into::into);
                (key, single(rng, &entry.map_entry_value_field().kind(), depth))
            })
            .collect(),
        kind if field.is_list() => (0..rng.u32(..3)).map(|_| single(rng, &kind, depth)).collect(),
        kind => single(rng, &kind, depth),
    }
}

fn message(rng: &mut Rng, descriptor: &MessageDescriptor, depth: u32) -> Value {
    let fraction = pick(rng, &["", ".5", ".000012", ".123456789"]);
    match descriptor.name() {
        "Duration" => format!("{}{fraction}s", rng.i32(..)).into(),
        "Timestamp" => format!("{:04}-02-28T23:59:59{fraction}-02:30", rng.u32(1..9999)).into(),
        "Struct" => json!({ text(rng): free_form(rng, 2) }),
        "Value" => free_form(rng, 2),
        "BoolValue" => rng.bool().into(),
        "Int64Value" => rng.i64(-1..2).into(),
        "FieldMask" => "fooBar.baz,a".into(),
        "Legacy" => json!({ "id": rng.i32(..), "entry": [{ "text": text(rng) }] }),
        "Any" => {
            let mut packed = message(rng, &ALL, 0);
            packed["@type"] = "type.googleapis.com/test.All".into();
            packed["i32"] = 1.into();
            packed
        }
        _ => {
            let (mut members, mut has_match) = (Map::new(), false);
            for each in descriptor.fields().filter(|_| depth > 0) {
                let is_match = each.containing_oneof().is_some_and(|oneof| oneof.name() == "match");
                if rng.u32(..3) == 0 && !(is_match && has_match) {
                    has_match |= is_match;
                    let name = pick(rng, &[each.name(), each.json_name()]).into();
                    members.insert(name, field(rng, &each, depth - 1));
                }
            }
            members.into()
        }
    }
}

fn canonical(json: &str) -> String {
    let mut writer = Writer::default();
    canonicalize(json, &mut writer).unwrap();
    writer.as_str().into()
}

#[test]
fn both_directions_agree_with_prost_reflect() {
    for seed in 0..500 {
        let json = message(&mut Rng::with_seed(seed), &ALL, 3);
        let theirs = DynamicMessage::deserialize(ALL.clone(), &json).unwrap();
        let expected = canonical(&serde_json::to_string(&theirs).unwrap());

        let encoded = encode(&json.to_string(), &ALL).unwrap();
        let ours = DynamicMessage::decode(ALL.clone(), &*encoded.bytes).unwrap();
        assert_eq!(canonical(&serde_json::to_string(&ours).unwrap()), expected, "seed {seed}");
        for bytes in [theirs.encode_to_vec(), encoded.bytes] {
            assert_eq!(decode(&bytes, &ALL).unwrap().json, expected, "seed {seed}");
        }
    }
}

#[test]
fn damaged_bytes_give_an_error_or_canonical_json() {
    let mut rng = Rng::with_seed(1);
    let mut survivors = 0;
    for _ in 0..200 {
        let whole = encode(&message(&mut rng, &ALL, 2).to_string(), &ALL).unwrap().bytes;
        for _ in 0..20.min(whole.len()) {
            let mut bytes = whole.clone();
            bytes[rng.usize(..whole.len())] = rng.u8(..);
            if let Ok(decoded) = decode(&bytes, &ALL) {
                assert_eq!(decoded.json, canonical(&decoded.json));
                survivors += 1;
            }
        }
    }
    assert!(survivors > 100, "{survivors}");
}
