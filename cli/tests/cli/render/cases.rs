//! Whole templates against consul-template's output. `cases/README.md` describes them.

use std::fs;
use std::path::Path;

use liveconf_testkit::consul::{Consul, Options};
use liveconf_testkit::vault::{ROOT_TOKEN, Vault};
use liveconf_testkit::wait_for;
use serde_json::Value;

use crate::support::{Scratch, in_repository};

#[test]
fn every_case_renders_or_fails_as_in_consul_template() {
    let folder = fs::read_dir(in_repository("cli/tests/cli/render/cases")).unwrap();
    let paths = folder.map(|entry| entry.unwrap().path());
    let cases: Vec<_> = paths.filter(|path| path.extension() == Some("tpl".as_ref())).collect();
    assert!(cases.len() >= 205);
    let servers = seeded_servers();
    let failures: Vec<_> = cases
        .iter()
        .filter_map(|case| {
            check(case, &servers).err().map(|why| format!("{}: {why}", case.display()))
        })
        .collect();
    assert!(failures.is_empty(), "{} fail:\n{}", failures.len(), failures.join("\n"));
}

pub(super) fn seeded_servers() -> (Consul, Vault) {
    let consul = Consul::start(Options { connect: true, ..Options::default() });
    let vault = Vault::start(&[]);
    let seed: Vec<Value> = serde_json::from_str(include_str!("cases/seed.json")).unwrap();
    for call in seed {
        let body = call["body"].as_str().map_or_else(|| call["body"].to_string(), String::from);
        let server = if call["to"] == "vault" { &vault.admin } else { &consul.admin };
        let [method, path] = ["method", "path"].map(|name| call[name].as_str().unwrap());
        // A new mount refuses writes for a moment.
        wait_for(path, || server.request(method, path, body.as_bytes()).unwrap().json().is_ok());
    }
    (consul, vault)
}

fn check(case: &Path, (consul, vault): &(Consul, Vault)) -> Result<(), String> {
    let scratch = Scratch::with(&[]);
    let (name, destination) = (case.file_name().unwrap().to_str().unwrap(), scratch.path("out"));
    let run = scratch
        .render_command(
            "-once -vault-retry-attempts 3",
            &[&format!("{name}:{}", destination.display())],
        )
        .current_dir(case.parent().unwrap())
        .envs([("CASE_SET", "present"), ("CASE_EMPTY", "")])
        .env("CONSUL_HTTP_ADDR", consul.address().to_string())
        .env("VAULT_ADDR", format!("http://{}", vault.address()))
        .env("VAULT_TOKEN", ROOT_TOKEN)
        .env("TMPDIR", scratch.path(""))
        .output()
        .unwrap();
    let stderr = String::from_utf8_lossy(&run.stderr);
    let text = |path: &Path| fs::read(path).ok().map(|bytes| bytes.escape_ascii().to_string());
    let (written, expected) = (text(&destination), text(&case.with_extension("out")));
    let code = if expected.is_some() { 0 } else { 14 };
    if (run.status.code(), &written) != (Some(code), &expected) {
        return Err(format!("{}, {stderr}\n  wrote {written:?}\n  not   {expected:?}", run.status));
    }
    // A missing function would make any case fail.
    let about_names =
        ["unknown-function", "left-out", "no-prefix"].iter().any(|n| name.contains(n));
    let for_its_reason = stderr.contains("no function is named") == about_names;
    if for_its_reason { Ok(()) } else { Err(stderr.into()) }
}
