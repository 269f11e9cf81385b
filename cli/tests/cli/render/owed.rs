//! A changed file is always followed by its command.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use liveconf_testkit::wait_for;
use rustix::process::Signal;
use serde_json::{Value, json};

use super::daemon::Site;
use crate::support::{Run, Scratch};

/// Fails until there is a file named `go`.
const GATED: &str = "in:out:echo try >> tries; test -e go && cat out > reloaded";

fn records(folder: PathBuf) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder.join("destinations")).into_iter().flatten();
    entries.map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn a_failed_command_is_retried_while_other_files_keep_changing() {
    let site = Site::with(&[("in", "text"), ("keyed", r#"{{ key "a" }}"#)]);
    let daemon = site.daemon("", &[GATED, "keyed:other:cp other copy"]);
    daemon.logs_times("exit status: 1; trying again in", 2);
    site.put("a", "1", ("copy", "1"));
    site.scratch.write("go", "");
    site.scratch.becomes("reloaded", "text");
    wait_for("the debt to end", || records(site.scratch.outside("state/liveconf")).is_empty());
}

#[test]
fn a_slow_command_does_not_stall_watching_and_the_last_value_reaches_it() {
    let site = Site::with(&[("in", r#"{{ key "a" }}"#)]);
    let slow = "in:out:cat out >> seen; until test -e go; do sleep 0.02; done";
    let _daemon = site.daemon("", &[slow]);
    let before = std::time::Instant::now();
    site.put("a", "1", ("seen", "1"));
    site.put("a", "2", ("out", "2"));
    // A quicker command would have had its file to itself.
    assert!(before.elapsed().as_secs() >= 2);
    site.put("a", "3", ("out", "3"));
    site.scratch.write("go", "");
    site.scratch.becomes("seen", "13");
}

#[test]
fn a_command_that_moved_its_file_and_failed_gets_it_again_after_its_pause() {
    let scratch = Scratch::with(&[("in", "text")]);
    let daemon = scratch.daemon("", &["in:out:mv out live && test -e go && cp live reloaded"]);
    let has_grown = || ["again in 3.", "again in 4."].iter().any(|it| daemon.log().contains(it));
    wait_for("the third pause", has_grown);
    scratch.write("go", "");
    scratch.becomes("reloaded", "text");
}

#[test]
fn the_first_child_waits_for_a_failing_command_unless_that_is_an_old_debt() {
    let config = r#"exec { command = "ls go > started; exec sleep 600" }"#;
    let scratch = Scratch::with(&[("in", "text"), ("c.hcl", config)]);
    let daemon = scratch.daemon("-config c.hcl", &[GATED]);
    daemon.logs_times("trying again", 2);
    assert!(!scratch.path("started").exists());
    scratch.write("go", "");
    scratch.becomes("started", "go\n");

    let scratch = Scratch::with(&[("in", "text"), ("c.hcl", r#"exec { command = "touch go" }"#)]);
    scratch.render("-once", &[GATED]).fails(14, "exit status: 1");
    let _daemon = scratch.daemon("-config c.hcl", &[GATED]);
    scratch.becomes("go", "");
}

#[test]
fn a_command_that_hangs_is_ended_and_reported() {
    let config = r#"template {
        contents = "text"  destination = "out"  command = "sleep 600"  command_timeout = "50ms"
    }"#;
    Scratch::with(&[("config", config)])
        .render("-once -config config", &[])
        .fails(14, "killed after 50ms");
}

#[test]
fn a_debt_survives_a_failure_in_a_private_versioned_record() {
    let scratch = Scratch::with(&[("in", "text")]);
    scratch.render("-once", &[GATED]).fails(14, "exit status: 1");
    let [record] = &records(scratch.outside("state/liveconf"))[..] else { panic!("one record") };
    let destination = scratch.path("out").canonicalize().unwrap();
    let stored: Value = serde_json::from_slice(&fs::read(record).unwrap()).unwrap();
    assert_eq!(stored, json!({"version": 1, "destination": destination, "command_owed": true}));
    let modes = [record, record.parent().unwrap()].map(|it| it.metadata().unwrap().mode() & 0o777);
    assert_eq!(modes, [0o600, 0o700]);

    scratch.write("go", "");
    let by_another_name = GATED.replacen("out", "./new/../out", 1);
    fs::create_dir(scratch.path("new")).unwrap();
    scratch.render("-once", &[&by_another_name]).success();
    scratch.render("-once", &[GATED]).success();
    assert_eq!(scratch.read("tries"), "try\ntry\n");
}

#[test]
fn a_debt_survives_a_kill_between_the_write_and_the_command() {
    let scratch = Scratch::with(&[("in", "text")]);
    let template = "in:out:test -e go && touch reloaded || kill -9 $PPID";
    assert_eq!(scratch.daemon("", &[template]).exit_code(), None);
    scratch.write("go", "");
    let mut daemon = scratch.daemon("", &[template]);
    scratch.becomes("reloaded", "");
    daemon.signal(Signal::TERM);
    assert_eq!(daemon.exit_code(), Some(0));
}

#[test]
fn a_damaged_record_owes_its_command() {
    let scratch = Scratch::with(&[("in", "text")]);
    scratch.render("-once", &[GATED]).fails(14, "exit status: 1");
    fs::write(&records(scratch.outside("state/liveconf"))[0], "{\"vers").unwrap();
    scratch.write("go", "");
    scratch.render("-once", &[GATED]).fails(0, "cannot use");
    assert_eq!(scratch.read("reloaded"), "text");
    assert_eq!(scratch.render("-once", &[GATED]).success(), "");
}

#[test]
fn the_folder_comes_from_the_flag_then_systemd_then_xdg() {
    let scratch = Scratch::with(&[("in", "text")]);
    for (number, (flags, folder)) in [("-state-dir flag", "flag"), ("", "unit")].iter().enumerate()
    {
        let template = format!("in:out{number}:false");
        let mut command = scratch.render_command(&format!("-once {flags}"), &[&template]);
        let folders = format!("{}:/second", scratch.path("unit").display());
        Run::of(command.env("STATE_DIRECTORY", folders)).fails(14, "exit status: 1");
        assert_eq!(records(scratch.path(folder)).len(), 1);
    }
    assert!(!scratch.outside("state").exists());
}
