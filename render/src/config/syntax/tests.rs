use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value as Json, json};

use super::*;

/// The tree without its lines. A block is a list of pairs, since keys repeat.
fn plain(node: &Node) -> Json {
    match &node.value {
        Value::Null => Json::Null,
        Value::Bool(on) => json!(on),
        Value::Integer(number, _) => json!(number),
        Value::Float(number) => json!(number),
        Value::Text(text) | Value::Word(text) => json!(String::from_utf8_lossy(text)),
        Value::List(items) => items.iter().map(plain).collect(),
        Value::Block(members) => {
            json!({"block": Json::from_iter(members.iter().map(|it| json!([it.key, plain(&it.node)])))})
        }
    }
}

#[track_caller]
fn tree(text: impl AsRef<[u8]>) -> Json {
    plain(&read(text.as_ref()).unwrap())
}

#[track_caller]
fn value(text: &str) -> Json {
    tree(format!("key = {text}"))["block"][0][1].take()
}

#[test]
fn comments_and_blanks_are_nothing() {
    for text in ["", " \n\t", "# c", "// c\n", "/* a\n b */", "/**/#\n//"] {
        assert_eq!(tree(text), json!({"block": []}), "{text}");
    }
    assert_eq!(tree("a /* 1 */ = // 2\n \"#/*\" # 3"), tree(r##"a="#/*""##));
}

#[test]
fn blocks_have_many_spellings() {
    for text in [
        "a { b = 1 c = true }",
        "a = { b = 1, c = true, },",
        "\"a\"\n{\n\"b\" =\n1\nc=true}",
        r#" {"a": {"b": 1, "c": true,}} "#,
    ] {
        assert_eq!(tree(text), json!({"block": [["a", {"block": [["b", 1], ["c", true]]}]]}));
    }
    assert_eq!(tree(r#"a "b" c { d = 1 }"#), tree("a { b { c { d = 1 } } }"));
    assert_eq!(value(r#"[1, "a", [true], {},]"#), json!([1, "a", [true], {"block": []}]));
}

#[test]
fn numbers_follow_their_base() {
    for text in ["0600", "0x180", "0X180", "384"] {
        assert_eq!(value(text), 384);
    }
    assert_eq!(value("[0, -12, 0.90, .5, -1e3, 1E+2]"), json!([0, -12, 0.9, 0.5, -1000.0, 100.0]));
}

#[test]
fn strings_have_gos_escapes() {
    assert_eq!(value(r#""\n\t\"\\\x41\101\u00e9\U0001F600\xc3\xa9$""#), "\n\t\"\\AAé😀é$");
    assert_eq!(value(r#""\a\b\f\r\v""#), "\x07\x08\x0c\r\x0b");
    assert_eq!(tree(r#"{"a": "\/\ud83d\ude00${\n"}"#)["block"][0][1], "/😀${\n");
}

#[test]
fn interpolations_stay_as_they_are() {
    assert_eq!(value(r#""\t${a "q"\n{}}\t""#), "\t${a \"q\"\\n{}}\t");
    assert_eq!(value("\"${\n}\""), "${\n}");
}

#[test]
fn heredocs_lose_only_the_indent_that_every_line_has() {
    for (text, expected) in [
        ("<<EOF\n a\\n \"${\nEOF2\nEOF\n", " a\\n \"${\nEOF2\n"),
        ("<<EOF\nEOF", ""),
        ("<<EOF \na\n  EOF \n", "a\n  "),
        ("<<-EOF\n  a\n    b\n  \n  EOF\n", "a\n  b\n\n"),
        ("<<-EOF\n  a\n b\n  EOF\n", "  a\n b\n"),
        ("<<-EOF\n  a\n\n  EOF\n", "  a\n\n"),
    ] {
        assert_eq!(value(text), expected, "{text}");
    }
}

#[test]
fn encodings_and_line_ends_change_nothing() {
    let text = "# é\na = <<-EOF\n  é\n  EOF\n\nb { c = \"${\n}\" }\n";
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16 = |bytes: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(bytes).collect();
    let forms = [utf16(u16::to_le_bytes), utf16(u16::to_be_bytes), windows.clone().into_bytes()];
    for form in forms.into_iter().chain([text.replace('\n', "\r").into()]) {
        assert_eq!(read(&form), read(text.as_bytes()));
    }
    assert_eq!(tree("\u{feff}\r\n{\"a\": 1}\r\n"), tree("a\u{a0}= 1\n\u{feff}"));
}

#[test]
fn mistakes_have_a_line_and_no_quotation() {
    for (text, line, cause) in [
        ("\na = hush", 2, "needs straight double quotes"),
        ("a = 'hush'", 1, "needs straight double quotes"),
        ("a = “hush”", 1, "needs straight double quotes"),
        ("a = 1234-hush", 1, "needs straight double quotes"),
        ("a = 0o600", 1, "expected a value"),
        ("a = 0x+1", 1, "expected a value"),
        ("a = 0689", 1, "has no 8 or 9"),
        ("a = 9223372036854775808", 1, "too large"),
        ("a = null", 1, "expected a value"),
        ("a =", 1, "expected a value"),
        ("a \"hush\"\nb = 1", 1, "expected = or {"),
        ("a: \"hush\"", 1, "expected = or {"),
        ("a = 1;", 1, "expected a key"),
        ("\n\na = \"hush\nb = \"\"", 3, "not closed on its line"),
        (r#"a = "hush\.""#, 1, "unknown escape"),
        (r#"a = "\400""#, 1, "unknown escape"),
        (r#"a = "\ud83d""#, 1, "unknown escape"),
        ("a = \"${hush\"\n", 1, "${ is never closed"),
        ("a = <<hush\nx\nhush }\n", 1, "ends this heredoc"),
        ("a = <<\n", 1, "expected a word"),
        ("a {\nb {\n}\n", 1, "{ is never closed"),
        ("a {}\n}", 2, "closes nothing"),
        ("a = [\n1 2]", 2, "expected , or ]"),
        ("a = [1,\n", 1, "[ is never closed"),
        ("\n/* hush\n", 2, "comment is never closed"),
        ("\na\0", 2, "NUL"),
        ("{\n\"a\": 0600}", 2, "cannot start with 0"),
        ("{\"a\" = 1}", 1, "expected :"),
        ("{}\n{}", 2, "follows the end"),
    ] {
        let error = read(text.as_bytes()).unwrap_err();
        assert!(error.cause.contains(cause) && !error.cause.contains("hush"), "{text}: {error:?}");
        assert_eq!(error.line, line, "{text}");
    }
    assert_eq!(read(b"\n# \xe9").unwrap_err().line, 2);
}

#[test]
fn size_and_nesting_are_bounded() {
    for opening in ["a {", "a ", "a = [", "a = {"] {
        let text = if opening.ends_with('[') { "[" } else { opening }.repeat(100_000);
        let error = read(format!("{opening}{text}").as_bytes()).unwrap_err();
        assert_eq!(error.cause, "nested more than 32 deep");
    }
    assert_eq!(read(&vec![b' '; MAX_SIZE + 1]).unwrap_err().cause, "larger than 16 MiB");
}

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "a", "é", " ", "\n", "=", ":", ",", "{", "}", "[", "]", "\"", "\\", "\\u", "\\x", "d83d", "${",
    "<<", "<<-", "EOF", "\nEOF\n", "#", "/*", "*/", "0", "0x", "-", ".", "e", "true", "a = ", "a {",
];

fn any_json() -> impl Strategy<Value = Json> {
    let leaf = prop_oneof![
        any::<bool>().prop_map(Json::from),
        any::<i32>().prop_map(Json::from),
        (-1e9..1e9).prop_map(|number: f64| json!(number)),
        r#"[a-z"\\/{}#\n\t\x01é😀 ]{0,8}"#.prop_map(Json::from),
    ];
    leaf.prop_recursive(4, 24, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Json::from),
            prop::collection::vec(("[a-z_]{1,4}", inner), 0..4).prop_map(Json::from_iter),
        ]
    })
}

/// Its text as HCL, and what [`plain`] should give.
fn as_hcl(json: &Json) -> (String, Json) {
    match json {
        Json::Array(items) => {
            let (texts, trees): (Vec<_>, Vec<_>) = items.iter().map(as_hcl).unzip();
            (format!("[{}]", texts.join(",\n")), trees.into())
        }
        Json::Object(members) => {
            let member = |(key, value): (&String, &Json)| {
                let (text, tree) = as_hcl(value);
                (
                    format!("{key} {} {text}", if value.is_object() { "" } else { "=" }),
                    json!([key, tree]),
                )
            };
            let (texts, trees): (Vec<_>, Vec<_>) = members.iter().map(member).unzip();
            (format!("{{ {} }}", texts.join(" # c\n")), json!({"block": trees}))
        }
        _ => (json.to_string(), json.clone()),
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_value_reads_back_from_both_syntaxes(json in any_json()) {
        let (hcl, expected) = as_hcl(&json);
        let expected = json!({"block": [["key", expected]]});
        prop_assert_eq!(&tree(format!("key = {hcl}")), &expected);
        prop_assert_eq!(&tree(format!("{:#}", json!({"key": json}))), &expected);
    }

    #[test]
    fn any_text_reads_as_its_windows_form_or_fails_on_one_of_its_lines(
        pieces in prop::collection::vec(prop::sample::select(PIECES), 0..12),
        start in prop::sample::select(&["", "a = ", "a = \"", "a = <<-EOF\n", "{\"a\":"][..]),
    ) {
        let text = format!("{start}{}", pieces.concat());
        let outcome = read(text.as_bytes());
        prop_assert_eq!(&outcome, &read(format!("\u{feff}{}", text.replace('\n', "\r\n")).as_bytes()));
        if let Err(error) = outcome {
            prop_assert!((1..=text.split('\n').count()).contains(&(error.line as usize)));
        }
    }
}
