//! De-duplication among several instances, on a real Consul.

mod fallbacks;
mod handover;

use std::fs;
use std::os::unix::fs::MetadataExt;

use liveconf_testkit::consul::{Consul, Options, ROOT_TOKEN, instance};
use liveconf_testkit::wait_for;
use serde_json::{Value, json};

use super::daemon::Daemon;
use crate::support::Scratch;

const KEY: &str = r#"{{ key "a" }}"#;
const NESTED: &str = r#"{{ key "a" }}{{ range service (key "name") }} {{ .Port }}{{ end }}"#;
/// Each line of the debug log with this is a batch of the instance's own queries.
const OWN_QUERIES: &str = "new watches";
const ELECTIONS: &str = r#"session_prefix "" { policy = "write" }
    key_prefix "consul-template/dedup/" { policy = "write" }"#;

/// Renders one template to `out`, and counts its command's runs in `runs`.
struct Instance {
    daemon: Daemon,
    scratch: Scratch,
}

impl Instance {
    fn start(consul: &Consul, template: &str, flags: &str) -> Self {
        let config = r#"deduplicate { ttl = "10s" }"#;
        let scratch = Scratch::with(&[("in", template), ("c.hcl", config)]);
        let flags =
            format!("-config c.hcl -log-level debug -consul-addr {} {flags}", consul.address());
        let mut command = scratch.render_command(&flags, &["in:out:printf x >> runs"]);
        Self { daemon: Daemon::spawn(command.env("FLAGS", &flags)), scratch }
    }

    #[track_caller]
    fn leader(consul: &Consul, template: &str, flags: &str) -> Self {
        let leader = Self::start(consul, template, flags);
        leader.daemon.logs("leading");
        wait_for("a publication", || !value(consul).is_empty());
        leader
    }

    #[track_caller]
    fn shows(&self, text: &str) {
        self.scratch.becomes("out", text);
    }

    fn said(&self, text: &str) -> usize {
        self.daemon.log().matches(text).count()
    }

    fn inode(&self) -> u64 {
        fs::metadata(self.scratch.path("out")).unwrap().ino()
    }
}

fn consul(options: Options) -> Consul {
    let consul = Consul::start(options);
    consul.put_keys([("a", "1"), ("name", "web")]);
    consul.register(&instance("web", "n2", 80, "passing"));
    consul
}

/// The entry of the only template's key.
fn lock(consul: &Consul) -> Value {
    let keys = consul.admin.send("GET", "/v1/kv/consul-template/dedup/liveconf/?recurse", None);
    keys.unwrap_or_default()[0].clone()
}

fn lock_path(lock: &Value) -> String {
    format!("/v1/kv/{}", lock["Key"].as_str().unwrap())
}

fn value(consul: &Consul) -> Vec<u8> {
    let path = format!("{}?raw", lock_path(&lock(consul)));
    consul.admin.request("GET", &path, b"").unwrap().body
}

fn destroy_session(consul: &Consul) {
    let session = &lock(consul)["Session"];
    consul.put(&format!("/v1/session/destroy/{}", session.as_str().unwrap()), &json!({}));
}

#[test]
fn a_follower_needs_no_queries_even_for_data_that_it_could_not_read() {
    let consul = consul(Options { acls: true, ..Options::default() });
    let _leader = Instance::leader(&consul, NESTED, &format!("-consul-token {ROOT_TOKEN}"));
    let token = consul.create_token(ELECTIONS).secret;
    let follower = Instance::start(&consul, NESTED, &format!("-consul-token {token}"));
    follower.shows("1 80");
    consul.register(&instance("db", "n2", 5432, "passing"));
    consul.put_key("name", "db");
    follower.shows("1 5432");
    assert_eq!((follower.said(OWN_QUERIES), follower.said("[WARN]")), (0, 0));
}

#[test]
fn neither_secrets_nor_later_queries_are_published() {
    let consul = consul(Options { connect: true, ..Options::default() });
    consul.put_keys([("for/db", "chosen"), ("later", "plain")]);
    let template = r#"{{ key "a" }} {{ with caLeaf "db" }}{{ key (print "for/" .Service) }}
        {{- end }} {{ key "later" }}"#;
    let leader = Instance::leader(&consul, template, "");
    let follower = Instance::start(&consul, template, "");
    consul.put_key("a", "2");
    leader.shows("2 chosen plain");
    follower.shows("2 chosen plain");
    let value = value(&consul);
    let compressed = value.strip_prefix(b"liveconf-dedup 1\n").unwrap();
    let json = miniz_oxide::inflate::decompress_to_vec_zlib(compressed).unwrap();
    let document: Value = serde_json::from_slice(&json).unwrap();
    let answers = Vec::from_iter(document["queries"].as_object().unwrap().values());
    assert_eq!((answers.len(), &answers[0][0]["name"]), (1, &json!("a")), "{document}");
}

#[test]
fn single_and_dry_runs_take_no_part() {
    let consul = consul(Options::default());
    let mut once = Instance::start(&consul, KEY, "-once");
    assert_eq!((once.daemon.exit_code(), &*once.scratch.read("out")), (Some(0), "1"));
    let dry = Instance::start(&consul, KEY, "-dry");
    dry.daemon.logs("> out\n1");
    assert_eq!((once.said("(dedup)"), consul.get("/v1/session/list")), (0, json!([])));
}
