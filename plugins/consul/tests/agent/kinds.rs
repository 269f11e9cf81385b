//! Each kind, and the actions.

use std::time::SystemTime;

use liveconf_core::{FaultCode, Selector};
use liveconf_testkit::consul::{Consul, Options, instance};
use liveconf_testkit::{PATIENCE, Proxy, assert_conforms, wait_for};
use serde_json::{Value, json};

use crate::scene::{Scene, at, builder, instances, key, plain_consul, tree};

#[test]
fn the_backend_conforms() {
    let consul = plain_consul();
    consul.put_key("app/a", "0");
    let proxy = Proxy::to(consul.address());
    let store = at(format!("{}/app/", proxy.address()));
    let change = |value: u32| consul.put_key("app/a", value.to_string());
    assert_conforms(&liveconf_plugin_consul::PLUGIN, store, &proxy, change);
}

#[test]
fn keys_and_trees_follow_writes_and_deletions() {
    let consul = plain_consul();
    consul.put_keys([("app/a", &b"1"[..]), ("app/blank", b""), ("apple", b"\xff"), ("b", b"2")]);
    let scene = Scene::open(at(consul.address()));
    let [one, missing, all] = [key("app/a"), key("app/new"), tree("app")].map(|it| scene.load(it));
    assert_eq!(scene.names(all), ["app/a", "app/blank", "apple"]);
    let specs = scene.specs(all);
    assert_eq!((&specs[0]["Value"], &specs[1]["Value"]), (&json!("1"), &json!("")));
    assert_eq!((specs[2].get("Value"), &specs[2]["ValueBase64"]), (None, &json!("/w==")));
    assert!(scene.names(missing).is_empty());

    consul.put_key("app/new", "3");
    scene.await_value(missing, "3");
    consul.delete_key("app/a");
    scene.await_names(one, &[]);
    scene.await_names(all, &["app/blank", "app/new", "apple"]);
    assert_eq!(scene.specs(scene.load(tree("app"))), scene.specs(all));
    consul.delete_tree("app");
    scene.await_names(all, &[]);
    assert_eq!(scene.health().faults, []);
}

#[test]
fn odd_key_names_stay_names() {
    let consul = plain_consul();
    let names =
        ["a b", "a?recurse", "a#b", "100%", "a+b", "a%2Fb", "é/ü", "dir/", "q\"\\", "a&dc=x"];
    consul.put_keys(names.map(|name| (name, name)));
    consul.put_keys([("x//y", "reached by prefix"), ("x/y", "another key")]);
    let scene = Scene::open(at(consul.address()));
    for (together, name) in scene.load_all(names.map(key)).into_iter().zip(names) {
        assert_eq!(scene.field(together, "/Value"), name);
        assert_eq!(scene.specs(scene.load(key(name))), scene.specs(together));
    }
    assert_eq!(scene.names(scene.load(tree("x/"))), ["x//y", "x/y"]);
    for name in ["x//y", "/x/y", "x/./y", "x/z/../y", "x\ny"] {
        let id = scene.subscribe(key(name)).unwrap();
        scene.await_fault(id, FaultCode::Invalid, "cannot be asked");
        assert!(scene.names(id).is_empty());
    }
}

#[test]
fn instances_are_filtered_ordered_and_followed() {
    let consul = plain_consul();
    let mut tagged = instance("web", "b", 81, "critical");
    tagged["Service"]["Tags"] = json!(["v2", "blue"]);
    consul.register(&instance("web", "a", 80, "passing"));
    consul.register(&tagged);
    let scene = Scene::open(at(consul.address()));
    let all = scene.load(instances("WEB"));
    let healthy = scene.load(instances("web").param("passing", "true"));
    let blue = scene.load(instances("web").param("tag", "blue").param("tag", "v2"));
    let near = scene.load(instances("web").param("near", "_agent"));
    let every = scene.load(Selector::kind("instances"));
    let catalog = scene.load(Selector::kind("Services"));
    assert_eq!(scene.names(all), ["WEB/a/web", "WEB/b/web"]);
    assert_eq!(scene.field(all, "/Checks/0/Status"), "passing");
    assert_eq!(scene.names(healthy), ["web/a/web"]);
    assert_eq!(scene.names(blue), ["web/b/web"]);
    assert_eq!(scene.names(every), ["consul/n1/consul", "web/a/web", "web/b/web"]);
    assert_eq!(scene.specs(catalog)[1], json!({"Name": "web", "Tags": ["blue", "v2"]}));

    consul.register(&instance("web", "a", 90, "warning"));
    scene.await_port(all, 90);
    scene.await_port(near, 90);
    scene.await_names(healthy, &[]);
    assert_eq!(scene.names(near).len(), 2);
    consul.register(&instance("db", "a", 1, "passing"));
    ["a", "b"].into_iter().for_each(|node| consul.deregister(node, "web"));
    scene.await_names(every, &["consul/n1/consul", "db/a/db"]);
    scene.await_names(near, &[]);
    assert_eq!(scene.health().faults, []);
}

