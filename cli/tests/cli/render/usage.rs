//! Flags and exit codes.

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
fn a_daemon_with_nothing_to_do_says_so() {
    Scratch::with(&[]).daemon("", &[]).logs("there is no template to render");
}

#[test]
fn a_link_named_consul_template_means_render() {
    let scratch = Scratch::with(&[("in", "text")]);
    let link = scratch.path("consul-template");
    symlink(env!("CARGO_BIN_EXE_liveconf"), &link).unwrap();
    let mut command = Command::new(link);
    command.args(["-once", "-dry", "-template=in:out"]).current_dir(scratch.path("")).env_clear();
    assert_eq!(Run::of(&mut command).success(), "> out\ntext");
}

#[test]
fn mistakes_have_consul_templates_exit_codes() {
    let scratch = Scratch::with(&[("typo", "\nocne = true"), ("hollow", "template {}")]);
    scratch.run("render -ocne").fails(13, "did you mean -once?");
    scratch.run("render -- -once").fails(13, r#"extra args: ["-once"]"#);
    scratch.run("render -wait 5").fails(13, "invalid value for flag -wait");
    Run::of(scratch.command("render").env("CT_LOCAL_CONFIG", "{")).fails(13, "CT_LOCAL_CONFIG:1:");
    scratch.run("render -config hollow").fails(14, "hollow:1: a template needs source or contents");
    scratch.run("render -config none").fails(15, "none: cannot read the config");
    for flags in ["render -config typo", "render -v -config typo"] {
        scratch.run(flags).fails(15, r#"typo:2: unknown key "ocne"; did you mean "once"?"#);
    }
}

#[test]
fn delimiters_can_be_changed_but_not_those_of_sockaddr() {
    let scratch = Scratch::with(&[("in", "{{ a }} << sockaddr `print 1` >>")]);
    let flags = "-once -dry -default-left-delimiter << --default-right-delimiter=>>";
    assert_eq!(scratch.render(flags, &["in"]).success(), "> \n{{ a }} 1");
}

#[test]
fn spew_prints_to_stdout_and_not_into_the_file() {
    let scratch = Scratch::with(&[("in", r#"[{{ spew_dump 1 }}{{ spew_printf "%#v" "a" }}]"#)]);
    assert_eq!(scratch.render("-once", &["in:out"]).success(), "(int) 1\n(string)a");
    assert_eq!(scratch.read("out"), "[]");
}
