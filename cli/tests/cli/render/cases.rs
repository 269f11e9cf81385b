//! Whole templates against consul-template's output. `cases/README.md` describes them.

use std::fs;
use std::path::Path;

use liveconf_testkit::consul::{Consul, Options};
use serde_json::Value;

use crate::support::{Scratch, in_repository};

#[test]
fn every_case_renders_or_fails_as_in_consul_template() {
    let folder = fs::read_dir(in_repository("cli/tests/cli/render/cases")).unwrap();
    let paths = folder.map(|entry| entry.unwrap().path());
    let cases: Vec<_> = paths.filter(|path| path.extension() == Some("tpl".as_ref())).collect();
    assert!(cases.len() >= 191);
    let consul = seeded_consul();
    let failures: Vec<_> = cases
        .iter()
        .filter_map(|case| {
            check(case, &consul).err().map(|why| format!("{}: {why}", case.display()))
        })
        .collect();
    assert!(failures.is_empty(), "{} fail:\n{}", failures.len(), failures.join("\n"));
}

fn seeded_consul() -> Consul {
    let consul = Consul::start(Options { connect: true, ..Options::default() });
    let seed: Vec<Value> = serde_json::from_str(include_str!("cases/seed.json")).unwrap();
    for write in seed {
        let body = write["body"].as_str().map_or_else(|| write["body"].to_string(), String::from);
        let answer = consul.admin.request("PUT", write["path"].as_str().unwrap(), body.as_bytes());
        answer.unwrap().json().unwrap();
    }
    consul
}

fn check(case: &Path, consul: &Consul) -> Result<(), String> {
    let scratch = Scratch::with(&[]);
    let (name, destination) = (case.file_name().unwrap().to_str().unwrap(), scratch.path("out"));
    let run = scratch
        .render_command("-once", &[&format!("{name}:{}", destination.display())])
        .current_dir(case.parent().unwrap())
        .envs([("CASE_SET", "present"), ("CASE_EMPTY", "")])
        .env("CONSUL_HTTP_ADDR", consul.address().to_string())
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
    if for_its_reason && !stderr.contains("not supported yet") {
        Ok(())
    } else {
        Err(stderr.into())
    }
}
