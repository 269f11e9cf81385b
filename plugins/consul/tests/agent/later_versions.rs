//! What the real test server cannot do, played by mocks.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use liveconf_core::{FaultCode, Selector, Status};
use liveconf_testkit::mock::{Mock, Response};
use liveconf_testkit::wait_for;
use serde_json::{Value, json};

use crate::scene::*;

fn indexed(index: u64, body: &Value) -> Response {
    Response::json(body).header("x-consul-index", index)
}

fn nodes(index: u64, name: &str) -> Response {
    indexed(index, &json!([{"Node": name}]))
}

/// A server that gives every query its present answer at once, and a way to set that.
fn scripted(first: Response) -> (Mock, impl Fn(Response)) {
    let answer = Arc::new(Mutex::new(first));
    let shared = answer.clone();
    let mock = Mock::start(move |request| match &*request.path {
        "/v1/catalog/service/consul" => nodes(1, "server"),
        _ => shared.lock().unwrap().clone(),
    });
    (mock, move |next| *answer.lock().unwrap() = next)
}

#[test]
fn enterprise_and_peering_kinds() {
    let mock = Mock::start(|request| match &*request.path {
        "/v1/partitions" => Response::json(&json!([{"Name": "default"}, {"Name": "team"}])),
        "/v1/peerings" => indexed(5, &json!([{"ID": "1", "Name": "west", "State": "ACTIVE"}])),
        "/v1/exported-services" => indexed(5, &json!([{"Service": "web", "Consumers": {}}])),
        "/v1/imported-services" => {
            let from = |peer| json!({"Service": "db", "SourcePeer": peer});
            indexed(5, &json!([from("east"), from("west")]))
        }
        _ => indexed(5, &json!([])),
    });
    let builder = builder(format!("consul://me:p%40ss@{}?namespace=n&partition=p", mock.address()));
    let scene = Scene::open(builder.credential("token", "t").once());
    let names = |kind| scene.names(scene.load(Selector::kind(kind)));
    assert_eq!(names("partitions"), ["default", "team"]);
    assert_eq!(names("peering"), ["west"]);
    assert_eq!(names("exported-service"), ["web"]);
    assert_eq!(names("imported-service"), ["db/east", "db/west"]);

    scene.load(
        instances("web").param("ns", "own").param("peer", "a&b").param("sameness-group", "g"),
    );
    let request = mock.requests().pop().unwrap();
    let sent = ["ns", "partition", "peer", "sameness-group"].map(|name| request.parameter(name));
    assert_eq!(sent, ["own", "p", "a&b", "g"].map(Some));
    assert_eq!(request.header("authorization"), Some("Basic bWU6cEBzcw=="));
    assert_eq!(request.header("x-consul-token"), Some("t"));
}

#[test]
fn a_result_flagged_as_filtered_is_never_empty() {
    let flagged = |response: Response| response.header("x-consul-results-filtered-by-acls", true);
    let (mock, answer) = scripted(flagged(indexed(5, &json!([]))));
    let scene = Scene::open(at(mock.address()));
    let id = scene.subscribe(Selector::kind("node")).unwrap();
    scene.await_fault(id, FaultCode::Denied, "ACLs");
    assert_eq!(scene.status(id), Status::Syncing);
    answer(flagged(nodes(5, "a")));
    scene.await_live(id);
    answer(flagged(indexed(6, &json!([]))));
    scene.await_fault(id, FaultCode::Denied, "ACLs");
    assert_eq!(scene.names(id), ["a"]);
    answer(indexed(7, &json!([])));
    scene.await_names(id, &[]);
}

#[test]
fn wandering_indexes_end_on_the_newest_data_and_do_not_spin() {
    let (mock, answer) = scripted(nodes(100, "first"));
    let (scene, started) = (Scene::open(at(mock.address())), Instant::now());
    let id = scene.load(Selector::kind("node"));
    for (index, name) in [(40, "lower"), (0, "zero"), (41, "last")] {
        answer(nodes(index, name));
        scene.await_names(id, &[name]);
        let seen = mock.requests().len();
        wait_for("more requests", || mock.requests().len() > seen + 8);
    }
    let requests = mock.requests();
    assert!(requests.iter().all(|request| request.parameter("index") != Some("0")));
    assert!(requests.len() < 30 + started.elapsed().as_millis() as usize / 50);
}

