//! `-status-addr`, `liveconf status`, systemd's messages and JSON logs, of `render` and `serve`.

use std::fs;
use std::net::TcpListener;
use std::os::unix::net::UnixDatagram;
use std::process::Command;

use liveconf_testkit::vault::Vault;
use liveconf_testkit::{Http, PATIENCE, Port, Proxy, wait_for};
use rustix::process::Signal;
use serde_json::{Value, json};

use super::daemon::{Daemon, Site};
use crate::support::{BROKEN, Scratch, in_repository, rule};

struct Probe(Port);

impl Probe {
    fn new() -> Self {
        Self(Port::reserve())
    }

    fn flag(&self) -> String {
        format!("-status-addr {}", self.0.address())
    }

    /// The status is 0 if nothing answers.
    fn get(&self, path: &str) -> (u16, String) {
        let http = Http::new(format!("http://{}", self.0.address()), None, "");
        let answer = http.request("GET", path, &[]);
        answer.map(|it| (it.status, String::from_utf8(it.body).unwrap())).unwrap_or_default()
    }

    /// Waits for a report in which the value at `pointer` passes.
    #[track_caller]
    fn finds(&self, pointer: &str, passes: impl Fn(&Value) -> bool) -> Value {
        let mut report = Value::Null;
        wait_for(pointer, || {
            report = serde_json::from_str(&self.get("/status").1).unwrap_or_default();
            report.pointer(pointer).is_some_and(&passes)
        });
        report
    }

    #[track_caller]
    fn shows(&self, pointer: &str, expected: impl Into<Value>) -> Value {
        let expected = expected.into();
        self.finds(pointer, |value| *value == expected)
    }

    #[track_caller]
    fn measures(&self, samples: &[&str]) {
        let (_, page) = self.get("/metrics");
        for sample in samples {
            assert!(page.contains(&format!("\nliveconf_{sample}\n")), "{sample} is not in {page}");
        }
    }

    #[track_caller]
    fn prints(&self, code: i32, words: &str) -> String {
        let run = Scratch::with(&[]).run(&format!("status {}", self.0.address()));
        let output = run.stdout + &run.stderr;
        assert!(run.code == code && output.contains(words), "{} {output}", run.code);
        output
    }
}

#[track_caller]
fn assert_json_lines(log: &str) {
    assert!(!log.is_empty());
    for line in log.lines() {
        let record: Value = serde_json::from_str(line).expect(line);
        assert!(["time", "level", "component", "message"].iter().all(|it| record[it].is_string()));
    }
}

#[test]
fn a_template_is_followed_through_a_wait_a_refusal_a_hold_and_an_outage() {
    let config = r#"template { contents = "{{ key `a` }}" destination = "out" max_shrink = "50%"
        check_command = "while test -e slow; do sleep 0.05; done; ! grep bad $LIVECONF_CANDIDATE"
        command = "test -e fine" }"#;
    let (site, probe) = (Site::with(&[("config", config)]), Probe::new());
    let proxy = Proxy::to(site.consul.address());
    let flags = format!("-config config {} -consul-addr {}", probe.flag(), proxy.address());
    let _daemon = site.daemon(&flags, &[]);
    probe.shows("/templates/0/waits_for", json!([{"query": "kv.block(a)", "cause": "absent"}]));
    assert_eq!((probe.get("/healthz").0, probe.get("/readyz").0), (200, 503));
    probe.prints(1, "waits for kv.block(a)");

    site.consul.put_key("a", "1\n2\n3\n");
    probe.shows("/templates/0/command/error", "ended with exit status: 1");
    site.scratch.write("fine", "");
    probe.shows("/templates/0/command/error", Value::Null);
    probe.prints(0, "succeeded");

    site.scratch.write("slow", "");
    site.consul.put_key("a", "1\n2\nbad\x1b[2J\n");
    probe.shows("/templates/0/state", "checking");
    fs::remove_file(site.scratch.path("slow")).unwrap();
    probe.shows("/templates/0/state", "failed");
    assert!(!probe.prints(0, "bad").contains('\x1b'));

    site.consul.put_key("a", "1\n");
    probe.shows("/templates/0/state", "held");
    probe.measures(&[
        r#"template_changes_total{template="out"} 1"#,
        r#"template_checks_total{template="out"} 2"#,
        r#"template_check_failures_total{template="out"} 1"#,
        r#"template_holds_total{template="out"} 1"#,
        r#"source_age_seconds{source="consul"} 0"#,
    ]);

    proxy.refuse();
    proxy.cut();
    let report = probe.finds("/sources/0/age_seconds", |age| age.as_f64() > Some(0.0));
    assert_eq!(
        (&report["sources"][0]["health"], &report["ready"]),
        (&json!("stale"), &json!(true))
    );
    proxy.forward();
    probe.shows("/sources/0/age_seconds", 0.0);
}

