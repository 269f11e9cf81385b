//! Wire bytes that our own encoder never writes.

use liveconf_protojson::{decode, encode};
use prost::encoding::bytes;

use crate::ALL;

fn concatenated(parts: &[&str]) -> String {
    let bytes: Vec<_> = parts.iter().flat_map(|json| encode(json, &ALL).unwrap().bytes).collect();
    decode(&bytes, &ALL).unwrap().json
}

fn field(number: u32, content: Vec<u8>) -> Vec<u8> {
    let mut out = Vec::new();
    bytes::encode(number, &content, &mut out);
    out
}

#[test]
fn repeated_occurrences_merge() {
    let first = r#"{"child":{"i32":1},"hosts":["a"],"labels":{"k":"old"},"u32":1}"#;
    let second = r#"{"child":{"u32":2},"hosts":["b"],"labels":{"k":"new"},"u32":2}"#;
    let merged = r#"{"child":{"i32":1,"u32":2},"hosts":["a","b"],"labels":{"k":"new"},"u32":2}"#;
    assert_eq!(concatenated(&[first, second]), merged);
}

#[test]
fn the_last_member_of_a_oneof_clears_the_others() {
    let parts = [r#"{"nested":{"i32":1}}"#, r#"{"exact":"a"}"#, r#"{"nested":{"u32":2}}"#];
    assert_eq!(concatenated(&parts[..2]), parts[1]);
    assert_eq!(concatenated(&parts), parts[2]);
}

#[test]
fn unknown_fields_are_listed_with_their_numbers() {
    let bytes = [field(99, vec![]), field(19, field(98, vec![1])), field(29, field(3, vec![]))];
    let decoded = decode(&bytes.concat(), &ALL).unwrap();
    assert_eq!(decoded.json, r#"{"children":[{}],"timeout":"0s"}"#);
    let listed: Vec<_> = decoded.unknown_fields.iter().map(ToString::to_string).collect();
    assert_eq!(listed, ["field 98 of children[0]", "field 3 of timeout", "field 99"]);
}

#[test]
fn malformed_bytes_are_errors() {
    let cases = [
        (vec![0x0a, 0x05, b'a'], "not valid protobuf"),
        (vec![0x00, 0x00], "not valid protobuf"),
        (field(18, field(1, vec![0xff])), "child.compiledAdapter: the string is not UTF-8"),
        (field(4, vec![1]), "i32: the wire type does not match the descriptor"),
        (field(33, field(1, b"x/y".into())), "any.@type: there is no descriptor for this type"),
    ];
    for (bytes, expected) in cases {
        assert_eq!(decode(&bytes, &ALL).unwrap_err().to_string(), expected);
    }
}

#[test]
fn deep_messages_are_refused() {
    let messages = (0..2000).fold(Vec::new(), |inner, _| field(18, inner));
    let lists = field(32, (0..2000).fold(Vec::new(), |inner, _| field(6, field(1, inner))));
    for bytes in [messages, lists] {
        assert_eq!(decode(&bytes, &ALL).unwrap_err().cause, "nested more than 100 levels deep");
    }
    let groups = vec![0x0b; 100_000];
    assert_eq!(decode(&groups, &ALL).unwrap_err().cause, "not valid protobuf");
}
