//! The commands that follow a change.

use crate::support::{Run, Scratch};

#[test]
fn commands_follow_all_writes_in_order_and_once_each() {
    let scratch = Scratch::with(&[("in", "text ")]);
    let templates = ["in:one:cat three", "in:two:echo second", "in:three:cat three"];
    assert_eq!(scratch.render("-once", &templates).success(), "text second\n");
    assert_eq!(scratch.render("-once", &templates).success(), "");

    scratch.write("two", "edited");
    assert_eq!(scratch.render("-once", &templates).success(), "second\n");
}

#[test]
fn one_word_gets_no_shell() {
    let scratch = Scratch::with(&[("in", "text")]);
    scratch.render("-once", &["in:one:true"]).success();
    scratch.render("-once", &["in:two:true>made"]).fails(14, "could not be run");
    assert_eq!(scratch.names(), "in one two");
}

#[test]
fn a_failed_command_lets_the_rest_run_and_fails_the_run() {
    let scratch = Scratch::with(&[("in", "text")]);
    let templates = ["in:one:exit 3", "in:two:echo ran"];
    let run = scratch.render("-once -template-error-fatal=false", &templates);
    run.fails(14, r#"the command of "in" => "one" ended with exit status: 3"#);
    assert_eq!(run.stdout, "ran\n");
}

#[test]
fn a_changed_file_gets_its_command_though_a_later_template_fails() {
    let scratch = Scratch::with(&[("in", "text"), ("bad", "{{ len 1 }}")]);
    let run = scratch.render("-once", &["in:one:echo 1", "bad:two:echo 2", "in:three:echo 3"]);
    assert_eq!((run.code, run.stdout.as_str()), (14, "1\n"));
}

#[test]
fn generated_variables_hide_inherited_ones() {
    let source = r#"{{ env "CONSUL_HTTP_SSL" }} {{ mustEnv "CONSUL_HTTP_SSL_VERIFY" }}"#;
    let scratch = Scratch::with(&[("in", source)]);
    let mut command = scratch.render_command("-once", &["in:out:echo $CONSUL_HTTP_SSL $OWN"]);
    let run = Run::of(command.envs([("CONSUL_HTTP_SSL", "0"), ("OWN", "kept")]));
    assert_eq!((run.success(), scratch.read("out")), ("false kept\n".into(), "false true".into()));
}

/// A pause before each command would outlast the wait.
#[test]
fn a_source_that_does_not_answer_holds_back_a_round_only_once() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let scratch = Scratch::with(&[("in", "text"), ("keyed", r#"{{ key "a" }}"#)]);
    let templates = Vec::from_iter((0..100).map(|n| format!("in:out{n}:cp out{n} copy{n}")));
    let templates = Vec::from_iter(templates.iter().map(String::as_str).chain(["keyed:other"]));
    let flags = format!("-consul-addr {}", silent.local_addr().unwrap());
    let _daemon = scratch.daemon(&flags, &templates);
    scratch.becomes("copy99", "text");
}
