//! Errors give the line and the cause, and never a value.

use crate::{HEAD, read_one};

#[track_caller]
fn assert_error(file: impl AsRef<[u8]>, line: u32, cause: &str) {
    let error = read_one(file).unwrap_err();
    assert!(error.line == line && error.cause.contains(cause), "{error}");
    assert!(!format!("{error:?}").contains("hunter2"), "{error}");
}

#[test]
fn a_flaw_in_the_body_is_placed_and_explained() {
    for (text, line, cause) in [
        ("a: \"hunter2\n\nb: 1", 5, "quote is not closed"),
        ("a: [hunter2\nb: 1\nc: 2", 5, "`[` lacks"),
        ("a: 1\nhunter2\nb: 1", 6, "expected `key: value`"),
        ("a: hunter2: x", 5, "quote the value"),
        ("a: \"\\hunter2\"", 5, "escape"),
        ("a: *hunter2", 5, "no earlier anchor"),
        ("a: &hunter2\n- *hunter2", 6, "inside the node"),
        ("a: !!int hunter2", 5, "its tag"),
        ("a: !!binary hunter2", 5, "base64"),
        ("a: [!hunter2,b]", 1, "tags"),
        ("a:\n- .inf", 6, "infinite"),
        ("a: .nan", 5, "undefined"),
        ("[hunter2]: 1", 5, "cannot be a key"),
        ("~: hunter2", 5, "null"),
        ("<<: hunter2", 5, "`<<` takes"),
        ("a: 1\nb: hunter2\0", 6, "control characters"),
        ("a:\n\tb: hunter2", 6, "not tabs"),
        ("a: {{ hunter2 }}", 5, "template"),
        ("{{- if hunter2 }}\na: 1", 5, "template"),
        ("  namespace: {{ hunter2 }}", 5, "template"),
        ("<<<<<<< hunter2\na: 1\n=======\na: 2\n>>>>>>> b", 5, "conflict"),
        ("  namespace: [hunter2]", 5, "`metadata.namespace` must be text"),
        ("  labels: [hunter2]", 5, "`metadata.labels` must be a mapping"),
        ("  annotations:\n    b: {c: hunter2}", 6, "`metadata.annotations.b` must be text"),
        (HEAD, 5, "`---` missing"),
    ] {
        assert_error(format!("{HEAD}{text}"), line, cause);
    }
}

#[test]
fn a_flaw_in_the_whole_is_placed_and_explained() {
    for (text, line, cause) in [
        ("---\n\nhunter2", 3, "found a single value"),
        ("- hunter2", 1, "found a list"),
        ("kind: r\nmetadata: hunter2", 2, "`metadata` must be a mapping"),
        ("kind: r\nmetadata: {name: ~}", 1, "`metadata.name` is missing"),
        ("kind: List\nitem: []", 1, "no `items`"),
        ("kind: List\nitems: hunter2", 2, "must be a list"),
        ("kind: List\nitems: []\nkind: List\nitems: []", 3, "`---` missing"),
        (" kind: r\n metadata: {name: a}\nspec: hunter2", 3, "follows the end"),
        ("{\"a\": \"hunter2\"\n\"b\": 1}", 2, "invalid JSON"),
        ("{\"a\":\n\"hunter2\\ud83d\"}", 2, "escape"),
        ("%TAG ! hunter2", 1, "directives"),
    ] {
        assert_error(text, line, cause);
    }
}

#[test]
fn bad_encoding_is_placed() {
    assert_error(b"a: \xef\xbf\xbd\nb: 1\nc: hunter2\xff\n", 3, "UTF-8");
    assert_error(b"\xff\xfea\0\n\0\x00\xd8b\0", 2, "UTF-16");
}

#[test]
fn the_kind_is_known_if_the_document_parses() {
    let kind = |text| read_one(text).unwrap_err().kind;
    assert_eq!(kind("a: .inf\nkind: r").as_deref(), Some("r"));
    assert_eq!(kind("metadata: {name: []}\nkind: r").as_deref(), Some("r"));
    assert_eq!(kind("kind: r").as_deref(), Some("r"));
    assert_eq!(kind("kind: r\na: ["), None);
    assert_eq!(kind("metadata: {name: a}"), None);
}

#[test]
fn debug_output_leaves_out_the_body() {
    let shown = format!("{:?}", read_one(format!("{HEAD}a: hunter2")).unwrap());
    assert!(shown.contains("rule") && !shown.contains("hunter2"), "{shown}");
}
