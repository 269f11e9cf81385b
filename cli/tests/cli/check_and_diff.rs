use crate::support::{BROKEN, Scratch, rule, sensitive};

#[test]
fn check_prints_sorted_faults_and_a_summary() {
    let scratch = Scratch::with(&[("c/m.yaml", &rule("web", "{}"))]);
    let run = scratch.run("check c");
    assert_eq!((run.code, &*run.stdout, &*run.stderr), (0, "", "1 resource, 0 faults\n"));

    scratch.write("c/z.yaml", BROKEN);
    scratch.write("c/a.yaml", "metadata: {name: a}");
    let run = scratch.run("check c");
    assert_eq!((run.code, &*run.stderr), (1, "1 resource, 2 faults\n"));
    let places: Vec<_> = run.stdout.lines().map(|line| line.split_once(": ").unwrap().0).collect();
    assert_eq!(places, ["c/a.yaml:1", "c/z.yaml:3"]);
}

#[test]
fn diff_shows_resources_fields_and_lines() {
    let old = r#"{a: [{b: 1}], gone: true, hosts: [p, q], app.ini: "1\n2\n3\n4\n5\n"}"#;
    let new = r#"{a: [{b: 2}], hosts: [o, p, q], app.ini: "1\n2\n3\n4\nfive\n"}"#;
    let scratch = Scratch::with(&[
        ("old/a.yaml", &rule("a", "{}")),
        ("old/web.yaml", &rule("web", old)),
        ("new/b.yaml", &rule("b", "{}")),
        ("new/web.yaml", &rule("web", new)),
    ]);
    let run = scratch.run("diff old new");
    assert_eq!((run.code, &*run.stderr), (1, ""));
    assert_eq!(
        run.stdout,
        r#"deleted a.rule.default (old/a.yaml:1)
added b.rule.default (new/b.yaml:1)
updated web.rule.default (new/web.yaml:1)
  spec.a[0].b: 1 -> 2
  spec["app.ini"]:
    @ line 3
      3
      4
    - 5
    + five
  - spec.gone: true
  + spec.hosts[0]: "o"
"#
    );
}

#[test]
fn diff_ignores_formatting() {
    let (old, new) = (rule("web", "{a: 1, b: yes}"), rule("web", "{b: true, a: 1.0} # same"));
    assert_eq!(
        Scratch::with(&[("a.yaml", &old), ("b.yaml", &new)]).run("diff a.yaml b.yaml").success(),
        ""
    );
}

#[test]
fn diff_does_not_compare_an_incomplete_side() {
    let scratch = Scratch::with(&[("old/a.yaml", &rule("broken", "{}")), ("new/a.yaml", BROKEN)]);
    let run = scratch.run("diff old new");
    assert_eq!((run.code, &*run.stdout), (1, ""));
    assert!(run.stderr.contains("new/a.yaml:3: "), "{}", run.stderr);
}

#[test]
fn diff_hides_secrets() {
    let (old, new) = (sensitive("hunter2"), sensitive(r#""hunter3\nhunter4""#));
    let scratch = Scratch::with(&[("a.yaml", &old), ("b.yaml", &new)]);
    let hidden = scratch.run("diff a.yaml b.yaml").stdout;
    assert!(hidden.contains("  stringData.password: <hidden> -> <hidden>\n"), "{hidden}");
    assert!(!hidden.contains("hunter"), "{hidden}");
    assert!(scratch.run("diff a.yaml b.yaml --show-secrets").stdout.contains("+ hunter4"));
}
