//! What `file`, `env` and `plugin` give stays out of the log.

use crate::support::{Run, Scratch};

const SECRET: &str = "hunter2";

fn render(source: &str) -> Run {
    let scratch = Scratch::with(&[("in", source), ("secret", SECRET)]);
    let mut command = scratch.render_command("-once -log-level trace", &["in:out"]);
    Run::of(command.env("SECRET", SECRET))
}

#[test]
fn no_error_repeats_what_was_read() {
    for read in [r#"file "secret""#, r#"env "SECRET""#, r#"plugin "cat" "secret""#] {
        for misuse in [
            "parseInt $s",
            "parseJSON $s",
            "regexMatch (print `(` $s) ``",
            "sprig_semver $s",
            "sprig_fail $s",
            "executeTemplate $s",
            "file $s",
            "mustEnv $s",
            "plugin $s",
            "plugin `cat` $s",
            "sockaddr $s",
            "writeToFile `side` $s `` `0600` ``",
        ] {
            let run = render(&format!("{{{{ $s := {read} }}}}{{{{ {misuse} }}}}"));
            run.fails(14, "in:1:");
            assert!(!run.stderr.contains("no function is named"), "{}", run.stderr);
            assert!(!run.stderr.contains(SECRET), "{}", run.stderr);
        }
    }
}

#[test]
fn details_are_withheld_only_once_something_was_read() {
    render(r#"{{ file (print "ab" "sent") }}"#).fails(14, r#": "absent""#);
    render(r#"{{ file (env "SECRET") }}"#).fails(14, "withheld");
}

#[test]
fn the_authors_own_message_is_shown() {
    let run = render(r#"{{ if env "SECRET" }}{{ sprig_fail "unset it first" }}{{ end }}"#);
    run.fails(14, ": unset it first\n");
}

#[test]
fn a_commands_words_are_not_logged() {
    let scratch = Scratch::with(&[("in", "text")]);
    let run = scratch.render("-once -log-level trace", &[&format!("in:out:false {SECRET}")]);
    run.fails(14, "exit status: 1");
    assert!(!run.stderr.contains(SECRET), "{}", run.stderr);
}
