use std::fs::File;
use std::io::Read;
use std::process::Command;

use rustix::pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, unlockpt};

use crate::support::{Process, Scratch, rule};

/// What a terminal on stdout and stderr receives.
fn on_terminal(mut command: Command) -> String {
    let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
    let screen = openpt(flags).unwrap();
    unlockpt(&screen).unwrap();
    let line = ioctl_tiocgptpeer(&screen, flags).unwrap();
    command.env("TERM", "xterm").stdout(line.try_clone().unwrap()).stderr(line);
    let _process = Process::spawn(&mut command);
    drop(command);

    // A terminal's end of file is an error.
    let mut received = Vec::new();
    let _ = File::from(screen).read_to_end(&mut received);
    let received = String::from_utf8(received).unwrap().replace("\r\n", "\n");
    // A load that takes a second shows a line, and erases it again.
    received.split_inclusive("\r\x1b[K").filter(|it| !it.starts_with("waiting for ")).collect()
}

fn without_colour(mut command: Command) -> Command {
    command.env("NO_COLOR", "1");
    command
}

#[test]
fn a_terminal_gets_colour_unless_it_is_turned_off() {
    let scratch = Scratch::with(&[("a.yaml", &rule("web", "1")), ("b.yaml", &rule("web", "2"))]);
    let diff = || scratch.command("diff a.yaml b.yaml");
    assert!(on_terminal(diff()).contains("\x1b[31m1\x1b[0m -> \x1b[32m2\x1b[0m"));
    assert_eq!(on_terminal(without_colour(diff())), scratch.run("diff a.yaml b.yaml").stdout);
}

#[test]
fn control_characters_in_data_are_escaped() {
    let text = r#""a\e[2J\x9b\x7f\x85\u202e""#;
    let scratch = Scratch::with(&[
        ("old/a.yaml", &rule(text, r#"{k: 1, lines: "a\nb"}"#)),
        ("new/a.yaml", &rule(text, &format!(r#"{{k: {text}, {text}: 1, lines: "a\n\e"}}"#))),
        ("bad/\x1b.yaml", "["),
    ]);
    for args in [
        "list new",
        "list new -o yaml",
        "list new -o json",
        "list new -o jsonl",
        "diff old new",
        "check bad",
        "list bad",
    ] {
        let received = on_terminal(without_colour(scratch.command(args)));
        assert!(received.contains(r"\u001b") || received.contains(r"\e"), "{args}: {received:?}");
        let is_raw = |c: char| (c.is_control() && c != '\n') || c == '\u{202e}';
        assert!(!received.contains(is_raw), "{args}: {received:?}");
    }
}
