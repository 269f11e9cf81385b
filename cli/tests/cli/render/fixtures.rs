//! Rendering from fixtures, with no server.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::support::{Run, Scratch, in_repository};

pub const SOURCES: &str = "-source consul=data -source vault=fs://data -source nomad=data";
const WORLD: &str = include_str!("fixtures/world.yaml");

fn once(fixtures: &str, template: &str) -> (Scratch, Run) {
    let scratch = Scratch::with(&[("data/all.yaml", fixtures), ("in", template)]);
    let run = scratch.render(&format!("-once -dedup -log-level trace {SOURCES}"), &["in:out"]);
    (scratch, run)
}

#[test]
fn every_function_answers() {
    let cases = include_str!("fixtures/calls.txt").lines().map(|it| it.split_once(" => ").unwrap());
    let (calls, results): (Vec<_>, Vec<_>) = cases.unzip();
    for fixtures in [WORLD.into(), format!("\u{feff}{}", WORLD.replace('\n', "\r\n"))] {
        let (scratch, run) = once(&fixtures, &calls.join("\n"));
        run.fails(0, "");
        assert_eq!(scratch.read("out"), results.join("\n"));
        assert!(!run.stderr.contains("hunter2") && !run.stderr.contains("dedup"), "{}", run.stderr);
        scratch.run("check data").fails(0, " 0 faults");
    }
}

#[test]
fn secrets_stay_sensitive() {
    for call in [r#"(secret "kv/db").Data.password"#, r#"(nomadVar "app/db").password.Value"#] {
        let (scratch, _) = once(WORLD, &format!("{{{{ {call} }}}}"));
        assert_eq!(fs::metadata(scratch.path("out")).unwrap().permissions().mode() & 0o777, 0o600);
        let (_, run) = once(WORLD, &format!("{{{{ parseInt {call} }}}}"));
        run.fails(14, "parseInt");
        assert!(!run.stderr.contains("hunter2"), "{}", run.stderr);
    }
}

#[test]
fn a_single_run_names_what_is_missing() {
    for (template, complaint) in [
        (r#"{{ key "a" }}{{ key "b" }}"#, "no fixture has: kv.block(a) (absent), kv.block(b)"),
        (r#"{{ key (print "x/" (key "app/port")) }}"#, "kv.block(x/8080)"),
        (r#"{{ safeLs "none" }}"#, "kv.list(none)"),
        (r#"{{ secret "kv/none" }}"#, "vault.read(kv/none)"),
        (r#"{{ secret "kv/none" "a=b" }}"#, "vault.write(kv/none)"),
        (r#"{{ pkiCert "pki/issue/none" "common_name=a" }}"#, "vault.pki(pki/issue/none)"),
        (r#"{{ nomadVar "none" }}"#, "nomad.var.block(none)"),
        (r#"{{ caLeaf "none" }}"#, "connect.caleaf(none)"),
        (r#"{{ service "web@mars" }}"#, "no fixture is in the datacenter mars"),
    ] {
        once(WORLD, template).1.fails(14, complaint);
    }
}

#[test]
fn a_mistake_names_its_place_and_cause() {
    let service = |rest: &str| {
        format!("kind: ConsulService\nmetadata: {{name: a}}\nspec:\n- port: 1\n{rest}\n")
    };
    let keys =
        |name: &str| format!("kind: ConsulKeys\nmetadata: {{name: {name}}}\nspec: {{a: b}}\n");
    for (fixtures, place, cause) in [
        (service("").replace("Service", "Servce"), "all.yaml:1", "did you mean ConsulService?"),
        (service("- adress: a"), "all.yaml:5", "did you mean address?"),
        (service("- port: http"), "all.yaml:5", "expected a whole number from 0 to 65535"),
        (service("- tags: a"), "all.yaml:5", "expected a list"),
        (service("- status: pasing"), "all.yaml:5", "did you mean passing?"),
        (service("datacentre: b"), "all.yaml:5", "did you mean datacenter?"),
        (service("- [a"), "all.yaml:", ""),
        (keys("x") + "---\n" + &keys("y"), "all.yaml:5", "the key \"a\" is given twice"),
        (keys("x") + "---\n" + &keys("x"), "all.yaml:", ""),
    ] {
        let (_, run) = once(&fixtures, r#"{{ keyExists "a" }}"#);
        run.fails(14, place);
        run.fails(14, cause);
    }
}

#[test]
fn edits_render_again_and_a_mistake_changes_nothing() {
    let keys = |spec: &str| format!("kind: ConsulKeys\nmetadata: {{name: a}}\nspec: {spec}\n");
    let template = r#"{{ key "a" }} {{ (secret "kv/s").Data.v }}"#;
    let scratch = Scratch::with(&[("data/keys.yaml", &keys("{a: 1}")), ("in", template)]);
    let daemon = scratch.daemon(SOURCES, &["in:out"]);
    daemon.logs("no fixture has this secret");
    scratch.write("data/s.yaml", "{kind: VaultSecret, metadata: {name: kv/s}, spec: {v: x}}");
    scratch.becomes("out", "1 x");
    scratch.write("data/keys.yaml", &keys("{a: [2]}"));
    daemon.logs("keys.yaml:3");
    assert_eq!(scratch.read("out"), "1 x");
    scratch.write("data/keys.yaml", &keys("{a: 3}"));
    scratch.becomes("out", "3 x");
}

/// A scan of the documents for each query would outlast the wait.
#[test]
fn thousands_of_queries_each_find_their_document() {
    const EACH: usize = 2500;
    let documents = (0..EACH).map(|n| {
        format!(
            "{{kind: ConsulKeys, metadata: {{name: n{n}}}, spec: {{n{n}: {n}}}}}\n---\n\
             {{kind: ConsulService, metadata: {{name: n{n}}}, spec: [{{port: {n}}}]}}\n---\n\
             {{kind: VaultSecret, metadata: {{name: kv/n{n}}}, spec: {{v: {n}}}}}\n---\n\
             {{kind: NomadVariable, metadata: {{name: n{n}}}, spec: {{v: {n}}}}}\n---\n"
        )
    });
    let template = "{{ range loop EACH }}{{ $n := print `n` . }}{{ key $n }} \
        {{ range service $n }}{{ .Port }}{{ end }} {{ with secret (print `kv/` $n) }}{{ .Data.v }}\
        {{ end }} {{ (nomadVar $n).v }};{{ end }}";
    let scratch = Scratch::with(&[
        ("data/all.yaml", &String::from_iter(documents)),
        ("in", &template.replace("EACH", &EACH.to_string())),
    ]);
    let _daemon = scratch.daemon(SOURCES, &["in:out"]);
    scratch.becomes("out", &String::from_iter((0..EACH).map(|n| format!("{n} {n} {n} {n};"))));
}

#[test]
fn the_example_renders() {
    let (scratch, folder) = (Scratch::with(&[]), in_repository("examples/fixtures"));
    let mut command =
        scratch.render_command(&format!("-once -dry {SOURCES}"), &["haproxy.cfg.tpl"]);
    let expected = fs::read_to_string(folder.join("haproxy.cfg")).unwrap();
    assert_eq!(Run::of(command.current_dir(folder)).success(), format!("> \n{expected}"));
}
