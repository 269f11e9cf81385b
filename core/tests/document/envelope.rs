//! How fields become the parts of a resource, and Lists become several.

use crate::{outline, read, read_one};

#[test]
fn fields_go_to_their_parts() {
    let yaml = "status: {b: 1, a: 2}\napiVersion: g/v1\nkind: r\ndata: x\nmetadata:\n  uid: u\n  \
                name: a\n  namespace: b\n  revision: 7\n  labels: {z: 1.10, a: }\n";
    let json = r#"{"status":{"b":1,"a":2},"apiVersion":"g/v1","kind":"r","data":"x","metadata":
        {"uid":"u","name":"a","namespace":"b","revision":7,"labels":{"z":1.10,"a":null}}}"#;
    for text in [yaml, json] {
        let document = read_one(text).unwrap();
        let item = document.item();
        assert_eq!(
            [item.api_version, item.kind, item.namespace, item.name, item.revision],
            ["g/v1", "r", "b", "a", "7"]
        );
        assert_eq!(item.metadata, r#"{"labels":{"a":"","z":"1.10"},"uid":"u"}"#);
        assert_eq!(item.body, r#"{"data":"x","status":{"a":2,"b":1}}"#);
    }
}

#[test]
fn nothing_is_left_over_from_the_previous_document() {
    let text = "{apiVersion: v, kind: r, a: 1, metadata: {name: a, namespace: b, revision: 1, c: d}}\n\
                ---\nkind: r\nmetadata: {name: z}";
    let document = read(text).remove(1).unwrap();
    let item = document.item();
    assert_eq!([item.api_version, item.namespace, item.revision, item.metadata], [""; 4]);
    assert_eq!(item.body, "{}");
}

#[test]
fn the_revision_is_text_and_resource_version_is_an_ordinary_field() {
    let document =
        read_one("kind: r\nmetadata: {name: a, revision: 010, resourceVersion: 2}").unwrap();
    assert_eq!(
        (document.item().revision, document.item().metadata),
        ("010", r#"{"resourceVersion":2}"#)
    );
}

#[test]
fn an_aliased_scalar_is_text_in_metadata_and_typed_elsewhere() {
    let text = "a: &a {v: 1.10}\nkind: r\nmetadata:\n  name: &n 010\n  namespace: n\n  \
                labels: &l {<<: *a, w: yes}\n  annotations: *a\nb: [*l, *n]";
    let document = read_one(text).unwrap();
    let item = document.item();
    assert_eq!((item.name, item.namespace), ("010", "n"));
    assert_eq!(item.metadata, r#"{"annotations":{"v":"1.10"},"labels":{"v":"1.10","w":"yes"}}"#);
    assert_eq!(item.body, r#"{"a":{"v":1.1},"b":[{"v":1.1,"w":true},8]}"#);
}

#[test]
fn envelope_keys_match_in_any_case() {
    let proper = read_one("{apiVersion: v, kind: r, metadata: {name: a, namespace: b}, spec: 1}");
    let yaml = "{apiversion: v, KIND: r, Metadata: {Name: a, NameSpace: b}, Spec: 1}";
    let json = r#"{"apiversion":"v","KIND":"r","Metadata":{"Name":"a","NameSpace":"b"},"Spec":1}"#;
    assert!(proper.is_ok());
    assert_eq!(read_one(yaml), proper);
    assert_eq!(read_one(json), proper);
}

#[test]
fn the_proper_spelling_makes_the_others_ordinary_fields() {
    let document = read_one("Kind: x\nkind: r\nmetadata: {name: a, Name: y}").unwrap();
    let item = document.item();
    assert_eq!([item.kind, item.name], ["r", "a"]);
    assert_eq!([item.metadata, item.body], [r#"{"Name":true}"#, r#"{"Kind":"x"}"#]);
}

#[test]
fn a_bad_item_does_not_hide_the_rest() {
    let yaml = "items:\n- {kind: r, metadata: {name: a}}\n- 5\n- {kind: r}\n- {a: [*b]}\n-\n\
                - kind: r\n  metadata: {name: b}\nkind: List";
    assert_eq!(outline(yaml), ["a@2", "error@3", "error@4", "error@5", "error@6", "b@7"]);
    let json = "{\"items\":[\n{\"a\":1e999},\n{\"kind\":\"r\",\"metadata\":{\"name\":\"a\"}}],\n\
                \"kind\":\"List\"}";
    assert_eq!(outline(json), ["error@2", "a@3"]);
}

#[test]
fn items_may_be_merged_from_each_other_and_nested() {
    let text = "kind: List\nitems:\n- &a {kind: r, metadata: {name: a}}\n\
                - {<<: *a, kind: s, metadata: {name: b}}\n- kind: List\n  items:\n  - *a";
    assert_eq!(outline(text), ["a@3", "b@4", "a@7"]);
}

#[test]
fn a_typed_list_gives_its_items_their_type() {
    let document = read_one("apiVersion: v1\nkind: PodList\nitems: [metadata: {name: a}]").unwrap();
    assert_eq!((document.item().api_version, document.item().kind), ("v1", "Pod"));
    assert_eq!(outline("kind: AllowList\nmetadata: {name: a}"), ["a@1"]);
}
