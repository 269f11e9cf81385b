//! Hostile input is refused, and large input is not. Anything worse than linear would hang here.

use liveconf_core::json::MAX_DEPTH;

use crate::{HEAD, read, read_one};

/// Anchors `a0` to `a{levels}`, each made by `wrap` from `width` aliases to the one before.
fn tower(levels: usize, width: usize, wrap: impl Fn(&str) -> String) -> String {
    let level = |n: usize| {
        let aliases = vec![format!("*a{}", n - 1); width].join(",");
        format!("a{n}: &a{n} {}\n", wrap(&aliases))
    };
    format!("a0: &a0 {{b: {}}}\n", "c".repeat(200)) + &(1..=levels).map(level).collect::<String>()
}

fn list(aliases: &str) -> String {
    format!("[{aliases}]")
}

fn merge(aliases: &str) -> String {
    format!("{{<<: [{aliases}]}}")
}

#[track_caller]
fn assert_refused(text: &str, cause: &str) {
    let error = read_one(text).unwrap_err();
    assert!(error.cause.contains(cause), "{error}");
}

#[test]
fn alias_bombs_are_refused() {
    assert_refused(&format!("{HEAD}{}", tower(12, 9, list)), "too much data");
    assert_refused(&format!("{HEAD}{}", tower(12, 9, merge)), "too much data");
}

#[test]
fn a_file_has_one_budget_and_modest_documents_do_not_need_it() {
    let bomb = format!("{HEAD}{}---\n", tower(4, 9, list));
    let results = read(format!("{}{HEAD}{}", bomb.repeat(100), tower(1, 3, list)));
    assert!(results[0].is_ok() && results[99].is_err() && results[100].is_ok());
}

#[test]
fn a_long_kind_is_not_copied_to_every_item() {
    let results =
        read(format!("kind: {}List\nitems: [{}]", "x".repeat(1 << 20), "{},".repeat(500)));
    assert!(results[499].as_ref().unwrap_err().cause.contains("too much data"));
}

#[test]
fn nesting_is_limited() {
    let nested = |depth| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
    for (start, end) in
        [(r#"{"kind":"r","metadata":{"name":"a"},"a":"#, "}"), (&format!("{HEAD}a: "), "")]
    {
        assert!(read_one(format!("{start}{}{end}", nested(MAX_DEPTH - 1))).is_ok());
        assert_refused(&format!("{start}{}{end}", nested(MAX_DEPTH)), "levels deep");
    }
    for start in ["", "a:\n ", "items:\n ", "<<:\n "] {
        for opener in ["[", "{", "- ", "? "] {
            assert_refused(&format!("{start}{}", opener.repeat(1 << 20)), "levels deep");
        }
    }
}

#[test]
fn nesting_through_aliases_and_lists_is_limited() {
    assert_refused(&format!("{HEAD}{}", tower(1000, 1, list)), "levels deep");
    assert_refused(&format!("{HEAD}{}", tower(1000, 1, merge)), "levels deep");
    let lists = r#"{"kind":"List","items":["#.repeat(10_000) + &"]}".repeat(10_000);
    assert_refused(&lists, "Lists are nested");
}

#[test]
fn large_documents_are_read() {
    let count = 50_000;
    let long = "x".repeat(1 << 20);
    let anchors: String = (0..count).rev().map(|n| format!("k{n}: [&a{n} {n}, *a{n}]\n")).collect();
    let document = read_one(format!("{HEAD}? \"k5\\n{long}\"\n: {long}\n{anchors}")).unwrap();
    let body: serde_json::Value = serde_json::from_str(document.item().body).unwrap();
    assert_eq!(body.as_object().unwrap().len(), count + 1);
    assert_eq!(body["k777"][1], 777);
    assert_eq!(body[format!("k5\n{long}")], long);
}

#[test]
fn a_long_list_keeps_its_lines() {
    let results = read(format!("items:\n{}kind: rList", "- metadata: {name: a}\n".repeat(20_000)));
    assert!(results.iter().map(|it| it.as_ref().unwrap().item().line).eq(2..20_002));
}

#[test]
fn a_list_has_a_thousand_errors_listed() {
    let causes = |count| {
        let results = read(format!("kind: List\nitems: [{}]", "1,".repeat(count)));
        Vec::from_iter(results.into_iter().map(|result| result.unwrap_err().cause))
    };
    let listed = causes(1000);
    assert!(listed.len() == 1000 && listed.iter().all(|cause| cause.ends_with("single value")));
    for count in [1001, 1002] {
        let more = "more than 1000 errors; those from here on are not listed";
        assert_eq!(causes(count), [&listed[..], &[more.into()]].concat());
    }
}
