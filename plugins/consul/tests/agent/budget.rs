//! Connections are bounded, and everything stays live all the same.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};

use liveconf_core::{Selector, Status};
use liveconf_testkit::consul::{Consul, Options, instance};
use liveconf_testkit::{Proxy, wait_for};
use serde_json::json;

use crate::scene::*;

fn limited_to(connections: usize) -> Options {
    let hcl = format!("limits {{ http_max_conns_per_client = {connections} }}");
    Options { hcl, ..Options::default() }
}

/// A connection that Consul has answered on, and so counts.
fn occupy(address: SocketAddr) -> Option<TcpStream> {
    let mut socket = TcpStream::connect(address).ok()?;
    socket.write_all(b"GET /v1/status/leader HTTP/1.1\r\nHost: consul\r\n\r\n").ok()?;
    (socket.read(&mut [0; 1024]).ok()? > 0).then_some(socket)
}

#[test]
fn five_thousand_keys_and_a_thousand_services_stay_live() {
    let consul = plain_consul();
    let (keys, services) = (numbered("app/", 5000), numbered("s", 1000));
    consul.put_keys(keys.iter().map(|key| (key, "old")));
    register_all(&consul, &services);
    let proxy = Proxy::to(consul.address());
    let scene = Scene::open(at(proxy.address()).option("reread-rate", "5000"));
    let ids = scene.load_all(keys.iter().map(key).chain(services.iter().map(|it| instances(it))));
    assert_eq!(scene.snapshot().len(), 6000);
    await_watches(&proxy, 130);

    for at in [0, 2345, 4999] {
        consul.put_key(&keys[at], "new");
        scene.await_value(ids[at], "new");
    }
    consul.delete_key(&keys[77]);
    scene.await_names(ids[77], &[]);
    for at in [0, 500, 999] {
        consul.register(&instance(&services[at], "a", 81, "passing"));
        scene.await_port(ids[5000 + at], 81);
    }
    consul.register(&json!({"Node": "a", "Address": "127.0.0.9"}));
    for id in &ids[5000..] {
        wait_for("the node's address", || scene.field(*id, "/Node/Address") == "127.0.0.9");
    }
    assert_eq!((scene.health().status, scene.snapshot().len()), (Status::Live, 5999));
    assert_eq!(count(&proxy, &["/v1/kv/app/0042"]), 0);
    assert!(occupy(consul.address()).is_some());
    scene.call("session.create", b"{}").unwrap();
}

#[test]
fn keys_make_way_for_services_and_a_change_costs_one_request() {
    let consul = plain_consul();
    let (keys, services) = (numbered("app/", 200), numbered("s", 100));
    consul.put_keys(keys.iter().map(|key| (key, "old")));
    register_all(&consul, &services);
    let proxy = Proxy::to(consul.address());
    let scene = Scene::open(at(proxy.address()));
    let ids = scene.load_all(keys.iter().map(key).chain(services.iter().map(|it| instances(it))));
    await_watches(&proxy, 120);
    assert_eq!(count(&proxy, &["index=", "/health/service/"]), 100);
    assert_eq!(count(&proxy, &["index=", "recurse"]), 20);

    let before = proxy.requests().len();
    consul.put_key(&keys[123], "new");
    scene.await_value(ids[123], "new");
    consul.register(&instance(&services[99], "a", 81, "passing"));
    scene.await_port(ids[299], 81);
    await_watches(&proxy, 122);
    assert_eq!(proxy.requests().len(), before + 2);
    assert!(proxy.connections() <= 150);
}

#[test]
fn a_check_has_only_its_own_service_read_again() {
    let consul = plain_consul();
    let services = numbered("s", 30);
    services.iter().for_each(|name| consul.register(&instance(name, "a", 80, "passing")));
    let proxy = Proxy::to(consul.address());
    let scene = Scene::open(at(proxy.address()).option("max-connections", "12"));
    let ids = scene.load_all(services.iter().map(|it| instances(it)));
    wait_for("the signals", || count(&proxy, &["index=", "/health/state/any"]) > 0);
    let reads = |service: &str| count(&proxy, &[service]);
    for (round, status) in ["critical", "passing"].into_iter().cycle().take(20).enumerate() {
        let at = 10 + round;
        let check = json!({"CheckID": format!("service:{}", services[at]), "Name": "health",
            "ServiceID": services[at], "Status": status, "Output": "changed"});
        consul.register(&json!({"Node": "a", "SkipNodeUpdate": true, "Check": check}));
        wait_for("the check", || scene.field(ids[at], "/Checks/0/Output") == "changed");
    }
    assert!(reads("/s0009") <= 3, "{:#?}", proxy.requests());
}

#[test]
fn a_service_that_changes_is_given_its_own_watch() {
    let consul = plain_consul();
    let services = numbered("s", 40);
    register_all(&consul, &services);
    let proxy = Proxy::to(consul.address());
    let scene = Scene::open(at(proxy.address()).option("max-connections", "24"));
    let ids = scene.load_all(services.iter().map(|it| instances(it)));
    await_watches(&proxy, 15);
    assert_eq!(count(&proxy, &["index=", "/s0039"]), 0);
    consul.register(&instance(&services[39], "a", 81, "passing"));
    scene.await_port(ids[39], 81);
    wait_for("its watch", || count(&proxy, &["index=", "/s0039"]) == 1);
}

