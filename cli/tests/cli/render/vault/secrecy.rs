//! A marker in secrets, arguments and tokens reaches nothing but the destinations.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use liveconf_testkit::consul::{Consul, Options};
use liveconf_testkit::wait_for;
use serde_json::json;

use super::{Daemon, ENDLESS_RETRIES, Site};

const MARKER: &str = "hunter2";

fn marked() -> Site {
    let mut site = Site::with(&[]);
    site.token = format!("{MARKER}-token");
    site.vault.put("auth/token/create", &json!({"id": site.token}));
    site.vault.put("secret/data/a", &json!({"data": {"deep": {"v": MARKER}}}));
    site
}

#[test]
fn no_error_repeats_a_secret_or_an_argument() {
    let site = marked();
    for misuse in [
        "parseInt $s",
        "parseJSON $s",
        "sprig_fail $s",
        "file $s",
        "key (print $s `@@`)",
        "nomadVar (print $s `@@`)",
        "secret (print `secret/` $s)",
        "secret (print `secret/a?version=` $s)",
        "secrets (print `nowhere/../` $s)",
        "secret `sys/tools/random` $s",
        "secret `sys/tools/random` (print `format=` $s)",
        "secret `sys/tools/random` `format=hunter2`",
        "secret `sys/tools/random` `hunter2`",
        "parseInt (secret `sys/tools/random` `note=hunter2`)",
        "pkiCert `nowhere/issue/a` (print `common_name=` $s)",
    ] {
        let text = "{{ with secret `secret/a` }}{{ $s := .Data.data.deep.v }}{{ MISUSE }}{{ end }}";
        site.scratch.write("in", &text.replace("MISUSE", misuse));
        let run = site.attempt(&["in:out"]);
        let output = run.stdout + &run.stderr;
        assert!(run.code == 14 && !output.contains(MARKER), "{misuse}: {output}");
    }
}

#[test]
fn files_and_backups_are_private_and_nothing_else_holds_the_marker() {
    let (site, consul) = (marked(), Consul::start(Options::default()));
    consul.put_keys([("open", "1"), (MARKER, "2")]);
    let text = "{{ key `open` }}{{ with secret `secret/a` }}{{ with .Data.data.deep.v }}{{ . }}{{ key . }}\
                {{ if secret `sys/tools/random` (print `note=` .) }}!{{ end }}{{ end }}{{ end }}";
    site.scratch.write("in", text);
    let config =
        r#"template { source = "in" destination = "out" backup = true command = "false" }"#;
    site.scratch.write("c.hcl", config);
    let flags = format!("-config c.hcl -dedup -consul-addr {}", consul.address());
    let daemon = site.daemon(&flags, &[]);
    site.scratch.becomes("out", "1hunter22!");
    daemon.logs("leading");
    consul.put_key("open", "3");
    site.scratch.becomes("out", "3hunter22!");
    for name in ["out", "out.bak"] {
        assert_eq!(site.scratch.path(name).metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }

    let prefix = "/v1/kv/consul-template/dedup/?recurse";
    let shared = || consul.admin.send("GET", prefix, None).unwrap();
    wait_for("a publication", || shared()[0]["Value"].is_string());
    let path = format!("/v1/kv/{}?raw", shared()[0]["Key"].as_str().unwrap());
    let published = consul.admin.request("GET", &path, &[]).unwrap().body;
    let inflate = miniz_oxide::inflate::decompress_to_vec_zlib;
    let published = (0..published.len()).find_map(|start| inflate(&published[start..]).ok());
    let published = String::from_utf8_lossy(&published.unwrap()).into_owned();
    assert!(published.contains("open"), "{published}");

    let state = fs::read_dir(site.scratch.outside("state/liveconf/destinations")).unwrap();
    let state: String = state.filter_map(|it| fs::read_to_string(it.ok()?.path()).ok()).collect();
    assert!(state.contains("command_owed"));
    for text in [daemon.log(), shared().to_string(), published, state] {
        assert!(!text.contains(MARKER), "{text}");
    }
}

#[track_caller]
fn warns_without_the_marker(daemon: &Daemon, words: &str) {
    let is_it = |line: &str| ["WARN", "withheld", words].iter().all(|it| line.contains(it));
    wait_for(words, || daemon.log().lines().any(is_it));
    assert!(!daemon.log().contains(MARKER), "{}", daemon.log());
}

#[test]
fn a_withheld_fault_still_says_why() {
    let mut site = marked();
    for (name, end) in [("deleted", "delete"), ("destroyed", "destroy")] {
        site.vault.put(&format!("secret/data/{MARKER}-{name}"), &json!({"data": {"a": "b"}}));
        site.vault.put(&format!("secret/{end}/{MARKER}-{name}"), &json!({"versions": [1]}));
    }
    let text = "{{ with secret `secret/a` }}{{ range $end := split `,` `missing,deleted,destroyed` }}\
                {{ secret (print `secret/` (secret `secret/a`).Data.data.deep.v `-` $end) }}{{ end }}{{ end }}";
    site.scratch.write("in", text);
    let daemon = site.daemon(ENDLESS_RETRIES, &["in:out"]);
    for words in ["no secret exists", "was deleted", "was destroyed"] {
        warns_without_the_marker(&daemon, words);
    }
    site.token = site.token_for("secret/data/a", "1h");
    warns_without_the_marker(&site.daemon("", &["in:other"]), "access is forbidden");
}

#[test]
fn a_withheld_fault_still_says_how_long_is_left() {
    let text = "{{ with secret `leased/name` }}{{ secret (print `leased/` .Data.v) }}{{ end }}";
    let site = Site::leasing("4s", "1h", &[("in", text)]);
    site.vault.put("leased/name", &json!({"v": MARKER}));
    site.vault.put(&format!("leased/{MARKER}"), &json!({"password": "p", "ttl": "4s"}));
    let daemon = site.daemon("", &["in:out"]);
    wait_for("the lease", || site.scratch.path("out").exists());
    site.vault.seal();
    warns_without_the_marker(&daemon, "Vault is sealed; the credential has");
}
