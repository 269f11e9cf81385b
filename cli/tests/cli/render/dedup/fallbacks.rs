//! When a follower must ask for itself.

use super::*;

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
    alone.daemon.logs("no session can be held");
    consul.set_rules(&token, &format!("{reads} {ELECTIONS}"));
    alone.daemon.logs("leading");
    assert_eq!(alone.said("no session can be held"), 1);
}

#[test]
fn a_follower_keeps_its_leaders_data_when_consul_loses_its_state() {
    let consul = consul(Options::default());
    // So that the new server's indexes are lower.
    (0..100).for_each(|number| consul.put_key("a", (100 - number).to_string()));
    consul.register(&instance("web", "n2", 81, "passing"));
    let template = r#"{{ keyOrDefault "a" "gone" }} {{ len (service "web") }} {{ len services }}
        {{- with node "n2" }} {{ len .Services }}{{ end }} {{ keyOrDefault "new" "-" }}"#;
    let leader = Instance::leader(&consul, template, "");
    let follower = Instance::start(&consul, template, "");
    follower.shows("1 1 2 1 -");
    consul.restart();
    follower.daemon.logs("keeps its last data");
    consul.register(&json!({"Node": "n2", "Address": "127.0.0.1"}));
    consul.put_key("new", "+");
    leader.shows("1 1 2 1 +");
    follower.shows("1 1 2 1 +");
    consul.put_key("a", "2");
    consul.register(&instance("web", "n3", 80, "passing"));
    consul.register(&instance("web", "n2", 80, "passing"));
    follower.shows("2 2 2 1 +");
}

#[test]
fn what_went_while_there_was_no_leader_is_gone_for_its_follower() {
    let consul = consul(Options::default());
    let template = r#"{{ keyOrDefault "a" "gone" }}"#;
    let leader = Instance::leader(&consul, template, "");
    let follower = Instance::start(&consul, template, "");
    follower.shows("1");
    drop(leader);
    consul.delete_key("a");
    follower.shows("gone");
}
