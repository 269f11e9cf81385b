//! Where documents begin and end.

use liveconf_core::document::split;

use crate::outline;

fn parts(text: &str) -> Vec<(u32, &str)> {
    split(text).map(|source| (source.line, source.text)).collect()
}

#[test]
fn every_form_of_separator_splits() {
    for separator in ["---", "--- ", "---\t", "---\r", "--- # note", "---#", "...", "... # end"] {
        assert_eq!(parts(&format!("a\n{separator}\nb")), [(1, "a\n"), (3, "b")], "{separator:?}");
    }
    assert_eq!(parts("---\n---\n\n---\na\n---"), [(5, "a\n")]);
    assert_eq!(parts("a\n--- {b: 1}\n"), [(1, "a\n"), (2, "--- {b: 1}\n")]);
}

#[test]
fn other_dashes_do_not() {
    for line in ["# ---", "  ---", "----", "-----BEGIN KEY-----", "a: ---", "....", "--", "-é-"] {
        let text = format!("a\n{line}\nb\n");
        assert_eq!(parts(&text), [(1, &*text)]);
    }
}

#[test]
fn a_line_is_the_first_with_content() {
    let text = "%YAML 1.1\n---\n# a\n\nkind: r\nmetadata: {name: a}\n...\n# none\n---\nnull\n\
                --- {kind: r, metadata: {name: b}}\n---\n\u{feff}\n kind: r\n metadata: {name: c}";
    assert_eq!(outline(text), ["a@5", "b@11", "c@14"]);
}

#[test]
fn a_bad_document_does_not_hide_the_next() {
    assert_eq!(outline("a: [\n---\nkind: r\nmetadata: {name: b}\n"), ["error@1", "b@3"]);
}

#[test]
fn json_objects_may_follow_each_other() {
    let object = |name| format!(r#"{{"kind":"r","metadata":{{"name":"{name}"}}}}"#);
    let text = format!("{}{}\n{{}}\n# note\n {}\n{{\"a\":", object("a"), object("b"), object("c"));
    assert_eq!(outline(&text), ["a@1", "b@1", "error@2", "c@4", "error@5"]);
}

#[test]
fn a_lone_carriage_return_ends_a_comment() {
    for start in ["# note", "--- # note"] {
        assert_eq!(outline(&format!("{start}\rkind: r\rmetadata: {{name: a}}\r")), ["a@1"]);
    }
}
