//! Whatever happens to the agent, nothing is blanked, and all recovers unaided.

use liveconf_core::{FaultCode, Selector, Status};
use liveconf_testkit::consul::{Consul, Options, instance};
use liveconf_testkit::{Proxy, wait_for};

use crate::scene::*;

#[test]
fn an_outage_is_one_fault_and_one_request_at_a_time() {
    let consul = plain_consul();
    let keys = numbered("app/", 100);
    consul.put_keys(keys.iter().map(|key| (key, "old")));
    let proxy = Proxy::to(consul.address());
    proxy.refuse();
    let scene = Scene::open(at(proxy.address()));
    let ids = scene.subscribe_all(keys.iter().map(key)).unwrap();
    scene.await_fault(ids[0], FaultCode::Unavailable, "");
    assert_eq!(scene.health().status, Status::Syncing);
    proxy.forward();
    await_watches(&proxy, 100);

    proxy.refuse();
    let before = proxy.connections();
    scene.await_fault(ids[0], FaultCode::Unavailable, "");
    wait_for("some retries", || proxy.connections() > before + 15);
    assert!(proxy.connections() < before + 100);
    assert_eq!((scene.health().faults.len(), scene.snapshot().len()), (1, 100));
    consul.put_key(&keys[7], "new");
    consul.delete_key(&keys[8]);
    proxy.forward();
    scene.await_value(ids[7], "new");
    scene.await_names(ids[8], &[]);
    await_watches(&proxy, 200);
    assert_eq!(scene.health().faults, []);
}

#[test]
fn a_restart_that_keeps_the_data_changes_nothing() {
    let consul = Consul::start(Options { durable: true, ..Options::default() });
    consul.put_key("app/a", "1");
    consul.register(&instance("web", "a", 80, "passing"));
    let scene = Scene::open(at(consul.address()));
    let ids = scene.load_all([key("app/a"), tree("app/"), instances("web")]);
    let revision = scene.snapshot().revision();
    consul.kill();
    scene.await_fault(ids[0], FaultCode::Unavailable, "");
    consul.revive();
    ids.iter().for_each(|&id| scene.await_live(id));
    assert_eq!(scene.snapshot().revision(), revision);

    consul.delete_key("app/a");
    consul.deregister("a", "web");
    ids.iter().for_each(|&id| scene.await_names(id, &[]));
}

#[test]
fn lost_state_holds_back_only_what_turned_empty() {
    let consul = plain_consul();
    consul.put_keys([("early", "1")]);
    (0..30).for_each(|n| consul.put_key("app/a", n.to_string()));
    consul.register(&instance("web", "a", 80, "passing"));
    let proxy = Proxy::to(consul.address());
    let scene = Scene::open(at(proxy.address()));
    let held = scene.load_all([key("app/a"), tree("app/"), instances("web"), key("early")]);
    let [every, catalog, nodes] =
        ["instance", "service", "node"].map(|kind| scene.load(Selector::kind(kind)));
    let missing = scene.load(key("missing"));

    proxy.refuse();
    consul.restart();
    // The new index passes that of `early`, so only the other queries can show the loss.
    (0..10).for_each(|n| consul.put_key("other", n.to_string()));
    proxy.forward();
    for &id in held.iter().chain([&every, &catalog, &nodes]) {
        scene.await_fault(id, FaultCode::Stale, "lost its state");
        assert!(!scene.names(id).is_empty());
    }
    // A new cluster lists its servers, and that is as good as empty.
    assert_eq!([catalog, nodes].map(|id| scene.names(id)), [["consul", "web"], ["a", "n1"]]);
    scene.await_live(missing);
    assert_eq!(scene.names(every), ["consul/n1/consul", "web/a/web"]);

    consul.put_keys([("app/a", "new"), ("early", "new")]);
    consul.register(&instance("web", "a", 81, "passing"));
    scene.await_value(held[1], "new");
    scene.await_port(held[2], 81);
    wait_for("health", || scene.health().status == Status::Live);
    consul.delete_tree("app/");
    consul.deregister("a", "web");
    held[..3].iter().for_each(|&id| scene.await_names(id, &[]));
    scene.await_names(every, &["consul/n1/consul"]);
    scene.await_names(catalog, &["consul"]);
}

#[test]
fn a_catalog_that_had_only_the_servers_has_nothing_to_lose() {
    let consul = Consul::start(Options { connect: true, ..Options::default() });
    consul.put_key("a", "1");
    let proxy = Proxy::to(consul.address());
    let scene = Scene::open(at(proxy.address()));
    let ids = scene.load_all([key("a"), Selector::kind("service"), Selector::kind("node")]);
    await_watches(&proxy, 3);
    proxy.refuse();
    consul.restart();
    (0..10).for_each(|n| consul.put_key("other", n.to_string()));
    proxy.forward();
    scene.await_fault(ids[0], FaultCode::Stale, "lost its state");
    consul.put_key("a", "2");
    scene.await_value(ids[0], "2");
    wait_for("health", || scene.health().status == Status::Live);
}

