//! `compare files` from end to end, with shell scripts in the place of liveconf.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Command, Output};

/// `cargo test` builds the examples too, unless it is told to build one test alone.
fn compare() -> PathBuf {
    std::env::current_exe().unwrap().with_file_name("../examples/compare")
}

fn compare_with(script: &str, timeout: &str) -> Output {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let program = folder.path().join("contender");
    fs::write(&program, format!("#!/bin/sh\n{script}\n")).unwrap();
    fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
    let options = "files --size 20/4 --rounds 1 --loads 1 --edits 3 --period 0.1 --timeout";
    let mut command = Command::new(compare());
    command.args(options.split(' ')).arg(timeout).arg("--liveconf").arg(program).output().unwrap()
}

// One test, because a script cannot be run while another thread's fork holds it open for writing.
#[test]
fn only_a_contender_that_follows_the_edits_gets_figures() {
    let baseline = format!(r#"exec "{}" files-baseline "$2""#, compare().display());
    let working = compare_with(&baseline, "60");
    assert!(working.status.success(), "{working:?}");
    let table = String::from_utf8(working.stdout).unwrap();
    assert!(table.contains("| Resources found | 20 | 20 |"), "{table}");
    assert!(!table.contains("not measured"), "{table}");

    let deaf = compare_with(r#"echo '{"type":"synced"}'; exec sleep 60"#, "2");
    assert!(!deaf.status.success() && deaf.stdout.is_empty(), "{deaf:?}");
    assert!(String::from_utf8_lossy(&deaf.stderr).contains("6 edits got no event"), "{deaf:?}");
}
