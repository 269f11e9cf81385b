//! `-record`, and rendering from what it saved.

use std::fs;

use liveconf_testkit::consul::{Consul, Options};
use liveconf_testkit::mock::{Mock, Response};
use liveconf_testkit::nomad::{self, Nomad};
use liveconf_testkit::vault::{ROOT_TOKEN, Vault};
use liveconf_testkit::wait_for;
use serde_json::json;

use super::cases::seeded_servers;
use super::fixtures::SOURCES;
use crate::support::{Scratch, in_repository};

const FAILED: &str = "it failed";

/// Records a run, and returns its output and that of a run from the recording, or their logs.
fn replayed(scratch: &Scratch, servers: &str) -> [String; 2] {
    [(format!("-record data {servers}"), "live"), (SOURCES.into(), "replayed")].map(
        |(flags, out)| {
            let run =
                scratch.render(&format!("-once -timeout 60s {flags}"), &[&format!("in:{out}")]);
            if run.code != 0 {
                return format!("{FAILED} ({out}): {}", run.stderr);
            }
            String::from_utf8_lossy(&fs::read(scratch.path(out)).unwrap()).into()
        },
    )
}

fn flags(consul: &Consul, vault: &Vault) -> String {
    format!(
        "-consul-addr {} -vault-addr http://{} -vault-token {ROOT_TOKEN}",
        consul.address(),
        vault.address()
    )
}

