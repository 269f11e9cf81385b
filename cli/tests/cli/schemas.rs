use crate::support::{Scratch, rule, sensitive};

const PROTO: &str = "syntax = 'proto3'; package t; message Rule { repeated int32 ports = 1; }";

#[test]
fn faults_point_at_the_line_of_the_field() {
    let block = "kind: rule\nmetadata: {name: b}\nspec:\n  ports:\n  - 80\n  - http\n";
    let list = "kind: List\nitems:\n- {kind: rule, metadata: {name: c}, spec: {ports: []}}\n\
                - kind: rule\n  metadata: {name: d}\n  spec:\n    ports: 1\n";
    let json = "{\"kind\": \"rule\",\n \"metadata\": {\"name\": \"e\"},\n \"spec\": 1}";
    let scratch = Scratch::with(&[
        ("t.proto", PROTO),
        ("c/a.yaml", &format!("{}---\n{block}", rule("a", "{}"))),
        ("c/b.yaml", list),
        ("c/c.json", json),
    ]);
    let run = scratch.run("check c --schema t.proto");
    assert_eq!((run.code, &*run.stderr), (1, "2 resources, 3 faults\n"));
    assert_eq!(
        run.stdout,
        "c/a.yaml:10: b.rule.default: spec.ports[1]: expected an integer\n\
         c/b.yaml:7: d.rule.default: spec.ports: expected a list\n\
         c/c.json:3: e.rule.default: spec: expected an object\n"
    );
}

#[test]
fn a_line_is_that_of_the_last_such_key_or_of_the_nearest_parent() {
    let text = "kind: rule\nmetadata: {name: a}\nx: [&key k, &shared {ports: 1}]\nspec:\n  \
                *key : {ports: 1}\n  ports: 1\n  ports: 2\n  ports.x: 3\n  portsx: 4\n  \
                inner:\n    <<: *shared\n";
    let schema =
        "{properties: {ports: &no false, ports.x: *no, inner: {properties: {ports: *no}}}}";
    let run = Scratch::with(&[("a.yaml", text), ("s", schema)]).run("check a.yaml --schema s");
    let places = run.stdout.lines().map(|line| line.rsplit_once(": ").unwrap().0);
    assert_eq!(
        Vec::from_iter(places),
        [
            "a.yaml:7: a.rule.default: spec.ports",
            r#"a.yaml:8: a.rule.default: spec["ports.x"]"#,
            "a.yaml:10: a.rule.default: spec.inner.ports"
        ]
    );
}

#[test]
fn every_item_of_a_long_list_gets_its_line() {
    // Parsing the List again for each fault would keep this from ending.
    let item = |n| format!("- metadata: {{name: a{n}}}\n  spec:\n    port: 1\n");
    let list = format!("kind: ruleList\nitems:\n{}", String::from_iter((0..10_000).map(item)));
    let run = Scratch::with(&[("t.proto", PROTO), ("a.yaml", &list)])
        .run("check a.yaml --schema t.proto");
    let lines =
        run.stdout.lines().map(|line| line.split(':').nth(1).unwrap().parse::<u32>().unwrap());
    assert!(lines.eq((0..10_000).map(|n| 5 + 3 * n)), "{}", run.stderr);
}

#[test]
fn an_unknown_field_fails_only_with_strict() {
    let scratch = Scratch::with(&[("t.proto", PROTO), ("a.yaml", &rule("a", "{port: 1}"))]);
    let run = scratch.run("check a.yaml --schema t.proto");
    assert_eq!((run.code, &*run.stderr), (0, "1 resource, 0 faults, 1 warning\n"));
    assert_eq!(run.stdout, "a.yaml:3: warning: a.rule.default: spec.port: unknown field\n");
    let run = scratch.run("check a.yaml --schema t.proto --strict");
    assert_eq!(
        (run.code, &*run.stdout),
        (1, "a.yaml:3: a.rule.default: spec.port: unknown field\n")
    );
}

#[test]
fn a_schema_can_be_bound_to_a_kind() {
    let scratch = Scratch::with(&[
        ("lib/t.proto", PROTO),
        ("main.proto", "syntax = 'proto3'; import 't.proto'; message Other {}"),
        ("a=b.json", r#"{"required": ["x"]}"#),
        ("a.yaml", "{kind: limit, metadata: {name: a}, spec: {ports: 1}}"),
    ]);
    for schema in
        ["limit=lib/t.proto", "limit=main.proto#t.Rule -I lib", "limit=a=b.json", "a=b.json"]
    {
        let run = scratch.run(&format!("check a.yaml --schema {schema}"));
        assert!(run.code == 1 && run.stdout.starts_with("a.yaml:1: "), "{schema}: {}", run.stderr);
    }
    let run = scratch.run("check a.yaml --schema limit=lib/t.proto#Rule");
    assert_eq!(run.code, 1);
    assert_eq!(run.stderr, "error: lib/t.proto: there is no message Rule; did you mean t.Rule?\n");
}

#[test]
fn a_descriptor_set_is_told_by_its_content() {
    // One file, `a`, that holds an empty message `Rule`.
    let set = "\x0a\x0b\x0a\x01a\x22\x06\x0a\x04Rule";
    let scratch = Scratch::with(&[("set", set), ("a.yaml", &rule("a", "{x: 1}"))]);
    assert!(scratch.run("check a.yaml --schema set").stdout.ends_with("spec.x: unknown field\n"));
}

#[test]
fn a_schema_that_matched_nothing_is_named() {
    let scratch = Scratch::with(&[("t.proto", PROTO), ("a.yaml", &sensitive("hunter2"))]);
    let run = scratch.run("check a.yaml --schema t.proto");
    let expected = "warning: the schema t.proto matched no resource\n1 resource, 0 faults\n";
    assert_eq!((run.code, &*run.stderr), (0, expected));
}

#[test]
fn a_binding_that_matched_nothing_fails_only_with_strict() {
    let scratch = Scratch::with(&[("t.proto", PROTO), ("a.yaml", &rule("a", "{}"))]);
    let unmet = "warning: the schema t.proto for rale matched no resource\n\
                 warning: no resource has the kind rale; did you mean rule?\n";
    for (flags, code, warning) in [
        ("rale=t.proto", 0, unmet),
        ("rale=t.proto --strict", 1, unmet),
        ("rule=t.proto --strict", 0, ""),
    ] {
        let run = scratch.run(&format!("check a.yaml --schema {flags}"));
        assert_eq!((run.code, run.stderr), (code, format!("{warning}1 resource, 0 faults\n")));
    }
}

#[test]
fn strict_fails_if_there_is_nothing_to_check() {
    let scratch = Scratch::with(&[("t.proto", PROTO), ("c/README", "")]);
    let code = |flags| scratch.run(&format!("check c --schema t.proto {flags}")).code;
    assert_eq!([code(""), code("--strict")], [0, 1]);
}
