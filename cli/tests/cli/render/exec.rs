//! Exec mode: the child's start, its reloads and restarts, its environment and its end.

use std::fs;

use liveconf_testkit::wait_for;
use rustix::process::Signal;

use super::daemon::Daemon;
use crate::support::{Run, Scratch};

/// Notes its start and each signal in `events`, with what `out` then holds.
const CHILD: &str = r#"
exec 2>/dev/null
note() { printf '%s:%s ' "$1" "$(cat out)" >> events; }
for name in HUP USR1 USR2 PIPE; do trap "note $name" $name; done
for name in INT TERM QUIT; do trap "note $name; exit 3" $name; done
echo $$ > pid
note start
while :; do sleep 0.02; done
"#;

const TEMPLATE: &str = r#"template { contents = "{{ file \"data\" }}" destination = "out" }"#;

impl Scratch {
    /// `out` follows the file `data`, and `settings` is the rest of the `exec` block.
    pub(super) fn with_child(settings: &str) -> Self {
        let scratch = Self::with(&[("child.sh", CHILD), ("data", "1")]);
        scratch.set_child(settings);
        scratch
    }

    fn set_child(&self, settings: &str) {
        self.write(
            "c.hcl",
            &format!("{TEMPLATE}\nexec {{ command = \"sh child.sh\" {settings} }}"),
        );
    }

    #[track_caller]
    pub(super) fn supervise(&self, flags: &str) -> Daemon {
        let daemon = self.daemon(&format!("-config c.hcl {flags}"), &[]);
        self.becomes("events", "start:1 ");
        daemon
    }

    /// Whether the process whose id is in the file `pid` is running.
    pub(super) fn has_child(&self) -> bool {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.read("pid").trim()));
        stat.is_ok_and(|stat| !stat.contains(") Z "))
    }

    fn exec(&self, flags: &str, line: &str) -> Run {
        Run::of(self.render_command(flags, &[]).args(["-exec", line]))
    }
}

#[test]
fn the_childs_exit_code_is_ours() {
    let scratch = Scratch::with(&[]);
    for (line, code) in [("true", 0), ("exit 42", 42), ("kill -9 $$", 255), ("kill -TERM $$", 255)]
    {
        assert_eq!(scratch.exec("-pid-file pid", line).code, code, "{line}");
        assert!(!scratch.path("pid").exists());
    }
    scratch.exec("", "/no/such/program").fails(14, "cannot start the child");
}

#[test]
fn the_child_starts_after_the_files_and_their_commands() {
    let scratch = Scratch::with(&[("a.tpl", "A"), ("b.tpl", "B")]);
    let templates = ["a.tpl:a.out:sleep 0.2; printf C > c.out", "b.tpl:b.out"];
    for flags in ["-once", "-wait 1h:2h"] {
        let mut command = scratch.render_command(flags, &templates);
        let run = Run::of(command.args(["-exec", "cat a.out b.out c.out; rm *.out; exit 5"]));
        assert_eq!((run.code, &*run.stdout), (5, "ABC"), "{flags}: {}", run.stderr);
    }
}

#[test]
fn a_dry_run_starts_the_child_and_a_failed_one_does_not() {
    let scratch = Scratch::with(&[("in", "A"), ("bad", "{{ index 1 1 }}")]);
    assert_eq!(scratch.exec("-dry -template in:out", "printf ran").success(), "> out\nAran");
    assert_eq!(scratch.exec("-parse-only -template in:out", "printf ran").success(), "");
    let failed = scratch.exec("-template bad:out", "printf ran");
    assert_eq!((failed.code, &*failed.stdout), (14, ""));
}