#[test]
fn every_case_renders_from_its_recording() {
    let (consul, vault) = seeded_servers();
    let folder = fs::read_dir(in_repository("cli/tests/cli/render/cases")).unwrap();
    let (mut compared, mut failures) = (0, Vec::new());
    for case in folder.map(|entry| entry.unwrap().path()) {
        let name = case.file_name().unwrap().to_str().unwrap();
        let is_consuls = name.starts_with("consul-");
        if !name.ends_with(".out") || !(is_consuls || name.starts_with("vault-")) {
            continue;
        }
        let template = fs::read_to_string(case.with_extension("tpl")).unwrap();
        let scratch = Scratch::with(&[("in", &template), ("data/.keep", "")]);
        let [live, replayed] = replayed(&scratch, &flags(&consul, &vault));
        if replayed.starts_with(FAILED) || is_consuls && replayed != live {
            failures.push(format!("{name}:\n{live}\nbecame\n{replayed}"));
        }
        compared += usize::from(is_consuls);
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(compared >= 15, "{compared}");
}

#[test]
fn no_secret_is_recorded() {
    let (consul, vault) = seeded_servers();
    let data = json!({"data": {"password": "hunter2", "pin": 987654321, "port": "543219876"}});
    vault.put("secret/data/own/db", &data);
    consul.put_keys([("by/hunter2", "is hunter2"), ("by/HUNTER2", "x")]);
    let template = r#"{{ range secrets "secret/own" }}{{ with secret (print "secret/own/" .) }}
{{- .Data.metadata.version }} {{ with .Data.data }}{{ .password }} {{ .pin }} {{ parseInt .port }}
{{ key (print "by/" .password) | len | lt 0 }} {{ keyExists (print "by/" (toUpper .password)) }}
{{ (secret "transit/hash" (print "input=" (base64Encode .password))).Data.sum | len | lt 0 }}
{{- end }}{{ end }}{{ end }} {{ keyExists "by/none" }}
{{ with secret "auth/token/create" "display_name=hunter2" }}{{ .Auth.ClientToken }}{{ end }}"#;
    let template = template.to_owned() + r#" {{ (caLeaf "web").PrivateKeyPEM }}"#;
    let scratch = Scratch::with(&[("in", &template)]);
    let [live, replayed] = replayed(&scratch, &flags(&consul, &vault));
    assert!(live.starts_with("1 hunter2 987654321 543219876\ntrue true\ntrue false\n"), "{live}");
    assert!(
        replayed.starts_with("1 placeholder0 1 1\ntrue true\ntrue false\nplaceholder0"),
        "{replayed}"
    );
    let recorded = scratch.read("data/consul.yaml") + &scratch.read("data/vault.yaml");
    let (token, key) = (live.lines().nth(3).unwrap().split(' ').next(), live.lines().nth(4));
    for secret in
        ["hunter2", "HUNTER2", "aHVudGVyMg", "987654321", "543219876", token.unwrap(), key.unwrap()]
    {
        assert!(!recorded.contains(secret), "{secret} is in {recorded}");
    }
}

#[test]
fn nomad_renders_from_its_recording() {
    let nomad = Nomad::start(nomad::Options::default());
    nomad.put("app/db", &json!({"password": "hunter2"}));
    let site = |address: String, template| {
        Scratch::with(&[
            ("in", template),
            ("c.hcl", &format!("nomad {{ address = \"{address}\" }}")),
        ])
    };
    let template = r#"{{ nomadVarList | toJSON }} {{ nomadVarExists "none" }}
        {{ with nomadVar "app/db" }}{{ toJSON .Parent }}{{ end }} {{ nomadVar "app/db@default" }}"#;
    let scratch = site(nomad.address().to_string(), template);
    let [live, again] = replayed(&scratch, "-config c.hcl");
    assert_eq!(again, live.replace("hunter2", "placeholder0"));
    assert!(live.contains("hunter2") && !scratch.read("data/nomad.yaml").contains("hunter2"));

    // Only clients register services.
    let instance = |id| json!({"ID": id, "ServiceName": "web", "Namespace": "default", "Port": 1});
    let mock = Mock::start(move |_| {
        Response::json(&json!([instance("b"), instance("a")])).header("X-Nomad-Index", 1)
    });
    let scratch =
        site(mock.address().to_string(), r#"{{ range nomadService "web" }}{{ .ID }}{{ end }}"#);
    assert_eq!(replayed(&scratch, "-config c.hcl"), ["ba", "ba"]);
}

#[test]
fn a_recording_is_stable_and_current_and_spares_other_files() {
    let consul = Consul::start(Options::default());
    consul.put_key("app/port", "1");
    let scratch =
        Scratch::with(&[("in", r#"{{ key "app/port" }}"#), ("data/vault.yaml", "# Mine\n")]);
    let flags = format!("-record data -consul-addr {}", consul.address());
    let record = || scratch.render(&format!("-once -dry {flags}"), &["in:out"]);
    record().success();
    let first = scratch.read("data/consul.yaml");
    assert!(
        first.ends_with("kind: ConsulKeys\nmetadata:\n  name: app\nspec:\n  app/port: \"1\"\n"),
        "{first}"
    );
    record().success();
    assert_eq!(scratch.read("data/consul.yaml"), first);

    let daemon = scratch.daemon(&flags, &["in:out"]);
    consul.put_key("app/port", "2");
    wait_for("the recording", || scratch.read("data/consul.yaml").ends_with("\"2\"\n"));
    drop(daemon);

    let edited = first.replace("\"1\"", "3");
    scratch.write("data/consul.yaml", &edited);
    record().fails(14, "edited by hand");
    assert_eq!(
        [scratch.read("data/consul.yaml"), scratch.read("data/vault.yaml")],
        [edited, "# Mine\n".into()]
    );
}

#[test]
fn a_short_secret_hides_only_the_names_that_have_it_as_a_word() {
    let (consul, vault) = seeded_servers();
    vault.put("secret/data/own", &json!({"data": {"type": "ec"}}));
    consul.put_keys([("names/checks", "1"), ("names/ec", "2")]);
    let template = r#"{{ with secret "secret/own" }}{{ end }}
        {{- range ls "names" }}{{ key (print "names/" .Key) }} {{ end }}
        {{- keyOrDefault (print "by/" (secret "secret/own").Data.data.type) "none" }}"#;
    let scratch = Scratch::with(&[("in", template)]);
    let flags = format!("-once -dry -record data {}", flags(&consul, &vault));
    let warning = "placeholders for the queries that may have come from a secret (2)";
    scratch.render(&flags, &["in:out"]).fails(0, warning);
    assert!(!scratch.read("data/consul.yaml").contains("by/"));
}
