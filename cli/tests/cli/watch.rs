use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::process::Stdio;

use rustix::process::Signal;

use crate::support::{BROKEN, Process, Scratch, rule, sensitive};

#[test]
fn jsonl_follows_a_resource_through_its_life() {
    let scratch = Scratch::with(&[("c/a.yaml", &rule("web", "1"))]);
    let watch = scratch.watch("watch c -o jsonl");
    assert_eq!(
        watch.line(),
        r#"{"type":"add","key":"web.rule.default","revision":1,"resource":{"kind":"rule","metadata":{"name":"web","namespace":"default"},"spec":1}}"#
    );
    assert_eq!(watch.line(), r#"{"type":"synced","revision":1,"resources":1}"#);

    scratch.write("c/a.yaml", &[rule("db", "0"), rule("web", "2")].join("---\n"));
    let (added, updated) = (watch.event("add"), watch.event("update"));
    assert_eq!([&added["revision"], &updated["revision"], &updated["resource"]["spec"]], [2; 3]);

    scratch.write("c/a.yaml", BROKEN);
    let error = watch.event("error");
    assert_eq!([&error["code"], &error["place"]], ["invalid", "c/a.yaml"]);
    assert_eq!(error["line"], 3);
    assert!(error["message"].as_str().unwrap().starts_with("c/a.yaml:3: "));

    scratch.write("c/a.yaml", &[rule("db", "0"), rule("web", "2")].join("---\n"));
    assert_eq!(watch.event("recovered")["message"], error["message"]);

    fs::remove_file(scratch.path("c/a.yaml")).unwrap();
    assert_eq!(watch.event("delete")["key"], "db.rule.default");
    assert_eq!(watch.event("delete")["resource"], updated["resource"]);
}

#[test]
fn synced_waits_until_a_broken_start_is_mended() {
    let scratch = Scratch::with(&[("c/a.yaml", &rule("web", "1")), ("c/b.yaml", BROKEN)]);
    let watch = scratch.watch("watch c -o jsonl");
    watch.event("add");
    watch.event("error");
    scratch.write("c/b.yaml", &rule("db", "1"));
    assert_eq!(watch.event("add")["key"], "db.rule.default");
    watch.event("recovered");
    assert_eq!(watch.event("synced")["resources"], 2);
}

#[test]
fn text_shows_fields_and_hides_secrets() {
    let files = [("c/a.yaml", &*rule("web", "{port: 80}")), ("c/b.yaml", &*sensitive("hunter2"))];
    let scratch = Scratch::with(&files);
    let watch = scratch.watch("watch c --changes-only");
    assert_eq!(watch.line(), "synced: 2 resources");

    scratch.write("c/a.yaml", &rule("web", "{port: 81}"));
    assert_eq!(watch.line(), "updated web.rule.default (c/a.yaml:1)");
    assert_eq!(watch.line(), "  spec.port: 80 -> 81");

    scratch.write("c/b.yaml", &sensitive("hunter3"));
    assert_eq!(watch.line(), "updated db.Secret.default (c/b.yaml:1)");
    assert_eq!(watch.line(), "  metadata.annotations.note: <hidden> -> <hidden>");
}

#[test]
fn signals_end_it_cleanly() {
    for signal in [Signal::INT, Signal::TERM] {
        let scratch = Scratch::with(&[("c/a.yaml", "")]);
        let mut watch = scratch.watch("watch c -o jsonl");
        watch.event("synced");
        watch.process.signal(signal);
        assert_eq!(watch.process.exit_code(), Some(0));
    }
}

#[test]
fn a_stuck_reader_cannot_hold_off_a_signal() {
    let scratch = Scratch::with(&[("c/a.yaml", &rule("large", &"x".repeat(2 << 20)))]);
    let mut process = Process::spawn(scratch.command("watch c -o jsonl").stdout(Stdio::piped()));
    process.0.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    process.signal(Signal::TERM);
    assert_eq!(process.exit_code(), Some(0));
}

#[test]
fn it_ends_when_its_reader_leaves_while_nothing_changes() {
    let scratch = Scratch::with(&[("c/a.yaml", "")]);
    let mut process = Process::spawn(scratch.command("watch c").stdout(Stdio::piped()));
    let first = BufReader::new(process.0.stdout.take().unwrap()).lines().next();
    assert_eq!(first.unwrap().unwrap(), "synced: 0 resources");
    assert_eq!(process.exit_code(), Some(0));
}
