//! Signals, the pid file, systemd, terminals, and life as process 1.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::net::UnixDatagram;
use std::process::{Command, Stdio};

use liveconf_testkit::{PATIENCE, wait_for};
use rustix::process::{Pid, Signal, kill_process};
use rustix::pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, unlockpt};

use super::daemon::Daemon;
use crate::support::{Process, Run, Scratch};

impl Scratch {
    /// `liveconf render` with these flags, started by the program and arguments of `wrapper`.
    fn wrapped(&self, wrapper: &str, flags: &str) -> Command {
        let (inner, mut words) = (self.render_command(flags, &[]), wrapper.split(' '));
        let mut command = Command::new(words.next().unwrap());
        command.args(words).arg(inner.get_program()).args(inner.get_args());
        command.env_clear().envs(inner.get_envs().map(|(name, value)| (name, value.unwrap())));
        command.current_dir(self.path("")).stdin(Stdio::null());
        command
    }
}

#[test]
fn with_no_child_only_the_kill_signal_and_sigterm_stop_it() {
    let cases = [
        ("", Signal::INT, 12),
        ("", Signal::TERM, 0),
        ("-kill-signal SIGTERM", Signal::TERM, 12),
        ("-kill-signal SIGALRM", Signal::ALARM, 12),
    ];
    for (flags, stop, code) in cases {
        let scratch = Scratch::with(&[("in", "A")]);
        let mut daemon = scratch.daemon(&format!("-pid-file pid {flags}"), &["in:out"]);
        scratch.becomes("out", "A");
        assert_eq!(scratch.read("pid"), daemon.process.0.id().to_string());
        for ignored in [Signal::QUIT, Signal::USR1, Signal::PIPE, Signal::TSTP, Signal::ABORT] {
            daemon.signal(ignored);
        }
        scratch.write("in", "B");
        daemon.signal(Signal::HUP);
        scratch.becomes("out", "B");
        daemon.signal(stop);
        assert_eq!(daemon.exit_code(), Some(code), "{flags}");
        assert_eq!(daemon.log().contains("Cleaning up..."), code == 12);
        assert!(!scratch.path("pid").exists());
    }
}

#[test]
fn other_signals_go_to_the_child() {
    let scratch = Scratch::with_child("");
    let mut daemon = scratch.supervise("-reload-signal SIGUSR2");
    let mut events = String::from("start:1 ");
    for (signal, name) in [(Signal::HUP, "HUP"), (Signal::PIPE, "PIPE"), (Signal::USR1, "USR1")] {
        daemon.signal(signal);
        events += &format!("{name}:1 ");
        scratch.becomes("events", &events);
    }
    daemon.signal(Signal::USR2);
    daemon.logs("Reloading configuration...");
    daemon.signal(Signal::TERM);
    assert_eq!(daemon.exit_code(), Some(3));
    assert_eq!(scratch.read("events"), events + "TERM:1 ");
}