#[test]
fn a_change_restarts_the_child() {
    let scratch = Scratch::with_child(r#"kill_signal = "SIGQUIT" splay = "50ms""#);
    let mut daemon = scratch.supervise("");
    scratch.write("data", "2");
    scratch.becomes("events", "start:1 QUIT:2 start:2 ");
    assert!(daemon.is_running());
}

#[test]
fn a_change_sends_the_reload_signal() {
    let scratch = Scratch::with_child(r#"reload_signal = "SIGUSR1""#);
    let _daemon = scratch.supervise("");
    scratch.write("data", "2");
    scratch.becomes("events", "start:1 USR1:2 ");
}

#[test]
fn an_empty_reload_signal_and_a_single_run_leave_the_child_alone() {
    for (settings, flags, shown) in [(r#"reload_signal = """#, "", "2"), ("", "-once", "1")] {
        let scratch = Scratch::with_child(settings);
        let daemon = scratch.supervise(flags);
        scratch.write("data", "2");
        scratch.becomes("out", shown);
        daemon.signal(Signal::USR2);
        scratch.becomes("events", &format!("start:1 USR2:{shown} "));
    }
}

#[test]
fn a_reload_keeps_the_child_unless_its_settings_or_files_differ() {
    let scratch = Scratch::with_child("");
    let daemon = scratch.supervise("-log-level info");
    daemon.signal(Signal::HUP);
    daemon.logs("reloaded");
    daemon.signal(Signal::USR2);
    scratch.becomes("events", "start:1 USR2:1 ");

    scratch.set_child(r#"env { custom = ["A=1"] }"#);
    daemon.signal(Signal::HUP);
    scratch.becomes("events", "start:1 USR2:1 INT:1 start:1 ");

    scratch.write("c.hcl", &scratch.read("c.hcl").replace("}}", "}}!"));
    daemon.signal(Signal::HUP);
    scratch.becomes("events", "start:1 USR2:1 INT:1 start:1 INT:1! start:1! ");
}

#[test]
fn a_reload_repeats_a_single_run_under_its_child() {
    let scratch = Scratch::with_child("");
    let daemon = scratch.supervise("-once");
    scratch.write("data", "2");
    daemon.signal(Signal::HUP);
    scratch.becomes("events", "start:1 INT:2 start:2 ");
}

#[test]
fn the_kill_timeout_ends_a_program_behind_a_shell() {
    let stubborn = "trap '' INT TERM; echo $$ > pid; printf up > events; exec sleep 600";
    let scratch = Scratch::with(&[("child.sh", stubborn)]);
    let mut command = scratch.render_command("-exec-kill-timeout 100ms", &[]);
    let mut daemon = Daemon::spawn(command.args(["-exec", "sh child.sh; true"]));
    scratch.becomes("events", "up");
    daemon.signal(Signal::INT);
    assert_eq!(daemon.exit_code(), Some(12));
    wait_for("the program to end", || !scratch.has_child());
}

#[test]
fn the_child_outlives_neither_an_error_nor_a_kill() {
    let scratch = Scratch::with_child("");
    scratch.write("c.hcl", &scratch.read("c.hcl").replace("}}", "| parseInt }}"));
    let mut daemon = scratch.supervise("");
    scratch.write("data", "no number");
    assert_eq!((daemon.exit_code(), scratch.has_child()), (Some(14), false));

    let scratch = Scratch::with_child("");
    scratch.supervise("").signal(Signal::KILL);
    wait_for("the child to end", || !scratch.has_child());
}

#[test]
fn the_environment_rules_hold_for_tokens_too() {
    let scratch = Scratch::with(&[]);
    let given = |flags: &str| {
        // There is no Vault to renew the token with.
        let tokens = "-consul-token hidden -vault-token unseen -vault-renew-token=false";
        let flags = format!("-exec env {tokens} {flags}");
        let mut command = scratch.render_command(&flags, &[]);
        let output = Run::of(
            command
                .env_remove("TZ")
                .env_remove("XDG_STATE_HOME")
                .env("APP_A", "1")
                .env("APP_B", "2"),
        )
        .success();
        let wanted = |line: &&str| !line.starts_with("PATH=") && !line.contains("_SSL");
        Vec::from_iter(output.lines().filter(wanted)).join(" ")
    };
    assert_eq!(given(""), "APP_A=1 APP_B=2 CONSUL_HTTP_TOKEN=hidden");
    assert_eq!(given("-exec-env-pristine -exec-env-custom A=b=c"), "A=b=c");
    assert_eq!(given("-exec-env-denylist *TOKEN -exec-env-custom APP_B=3"), "APP_A=1 APP_B=3");
    assert_eq!(given("-exec-env-allowlist APP_* -exec-env-denylist APP_B"), "APP_A=1");
    assert_eq!(given("-exec-env-allowlist CONSUL_*"), "CONSUL_HTTP_TOKEN=hidden");
}

#[test]
fn a_templates_command_has_its_own_environment() {
    let config = r#"
        exec { command = "true" env { pristine = true custom = ["WHO=child"] } }
        template {
          contents = "x"
          destination = "out"
          exec { command = "printf $TZ,$WHO,$OWN,$CONSUL_HTTP_TOKEN"
                 env { custom = ["OWN=1"] denylist = ["CONSUL_*"] } }
        }"#;
    let scratch = Scratch::with(&[("c.hcl", config)]);
    let run = scratch.render("-config c.hcl -consul-token hidden", &[]);
    assert_eq!((run.code, &*run.stdout), (0, "UTC,,1,"));
}