#[test]
fn a_rate_limit_slows_the_load_and_no_more() {
    let hcl = "limits { rpc_rate = 20, rpc_max_burst = 20 }".into();
    let consul = Consul::start(Options { hcl, ..Options::default() });
    let proxy = Proxy::to(consul.address());
    let scene = Scene::open(at(proxy.address()).once());
    scene.load_all(numbered("s", 60).iter().map(|it| instances(it)));
    // An empty answer takes two or three requests, and all are made again if one is refused.
    assert!(proxy.requests().len() < 60 * 3 * 3, "{}", proxy.requests().len());
}

#[test]
fn equal_queries_are_one_watch_that_outlives_a_subscriber() {
    let consul = plain_consul();
    consul.put_key("a", "1");
    let proxy = Proxy::to(consul.address());
    let scene = Scene::open(at(proxy.address()));
    let first = scene.load(key("a"));
    await_watches(&proxy, 1);
    let second = scene.load(Selector::kind("kv").name("a").param("watch", "true"));
    scene.unsubscribe(first);
    assert_eq!(scene.field(second, "/Value"), "1");
    consul.put_key("a", "2");
    scene.await_value(second, "2");
    await_watches(&proxy, 2);
    assert_eq!(count(&proxy, &["index="]), 2);
}

#[test]
fn abandoned_watches_count_against_the_budget() {
    let consul = Consul::start(limited_to(24));
    let proxy = Proxy::to(consul.address());
    let scene = Scene::open(at(proxy.address()).option("max-connections", "20"));
    for round in 0..4 {
        let keys = numbered(&format!("r{round}/"), 15);
        consul.put_keys(keys.iter().map(|key| (key, "old")));
        let ids = scene.load_all(keys.iter().map(key));
        await_watches(&proxy, 15);
        consul.put_key(&keys[14], "new");
        scene.await_value(ids[14], "new");
        ids.into_iter().for_each(|id| scene.unsubscribe(id));
    }
    assert!(count(&proxy, &["index="]) < 24);
    assert!(occupy(consul.address()).is_some());
}

#[test]
fn the_budget_shrinks_beside_another_client_and_grows_back() {
    let consul = Consul::start(limited_to(50));
    let services = numbered("s", 30);
    register_all(&consul, &services);
    let others: Vec<_> = (0..35).map(|_| occupy(consul.address()).unwrap()).collect();
    let proxy = Proxy::to(consul.address());
    let scene = Scene::open(at(proxy.address()).option("wait", "1s"));
    let ids = scene.load_all(services.iter().map(|it| instances(it)));
    wait_for("signals to take over", || count(&proxy, &["index=", "/catalog/services"]) > 0);
    for at in [0, 29] {
        consul.register(&instance(&services[at], "a", 81, "passing"));
        scene.await_port(ids[at], 81);
    }
    scene.call("session.create", b"{}").unwrap();
    wait_for("room for a third client", || occupy(consul.address()).is_some());

    drop(others);
    wait_for("a watch for each service again", || {
        let requests = proxy.requests();
        let latest = &requests[requests.len().saturating_sub(90)..];
        latest.iter().all(|line| line.contains("index=") && line.contains("/health/service/"))
    });
    assert_eq!(scene.health().faults, []);
}

#[test]
fn one_connection_is_enough() {
    let consul = plain_consul();
    let proxy = Proxy::to(consul.address());
    let scene = Scene::open(at(proxy.address()).option("max-connections", "1"));
    let ids = scene.load_all([key("a"), instances("web")]);
    consul.put_key("a", "1");
    consul.register(&instance("web", "a", 81, "passing"));
    scene.await_value(ids[0], "1");
    scene.await_port(ids[1], 81);
    assert_eq!(proxy.connections(), 1);
}

#[test]
fn http2_gives_every_query_a_watch_past_the_budget() {
    let consul = Consul::start(Options { tls: true, ..Options::default() });
    let services = numbered("s", 600);
    register_all(&consul, &services);
    let proxy = Proxy::to(consul.tls_address());
    let builder = builder(format!("consul+https://{}", proxy.address()))
        .credential_file("ca", consul.authority_file())
        .option("max-connections", "10")
        // Rereads would take ten minutes, so only watches can deliver.
        .option("reread-rate", "1");
    let scene = Scene::open(builder);
    let ids = scene.load_all(services.iter().map(|it| instances(it)));
    for at in [599, 0, 300, 598, 450] {
        consul.register(&instance(&services[at], "a", 81, "passing"));
        scene.await_port(ids[at], 81);
    }
    assert!(proxy.connections() <= 10);
}

#[test]
fn once_reads_cheaply_and_blocks_only_on_what_is_awaited() {
    let consul = plain_consul();
    let keys = numbered("app/", 200);
    consul.put_keys(keys[1..].iter().map(|key| (key, "1")));
    let proxy = Proxy::to(consul.address());
    let scene = Scene::open(at(proxy.address()).once());
    scene.load_all(keys.iter().map(key).chain([instances("web"), tree("none/")]));
    assert_eq!(scene.snapshot().len(), 199);
    assert!(proxy.requests().len() < 20 && proxy.connections() < 8, "{:?}", proxy.requests());

    scene.load(key(&keys[1]).param("watch", "true"));
    let awaited = scene.load(key("late").param("watch", "true"));
    await_watches(&proxy, 1);
    consul.put_key("late", "here");
    scene.await_value(awaited, "here");
    scene.load(key("last"));
    assert_eq!(count(&proxy, &["index="]), 1);
}
