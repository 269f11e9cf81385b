//! `liveconf lint`.

use std::fs;

use crate::support::{Run, Scratch, in_repository};

#[track_caller]
fn finds(run: &Run, expected: &[&str]) {
    let found: Vec<_> = run.stdout.lines().collect();
    let agrees =
        found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| a.starts_with(b));
    assert!(run.code == 1 && agrees, "{}\n{}{}", run.code, run.stdout, run.stderr);
}

#[test]
fn it_finds_every_mistake_in_every_branch() {
    let template = r#"{{ if false }}{{ servce "a" | toUper }}
{{ else if (eq 1 }}{{ $x := key "a }}
{{ $x }}{{ $y }}{{ end }}{{ end }}
{{ key }}{{ "a" | len 1 }}
{{ define "row" }}{{ service "a|sick" }}{{ end }}{{ template "rwo" }}
{{ secret "a" "hunter2" }}{{ emit "a" "b" }}
{{ range . }}"#;
    let expected = [
        "a:1:18: no function is named servce; did you mean service?",
        "a:1:31: no function is named toUper; did you mean toUpper?",
        "a:2:18: expected a closing parenthesis",
        "a:2:33: this quote is not closed",
        "a:3:12: no variable $y",
        "a:3:29: this end belongs to no open block",
        "a:4:4: key: takes 1 argument, but was given 0",
        "a:4:19: len: takes 1 argument, but was given 2",
        "a:5:22: service: the statuses are",
        "a:5:62: no template has this name: \"rwo\"; did you mean row?",
        "a:6:4: secret: argument 2 is not NAME=VALUE",
        "a:7:4: this range has no end",
        "b:1:1: this action is never closed",
        "c: cannot read it",
    ];
    for template in [template.into(), template.replace('\n', "\r\n")] {
        let run = Scratch::with(&[("a", &template), ("b", "{{ 1")]).run("lint a b c");
        finds(&run, &expected);
        assert!(!run.stdout.contains("hunter2"));
    }
}

#[test]
fn it_takes_the_settings_of_render() {
    let config = r#"template { source = "a" destination = "out" function_denylist = ["plug*"] }"#;
    let scratch = Scratch::with(&[
        ("c.hcl", config),
        ("a", r#"<plugin "x"><emit "a" "b">{{"#),
        ("b:1", "<nope>"),
    ]);
    let run =
        scratch.run("lint b:1 -config c.hcl -default-left-delimiter < -default-right-delimiter=>");
    let emit = "a:1:14: emit: the template has no destination_dir";
    finds(
        &run,
        &["a:1:2: plugin: function is disabled", emit, "b:1:1:2: no function is named nope"],
    );
    finds(&scratch.run("lint -template ./a:out"), &["./a:1:27: this action is never closed"]);
    scratch.run("lint").fails(2, "no template");
    scratch.run("lint -confg a").fails(2, "did you mean -config?");
    assert!(scratch.run("lint -h").success().starts_with("Usage: liveconf lint"));
}

#[test]
fn templates_that_render_have_no_syntax_error() {
    let folder = in_repository("cli/tests/cli/render/cases");
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let good = paths
        .filter(|it| it.extension() == Some("out".as_ref()))
        .map(|it| it.with_extension("tpl"));
    let run = Run::of(Scratch::with(&[]).command("lint").args(good));
    assert_eq!((run.code, &*run.stdout), (0, ""));
}

#[test]
fn it_lists_up_to_a_thousand_mistakes_of_any_kind() {
    for (line, count, listed) in [
        ("{{ nope }}\n", 999, 999),
        ("{{ nope }}\n", 1000, 1000),
        ("{{ nope }}\n", 1001, 1000),
        ("{{ nope }}{{ key }}\n", 900, 1000),
    ] {
        let run = Scratch::with(&[("a", &line.repeat(count))]).run("lint a");
        assert_eq!(run.stdout.lines().count(), listed, "{count} of {line}");
    }
}
