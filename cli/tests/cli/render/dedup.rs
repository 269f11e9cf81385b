//! De-duplication among several instances, on a real Consul.

use std::fs;
use std::os::unix::fs::MetadataExt;

use liveconf_testkit::consul::{Consul, Options, ROOT_TOKEN, instance};
use liveconf_testkit::wait_for;
use rustix::process::Signal;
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

/// A leader and two followers, which have each rendered once.
fn three(consul: &Consul) -> (Instance, [Instance; 2]) {
    let leader = Instance::leader(consul, NESTED, "");
    let followers = [(); 2].map(|()| Instance::start(consul, NESTED, ""));
    for follower in &followers {
        follower.daemon.logs("following");
        follower.scratch.becomes("runs", "x");
        follower.shows("1 80");
    }
    (leader, followers)
}

/// One of them takes over, and both go on with no write but that of the next change.
fn assert_takeover(consul: &Consul, followers: &[Instance; 2], end_leader: impl FnOnce()) {
    let (old, inodes) = (lock(consul), followers.each_ref().map(Instance::inode));
    end_leader();
    wait_for("a new leader's data", || {
        let new = lock(consul);
        new["Session"] != old["Session"] && new["Value"] == old["Value"]
    });
    assert_eq!(followers.each_ref().map(Instance::inode), inodes);
    assert_eq!(followers.iter().map(|it| it.said("leading")).sum::<usize>(), 1);
    consul.put_key("a", "2");
    for follower in followers {
        follower.shows("2 80");
        follower.scratch.becomes("runs", "xx");
    }
}

#[test]
fn followers_take_over_from_a_killed_leader() {
    let consul = consul(Options::default());
    let (leader, followers) = three(&consul);
    assert_takeover(&consul, &followers, || {
        drop(leader);
        destroy_session(&consul);
    });
}

#[test]
fn a_killed_leaders_session_runs_out_by_itself() {
    let consul = consul(Options::default());
    let (leader, followers) = three(&consul);
    assert_takeover(&consul, &followers, || leader.daemon.signal(Signal::KILL));
}