#[test]
fn nodes_and_datacenters() {
    let consul = plain_consul();
    // This Consul wakes no query when its node is deleted.
    let scene = Scene::open(at(consul.address()).option("wait", "1s"));
    let nodes = scene.load(Selector::kind("node"));
    let own = scene.load(Selector::kind("node-services"));
    let other = scene.load(Selector::kind("node-services").name("far"));
    assert_eq!(scene.names(own), ["n1"]);
    assert!(scene.names(other).is_empty());
    consul.register(&instance("web", "far", 80, "passing"));
    scene.await_names(nodes, &["far", "n1"]);
    wait_for("the node's service", || scene.field(other, "/Services/web/Port") == 80);
    consul.put("/v1/catalog/deregister", &json!({"Node": "far"}));
    scene.await_names(other, &[]);

    for reachable in ["true", "false"] {
        let id = scene.load(Selector::kind("datacenter").param("reachable", reachable));
        assert_eq!(scene.specs(id), [json!({"Name": "dc1"})]);
    }
    let elsewhere = scene.subscribe(key("a").param("dc", "nowhere")).unwrap();
    scene.await_fault(elsewhere, FaultCode::Unavailable, "No path to datacenter");
    consul.put_key("a", "1");
    assert_eq!(scene.field(scene.load(key("a").param("dc", "dc1")), "/Value"), "1");
}

#[test]
fn a_missing_node_is_not_the_one_whose_id_starts_like_its_name() {
    let consul = plain_consul();
    let id = "db370ce6-cc2c-eab2-2e28-30579cff1038";
    consul.register(&json!({"Node": "cache", "ID": id, "Address": "127.0.0.1"}));
    // Consul watches only the node that it found.
    let scene = Scene::open(at(consul.address()).option("wait", "1s"));
    let load = |name: &str| scene.load(Selector::kind("node-services").name(name));
    for name in ["cache", "Cache", id, "DB370CE6"] {
        assert_eq!(scene.field(load(name), "/Node/Node"), "cache", "{name}");
    }
    let missing = ["db", "db1", "db37"].map(load);
    assert_eq!(missing.map(|id| scene.names(id).len()), [0; 3]);
    consul.register(&json!({"Node": "db1", "Address": "127.0.0.1"}));
    wait_for("the node", || scene.field(missing[1], "/Node/Node") == "db1");
}

#[test]
fn connect() {
    let consul = Consul::start(Options { connect: true, ..Options::default() });
    let mut native = instance("web", "a", 80, "passing");
    native["Service"]["Connect"] = json!({"Native": true});
    consul.register(&native);
    let scene = Scene::open(at(consul.address()));
    let id = scene.load(Selector::kind("connect-instance").name_prefix("web/"));
    assert_eq!(scene.names(id), ["web/a/web"]);

    let roots = scene.load(Selector::kind("ca-roots"));
    wait_for("a root", || scene.field(roots, "/Active") == true);
    let leaf = scene.load(Selector::kind("ca-leaf").name("web"));
    assert!(scene.field(leaf, "/PrivateKeyPEM").as_str().unwrap().contains("PRIVATE KEY"));
    let snapshot = scene.snapshot();
    let leaf = snapshot.get("ca-leaf", "", "web").unwrap();
    assert!(leaf.is_sensitive() && leaf.expires() > Some(SystemTime::now()));
}

#[test]
fn with_no_kind_the_url_decides() {
    let consul = plain_consul();
    consul.put_keys([("app/a", "1"), ("b", "2")]);
    for (path, expected) in
        [("", &["app/a.key", "b.key", "consul.service"][..]), ("app/", &["app/a.key"])]
    {
        let scene = Scene::as_built(builder(format!("consul://{}/{path}", consul.address())));
        let snapshot = scene.wait_for_sync(PATIENCE).unwrap();
        assert_eq!(Vec::from_iter(snapshot.iter().map(|it| it.key().to_string())), expected);
    }
}

#[test]
fn what_cannot_work_is_a_clear_fault() {
    let consul = plain_consul();
    let scene = Scene::open(at(consul.address()));
    let cases = [
        (Selector::kind("secret"), FaultCode::Absent, "it has: key, instance"),
        (key("a").param("tag", "x"), FaultCode::Invalid, "unknown parameter \"tag\""),
        (instances("a").param("passing", "maybe"), FaultCode::Invalid, "passing"),
        (Selector::kind("ca-leaf"), FaultCode::Invalid, "needs a service"),
        (Selector::kind("partition"), FaultCode::Invalid, "404"),
        (key("a").param("ns", "team"), FaultCode::Invalid, "400"),
    ];
    for (selector, code, words) in cases {
        scene.await_fault(scene.subscribe(selector).unwrap(), code, words);
    }
}

#[test]
fn sessions_hold_locks() {
    let consul = plain_consul();
    let scene = Scene::open(at(consul.address()));
    let call = |action, input: Value| -> Value {
        serde_json::from_slice(&scene.call(action, input.to_string().as_bytes()).unwrap()).unwrap()
    };
    let session = json!({"name": "t", "ttl": "600s", "behavior": "delete", "lock_delay": "1ms"});
    let [first, second] = [(); 2].map(|()| call("session.create", session.clone()));
    let acquire = |session: &Value| {
        let put = json!({"key": "lock", "value_base64": "aGk=", "flags": u64::MAX, "acquire": session["id"]});
        call("key.put", put)["done"] == true
    };
    assert!(acquire(&first) && !acquire(&second));
    let lock = scene.load(key("lock"));
    assert_eq!(scene.field(lock, "/Session"), first["id"]);
    assert_eq!(scene.field(lock, "/Flags"), u64::MAX);
    assert_eq!(scene.field(lock, "/Value"), "hi");

    assert_eq!(call("session.renew", first.clone()), json!({"alive": true}));
    call("session.destroy", first.clone());
    assert_eq!(call("session.renew", first), json!({"alive": false}));
    scene.await_names(lock, &[]);
    assert_eq!(call("key.put", json!({"key": "lock", "cas": 1}))["done"], false);
    let large = json!({"key": "large", "value_base64": "A".repeat(700_000)});
    assert_eq!(call("key.put", large), json!({"done": false, "too_large": true}));
    assert!(scene.call("session.renew", br#"{"id":"../../kv/a"}"#).is_err());
}