#[test]
fn a_restored_snapshot_is_followed_without_waiting_out_the_watch() {
    let consul = Consul::start(Options { durable: true, ..Options::default() });
    consul.put_key("a", "saved");
    let snapshot = consul.admin.request("GET", "/v1/snapshot", b"").unwrap().body;
    consul.put_key("a", "later");
    let proxy = Proxy::to(consul.address());
    let scene = Scene::open(at(proxy.address()));
    let id = scene.load(key("a"));
    await_watches(&proxy, 1);
    assert_eq!(consul.admin.request("PUT", "/v1/snapshot", &snapshot).unwrap().status, 200);
    scene.await_value(id, "saved");
    consul.delete_key("a");
    scene.await_names(id, &[]);
}

#[test]
fn a_missed_deletion_is_not_taken_for_lost_state() {
    let consul = plain_consul();
    consul.put_keys([("top/app/a", "1"), ("top/app/b", "2")]);
    consul.delete_key("top/app/a");
    consul.put_key("top/app/b", "3");
    let scene = Scene::open(at(consul.address()).option("wait", "1s"));
    let id = scene.load(tree("top/app/"));
    consul.delete_tree("top");
    scene.await_names(id, &[]);
    assert_eq!(scene.health().faults, []);
}

#[test]
fn a_hung_connection_is_noticed_and_replaced() {
    let consul = plain_consul();
    consul.put_key("a", "old");
    let proxy = Proxy::to(consul.address());
    let scene = Scene::open(at(proxy.address()).option("wait", "500ms").option("timeout", "1s"));
    let id = scene.load(key("a"));
    proxy.swallow();
    consul.put_key("a", "new");
    scene.await_fault(id, FaultCode::Unavailable, "did not answer in time");
    assert_eq!(scene.field(id, "/Value"), "old");
    proxy.forward();
    scene.await_value(id, "new");
    scene.await_live(id);
}

#[test]
fn without_a_leader_max_stale_decides() {
    // This protocol makes a new server a voter at once.
    let hcl = "raft_protocol = 2".to_owned();
    let first = Consul::start(Options { durable: true, hcl: hcl.clone(), ..Options::default() });
    let second =
        Consul::start(Options { join: Some(first.gossip_address()), hcl, ..Options::default() });
    // A leader steps down, and fails the write in hand, if its one follower stalls.
    let put = |value: &[u8]| {
        let attempt = || first.admin.request("PUT", "/v1/kv/a", value);
        wait_for("a write", || attempt().is_ok_and(|answer| answer.status == 200));
    };
    put(b"old");
    let open = |max_stale| {
        Scene::open(at(second.address()).option("max-stale", max_stale).option("wait", "500ms"))
    };
    let strict = open("1s");
    let id = strict.load(key("a"));
    assert_eq!(strict.field(id, "/Value"), "old");
    wait_for("the follower's copy", || second.admin.send("GET", "/v1/kv/a?stale", None).is_ok());

    first.kill();
    strict.await_fault(id, FaultCode::Unavailable, "No cluster leader");
    assert_eq!(strict.field(id, "/Value"), "old");
    let lenient = open("1h");
    assert_eq!(lenient.field(lenient.load(key("a")), "/Value"), "old");
    first.revive();
    put(b"new");
    strict.await_value(id, "new");
    strict.await_live(id);
}

#[test]
fn a_new_cluster_is_told_although_its_index_has_passed_the_old_one() {
    let consul = Consul::start(Options { connect: true, ..Options::default() });
    let has_authority = || {
        let roots = consul.admin.send("GET", "/v1/connect/ca/roots", None);
        roots.is_ok_and(|roots| roots["Roots"][0].is_object())
    };
    wait_for("the authority", has_authority);
    consul.put_key("app/a", "1");
    consul.register(&instance("web", "a", 80, "passing"));
    let proxy = Proxy::to(consul.address());
    let scene = Scene::open(at(proxy.address()));
    let held = scene.load_all([key("app/a"), tree("app/"), instances("web")]);
    await_watches(&proxy, 3);

    proxy.refuse();
    consul.restart();
    wait_for("the new authority", has_authority);
    (0..50).for_each(|n| consul.put_key("other", n.to_string()));
    consul.register(&instance("db", "a", 80, "passing"));
    proxy.forward();
    for &id in &held {
        scene.await_fault(id, FaultCode::Stale, "lost its state");
        assert_eq!(scene.names(id).len(), 1);
    }
    consul.put_key("app/a", "2");
    scene.await_value(held[1], "2");
    consul.delete_key("app/a");
    scene.await_names(held[1], &[]);
}