#[test]
fn a_taken_port_is_refused_and_a_reload_moves_the_address() {
    let (old, new) = (Probe::new(), Probe::new());
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let scratch = Scratch::with(&[("in", "A")]);
    let choose = |address| scratch.write("config", &format!("status_addr = \"{address}\""));
    choose(taken.local_addr().unwrap());
    scratch.render("-config config", &["in:out"]).fails(14, "cannot listen on the status address");
    scratch.render("-status-addr 9902", &["in:out"]).fails(14, "is not HOST:PORT");

    choose(old.0.address());
    let daemon = scratch.daemon("-config config", &["in:out"]);
    old.shows("/ready", true);
    choose(taken.local_addr().unwrap());
    daemon.signal(Signal::HUP);
    daemon.logs("the old configuration stays in use: cannot listen");
    old.shows("/ready", true);
    choose(new.0.address());
    daemon.signal(Signal::HUP);
    new.shows("/templates/0/counts/changes", 1);
    old.prints(1, "cannot get the status");
}

#[test]
fn no_endpoint_and_no_json_line_holds_a_secret() {
    let (vault, probe) = (Vault::start(&[]), Probe::new());
    vault.put("auth/token/create", &json!({"id": "hunter2-token"}));
    vault.put("secret/data/a", &json!({"data": {"v": "hunter2"}}));
    let uses = [
        "$s",
        "parseInt $s",
        "secret (print `secret/` $s)",
        "secret `sys/tools/random` (print `note=` $s)",
        "file $s",
        "resources (print `fs://` $s) `rule`",
        "resources `consul://me:hunter2@DOWN/?token=hunter2` `KV`",
    ];
    let down = Port::reserve();
    let block = |(number, action): (usize, &&str)| {
        let action = action.replace("DOWN", &down.address().to_string());
        format!(
            "template {{ destination = \"out{number}\" error_fatal = false contents = \
             \"{{{{ with secret `secret/a` }}}}{{{{ $s := .Data.data.v }}}}{{{{ {action} }}}}{{{{ end }}}}\"\n\
             check_command = \"! grep hunter $LIVECONF_CANDIDATE\" }}\n"
        )
    };
    let scratch =
        Scratch::with(&[("config", &String::from_iter(uses.iter().enumerate().map(block)))]);
    let flags = format!(
        "-config config -log-format json -log-level trace {} -vault-addr http://{} -vault-token hunter2-token",
        probe.flag(),
        vault.address()
    );
    let unopened = scratch.render(&flags, &[]);
    unopened.fails(14, "[withheld URL 1]: it cannot be read");
    scratch.write("hunter2/a.yaml", "");
    let daemon = scratch.daemon(&flags, &[]);
    for failed in [0, 1, 4] {
        probe.shows(&format!("/templates/{failed}/state"), "failed");
    }
    probe.finds("/templates/2/waits_for/0/cause", |cause| cause != "no answer yet");
    probe.shows("/templates/3/state", "rendered");
    probe.finds("/sources/2", Value::is_object);
    scratch.write("hunter2/a.yaml", BROKEN);
    probe.shows("/sources/0/fault_count", 1);
    probe.shows("/sources/0/name", "[withheld URL 1]");
    let pages = ["/healthz", "/readyz", "/metrics", "/status"].map(|path| probe.get(path).1);
    for text in
        pages.into_iter().chain([probe.prints(1, "[withheld"), daemon.log(), unopened.stderr])
    {
        let leak = text.lines().find(|line| line.contains("hunter2"));
        assert_eq!(leak, None);
    }
}

#[test]
fn a_checker_quotes_no_local_file_in_the_report() {
    let config = r#"template { contents = "{{ file `key` }}" destination = "out"
        check_command = "cat $LIVECONF_CANDIDATE; false" }"#;
    let (scratch, probe) = (Scratch::with(&[("config", config), ("key", "hunter2")]), Probe::new());
    let _daemon = scratch.daemon(&format!("-config config {}", probe.flag()), &[]);
    let message = r#"the check of "(dynamic)" => "out" ended with exit status: 1"#;
    probe.shows("/templates/0/last_error/message", message);
}

#[test]
fn the_report_names_no_file_that_was_emitted_from_a_secret() {
    let config = r#"template { contents = "{{ emit (secret `kv/a`).Data.v `` }}"
        destination_dir = "dir" user = "no such name" error_fatal = false }"#;
    let secret = "kind: VaultSecret\nmetadata: {name: kv/a}\nspec: {v: hunter2}";
    let scratch = Scratch::with(&[("config", config), ("data/a.yaml", secret)]);
    let probe = Probe::new();
    let _daemon =
        scratch.daemon(&format!("-config config -source vault=data {}", probe.flag()), &[]);
    let report = probe.shows("/templates/0/state", "failed").to_string();
    assert!(report.contains("dir/[withheld]") && !report.contains("hunter2"), "{report}");
}

