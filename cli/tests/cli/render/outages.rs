//! A failing Consul blanks no file, and the files catch up unaided.

use liveconf_testkit::consul::{Options, instance};
use liveconf_testkit::mock::{Mock, Response};
use liveconf_testkit::{Proxy, wait_for};
use rustix::process::{Pid, Resource, Rlimit, prlimit};
use serde_json::json;

use super::daemon::{Daemon, Site};
use crate::support::Scratch;

const SOURCE: &str =
    r#"{{ range ls "app" }}{{ .Value }}{{ end }} {{ range service "web" }}{{ .Port }}{{ end }}"#;
/// Keeps every version of the file.
const TEMPLATE: &str = "in:out:cat out >> history; echo >> history";
const READER: &str = r#"key_prefix "" { policy = "read" } service_prefix "" { policy = "read" }
    node_prefix "" { policy = "read" }"#;

fn seeded(options: Options) -> Site {
    let site = Site::on(options, &[("in", SOURCE)]);
    site.consul.put_key("app/a", "1");
    site.consul.register(&instance("web", "n2", 80, "passing"));
    site
}

#[test]
fn a_leader_that_has_yet_to_apply_its_log_shows_nothing_old() {
    let consul = Mock::start(|request| {
        let is_current = request.parameter("consistent").is_some();
        let (value, index) = if is_current { ("bmV3", 9) } else { ("b2xk", 1) };
        let entry = |key: &str| json!({"Key": key, "Value": value, "ModifyIndex": index});
        let response = match request.path.strip_prefix("/v1/kv/") {
            Some("empty") if !is_current => Response::new(404, ""),
            Some(prefix) => Response::json(&json!([entry(&format!("{prefix}/a"))])),
            None => {
                let found = (0..10).map(|key| json!({"KV": entry(&key.to_string())}));
                Response::json(&json!({"Results": found.collect::<Vec<_>>()}))
            }
        };
        response.header("X-Consul-Index", index).header("X-Consul-LastContact", 0)
    });
    for (source, expected) in [
        ("{{ range ls `empty` }}{{ .Value }}{{ end }}", "new".into()),
        ("{{ range ls `full` }}{{ .Value }}{{ end }}", "new".into()),
        ("{{ range loop 10 }}{{ key (print .) }}{{ end }}", "new".repeat(10)),
    ] {
        let flags = format!("-once -dry -consul-addr {}", consul.address());
        let run = Scratch::with(&[("in", source)]).render(&flags, &["in"]);
        assert_eq!(run.success(), format!("> \n{expected}"));
    }
    assert!(consul.requests().iter().any(|request| request.path == "/v1/txn"));
}

#[test]
fn a_restart_that_loses_everything_is_waited_out() {
    let site = seeded(Options::default());
    // So that the new server's index is lower.
    (0..50).for_each(|number| site.consul.put_key("app/b/filler", number.to_string()));
    site.consul.register(&instance("web", "n2", 81, "passing"));
    let daemon = site.daemon("", &[TEMPLATE]);
    site.scratch.becomes("history", "1 81\n");
    site.consul.restart();
    daemon.logs("lost");
    site.put("app/a", "2", ("history", "1 81\n2 81\n"));
    site.consul.register(&instance("web", "n2", 82, "passing"));
    site.scratch.becomes("history", "1 81\n2 81\n2 82\n");
}

#[test]
fn what_is_held_back_outlasts_a_reload_that_opens_consul_afresh() {
    let template = "{{ keyOrDefault `a` `gone` }} {{ len services }} {{ len nodes }} \
                    {{ keyOrDefault `new` `-` }}";
    let site = Site::with(&[("in", template), ("config", "")]);
    // So that the new server's indexes are lower.
    (0..50).for_each(|number| site.consul.put_key("a", (50 - number).to_string()));
    site.consul.register(&instance("web", "n2", 80, "passing"));
    let daemon = site.daemon("-config config", &["in:out"]);
    site.scratch.becomes("out", "1 2 2 -");
    site.consul.restart();
    site.put("new", "1", ("out", "1 2 2 1"));
    daemon.logs("keeps its last data");

    site.scratch.write("config", "consul { transport { dial_timeout = \"9s\" } }");
    daemon.signal(rustix::process::Signal::HUP);
    daemon.logs("reloaded");
    site.put("new", "2", ("out", "1 2 2 2"));
    site.put("a", "2", ("out", "2 2 2 2"));
}

