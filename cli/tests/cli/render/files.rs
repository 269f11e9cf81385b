//! What reaches the destination, and when nothing does.

use std::ffi::OsStr;
use std::fs;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use rustix::process::Signal;

use super::daemon::Daemon;
use crate::support::{Run, Scratch};

/// A shell that runs `setup` and then becomes `liveconf render` of `in` to `out`.
fn render_after(scratch: &Scratch, setup: &str) -> Command {
    let mut shell = Command::new("sh");
    shell.arg("-c").arg(format!(r#"{setup}; exec "$0" render -once -template in:out"#));
    shell.arg(env!("CARGO_BIN_EXE_liveconf")).current_dir(scratch.path("")).env_clear();
    shell
}

#[test]
fn a_file_is_written_only_when_it_differs() {
    let scratch = Scratch::with(&[("in", "{{ print 1 }}"), ("empty", "")]);
    let templates = ["in:new/folder/out", "empty:blank"];
    assert_eq!(scratch.render("-once", &templates).success(), "");
    assert_eq!((scratch.read("new/folder/out"), scratch.read("blank")), ("1".into(), "".into()));

    let inode = || scratch.path("new/folder/out").metadata().unwrap().ino();
    let first = inode();
    scratch.render("-once", &templates).success();
    assert_eq!(inode(), first);
}

#[test]
fn a_new_files_mode_ignores_the_umask() {
    let scratch = Scratch::with(&[("in", "text")]);
    Run::of(&mut render_after(&scratch, "umask 077")).success();
    assert_eq!(scratch.path("out").metadata().unwrap().mode() & 0o7777, 0o644);
}

#[test]
fn a_write_that_fails_leaves_the_old_file_and_no_litter() {
    let scratch = Scratch::with(&[("in", &"x".repeat(100_000)), ("out", "old")]);
    Run::of(&mut render_after(&scratch, "ulimit -f 1")).fails(14, "too large");
    assert_eq!((scratch.read("out"), scratch.names()), ("old".into(), "in out".into()));
}

#[test]
fn the_next_run_removes_what_a_killed_one_left() {
    let killer = r#"{{ plugin "sh" "-c" "kill -9 $PPID" }}"#;
    let scratch = Scratch::with(&[("in", "new"), ("killer", killer), ("out", "old")]);
    // The files of one round are all staged before any is renamed.
    let status = scratch.render_command("-once", &["in:out", "killer:other"]).status().unwrap();
    assert!(status.signal().is_some());
    fs::remove_file(scratch.path("killer")).unwrap();
    assert_eq!(
        (scratch.read("out"), scratch.names()),
        ("old".into(), ".out.liveconf-tmp in out".into())
    );

    scratch.write("in", "old");
    scratch.render("-once", &["in:out"]).success();
    assert_eq!((scratch.read("out"), scratch.names()), ("old".into(), "in out".into()));
}

#[test]
fn a_failing_template_is_shown_and_writes_nothing() {
    let scratch = Scratch::with(&[("in", "first\nport {{ len 80 }}\n"), ("out", "old")]);
    let run = scratch.render("-once", &["in:out"]);
    run.fails(14, "Z [ERR] (cli) in:2:");
    run.fails(14, "\n    port {{ len 80 }}\n");
    assert_eq!(scratch.read("out"), "old");
}

#[test]
fn a_syntax_error_or_a_missing_source_comes_before_any_write() {
    let scratch = Scratch::with(&[("good", "text"), ("bad", "{{ end }}")]);
    scratch.render("-once", &["good:one", "bad:two"]).fails(14, "bad:1:");
    let lenient = "-once -template-error-fatal=false";
    scratch.render(lenient, &["good:one", "absent:two"]).fails(14, r#"template "absent""#);
    assert_eq!(scratch.names(), "bad good");
}

#[test]
fn errors_that_are_not_fatal_skip_their_template() {
    let scratch = Scratch::with(&[("good", "text"), ("bad", "{{ end }}"), ("ill", "{{ len 1 }}")]);
    let templates = ["bad:one", "ill:two", "good", "good:three"];
    let run = scratch.render("-once -template-error-fatal=false", &templates);
    run.fails(0, "the destination names no file");
    assert_eq!(run.stderr.matches(" [ERR] (runner) ").count(), 3);
    assert_eq!(scratch.names(), "bad good ill three");
}

#[test]
fn a_dry_run_prints_what_would_change_and_touches_nothing() {
    let source = r#"text{{ writeToFile "side/effect" "" "" "0600" "x" }}"#;
    let scratch = Scratch::with(&[("in", source), ("current", "text")]);
    let printed = scratch.render("-once -dry", &["in:new/out:touch ran", "in:current", "in"]);
    assert_eq!(printed.success(), "> new/out\ntext> \ntext");
    assert_eq!(scratch.names(), "current in");
    assert_eq!(scratch.render("-once -dry", &["in:/dev/null"]).success(), "> /dev/null\ntext");
}

#[test]
fn parse_only_runs_nothing() {
    let scratch = Scratch::with(&[("in", r#"{{ plugin "touch" "ran" }}"#), ("bad", "{{ evn }}")]);
    assert_eq!(scratch.render("-parse-only", &["in:out:touch ran"]).success(), "");
    scratch.render("-parse-only", &["bad:out"]).fails(14, "did you mean env?");
    assert_eq!(scratch.names(), "bad in");
}

#[test]
fn arguments_past_the_size_limit_are_refused_before_they_are_copied() {
    for call in [r#"plugin "true""#, "sockaddr"] {
        let source =
            format!(r#"{{{{ $s := sprig_repeat 50000000 "a" }}}}{{{{ {call} $s $s $s }}}}"#);
        Scratch::with(&[("in", &source)]).render("-once -dry", &["in"]).fails(14, "limit");
    }
}

#[test]
fn names_need_not_be_utf8() {
    let scratch = Scratch::with(&[("in", "text")]);
    scratch.run_on("render -once -template", OsStr::from_bytes(b"in:caf\xe9")).success();
    assert_eq!(fs::read(scratch.path(OsStr::from_bytes(b"caf\xe9"))).unwrap(), b"text");
}

#[test]
fn a_template_reads_what_an_earlier_one_has_just_rendered() {
    let scratch = Scratch::with(&[("reader", r#"<{{ file "./part" }}>"#)]);
    for text in ["new", "newer"] {
        scratch.write("in", text);
        scratch.render("-once", &["in:part", "reader:whole"]).success();
        assert_eq!(scratch.read("whole"), format!("<{text}>"));
    }
}

#[test]
fn a_pipe_that_was_drained_never_empties_a_file() {
    let scratch = Scratch::with(&[("in", "{{ file `/dev/stdin` }}+{{ file `/dev/stdin` }}")]);
    let from_pipe = |template| {
        let (reader, mut writer) = io::pipe().unwrap();
        writer.write_all(b"text").unwrap();
        Daemon::spawn(scratch.render_command("", &[template]).stdin(reader))
    };
    let reader = from_pipe("in:twice");
    scratch.becomes("twice", "text+text");
    scratch.write("in", "{{ file `/dev/stdin` }}!");
    reader.signal(Signal::HUP);
    scratch.becomes("twice", "text!");

    let (drained, _) = io::pipe().unwrap();
    let mut command = scratch.render_command("-once", &["in:twice"]);
    Run::of(command.stdin(drained)).fails(14, "nothing was written to it");
    assert_eq!(scratch.read("twice"), "text!");

    let daemon = from_pipe("/dev/stdin:out");
    scratch.becomes("out", "text");
    daemon.signal(Signal::HUP);
    daemon.logs("the old configuration stays in use");
    assert_eq!(scratch.read("out"), "text");
}

#[test]
fn write_to_file_never_empties_a_file() {
    let source = r#"{{ writeToFile "side" "" "" "0600" "new" }}"#;
    let scratch = Scratch::with(&[("in", source), ("side", "older")]);
    Run::of(&mut render_after(&scratch, "ulimit -f 0")).fails(14, "too large");
    assert_eq!(scratch.read("side"), "older");
}

#[test]
fn yaml_that_the_parser_gives_up_on_is_an_ordinary_error() {
    let scratch = Scratch::with(&[("in", "{{ parseYAML `[!a, b]` }}"), ("out", "old")]);
    let run = scratch.render("-once", &["in:out"]);
    run.fails(14, "in:1:4: parseYAML: the text is not valid YAML");
    assert!(!run.stderr.contains("panicked"), "{}", run.stderr);
    assert_eq!(scratch.read("out"), "old");
}
