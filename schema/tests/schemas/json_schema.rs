//! JSON Schemas.

use crate::{NO_FAULTS, Rig, schemas_of};

fn rig(schema: &str) -> Rig {
    Rig::new(&schemas_of(schema).unwrap())
}

#[test]
fn a_schema_of_the_spec_applies_to_every_resource() {
    let rig =
        rig("{required: [port], properties: {port: {maximum: 9}}, additionalProperties: false}");
    assert_eq!(
        rig.put("kind: a, spec: {port: 1, x.y: 1}"),
        [r#"warning spec["x.y"]: unknown field"#]
    );
    assert_eq!(rig.put("kind: b"), [r#"invalid spec: "port" is a required property"#]);
    let too_large = "invalid spec.port: the value is greater than the maximum of 9";
    assert_eq!(rig.put("kind: c, spec: {port: 10}"), [too_large]);
}

#[test]
fn a_schema_of_the_document_applies_to_the_kinds_that_it_names() {
    let by_reference = r##"{"$ref": "#/$defs/a", "$defs": {"a":
        {"properties": {"kind": {"enum": ["rule"]}}, "required": ["data"]}}}"##;
    for schema in [
        "{properties: {kind: {const: rule}}, required: [data]}",
        "{x-kubernetes-group-version-kind: [{group: '', version: v1, kind: rule}], required: [data]}",
        by_reference,
    ] {
        let rig = rig(schema);
        assert_eq!(
            rig.put("apiVersion: v1, kind: rule"),
            [r#"invalid "data" is a required property"#]
        );
        assert_eq!(rig.put("apiVersion: v1, kind: other"), NO_FAULTS);
    }
}

#[test]
fn a_spec_with_a_kind_of_its_own_can_say_so() {
    let rig = rig("{x-liveconf-describes: spec, properties: {kind: {const: tcp}}}");
    assert_eq!(
        rig.put("kind: rule, spec: {kind: udp}"),
        [r#"invalid spec.kind: "tcp" was expected"#]
    );
}

#[test]
fn a_numeric_key_is_not_an_index() {
    let rig = rig("additionalProperties: {items: {type: string}}");
    assert!(rig.put("kind: rule, spec: {80: [1]}")[0].starts_with("invalid spec.80[0]: "));
}

#[test]
fn no_fault_quotes_a_value() {
    let rules = [
        "{type: integer}",
        "{enum: [a]}",
        "{const: a}",
        "{pattern: ^a}",
        "{maxLength: 1}",
        "{format: ipv4}",
        "{not: {}}",
        "{anyOf: [{type: integer}]}",
        "{oneOf: [{}, {}]}",
        "false",
    ];
    for rule in rules {
        let rig =
            rig(&format!("properties: {{kind: {{}}, data: {{properties: {{key: {rule}}}}}}}"));
        let faults = rig.put("kind: Secret, data: {key: hunter2}").concat();
        assert!(faults.starts_with("invalid data.key: ") && !faults.contains("hunter"), "{faults}");
    }
}

#[test]
fn what_is_not_a_self_contained_schema_is_refused() {
    for (text, expected) in [
        ("$ref: other.json", "not a valid schema"),
        ("type: 5", "not a valid schema: /type"),
        ("{kind: rule, metadata: {name: a}}", "expected a CRD, a JSON Schema"),
        ("", "expected a CRD, a JSON Schema"),
        ("type: object\nrequired: *lost", ":2: "),
    ] {
        let error = schemas_of(text).err().unwrap().to_string();
        assert!(error.contains(expected), "{text}: {error}");
    }
}

#[test]
fn fifty_faults_of_a_resource_are_listed() {
    let more = "there are more faults than the 50 that are listed";
    for (schema, code) in [
        ("additionalProperties: {type: string}", "invalid"),
        ("{properties: {a: {}}, additionalProperties: false}", "warning"),
    ] {
        let rig = rig(schema);
        for (count, listed) in [(50, 50), (51, 51), (52, 51)] {
            let fields: String = (0..count).map(|n| format!("k{n}: 1,")).collect();
            let faults = rig.put(&format!("kind: rule, spec: {{{fields}}}"));
            assert_eq!(faults.len(), listed);
            assert_eq!(faults.contains(&format!("{code} {more}")), count > 50);
        }
    }
}

#[test]
fn a_schema_file_is_read_as_config_files_are() {
    let rig = rig("required: [a]\ntitle: \"it\\'s\"\n---\n\u{feff}required: [b]");
    assert_eq!(
        rig.put("kind: rule"),
        ["a", "b"].map(|name| format!("invalid spec: {name:?} is a required property"))
    );
}
