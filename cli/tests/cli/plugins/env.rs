//! The example C plugin.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use serde_json::{Value, json};

use super::{marked, with_plugin};
use crate::support::{Run, Scratch, in_repository};

fn with_env_plugin() -> Scratch {
    with_plugin(&in_repository("examples/c-plugin/env.c"), &[])
}

fn run(scratch: &Scratch, args: &str, variables: &[(&[u8], &[u8])]) -> Run {
    let variables = variables.iter().map(|(name, value)| (*name, *value));
    let variables = variables.map(|pair| (OsStr::from_bytes(pair.0), OsStr::from_bytes(pair.1)));
    Run::of(scratch.command(args).env("LIVECONF_PLUGIN_PATH", "plugins").envs(variables))
}

#[test]
fn it_serves_the_variables_with_the_prefix() {
    let scratch = with_env_plugin();
    let variables: [(&[u8], &[u8]); 3] = [(b"APP_A", b"1"), (b"APP", b"2"), (b"MY_APP_A", b"3")];
    let expected = r#"{"kind":"variable","metadata":{"name":"APP_A"},"spec":{"value":"1"}}"#;
    for flags in ["", "--kind variable"] {
        let listed = run(&scratch, &format!("list env://APP_ -o jsonl {flags}"), &variables);
        assert_eq!(listed.success().trim_end(), expected);
    }
    assert_eq!(run(&scratch, "list env://APP=2 -o jsonl", &variables).success(), "");
}

#[test]
fn a_template_reads_from_it() {
    let scratch = with_env_plugin();
    scratch.write("in", "{{ range resources `env://APP_` `variable` }}{{ .spec.value }}{{ end }}");
    let mut command = scratch.command("render -once -dry -plugin-dir plugins -template in");
    assert_eq!(Run::of(command.env("APP_A", "1").env("APP_B", "2")).success(), "> \n12");
}

#[test]
fn text_is_escaped_and_other_bytes_are_base64() {
    let scratch = with_env_plugin();
    let spec = |value: &[u8]| {
        let document = run(&scratch, "get env://V V.variable -o json", &[(b"V", value)]).success();
        serde_json::from_str::<Value>(&document).unwrap()["spec"].take()
    };
    let edges = "\u{80}\u{7ff}\u{800}\u{d7ff}\u{e000}\u{ffff}\u{10000}\u{10ffff}";
    for text in ["", "a=b", "\"quoted\" \\ \n\t\x01\x1f\x7f", edges] {
        assert_eq!(spec(text.as_bytes()), json!({ "value": text }));
    }
    let not_utf8: [(&[u8], &str); 8] = [
        (b"\xff", "/w=="),
        (b"\x80", "gA=="),
        (b"\xc3(", "wyg="),
        (b"\xc0\xaf", "wK8="),
        (b"a\xe2\x82", "YeKC"),
        (b"\xe0\x9f\xbf", "4J+/"),
        (b"\xed\xa0\x80", "7aCA"),
        (b"\xf4\x90\x80\x80", "9JCAgA=="),
    ];
    for (bytes, base64) in not_utf8 {
        assert_eq!(spec(bytes), json!({ "base64": base64 }));
    }
}

#[test]
fn a_name_that_is_not_utf8_is_skipped_with_a_warning() {
    let listed =
        run(&with_env_plugin(), "list env://V -o jsonl", &[(b"V\xff", b"1"), (b"V", b"2")]);
    assert_eq!((listed.code, listed.stdout.lines().count()), (0, 1));
    assert_eq!(listed.stderr, "warning: skipped a badly named variable\n");
}

#[test]
fn sensitive_hides_the_values() {
    let scratch = with_env_plugin();
    let get =
        |url| run(&scratch, &format!("get {url} V.variable"), &[(b"V", b"hunter2")]).success();
    assert!(get("env://V").contains("hunter2"));
    let hidden = get("env://V?sensitive");
    assert!(hidden.contains("<hidden>") && !hidden.contains("hunter2"), "{hidden}");
}

#[test]
fn another_kind_or_parameter_is_refused() {
    let scratch = with_env_plugin();
    for (args, cause) in [
        ("list env://V --kind rule", "rule: the only kind is variable"),
        ("list env://V?sensitiv", "expected env://PREFIX or"),
    ] {
        let refused = run(&scratch, args, &[]);
        assert!(refused.code == 1 && refused.stderr.contains(cause), "{}", refused.stderr);
    }
}

#[test]
fn it_conforms() {
    let scratch = with_env_plugin();
    let test = "plugin test plugins/libliveconf_plugin_env.so env://V";
    let report = run(&scratch, test, &[(b"V1", b"text"), (b"V2", b"\xff")]).success();
    assert_eq!(marked(&report, "skipped"), ["changes", "outage", "recovery"]);

    // Neither an empty source nor a mistyped kind may pass for proof.
    assert!(marked(&run(&scratch, test, &[]).success(), "skipped").contains(&"valid data"));
    let absent = run(&scratch, &format!("{test} --kind rule"), &[]);
    assert_eq!(marked(&absent.stdout, "FAIL"), ["sync"]);
}
