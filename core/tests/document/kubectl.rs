//! Agreement with kubectl 1.34, and the differences that are meant.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::{HEAD, read, read_one, read_values};

#[test]
fn sample_files_read_as_in_kubectl() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases/yaml");
    let mut checked = 0;
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if !path.extension().is_some_and(|it| it == "yaml" || it == "json") {
            continue;
        }
        let actual = read_values(fs::read(&path).unwrap()).map_err(|error| error.line);
        let expected = match path.file_stem().unwrap().to_str().unwrap() {
            "bad-no-kind" => Err(1),
            "bad-alias" | "bad-helm" | "bad-quote" => Err(7),
            "bad-tab" => Err(8),
            "bad-indent" => Err(9),
            _ => {
                let lines = fs::read_to_string(path.with_extension("expected.jsonl")).unwrap();
                Ok(lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect())
            }
        };
        assert_eq!(actual, expected, "{}", path.display());
        checked += 1;
    }
    assert!(checked > 40, "only {checked} files were found");
}

#[test]
fn awkward_bodies_read_as_in_kubectl() {
    for line in include_str!("../cases/kubectl/bodies.jsonl").lines() {
        let (text, expected): (String, Option<Value>) = serde_json::from_str(line).unwrap();
        let documents: Result<Vec<_>, _> = read(format!("{HEAD}{text}")).into_iter().collect();
        let body = documents.ok().map(|all| serde_json::from_str(all[0].item().body).unwrap());
        assert_eq!(body, expected, "{text:?}");
    }
}

#[test]
fn awkward_files_read_as_in_kubectl() {
    for line in include_str!("../cases/kubectl/files.jsonl").lines() {
        let (text, expected): (String, Option<Vec<Value>>) = serde_json::from_str(line).unwrap();
        assert_eq!(read_values(&text).ok(), expected, "{text:?}");
    }
}

#[test]
fn reads_what_kubectl_refuses_or_rounds() {
    for (text, body) in [
        ("a: 18446744073709551615", r#"{"a":18446744073709551615}"#),
        ("18446744073709551615: 1", r#"{"18446744073709551615":1}"#),
        ("a: [http://x/?a=b]", r#"{"a":["http://x/?a=b"]}"#),
        (r#"a: "\/""#, r#"{"a":"/"}"#),
        ("a: !!timestamp x", r#"{"a":"x"}"#),
        ("a: [&x [{b: 1}], {<<: *x}]", r#"{"a":[[{"b":1}],{"b":1}]}"#),
        ("items: [1]", r#"{"items":[1]}"#),
    ] {
        assert_eq!(read_one(format!("{HEAD}{text}")).unwrap().item().body, body);
    }
}

#[test]
fn refuses_what_kubectl_would_garble() {
    for text in ["a: {b:}", "a: [fe80::]", "a: !!binary /w=="] {
        assert_eq!(read_one(format!("{HEAD}{text}")).unwrap_err().line, 5, "{text}");
    }
}

#[test]
fn keeps_the_character_that_the_parser_mistakes_for_a_byte_order_mark() {
    let document = read_one(format!("绿色: [\n绿]\n{HEAD}")).unwrap();
    assert_eq!(document.item().body, r#"{"绿色":["绿"]}"#);
}

#[test]
fn an_escaped_apostrophe_is_mended_in_double_quotes_only() {
    let text = r#"a: ["\'x\\'\"\'", b\'c, 'd\', "\'"]"#;
    let document = read_one(format!("{HEAD}{text}")).unwrap();
    assert_eq!(document.item().body, r#"{"a":["'x\\'\"'","b\\'c","d\\","'"]}"#);
}
