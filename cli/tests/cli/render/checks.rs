//! `check_command`.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{fs, io, thread};

use liveconf_testkit::{Port, wait_for};

use super::daemon::{Daemon, Site};
use crate::support::{Scratch, in_repository};

fn checked(contents: &str, check: &str, more: &str) -> String {
    format!(
        "template {{\n contents = {contents:?}\n destination = \"out\"\n check_command = {check:?}\n\
         command = \"cat out >> reloads\"\n {more}\n}}"
    )
}

const NO_BAD: &str = "echo >> checks; ! grep bad $LIVECONF_CANDIDATE >&2";

impl Scratch {
    pub(super) fn with_rollout_examples() -> Self {
        let scratch = Self::with(&[]);
        for name in ["site.yaml", "haproxy.hcl", "bundle.hcl", "many.hcl", "mounted.hcl"] {
            fs::copy(in_repository("examples/rollouts").join(name), scratch.path(name)).unwrap();
        }
        scratch
    }
}

#[test]
fn a_refused_candidate_changes_nothing_and_the_next_is_tried_afresh() {
    let site = Site::with(&[("config", &checked("{{ key `a` }};", NO_BAD, ""))]);
    let daemon = site.daemon("-config config", &[]);
    site.put("a", "1", ("reloads", "1;"));
    site.consul.put_key("a", "bad one");
    daemon.logs(
        "the check of \"(dynamic)\" => \"out\" ended with exit status: 1, and printed:\nbad one;",
    );
    assert_eq!(site.scratch.read("out"), "1;");
    site.put("a", "2", ("reloads", "1;2;"));
    assert_eq!(site.scratch.names(), "checks config out reloads");
    assert_eq!(site.scratch.read("checks"), "\n\n\n");
}

#[test]
fn a_single_run_fails_with_its_check_and_skips_it_when_nothing_changed() {
    let config = checked("{{ file `data` }}", NO_BAD, "error_fatal = false");
    let scratch = Scratch::with(&[("config", &config), ("data", "bad"), ("out", "old")]);
    scratch.render("-once -config config", &[]).fails(14, "and printed:\nbad");
    scratch.write("data", "old");
    scratch.render("-once -config config", &[]).success();
    scratch.write("data", "new");
    assert_eq!(scratch.render("-once -dry -config config", &[]).success(), "> out\nnew");
    assert_eq!(
        (scratch.names(), scratch.read("checks")),
        ("checks config data out".into(), "\n".into())
    );
}

#[test]
fn a_slow_check_stalls_nothing_and_the_last_value_arrives() {
    let slow = "echo >> checks; until test -e go; do sleep 0.02; done";
    let site =
        Site::with(&[("config", &checked("{{ key `a` }};", slow, "")), ("in", "{{ key `a` }}")]);
    let _daemon = site.daemon("-config config", &["in:other"]);
    site.put("a", "1", ("checks", "\n"));
    site.put("a", "2", ("other", "2"));
    site.put("a", "3", ("other", "3"));
    assert!(!site.scratch.path("out").exists());
    site.scratch.write("go", "");
    site.scratch.becomes("out", "3;");
}

#[test]
fn a_checker_that_hangs_is_ended_and_tried_again() {
    let hangs_once = "test -e tried || { touch tried; sleep 600; }";
    let scratch =
        Scratch::with(&[("config", &checked("text", hangs_once, "check_timeout = \"2s\""))]);
    let daemon = scratch.daemon("-config config", &[]);
    scratch.becomes("reloads", "text");
    daemon.logs("was killed after 2s");
}

#[test]
fn the_child_starts_on_the_live_file_when_the_first_candidate_is_refused() {
    let config = checked("bad", NO_BAD, "") + "\nexec { command = \"cat out\" }";
    let run = Scratch::with(&[("config", &config), ("out", "live")]).render("-config config", &[]);
    assert_eq!((run.code, &*run.stdout), (0, "live"));
}