#[test]
fn a_revoked_token_keeps_the_file_until_its_successor_comes() {
    let site = seeded(Options { acls: true, ..Options::default() });
    let token = site.consul.create_token(READER);
    site.scratch.write("token", &token.secret);
    let daemon = site.daemon("-consul-token-file token -log-level trace", &[TEMPLATE]);
    site.scratch.becomes("history", "1 80\n");
    site.consul.revoke(&token);
    site.consul.put_key("app/a", "2");
    daemon.logs("ACL not found");

    let successor = site.consul.create_token(READER);
    site.scratch.write("token", &successor.secret);
    site.put("app/a", "3", ("out", "3 80"));
    assert!(site.scratch.read("history").lines().all(|version| version.len() == 4));
    assert!(![token.secret, successor.secret].iter().any(|it| daemon.log().contains(it)));
}

#[test]
fn once_it_has_rendered_it_outlasts_the_default_attempts() {
    let site = seeded(Options::default());
    let proxy = Proxy::to(site.consul.address());
    let quick = "-consul-retry-backoff 1ms -consul-retry-max-backoff 5ms";
    let flags = format!("-consul-addr {} {quick}", proxy.address());
    let mut daemon = site.daemon(&flags, &[TEMPLATE]);
    site.scratch.becomes("history", "1 80\n");
    proxy.refuse();
    let before = proxy.connections();
    wait_for("many more tries than twelve", || proxy.connections() > before + 100);
    assert!(daemon.is_running());
    proxy.forward();
    site.put("app/a", "2", ("history", "1 80\n2 80\n"));
}

#[test]
fn attempts_that_were_asked_for_are_honoured() {
    let site = seeded(Options::default());
    let mut daemon = site.daemon("-consul-retry-attempts 2", &[TEMPLATE]);
    site.scratch.becomes("history", "1 80\n");
    site.consul.kill();
    assert_eq!(daemon.exit_code(), Some(14));
    daemon.logs("gave up on ");
    assert_eq!(site.scratch.read("out"), "1 80");
}

#[test]
fn before_the_first_render_the_attempts_run_out() {
    let consul = Mock::start(|_| Response::new(500, "No cluster leader"));
    let scratch = Scratch::with(&[("in", r#"{{ key "a" }}"#), ("out", "old")]);
    for retry in ["-once -consul-retry=false", "-consul-retry-max-backoff 2ms"] {
        let run =
            scratch.render(&format!("-consul-addr {} {retry}", consul.address()), &["in:out"]);
        run.fails(14, "gave up on kv.block(a)");
        run.fails(14, "No cluster leader");
    }
    assert_eq!(scratch.read("out"), "old");
}

#[test]
fn a_connection_that_hangs_is_replaced() {
    let site = seeded(Options::default());
    let proxy = Proxy::to(site.consul.address());
    site.scratch.write("config", r#"block_query_wait = "1s""#);
    let _daemon =
        site.daemon(&format!("-config config -consul-addr {}", proxy.address()), &[TEMPLATE]);
    site.scratch.becomes("history", "1 80\n");
    proxy.swallow();
    proxy.forward();
    site.put("app/a", "2", ("history", "1 80\n2 80\n"));
}

/// Stands in for a disk that is full, or with `None` has room again.
fn limit_file_size(daemon: &Daemon, current: Option<u64>) {
    let process = Pid::from_child(&daemon.process.0);
    prlimit(Some(process), Resource::Fsize, Rlimit { current, maximum: None }).unwrap();
}

#[test]
fn a_disk_that_fills_up_keeps_the_old_file_until_there_is_room() {
    let scratch = Scratch::with(&[("in", r#"{{ file "data" }}"#), ("data", "old")]);
    let daemon = scratch.daemon("-log-level err", &["in:out"]);
    scratch.becomes("out", "old");
    limit_file_size(&daemon, Some(10_000));
    let large = "x".repeat(20_000);
    scratch.write("data", &large);
    daemon.logs("too large");
    assert_eq!(scratch.read("out"), "old");
    limit_file_size(&daemon, None);
    scratch.becomes("out", &large);
}

#[test]
fn a_full_disk_leaves_the_files_of_write_to_file_in_step_with_the_output() {
    let source = "{{ file `a` | len | print | writeToFile `size` `` `` `0600` }}\
                  {{ file `b` | writeToFile `copy` `` `` `0600` }}{{ file `a` }}";
    let large = "x".repeat(20_000);
    for (grown, written) in [("a", "out"), ("b", "copy")] {
        let scratch = Scratch::with(&[("in", source), ("a", "old"), ("b", "old")]);
        let daemon = scratch.daemon("-log-level err", &["in:out"]);
        scratch.becomes("out", "old");
        limit_file_size(&daemon, Some(10_000));
        scratch.write(grown, &large);
        daemon.logs("too large");
        scratch.becomes("size", "3");
        scratch.becomes(written, "old");
        limit_file_size(&daemon, None);
        scratch.becomes(written, &large);
    }
}
