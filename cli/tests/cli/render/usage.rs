//! Flags, exit codes and the log.

use std::os::unix::fs::symlink;
use std::process::Command;

use crate::support::{Run, Scratch};

#[test]
fn help_and_version_go_to_stdout() {
    let scratch = Scratch::with(&[]);
    let help = scratch.run("render -h").success();
    assert!(help.contains("\n  -template SOURCE"), "{help}");
    assert_eq!(scratch.run("render --help").success(), help);
    assert_eq!(scratch.run("help render").success().trim(), help.trim());
    assert!(scratch.run("render -v").success().starts_with("consul-template v0.42.1 (liveconf "));
}

#[test]
fn a_link_named_consul_template_means_render() {
    let scratch = Scratch::with(&[("in", "text")]);
    let link = scratch.path("consul-template");
    symlink(env!("CARGO_BIN_EXE_liveconf"), &link).unwrap();
    let mut command = Command::new(link);
    command.args(["-dry", "-template=in:out"]).current_dir(scratch.path("")).env_clear();
    assert_eq!(Run::of(&mut command).success(), "> out\ntext");
}

#[test]
fn mistakes_have_consul_templates_exit_codes() {
    let scratch = Scratch::with(&[]);
    scratch.run("render -ocne").fails(13, "did you mean -once?");
    scratch.run("render -- -once").fails(13, r#"extra args: ["-once"]"#);
    scratch.run("render -once -log-level error").fails(15, "invalid log level");
}

#[test]
fn what_is_not_supported_says_so() {
    let scratch = Scratch::with(&[("in", "text"), ("keyed", r#"{{ secret "a" }}"#)]);
    scratch.render("", &["in:out"]).fails(13, "watching for changes is not supported yet");
    scratch.render("-once -vault-ssl", &["in:out"]).fails(13, "Vault is not supported yet");
    Run::of(scratch.render_command("-once", &["in:out"]).env("CT_LOCAL_CONFIG", "once = true"))
        .fails(13, "config files are not supported yet");
    let run = scratch.render("-once", &["keyed:out"]);
    run.fails(14, "keyed:1:4: secret reads from Vault, which is not supported yet");
    assert_eq!(scratch.names(), "in keyed");
}

#[test]
fn delimiters_can_be_changed_but_not_those_of_sockaddr() {
    let scratch = Scratch::with(&[("in", "{{ a }} << sockaddr `print 1` >>")]);
    let flags = "-dry -default-left-delimiter << --default-right-delimiter=>>";
    assert_eq!(scratch.render(flags, &["in"]).success(), "> \n{{ a }} 1");
}

#[test]
fn the_log_level_comes_from_the_flag_or_else_the_environment() {
    let scratch = Scratch::with(&[("in", "text")]);
    let log = |flags| Run::of(scratch.render_command(flags, &["in:out"]).env("CT_LOG", " Info "));
    log("-dry").fails(0, "Z [INFO] (runner) rendered \"in\" => \"out\"\n");
    assert_eq!(log("-dry -log-level warn").stderr, "");
}

#[test]
fn spew_prints_to_stdout_and_not_into_the_file() {
    let scratch = Scratch::with(&[("in", r#"[{{ spew_dump 1 }}{{ spew_printf "%#v" "a" }}]"#)]);
    assert_eq!(scratch.render("-once", &["in:out"]).success(), "(int) 1\n(string)a");
    assert_eq!(scratch.read("out"), "[]");
}
