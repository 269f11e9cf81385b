//! What JSON is accepted. The first tests are the behaviour of Istio's Mixer.

use liveconf_protojson::encode;

use crate::{ALL, round_trip};

#[track_caller]
fn reads(field: &str, given: &str, canonical: &str) {
    let object = |value| format!(r#"{{"{field}":{value}}}"#);
    assert_eq!(round_trip(&object(given)), object(canonical));
}

#[track_caller]
fn refuses(field: &str, values: &[&str], expected: &str) {
    for value in values {
        let error = encode(&format!(r#"{{"{field}":{value}}}"#), &ALL).unwrap_err().to_string();
        assert!(error.starts_with(expected), "{value}: {error}");
    }
}

#[test]
fn both_spellings_are_read_and_camel_case_wins() {
    for json in [
        r#"{"compiledAdapter":"a"}"#,
        r#"{"compiled_adapter":"a"}"#,
        r#"{"compiledAdapter":"a","compiled_adapter":"b"}"#,
        r#"{"compiled_adapter":"b","compiledAdapter":"a"}"#,
    ] {
        assert_eq!(round_trip(json), r#"{"compiledAdapter":"a"}"#);
    }
}

#[test]
fn unknown_fields_are_listed_by_path() {
    let encoded = encode(r#"{"a.b":1,"children":[{},{"typo":{"x":1}}]}"#, &ALL).unwrap();
    assert_eq!(encoded.unknown_fields, [r#"["a.b"]"#, "children[1].typo"]);
}

#[test]
fn an_enum_is_an_exact_name_or_a_number() {
    reads("operation", r#""APPEND""#, r#""APPEND""#);
    reads("operation", "1", r#""APPEND""#);
    reads("operation", "7", "7");
    refuses("operation", &[r#""append""#, "true"], "operation: expected one of REPLACE, APPEND");
}

#[test]
fn an_integer_may_be_quoted_and_must_be_whole() {
    reads("i32", r#""10""#, "10");
    reads("i32", "1e3", "1000");
    reads("u64", "18446744073709551615", r#""18446744073709551615""#);
    refuses("i32", &["1.5", r#""""#, "true", r#""NaN""#], "i32: expected an integer");
    refuses("i32", &["2147483648"], "i32: the integer is out of range");
    refuses("u32", &["-1"], "u32: the integer is out of range");
}

#[test]
fn a_number_is_not_a_string() {
    refuses("exact", &["5", "true", "{}"], "exact: expected a string");
}

#[test]
fn null_leaves_a_field_unset() {
    assert_eq!(round_trip(r#"{"child":null,"hosts":null,"i32":null,"timeout":null}"#), "{}");
    assert_eq!(round_trip("null"), "{}");
    reads("value", "null", "null");
    refuses("hosts", &[r#"["a",null]"#], "hosts[1]: expected a string");
}

#[test]
fn a_duration_is_any_that_go_reads() {
    let cases = [("250ms", "0.250s"), ("1h30m", "5400s"), ("-.5us", "-0.000000500s"), ("0", "0s")];
    for (given, canonical) in cases {
        reads("timeout", &format!("{given:?}"), &format!("{canonical:?}"));
    }
    let wrong = ["5", r#""5""#, r#""1d""#, r#""""#, r#""--1s""#, r#""315576000001s""#];
    refuses("timeout", &wrong, "timeout: expected a duration");
}

#[test]
fn two_members_of_a_oneof_are_an_error() {
    refuses("child", &[r#"{"exact":"a","simple":0}"#], "child.simple: `exact` is set too");
    reads("child", r#"{"exact":null,"simple":0}"#, r#"{"simple":"REPLACE"}"#);
}

#[test]
fn defaults_stay_only_where_presence_counts() {
    assert_eq!(round_trip(r#"{"flag":false,"hosts":[],"labels":{},"packed":[]}"#), "{}");
    reads("wrappedFlag", "false", "false");
    reads("maybe", "0", "0");
}

#[test]
fn a_struct_never_rounds_an_integer() {
    reads("value", "9007199254740992", "9007199254740992");
    reads("value", "1152921504606846976", "1152921504606846976");
    refuses("params", &[r#"{"a":[9007199254740993]}"#], "params.a[0]: a Struct holds numbers");
    refuses("value", &["18446744073709551615"], "value: a Struct holds numbers");
}

#[test]
fn timestamps_are_rfc_3339() {
    reads("time", r#""1970-01-01T00:30:00.5+01:00""#, r#""1969-12-31T23:30:00.500Z""#);
    reads("time", r#""9999-12-31T23:59:59Z""#, r#""9999-12-31T23:59:59Z""#);
    let wrong = [r#""2024-01-31Z""#, r#""2024-02-30T00:00:00Z""#, r#""2024-01-31T00:00:00""#];
    refuses("time", &wrong, "time: expected a time");
}

#[test]
fn bytes_floats_and_keys_have_their_forms() {
    reads("blob", r#""-_8""#, r#""+/8=""#);
    reads("single", "0.1", "0.1");
    reads("wide", r#""-Infinity""#, r#""-Infinity""#);
    refuses("single", &["1e39"], "single: the number is out of range");
    refuses("byNumber", &[r#"{"x":{}}"#], "byNumber.x: as a key, expected an integer");
}

#[test]
fn an_any_needs_a_known_type() {
    let any = |value| format!(r#"{{"@type":"x/google.protobuf.Duration","value":"{value}"}}"#);
    reads("any", &any("1m"), &any("60s"));
    refuses("any", &[r#"{"@type":"x/test.Lost"}"#, r#"{"i32":1}"#], "any.@type: ");
}

#[test]
fn proto2_has_groups_and_required_fields() {
    let legacy = r#"{"entry":[{"text":"a"},{}],"id":0}"#;
    reads("legacy", legacy, legacy);
    refuses("legacy", &["{}"], "legacy.id: this field is required");
}

#[test]
fn no_error_quotes_a_value() {
    let values = [r#""hunter2!""#, r#"["hunter2!"]"#, r#"{"@type":"hunter2!"}"#, "hunter2!"];
    for field in ALL.fields() {
        let texts = values.map(|value| format!(r#"{{"{}":{value}}}"#, field.name()));
        let errors: Vec<_> = texts.iter().filter_map(|json| encode(json, &ALL).err()).collect();
        assert!(!errors.is_empty() && !format!("{errors:?}").contains("hunter"), "{errors:?}");
    }
}

#[test]
fn deep_json_is_refused() {
    refuses("value", &[&"[".repeat(100_000)], "recursion limit exceeded");
}
