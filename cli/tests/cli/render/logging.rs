//! Log levels and files. Syslog is tested beside its code, where the socket can be chosen.

use std::fs;

use liveconf_testkit::wait_for;
use rustix::process::Signal;

use crate::support::{Run, Scratch};

/// The text of each file in a folder, oldest first.
fn logs(scratch: &Scratch, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(scratch.path(folder)).unwrap();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.iter().map(|path| fs::read_to_string(path).unwrap()).collect()
}

#[test]
fn the_level_comes_from_the_flag_or_else_the_environment() {
    let scratch = Scratch::with(&[("in", "text")]);
    let log = |flags| Run::of(scratch.render_command(flags, &["in:out"]).env("CT_LOG", " Info "));
    log("-once -dry").fails(0, "Z [INFO] (runner) rendered \"in\" => \"out\"\n");
    assert_eq!(log("-once -dry -log-level warn").stderr, "");
}

#[test]
fn a_log_that_cannot_be_set_up_is_a_bad_config() {
    let scratch = Scratch::with(&[]);
    scratch.run("render -once -log-level error").fails(15, "invalid log level");
    scratch.run("render -once -log-file none/a").fails(15, "cannot write a log file in none/");
}

#[test]
fn files_get_what_stderr_gets_and_rotate() {
    let config = "max_stale = 1\nblock_query_wait = 2\nexec { splay = 3 }";
    let scratch = Scratch::with(&[("config", config), ("all/a", ""), ("last/a", "")]);
    let run = scratch.render("-once -config config -log-file all/", &[]);
    run.fails(0, "[WARN] (config) config:1: max_stale: a bare number counts nanoseconds");
    assert_eq!(logs(&scratch, "all"), ["", &run.stderr]);

    let flags = "-once -config config -log-file last/b -log-rotate-bytes 1 -log-rotate-max-files 1";
    let stderr = scratch.render(flags, &[]).stderr;
    let lines: Vec<_> = stderr.split_inclusive('\n').collect();
    assert_eq!(logs(&scratch, "last"), ["", lines[1], lines[2]]);
}

#[test]
fn a_reload_changes_the_log_unless_the_new_one_is_bad() {
    let scratch = Scratch::with(&[("config", ""), ("in", "1"), ("logs/a", "")]);
    let daemon = scratch.daemon("-config config", &["in:out"]);
    scratch.becomes("out", "1");
    let reload = |config, expected| {
        scratch.write("config", config);
        daemon.signal(Signal::HUP);
        wait_for(expected, || logs(&scratch, "logs").concat().contains(expected));
    };
    reload(r#"log_level = "info" log_file { path = "logs/" }"#, "[INFO] (cli) reloaded");
    reload(r#"log_file { path = "none/" }"#, "cannot write a log file in none/");
}