#[test]
fn bad_replies_keep_the_data() {
    let (mock, answer) = scripted(nodes(1, "a"));
    let scene = Scene::open(at(mock.address()));
    let id = scene.load(Selector::kind("node"));
    let ok = |body: &str| Response::new(200, body).header("x-consul-index", 2);
    let cases = [
        (ok("<html>"), FaultCode::Unavailable, "not Consul's JSON"),
        (ok(""), FaultCode::Unavailable, "no body"),
        (ok("{}"), FaultCode::Unavailable, "not Consul's JSON"),
        (ok(r#"[{"Node":"b"},{"Node":7}]"#), FaultCode::Unavailable, "not Consul's JSON"),
        (Response::new(200, "null"), FaultCode::Unavailable, "lacks Consul's index"),
        (Response::new(404, ""), FaultCode::Invalid, "404"),
        (Response::new(301, "").header("location", "/elsewhere"), FaultCode::Invalid, "301"),
        (Response::new(429, ""), FaultCode::Unavailable, "429"),
        (Response::new(503, "a\nb").header("x-consul-index", 9), FaultCode::Unavailable, "a b"),
        (Response::hang_up(), FaultCode::Unavailable, "connection"),
    ];
    for (response, code, words) in cases {
        answer(response);
        scene.await_fault(id, code, words);
        assert_eq!(scene.names(id), ["a"]);
        answer(nodes(1, "a"));
        scene.await_live(id);
    }
    assert!(mock.requests().iter().all(|request| request.path != "/elsewhere"));
}

#[test]
fn a_404_with_no_index_is_not_a_missing_key() {
    let (mock, _answer) = scripted(Response::new(404, ""));
    let scene = Scene::open(at(mock.address()));
    for id in scene.subscribe_all(numbered("k", 10).into_iter().map(key)).unwrap() {
        scene.await_fault(id, FaultCode::Invalid, "404");
    }
}

#[test]
fn a_429_at_the_connection_limit_shrinks_the_budget() {
    let version = Arc::new(AtomicUsize::new(1));
    let shared = version.clone();
    let mock = Mock::start(move |request| {
        if request.parameter("index").is_some() {
            return Response::new(429, "Your IP is issuing too many concurrent connections");
        }
        let version = shared.load(SeqCst);
        nodes(version as u64, &version.to_string())
    });
    let scene = Scene::open(at(mock.address()));
    let id = scene.load(Selector::kind("node"));
    let watches = || mock.requests().iter().filter(|it| it.parameter("index").is_some()).count();
    wait_for("a watch", || watches() > 0);
    for next in 2..4 {
        version.store(next, SeqCst);
        scene.await_names(id, &[&next.to_string()]);
        assert_eq!(scene.health().faults, []);
    }
    assert!(watches() < mock.requests().len() / 2);
}

#[test]
fn imported_services_may_come_wrapped() {
    let one = json!({"Partition": "p", "ImportedServices": [{"Service": "db"}]});
    let (mock, answer) = scripted(indexed(5, &one));
    let scene = Scene::open(at(mock.address()));
    let id = scene.load(Selector::kind("imported-service"));
    answer(indexed(6, &json!({})));
    scene.await_fault(id, FaultCode::Unavailable, "not Consul's JSON");
    assert_eq!(scene.names(id), ["db"]);
    answer(indexed(7, &json!({"Partition": "p"})));
    scene.await_names(id, &[]);
}

#[test]
fn a_stream_that_turns_empty_is_checked_with_a_plain_read() {
    let reads = AtomicUsize::new(0);
    let mock = Mock::start(move |request| {
        let none = indexed(6, &json!([]));
        if request.path != "/v1/health/service/web" {
            Response::new(404, "")
        } else if request.parameter("index").is_some() {
            none.header("x-consul-query-backend", "streaming")
        } else if reads.fetch_add(1, SeqCst) == 0 {
            indexed(5, &json!([{"Node": {"Node": "a"}, "Service": {"ID": "1"}}]))
        } else {
            none.header("x-consul-results-filtered-by-acls", true)
        }
    });
    let scene = Scene::open(at(mock.address()));
    let id = scene.subscribe(instances("web")).unwrap();
    scene.await_fault(id, FaultCode::Denied, "ACLs");
    assert_eq!(scene.names(id), ["web/a/1"]);
}

#[test]
fn a_follower_that_is_catching_up_shows_nothing_as_missing() {
    for last_contact in [0, 40] {
        let mock = Mock::start(move |request| {
            let is_current = request.parameter("consistent").is_some();
            let index = if is_current { 90 } else { 10 };
            let response = match &*request.path {
                "/v1/catalog/nodes" if is_current => nodes(index, "a"),
                "/v1/catalog/nodes" => indexed(index, &json!([])),
                "/v1/kv/old" => indexed(5, &json!([{"Key": "old", "ModifyIndex": 5}])),
                "/v1/kv/new" if is_current => indexed(80, &json!([{"Key": "new"}])),
                _ => Response::new(404, "").header("x-consul-index", index),
            };
            let lag = if is_current { 0 } else { last_contact };
            response.header("x-consul-knownleader", true).header("x-consul-lastcontact", lag)
        });
        let scene = Scene::open(at(mock.address()).once());
        let names = |selector| scene.names(scene.load(selector));
        assert_eq!(names(Selector::kind("key").name("old")), ["old"]);
        assert!(names(Selector::kind("key").name("absent")).is_empty());
        assert_eq!(names(Selector::kind("key").name("new")), ["new"]);
        assert_eq!(names(Selector::kind("node")), ["a"]);
    }
}

#[test]
fn a_peer_is_refused_where_consul_would_answer_for_itself() {
    let (mock, _) = scripted(nodes(5, "local"));
    let scene = Scene::open(at(mock.address()));
    for (kind, cause) in [("node", "unknown parameter"), ("instance", "needs one service")] {
        let id = scene.subscribe(Selector::kind(kind).param("peer", "west")).unwrap();
        scene.await_fault(id, FaultCode::Invalid, cause);
    }
    assert!(mock.requests().is_empty());
}

#[test]
fn a_write_whose_reply_is_lost_is_not_sent_again() {
    let mock = Mock::start(|_| Response::hang_up());
    let scene = Scene::open(at(mock.address()));
    assert!(scene.call("session.create", b"{}").is_err());
    assert!(scene.call("key.put", br#"{"key": "a", "cas": 0}"#).is_err());
    assert_eq!(mock.requests().len(), 2);
}

#[test]
fn a_right_that_returns_just_after_an_empty_tree_does_not_confirm_it() {
    let trees = AtomicUsize::new(0);
    let mock = Mock::start(move |request| match &*request.path {
        "/v1/kv/app/" => match trees.fetch_add(1, SeqCst) {
            0 => indexed(5, &json!([{"Key": "app/a"}])),
            1 => Response::new(404, "").header("x-consul-index", 5),
            _ => indexed(6, &json!([{"Key": "app/a"}, {"Key": "app/b"}])),
        },
        _ => indexed(5, &json!([{"Key": "app/a"}])),
    });
    let scene = Scene::open(at(mock.address()));
    let id = scene.subscribe(Selector::kind("key").name_prefix("app/")).unwrap();
    scene.await_names(id, &["app/a", "app/b"]);
    assert_eq!(scene.snapshot().revision(), 2, "it was emptied in between");
}

#[test]
fn a_token_that_a_gateway_repeats_is_left_out_of_the_fault() {
    let (mock, _answer) = scripted(Response::new(502, "0000-hunter2 and dXNlcjpodW50ZXIy refused"));
    let builder = at(mock.address()).credential("token", "0000-hunter2");
    let scene = Scene::open(builder.credential("auth", "user:hunter2"));
    let id = scene.subscribe(key("a")).unwrap();
    scene.await_fault(id, FaultCode::Unavailable, "Gateway: [withheld] and [withheld] refused");
}

#[test]
fn the_reachable_datacenters_are_never_none() {
    let mock = Mock::start(|request| match &*request.path {
        "/v1/catalog/datacenters" => Response::json(&json!(["dc1"])),
        _ => Response::new(500, "No cluster leader"),
    });
    let scene = Scene::open(at(mock.address()));
    let id = scene.subscribe(Selector::kind("datacenter").param("reachable", "true")).unwrap();
    scene.await_fault(id, FaultCode::Unavailable, "no datacenter answers");
    assert_eq!(scene.status(id), Status::Syncing);
}