#[test]
fn the_kill_signal_ends_the_child_without_splay() {
    let scratch = Scratch::with_child(r#"kill_signal = "SIGTERM" splay = "100000h""#);
    let mut daemon = scratch.supervise("");
    daemon.signal(Signal::INT);
    assert_eq!(daemon.exit_code(), Some(12));
    assert_eq!(scratch.read("events"), "start:1 TERM:1 ");
}

#[test]
fn our_own_broken_pipe_is_not_forwarded() {
    let scratch = Scratch::with_child("");
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = scratch.render_command("-config c.hcl -log-level debug", &[]);
    let process = Process::spawn(command.stderr(writer));
    scratch.becomes("events", "start:1 ");
    process.signal(Signal::USR1);
    scratch.becomes("events", "start:1 USR1:1 ");
}

#[test]
fn children_inherit_no_blocked_or_ignored_signals() {
    let config = r#"
        exec { command = ["grep", "^Sig[BI]", "/proc/self/status"] }
        template { contents = "x" destination = "out"
                   command = ["grep", "^Sig[BI]", "/proc/self/status"] }"#;
    let scratch = Scratch::with(&[("c.hcl", config)]);
    let run = Run::of(&mut scratch.wrapped("env --ignore-signal --block-signal", "-config c.hcl"));
    // The C library keeps signals 32 and 33 for itself.
    let mask = |line: &str| u64::from_str_radix(&line[8..], 16).unwrap() & !(3 << 31);
    assert_eq!((run.code, Vec::from_iter(run.stdout.lines().map(mask))), (0, vec![0; 4]));
}

#[test]
fn a_hanging_command_ends_with_us() {
    let scratch = Scratch::with(&[("in", "A")]);
    let mut daemon = scratch.daemon("", &["in:out:echo $$ > pid; printf up > state; sleep 600"]);
    scratch.becomes("state", "up");
    daemon.signal(Signal::TERM);
    assert_eq!(daemon.exit_code(), Some(0));
    wait_for("the command to end", || !scratch.has_child());
}

#[test]
fn an_unwritable_pid_file_is_a_failure() {
    Scratch::with(&[("in", "A")]).render("-once -pid-file no/pid", &["in:out"]).fails(14, "no/pid");
}

#[test]
fn systemd_hears_when_the_files_are_ready() {
    let scratch = Scratch::with(&[("in", "A")]);
    let listener = UnixDatagram::bind(scratch.path("notify")).unwrap();
    listener.set_read_timeout(Some(PATIENCE)).unwrap();
    let mut command = scratch.render_command("", &["in:out"]);
    let _daemon = Daemon::spawn(command.env("NOTIFY_SOCKET", scratch.path("notify")));
    let mut message = [0; 64];
    let mut length = 0;
    while length == 0 || message.starts_with(b"STATUS=") {
        length = listener.recv(&mut message).unwrap();
    }
    assert_eq!((&message[..length], &*scratch.read("out")), (&b"READY=1"[..], "A"));
}

#[test]
fn a_child_gets_the_terminal_when_it_reads_it() {
    let reads = r#"read -r line; printf %s "$line" >> typed"#;
    let scratch = Scratch::with(&[("in", "A")]);
    let on_terminal = |command: &mut Command| {
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
        let keyboard = openpt(flags).unwrap();
        unlockpt(&keyboard).unwrap();
        let line = ioctl_tiocgptpeer(&keyboard, flags).unwrap();
        (File::from(keyboard), Daemon::spawn(command.stdin(line)))
    };
    let mut command = scratch.wrapped("setsid --ctty", "");
    command.args(["-template", &format!("in:out:{reads}"), "-exec", &format!("{reads}; exit 4")]);
    let (mut keyboard, mut daemon) = on_terminal(&mut command);
    keyboard.write_all(b"command,\nchild\n").unwrap();
    assert_eq!((daemon.exit_code(), &*scratch.read("typed")), (Some(4), "command,child"));

    // With a child that does not read, Ctrl-C is ours.
    let scratch = Scratch::with_child(r#"kill_signal = "SIGTERM""#);
    let (mut keyboard, mut daemon) =
        on_terminal(&mut scratch.wrapped("setsid --ctty", "-config c.hcl"));
    scratch.becomes("events", "start:1 ");
    keyboard.write_all(b"\x03").unwrap();
    assert_eq!((daemon.exit_code(), &*scratch.read("events")), (Some(12), "start:1 TERM:1 "));
}

#[test]
fn as_process_one_it_reaps_orphans_and_keeps_exit_codes() {
    let unshare = "unshare --map-root-user --pid --fork --kill-child --mount-proc";
    let child = r#"
        trap 'exit 6' TERM
        for round in 1 2 3 4 5; do (sleep 0.05 & echo $! >> orphans); done
        for pid in $(cat orphans); do while [ -e /proc/$pid ]; do sleep 0.02; done; done
        printf reaped > state
        while :; do sleep 0.02; done"#;
    let scratch = Scratch::with(&[("child.sh", child), ("in", "A")]);
    if !scratch.wrapped(unshare, "-h").output().is_ok_and(|output| output.status.success()) {
        return eprintln!("skipped: this machine allows no PID namespace");
    }
    let mut failing = scratch.wrapped(unshare, "-once");
    Run::of(failing.args(["-template", "in:out:(true &); exit 9"])).fails(14, "exit status: 9");

    let mut daemon = Daemon::spawn(scratch.wrapped(unshare, "").args(["-exec", "sh child.sh"]));
    scratch.becomes("state", "reaped");
    let outer = daemon.process.0.id().to_string();
    let first = fs::read_dir("/proc").unwrap().flatten().find(|entry| {
        let status = fs::read_to_string(entry.path().join("status")).unwrap_or_default();
        status.contains(&format!("\nPPid:\t{outer}\n"))
    });
    let first = first.unwrap().file_name().to_str().unwrap().parse().unwrap();
    kill_process(Pid::from_raw(first).unwrap(), Signal::TERM).unwrap();
    assert_eq!(daemon.exit_code(), Some(6));
}