#[test]
fn every_line_is_json_on_stderr_and_in_the_file() {
    let scratch = Scratch::with(&[("in", "A"), ("bad", "{")]);
    let flags = "-log-format json -log-level debug -log-file log";
    let mut daemon = scratch.daemon(flags, &["in:out"]);
    daemon.logs("rendered");
    daemon.signal(Signal::HUP);
    daemon.logs("reloaded");
    daemon.signal(Signal::INT);
    assert_eq!(daemon.exit_code(), Some(12));
    assert_json_lines(&daemon.log());
    let file = scratch.names().split(' ').find(|it| it.starts_with("log-")).unwrap().to_owned();
    assert_json_lines(&scratch.read(&file));
    for flags in ["-nonsense -log-format=json", "-config bad -log-format json"] {
        assert_json_lines(&scratch.render(flags, &[]).stderr);
    }
    scratch.render("-log-format xml", &[]).fails(15, "invalid log format");
}

/// Starts it under a watchdog. The function waits for a message that holds its argument.
fn under_systemd(scratch: &Scratch, mut command: Command) -> (Daemon, impl Fn(&str) + use<>) {
    let listener = UnixDatagram::bind(scratch.outside("notify")).unwrap();
    listener.set_read_timeout(Some(PATIENCE)).unwrap();
    command.env("NOTIFY_SOCKET", scratch.outside("notify")).env("WATCHDOG_USEC", "2000000");
    let hears = move |words: &str| {
        wait_for(words, || {
            let mut message = [0; 1024];
            let length = listener.recv(&mut message).unwrap();
            String::from_utf8_lossy(&message[..length]).contains(words)
        });
    };
    (Daemon::spawn(&mut command), hears)
}

#[test]
fn systemd_hears_of_the_status_and_of_a_refused_reload() {
    let scratch = Scratch::with(&[("in", "A")]);
    let (daemon, hears) = under_systemd(&scratch, scratch.render_command("", &["in:out"]));
    ["STATUS=templates: 1 rendered", "WATCHDOG=1"].into_iter().for_each(&hears);
    scratch.write("in", "{{");
    daemon.signal(Signal::HUP);
    ["RELOADING=1\nMONOTONIC_USEC=", "READY=1"].into_iter().for_each(&hears);
}

#[test]
fn serve_is_ready_once_it_has_synced_and_counts_its_clients() {
    let (scratch, probe, port) =
        (Scratch::with(&[("a.yaml", BROKEN)]), Probe::new(), Port::reserve());
    let flags = format!("serve . -v --listen {} {} -log-format json", port.address(), probe.flag());
    let (mut daemon, hears) = under_systemd(&scratch, scratch.command(&flags));
    hears("is incomplete");
    assert_eq!((probe.get("/healthz").0, probe.get("/readyz").0), (200, 503));
    probe.prints(1, "a.yaml:");

    scratch.write("a.yaml", &rule("a", "{}"));
    hears("READY=1");
    let watch = scratch.watch(&format!("watch mcp://{} -o jsonl", port.address()));
    watch.event("add");
    probe.finds("/serving/largest_response_bytes", |size| size.as_u64() > Some(0));
    probe.measures(&["ready 1", "serve_clients 1", "serve_resources 1"]);
    drop(watch);
    probe.shows("/serving/clients", 0);
    scratch.write("a.yaml", BROKEN);
    probe.finds("/sources/0/age_seconds", |age| age.as_f64() > Some(0.0));

    hears("WATCHDOG=1");
    daemon.signal(Signal::TERM);
    hears("STOPPING=1");
    assert_eq!(daemon.exit_code(), Some(0));
    assert_json_lines(&daemon.log());
}

#[test]
fn the_example_becomes_ready() {
    let read = |name| fs::read_to_string(in_repository("examples/status").join(name)).unwrap();
    let (keys, probe) = (read("fixtures/kv.yaml"), Probe::new());
    let scratch =
        Scratch::with(&[("status.hcl", &read("status.hcl")), ("fixtures/kv.yaml", &keys)]);
    let flags = format!("-config status.hcl -source consul=fs://fixtures {}", probe.flag());
    let _daemon = scratch.daemon(&flags, &[]);
    probe.shows("/templates/0/state", "rendered");
    probe.prints(1, "kv.block(app/motd): absent");
    scratch.write("fixtures/kv.yaml", &(keys + "  app/motd: hello\n"));
    probe.shows("/ready", true);
}
