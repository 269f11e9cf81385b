use crate::support::{BROKEN, Scratch, rule};

#[test]
fn a_name_may_hold_dots() {
    let scratch = Scratch::with(&[("c/a.yaml", &rule("web.rule.com", "{port: 80}"))]);
    let expected = "kind: rule\nmetadata:\n  name: web.rule.com\n  namespace: default\n\
                    spec:\n  port: 80\n";
    for args in [
        "get c web.rule.com.rule.default",
        "get c -n default web.rule.com.rule",
        "get c web.rule.com.rule.default -k rule",
    ] {
        assert_eq!(scratch.run(args).success(), expected, "{args}");
    }
    assert!(scratch.run("get c web.rule.com.rule.default -o json").success().starts_with("{\n"));
}

#[test]
fn an_absent_key_gets_a_suggestion_where_there_is_one() {
    let scratch = Scratch::with(&[("c/a.yaml", &rule("web", "{}"))]);
    for (args, message) in [
        ("get c web.rule", "web.rule was not found in fs://c; did you mean web.rule.default?"),
        ("get c db.rule.default", "db.rule.default was not found in fs://c"),
        ("get c web.rule.default -n other", "web.rule.default was not found in fs://c"),
    ] {
        let run = scratch.run(args);
        assert_eq!((run.code, run.stdout.as_str()), (1, ""));
        assert_eq!(run.stderr, format!("error: {message}\n"));
    }
}

#[test]
fn an_ambiguous_key_lists_the_candidates() {
    let (one, other) = (
        "{kind: b, metadata: {name: a, namespace: c.d}}",
        "{kind: c, metadata: {name: a.b, namespace: d}}",
    );
    let run = Scratch::with(&[("c/a.yaml", one), ("c/b.yaml", other)]).run("get c a.b.c.d");
    assert_eq!(run.code, 1);
    assert!(run.stderr.contains("a.b.c.d is ambiguous"), "{}", run.stderr);
}

#[test]
fn faults_are_reported_beside_the_resource() {
    let scratch = Scratch::with(&[("c/a.yaml", &rule("web", "{}")), ("c/b.yaml", BROKEN)]);
    let run = scratch.run("get c web.rule.default");
    assert_eq!((run.code, run.stderr.lines().count()), (1, 1));
    assert!(run.stdout.contains("name: web") && run.stderr.contains("c/b.yaml:3: "));
}