#[test]
fn a_clean_stop_hands_over_at_once_and_a_reload_does_not() {
    let consul = consul(Options::default());
    let (mut leader, followers) = three(&consul);
    let session = lock(&consul)["Session"].clone();
    leader.daemon.signal(Signal::HUP);
    leader.daemon.logs("reloaded");
    assert_eq!(lock(&consul)["Session"], session);
    assert_takeover(&consul, &followers, || {
        leader.daemon.signal(Signal::TERM);
        assert_eq!(leader.daemon.exit_code(), Some(0));
        assert_ne!(lock(&consul)["Session"], session);
    });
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
fn a_follower_asks_for_what_its_leader_does_not() {
    let consul = consul(Options::default());
    let template =
        r#"{{ key "a" }}{{ if env "FLAGS" | regexMatch "stale" }}{{ key "name" }}{{ end }}"#;
    let _leader = Instance::leader(&consul, template, "");
    let follower = Instance::start(&consul, template, "-max-stale 1s");
    follower.shows("1web");
    consul.put_keys([("a", "2"), ("name", "db")]);
    follower.shows("2db");
    assert_eq!(follower.said("does not answer, such as kv.block(name)"), 1);
    assert_eq!(follower.said("1 new watches, 1 in all"), follower.said(OWN_QUERIES));
}

#[test]
fn data_past_consuls_limit_is_fetched_by_each_until_it_shrinks() {
    // Consul's default limit is known to the leader, and a lower one is found out.
    for (hcl, size) in [("", 400_000), ("limits { kv_max_value_size = 60000 }", 50_000)] {
        let consul = consul(Options { hcl: hcl.into(), ..Options::default() });
        let template = r#"{{ key "a" }}{{ range ls "big/" }} {{ len .Value }}{{ end }}"#;
        let leader = Instance::leader(&consul, template, "");
        let follower = Instance::start(&consul, template, "");
        follower.shows("1");
        let mut random = fastrand::Rng::with_seed(1);
        for key in ["big/1", "big/2"] {
            consul.put_key(key, Vec::from_iter((0..size).map(|_| random.u8(..))));
        }
        for change in ["2", "3"] {
            consul.put_key("a", change);
            follower.shows(&format!("{change} {size} {size}"));
        }
        leader.daemon.logs("larger than Consul's limit");
        assert_eq!(follower.said("larger than Consul's limit"), 1);
        consul.delete_tree("big/");
        follower.shows("3");
        follower.daemon.logs_times("following", 2);
    }
}

#[test]
fn data_that_cannot_be_used_is_not_waited_for() {
    let consul = consul(Options::default());
    let leader = Instance::leader(&consul, KEY, "");
    let (path, whole) = (lock_path(&lock(&consul)), value(&consul));
    drop(leader);
    destroy_session(&consul);
    let stranger = consul.put("/v1/session/create", &json!({}));
    let path = format!("{path}?acquire={}", stranger["ID"].as_str().unwrap());
    let publish = |value: &[u8]| {
        let put = || consul.admin.request("PUT", &path, value).unwrap().json() == Ok(true.into());
        wait_for("the lock", put);
    };
    publish(b"");
    let follower = Instance::start(&consul, KEY, "");
    follower.shows("1");
    let cases = [
        (&b""[..], "has published nothing"),
        (b"liveconf-dedup 2\n", "has a version"),
        (&whole[..whole.len() - 1], "is damaged"),
    ];
    for (value, complaint) in cases {
        publish(value);
        follower.daemon.logs(complaint);
        consul.put_key("a", complaint);
        follower.shows(complaint);
    }
    // Whole data that is behind what it has is not taken up either.
    follower.daemon.logs_times("rendered", 4);
    let writes = follower.said("rendered");
    publish(&whole);
    follower.daemon.logs("following");
    consul.put_key("a", "last");
    follower.shows("last");
    follower.daemon.logs_times("rendered", writes + 1);
    assert_eq!(follower.said("rendered"), writes + 1);
    assert_eq!(cases.map(|(_, complaint)| follower.said(complaint)), [1; 3]);
}

#[test]
fn a_leader_mends_its_key() {
    let consul = consul(Options::default());
    let _leader = Instance::leader(&consul, KEY, "");
    let (before, whole) = (lock(&consul), value(&consul));
    let key = before["Key"].as_str().unwrap();
    let is_mended = || lock(&consul)["Value"] == before["Value"];
    consul.put_key(key, &whole[1..]);
    wait_for("the value", is_mended);
    consul.delete_key(key);
    wait_for("the key", is_mended);
    destroy_session(&consul);
    wait_for("a new session", is_mended);
}

#[test]
fn a_leader_whose_queries_fail_leaves_them_to_its_followers() {
    let consul = consul(Options { acls: true, ..Options::default() });
    let token = consul.create_token(&format!(r#"{ELECTIONS} key "a" {{ policy = "read" }}"#));
    let _leader = Instance::leader(&consul, KEY, &format!("-consul-token {}", token.secret));
    let follower = Instance::start(&consul, KEY, &format!("-consul-token {ROOT_TOKEN}"));
    follower.shows("1");
    consul.set_rules(&token, ELECTIONS);
    for change in ["2", "3"] {
        consul.put_key("a", change);
        follower.shows(change);
    }
    follower.daemon.logs("does not answer, such as kv.block(a)");
}

#[test]
fn a_leader_whose_rendering_is_stuck_gives_way() {
    let consul = consul(Options::default());
    let template =
        r#"{{ key "a" }}{{ plugin "sh" "-c" "while [ -e stuck ]; do sleep 0.1; done" }}"#;
    let leader = Instance::leader(&consul, template, "");
    let follower = Instance::start(&consul, template, "");
    follower.shows("1");
    leader.scratch.write("stuck", "");
    consul.put_key("a", "2");
    follower.shows("2");
    leader.daemon.logs("rendering is stuck");
}

#[test]
fn with_no_session_it_works_alone_until_it_gets_one() {
    let consul = consul(Options { acls: true, ..Options::default() });
    let reads = r#"key_prefix "" { policy = "read" }"#;
    let token = consul.create_token(reads);
    let alone = Instance::start(&consul, KEY, &format!("-consul-token {}", token.secret));
    alone.shows("1");
    consul.put_key("a", "2");
    alone.shows("2");
    consul.set_rules(&token, &format!("{reads} {ELECTIONS}"));
    alone.daemon.logs("leading");
    assert_eq!(alone.said("no session can be held"), 1);
}

#[test]
fn a_restart_of_consul_is_survived() {
    let consul = consul(Options { durable: true, ..Options::default() });
    let (leader, followers) = three(&consul);
    consul.kill();
    leader.daemon.logs("no session can be held");
    consul.revive();
    consul.put_key("a", "2");
    for instance in followers.iter().chain([&leader]) {
        instance.shows("2 80");
        instance.scratch.becomes("runs", "xx");
    }
    let everyone = || followers.iter().chain([&leader]);
    wait_for("a new leader", || everyone().map(|it| it.said("leading")).sum::<usize>() > 1);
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