#[test]
fn what_a_checker_says_of_secrets_is_withheld_unless_asked_for() {
    let options = liveconf_testkit::consul::Options { connect: true, ..Default::default() };
    let config =
        checked("{{ (caLeaf `web`).PrivateKeyPEM }}", "cat $LIVECONF_CANDIDATE; false", "");
    let site = Site::on(options, &[("config", &config)]);
    for (flags, is_shown) in
        [("", false), ("-diff", false), ("-show-secrets", true), ("-diff -show-secrets", true)]
    {
        let mut daemon = site.daemon(&format!("-once -config config {flags}"), &[]);
        daemon.exit_code();
        let log = daemon.log();
        assert_eq!(
            (log.contains("PRIVATE KEY"), log.contains("withheld")),
            (is_shown, !is_shown),
            "{log}"
        );
    }
}

fn fetch(address: SocketAddr) -> io::Result<String> {
    let mut stream = TcpStream::connect(address)?;
    stream.write_all(b"GET / HTTP/1.0\r\n\r\n")?;
    let mut reply = String::new();
    stream.read_to_string(&mut reply).map(|_| reply)
}

#[test]
fn haproxy_serves_every_request_through_good_and_bad_updates() {
    let (scratch, port) = (Scratch::with_rollout_examples(), Port::reserve());
    let mut command = scratch.render_command("-config haproxy.hcl", &[]);
    let path = format!("{}:/usr/sbin", std::env::var("PATH").unwrap());
    let daemon =
        Daemon::spawn(command.env("PORT", port.address().port().to_string()).env("PATH", path));
    let serves =
        |text: &str| wait_for(text, || fetch(port.address()).is_ok_and(|it| it.ends_with(text)));
    serves("hello");

    let is_over = AtomicBool::new(false);
    thread::scope(|scope| {
        let updates = scope.spawn(|| {
            for round in 1..=3 {
                scratch.write("site.yaml", &format!("greeting: bad{round}\nstatus: 9999"));
                daemon.logs_times("the check of", round);
                scratch.write("site.yaml", &format!("greeting: good{round}\nstatus: 200"));
                serves(&format!("good{round}"));
            }
        });
        while !is_over.swap(updates.is_finished(), Relaxed) {
            let reply = fetch(port.address()).unwrap();
            assert!(reply.contains(" 200 OK") && !reply.contains("bad"), "{reply:?}");
            thread::sleep(std::time::Duration::from_millis(1));
        }
    });
    assert!(daemon.log().contains("9999"), "HAProxy's own complaint is shown");
}

#[test]
fn a_timeout_does_not_wait_for_the_checker() {
    let config = checked("text", "sleep 600", "check_timeout = \"10m\"");
    let scratch = Scratch::with(&[("config", &config)]);
    let mut daemon = scratch.daemon("-once -timeout 1s -config config", &[]);
    assert_eq!((daemon.exit_code(), scratch.names()), (Some(14), "config".into()));
    daemon.logs("waits for its check");
}

#[test]
fn the_checker_of_a_folder_sees_the_files_that_stay_and_not_those_that_go() {
    let config = r#"template {
        destination_dir = "out"
        contents = "{{ range file `names` | split ` ` }}{{ emit . `new` }}{{ end }}"
        check_command = "(cd $LIVECONF_CANDIDATE_DIR && grep -R . | sort) > seen"
    }"#;
    let scratch = Scratch::with(&[
        ("config", config),
        ("names", "a gone/b mixed/c mixed/d"),
        ("out/main", "own"),
        ("out/mixed/own", "own"),
        ("out/apart/own", "own"),
    ]);
    scratch.render("-once -config config", &[]).success();
    scratch.write("names", "a gone mixed/c");
    scratch.render("-once -config config", &[]).success();
    let seen = ["a:new", "apart/own:own", "gone:new", "main:own", "mixed/c:new", "mixed/own:own"];
    assert_eq!(Vec::from_iter(scratch.read("seen").lines()), seen);
    assert_eq!(scratch.read("out/apart/own"), "own");
}
