use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use serde_json::Value;

use crate::support::{BROKEN, Run, Scratch, in_repository, rule, sensitive};

#[test]
fn the_table_is_sorted_and_aligned() {
    let wide = "kind: gateway\nmetadata: {name: 日本語, namespace: shop, labels: {a: b, c: d}}";
    let scratch = Scratch::with(&[("c/a.yaml", &rule("web", "{}")), ("c/b.yaml", wide)]);
    assert_eq!(
        scratch.run("list c").success(),
        "KIND     NAMESPACE  NAME    ORIGIN      LABELS\n\
         gateway  shop       日本語  c/b.yaml:1  a=b,c=d\n\
         rule     default    web     c/a.yaml:1  -\n"
    );
}

#[test]
fn flags_narrow_the_example_folder() {
    let count = |flags: &str| {
        let args = format!("list -o jsonl {flags}");
        Scratch::with(&[]).run_on(&args, in_repository("examples/config")).success().lines().count()
    };
    assert_eq!(count(""), 6);
    assert_eq!(count("-k Gateway,VirtualService --kind DestinationRule"), 4);
    assert_eq!(count("-k Gateway --critical-kind VirtualService"), 3);
    assert_eq!(count("-n shop -l app=cart"), 2);
    assert_eq!(count("-n other"), 0);
    assert_eq!(count("--group security.istio.io"), 2);
    assert_eq!(count("--api-version networking.istio.io/v1 --timeout 1m30s"), 4);
}

#[test]
fn json_forms_agree_and_keep_large_integers() {
    let (a, b) = (rule("a", "18446744073709551615"), rule("b", "-9223372036854775807"));
    let scratch = Scratch::with(&[("c/a.yaml", &a), ("c/b.yaml", &b)]);
    let lines = scratch.run("list c -o jsonl").success();
    let lines: Vec<Value> = lines.lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!(lines[0]["spec"], u64::MAX);

    let array = scratch.run("list c -o json").success();
    assert!(array.starts_with("[\n  {\n    \"kind\": \"rule\",\n    \"metadata\""), "{array}");
    assert_eq!(array.parse::<Value>().unwrap(), Value::Array(lines));
    assert_eq!(scratch.run("list c -n none -o json").success(), "[]\n");
}

#[test]
fn yaml_reads_back_for_every_case() {
    let scratch = Scratch::with(&[]);
    let mut compared = 0;
    for entry in in_repository("core/tests/cases/yaml").read_dir().unwrap() {
        let case = entry.unwrap().path();
        let is_input = case.extension().is_some_and(|ending| ending == "yaml" || ending == "json");
        if is_input && case.with_extension("expected.jsonl").exists() {
            scratch.write("out.yaml", &scratch.run_on("list -o yaml", &case).success());
            let original = scratch.run_on("list -o jsonl", &case).success();
            assert_eq!(scratch.run("list -o jsonl out.yaml").success(), original, "{case:?}");
            compared += 1;
        }
    }
    assert!(compared > 20, "{compared}");
}

#[test]
fn faults_do_not_hide_what_is_good() {
    let web = rule("web", "{}");
    for (second, place) in [(BROKEN, "error: c/b.yaml:3: "), (&web, "error: c/b.yaml:1: ")] {
        let run = Scratch::with(&[("c/a.yaml", &web), ("c/b.yaml", second)]).run("list c -o jsonl");
        assert_eq!((run.code, run.stdout.lines().count(), run.stderr.lines().count()), (1, 1, 1));
        assert!(run.stderr.starts_with(place), "{}", run.stderr);
    }
}

#[test]
fn a_bare_path_may_hold_any_bytes() {
    let (scratch, folder) = (Scratch::with(&[]), Path::new(OsStr::from_bytes(b"a b?c#d%41\xff")));
    scratch.write(folder.join("a.yaml"), &rule("web", "{}"));
    assert_eq!(scratch.run_on("list -o jsonl", folder).success().lines().count(), 1);
}

#[test]
fn secrets_are_shown_only_on_request() {
    let scratch = Scratch::with(&[("c/a.yaml", &sensitive("hunter2"))]);
    let shows = |args| scratch.run(args).success().contains("hunter2");
    for hidden in ["list c", "get c db.Secret.default", "get c db.Secret.default -o table"] {
        assert!(!shows(hidden), "{hidden}");
    }
    for shown in [
        "list c --show-secrets",
        "list c -o yaml",
        "list c -o json",
        "list c -o jsonl",
        "get c db.Secret.default -o yaml",
        "get c db.Secret.default --show-secrets",
    ] {
        assert!(shows(shown), "{shown}");
    }
}

#[test]
fn a_closed_pipe_is_a_quiet_success() {
    let scratch = Scratch::with(&[("c/a.yaml", &rule("web", "{}"))]);
    for args in ["list c", "list c -o yaml", "completions bash", "man"] {
        let (_, closed) = std::io::pipe().unwrap();
        assert_eq!(Run::of(scratch.command(args).stdout(closed)).success(), "");
    }
}

#[test]
fn a_closed_pipe_hides_no_fault_and_no_difference() {
    let (one, other) = (rule("web", "1"), rule("web", "2"));
    let scratch = Scratch::with(&[("c/a.yaml", &one), ("c/b.yaml", BROKEN), ("d/a.yaml", &other)]);
    for (args, stderr) in [
        ("list c", "error: c/b.yaml:3: a quote is not closed\n"),
        ("get c web.rule.default", "error: c/b.yaml:3: a quote is not closed\n"),
        ("check c", "1 resource, 1 fault\n"),
        ("diff c/a.yaml d", ""),
    ] {
        let (_, closed) = std::io::pipe().unwrap();
        let run = Run::of(scratch.command(args).stdout(closed));
        assert_eq!((run.code, &*run.stderr), (1, stderr), "{args}");
    }
}

#[test]
fn failures_exit_1_and_wrong_usage_2() {
    let scratch = Scratch::with(&[("c/a.yaml", &rule("web", "{}"))]);
    for (args, code, message) in [
        ("list missing", 1, "missing"),
        ("list nope://x", 1, "the known schemes are"),
        ("list c --plugin-dir missing", 1, "cannot read the plugin folder missing"),
        ("list c --credential token=missing", 1, "cannot read the credential token"),
        ("list c --credential token", 2, "NAME=FILE"),
        ("list c --timeout soon", 2, "1m30s"),
        ("list c -l =", 2, "bad label selector"),
        ("get c web", 2, "name.kind.namespace"),
    ] {
        let run = scratch.run(args);
        assert_eq!((run.code, run.stdout.as_str()), (code, ""), "{args}");
        assert!(run.stderr.contains(message), "{args}: {}", run.stderr);
    }
}
