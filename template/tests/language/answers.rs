//! Tables of small templates with what Go 1.26 makes of them, given the fixture.
//!
//! A line is a template, a tab, and `=` with the output, `parse error` or `run error`. In both
//! columns `%XX` after a backslash stands for a byte.

use liveconf_template::{Functions, MissingKey, Options, Template};

use crate::fixture;
use crate::zone::in_zone;

fn unescape(text: &str) -> Vec<u8> {
    let mut parts = text.split("\\%");
    let mut bytes = Vec::from(parts.next().unwrap());
    for part in parts {
        bytes.push(u8::from_str_radix(&part[..2], 16).unwrap());
        bytes.extend(part[2..].bytes());
    }
    bytes
}

fn check(table: &str, missing_key: MissingKey) {
    check_with(&fixture::functions(), table, missing_key);
}

fn check_with(functions: &Functions, table: &str, missing_key: MissingKey) {
    let data = fixture::data();
    let options = Options { missing_key, ..Options::default() };
    assert!(!table.is_empty());
    for line in table.lines() {
        let (source, expected) = line.split_once('\t').unwrap();
        let compiled = Template::compile("t", unescape(source), functions, &options);
        let answer = match compiled.map(|template| template.render(&data)) {
            Err(_) => b"parse error".to_vec(),
            Ok(Err(_)) => b"run error".to_vec(),
            Ok(Ok(output)) => [b"=", &output[..]].concat(),
        };
        assert!(answer == unescape(expected), "{line}\nbut got {}", answer.escape_ascii());
    }
}

#[test]
fn syntax_and_literals() {
    check(include_str!("answers/syntax.tsv"), MissingKey::Zero);
}

#[test]
fn evaluation() {
    check(include_str!("answers/evaluation.tsv"), MissingKey::Zero);
}

#[test]
fn printf() {
    check(include_str!("answers/printf.tsv"), MissingKey::Zero);
}

#[test]
fn missing_keys_as_errors() {
    check(include_str!("answers/missing-key-error.tsv"), MissingKey::Error);
}

#[test]
fn missing_keys_as_no_value() {
    check(include_str!("answers/missing-key-invalid.tsv"), MissingKey::Invalid);
}

/// These answers are consul-template v0.41.1's, or those of the Go libraries that it calls.
#[test]
fn functions_of_consul_template() {
    for table in [
        include_str!("answers/helpers.tsv"),
        include_str!("answers/json.tsv"),
        include_str!("answers/regex.tsv"),
        include_str!("answers/sprig.tsv"),
        include_str!("answers/toml.tsv"),
        include_str!("answers/yaml.tsv"),
    ] {
        check_with(&Functions::standard(), table, MissingKey::Zero);
    }
}

/// These are consul-template's too, in a zone with summer time.
#[test]
fn times() {
    in_zone("America/New_York", "answers::times", || {
        check_with(&Functions::standard(), include_str!("answers/times.tsv"), MissingKey::Zero);
    });
}
