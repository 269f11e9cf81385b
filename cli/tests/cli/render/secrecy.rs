//! What `file`, `env` and `plugin` give stays out of the log, and so do names made from secrets.

use std::fs;
use std::os::unix::fs::PermissionsExt;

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

/// Vault's `kv/a` holds the secret, `in` emits into `dir`, and `more` is the rest of its block.
fn emitting(more: &str) -> Scratch {
    let config = format!("template {{\n source = \"in\"\n destination_dir = \"dir\"\n {more}\n}}");
    let secret = format!("kind: VaultSecret\nmetadata: {{name: kv/a}}\nspec: {{v: {SECRET}}}");
    Scratch::with(&[("config", &config), ("data/a.yaml", &secret)])
}

#[track_caller]
fn says_without_the_secret(scratch: &Scratch, flags: &str, source: &str, words: &str) {
    scratch.write("in", &source.replace("$s", "(secret `kv/a`).Data.v"));
    let flags = format!("-once -config config -source vault=data -log-level trace {flags}");
    let run = scratch.render(&flags, &[]);
    let output = run.stdout + &run.stderr;
    assert!(output.contains(words) && !output.contains(SECRET), "{source}: {output}");
}

#[test]
fn no_message_names_a_file_that_was_emitted_from_a_secret() {
    let scratch = emitting("backup = true");
    let says = |flags, source, words| says_without_the_secret(&scratch, flags, source, words);
    let both = "{{ emit $s `1` }}{{ emit (print $s `-sub/a`) `1` }}";
    scratch.write("dir/hunter2", "a stranger's");
    fs::create_dir(scratch.path("dir/hunter2.bak")).unwrap();
    says("-diff", both, "+++ dir/[withheld]");
    says("", both, r#""dir/[withheld]" is emitted over a file"#);
    says("", "{{ emit $s `2` }}{{ emit (print $s `-sub/a`) `1` }}", "cannot back up");
    says("", "{{ emit $s `` }}{{ emit (print $s `.bak`) `` }}", "is also the backup");
    fs::create_dir(scratch.path("dir/.hunter2.liveconf-tmp")).unwrap();
    says("", both, "is in the way");

    // These runs read no secret, so only the state knows.
    scratch.write("dir/hunter2", "edited");
    says("-diff", "nothing", r#""dir/[withheld]" is no longer emitted, but was changed"#);
    says("", "{{ emit `plain` `` }}", r#"removed "dir/[withheld]""#);
    says("", "nothing", r#"removed "dir/plain""#);
}

#[test]
fn no_message_names_a_held_file_whose_path_is_from_a_secret() {
    let scratch = emitting("check_command = \"true\"");
    fs::create_dir_all(scratch.path("side/hunter2/key")).unwrap();
    let source = "{{ writeToFile (print `side/` $s `/key`) `` `` `0600` `text` }}";
    says_without_the_secret(&scratch, "", source, r#"/side/[withheld]": not a regular file"#);
}

#[test]
fn a_name_that_stands_in_the_template_is_shown() {
    let scratch = emitting("");
    scratch.write("dir/key", "a stranger's");
    says_without_the_secret(&scratch, "", "{{ emit `key` $s }}", r#""dir/key" is emitted over"#);
}

#[test]
fn a_secret_that_passes_through_a_file_names_no_query() {
    let scratch = emitting("");
    says_without_the_secret(&scratch, "", "{{ emit `key` $s }}", "rendered");
    let says =
        |source, words| says_without_the_secret(&scratch, "-source consul=data", source, words);
    says("{{ key (file `dir/key`) }}", "kv.block([withheld]) at in:1:");
    says("{{ key (file `config` | len | printf `n%d`) }}", "kv.block(n");
}

#[test]
fn neither_a_diff_nor_a_checker_shows_a_token_variable_or_a_private_file() {
    for read in ["env `VAULT_TOKEN`", "mustEnv `db_password`", "file `private`"] {
        let config = format!(
            "template {{\n contents = \"{{{{ {read} }}}}\"\n destination = \"out\"\n\
             check_command = \"cat $LIVECONF_CANDIDATE; false\"\n}}"
        );
        let scratch = Scratch::with(&[("config", &config), ("private", SECRET)]);
        fs::set_permissions(scratch.path("private"), fs::Permissions::from_mode(0o600)).unwrap();
        let shows = |flags: &str| {
            let mut command = scratch.render_command(&format!("-once -config config{flags}"), &[]);
            command.envs([("VAULT_TOKEN", SECRET), ("db_password", SECRET)]);
            let run = Run::of(command.args(["-source", "vault=."]));
            (run.stdout + &run.stderr).contains(SECRET)
        };
        let all = ["", " -diff", " -show-secrets", " -diff -show-secrets"];
        assert_eq!(all.map(shows), [false, false, true, true], "{read}");
    }
}
