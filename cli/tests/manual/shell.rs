//! Shell examples. A command that works on `examples/` and names no server is run. Any other use of
//! `liveconf` has its flags parsed. The rest, such as `make`, is left to `scripts/test-install`.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use crate::pages::check_blocks;
use crate::{LIVECONF, in_repository, isolated, outcome};

fn check_script(script: &str) -> Result<(), String> {
    let checkout = TempDir::new().unwrap();
    let mut folder = checkout.path().to_owned();
    let copied = ["examples", "include"].map(in_repository);
    outcome(isolated("cp", &folder).arg("-r").args(copied).arg("."))?;
    outcome(isolated("bash", &folder).args(["-n", "-c", script]))?;

    for line in script.replace("\\\n", " ").lines() {
        let line = line.split(" # ").next().unwrap().trim();
        if let Some(example) = line.strip_prefix("cd examples/") {
            folder = checkout.path().join("examples").join(example);
            if !folder.is_dir() {
                return Err(format!("{line}: there is no such folder"));
            }
        } else {
            check_command(line, &folder, folder != checkout.path())
                .map_err(|cause| format!("{line}: {cause}"))?;
        }
    }
    Ok(())
}

fn check_command(line: &str, folder: &Path, is_in_example: bool) -> Result<(), String> {
    let words: Vec<_> = line.split_whitespace().skip_while(|word| word.contains('=')).collect();
    let is_ours = |word: &&&str| word.starts_with("examples/") || word.starts_with("scripts/");
    let mut paths = words.iter().filter(is_ours).map(|word| word.split(':').next().unwrap());
    if let Some(path) = paths.find(|path| !in_repository(path).exists()) {
        return Err(format!("{path} does not exist"));
    }

    let has_its_input = is_in_example || line.contains("examples/") || line.contains("env://");
    let needs_server = line.replace("env://", "").replace("fs://", "").contains("://");
    let ends = words.contains(&"-once") || words.contains(&"-parse-only");
    // `$0` is the binary, and `exec` lets a signal reach it.
    let shell = |arguments: &str| {
        let call = line.split(" | ").next().unwrap();
        let script = format!("liveconf() {{ exec \"$0\" \"$@\" {arguments}; }}; {call}");
        let mut command = isolated("timeout", folder);
        command.args(["90", "bash", "-c", &script, LIVECONF]);
        command
    };
    match words[..] {
        ["liveconf", ..] if needs_server || !has_its_input => outcome(&mut shell("--help")),
        ["liveconf", "watch", ..] => runs_until("synced", shell("2>&1")),
        ["liveconf", "serve", ..] => runs_until("listening", shell("--listen 127.0.0.1:0 2>&1")),
        ["liveconf", "render", ..] if !ends => outcome(&mut shell("-once")),
        ["liveconf", ..] => outcome(&mut shell("")),
        ["cc", "-shared", ..] => outcome(&mut shell("")),
        _ => return Ok(()),
    }
    .map(drop)
}

fn runs_until(text: &str, mut command: Command) -> Result<String, String> {
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map_while(Result::ok);
    let found = lines.find(|line| line.contains(text));
    kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
    child.wait().unwrap();
    found.ok_or_else(|| format!("it never printed {text:?}"))
}

#[test]
fn shell_examples_work() {
    check_blocks(|block| block.language == "sh", |block| check_script(&block.text));
}

#[test]
fn the_commands_of_transcripts_work() {
    check_blocks(
        |block| block.language == "console",
        |block| {
            block.text.lines().filter_map(|it| it.strip_prefix("$ ")).try_for_each(check_script)
        },
    );
}

#[test]
fn a_broken_example_is_noticed() {
    for script in [
        "liveconf list examples/nowhere",
        "liveconf get examples/config nothing.rule.shop",
        "liveconf watch examples/config --no-such-flag",
        "liveconf watch consul:// --no-such-flag",
        "liveconf list k8s:// -o no-such-format",
        "NOMAD_ADDR=x liveconf render -no-such-flag",
        "liveconf no-such-command",
        "cd examples/fixtures\nliveconf lint nowhere.tpl",
        "scripts/nowhere",
        "echo 'open",
    ] {
        assert!(check_script(script).is_err(), "{script}");
    }
}
