//! Tokens and ACLs.

use liveconf_core::{FaultCode, Selector, Status};
use liveconf_testkit::consul::instance;
use liveconf_testkit::{Scratch, wait_for};

use crate::scene::*;

const KEYS: &str = r#"key_prefix "" { policy = "read" } "#;
const SERVICES: &str = r#"service_prefix "" { policy = "read" } "#;
const NODES: &str = r#"node_prefix "" { policy = "read" } "#;

#[test]
fn a_revoked_token_keeps_the_data_until_its_file_has_a_new_one() {
    let (consul, scratch) = (consul_with_acls(""), Scratch::default());
    consul.put_key("app/a", "old");
    let token = consul.create_token(KEYS);
    let file = scratch.path("token");
    let builder = at(consul.address()).option("token-file", file.to_str().unwrap());
    let scene = Scene::open(builder.option("wait", "500ms"));
    let ids = scene.subscribe_all([key("app/a"), tree("app/")]).unwrap();
    scene.await_fault(ids[1], FaultCode::Denied, "cannot read the token file");
    assert_eq!(scene.status(ids[1]), Status::Syncing);
    scratch.write("token", format!("\u{feff}{}\r\n", token.secret));
    ids.iter().for_each(|&id| scene.await_live(id));

    consul.revoke(&token);
    ids.iter().for_each(|&id| drop(scene.await_fault(id, FaultCode::Denied, "ACL not found")));
    let faults = scene.health().faults;
    assert!(faults.len() == 1 && !faults[0].to_string().contains(&token.secret));
    ids.iter().for_each(|&id| assert_eq!(scene.field(id, "/Value"), "old"));

    consul.put_key("app/a", "new");
    scratch.write("token", consul.create_token(KEYS).secret);
    ids.iter().for_each(|&id| scene.await_value(id, "new"));
    assert_eq!(scene.health().faults, []);
}

#[test]
fn a_result_that_acls_empty_in_silence_is_kept() {
    let consul = consul_with_acls("");
    consul.put_key("app/a", "1");
    consul.register(&instance("web", "a", 80, "passing"));
    let all = [KEYS, SERVICES, NODES].join("\n");
    let token = consul.create_token(&all);
    let builder = at(consul.address()).credential("token", &*token.secret);
    let scene = Scene::open(builder.option("wait", "500ms"));
    let (keys, web) = (scene.load(tree("app/")), scene.load(instances("web")));

    for (left, hidden) in [([SERVICES, NODES], keys), ([KEYS, NODES], web), ([KEYS, SERVICES], web)]
    {
        consul.set_rules(&token, &left.join("\n"));
        scene.await_fault(hidden, FaultCode::Denied, "");
        assert_eq!(scene.snapshot().len(), 2);
        consul.set_rules(&token, &all);
        scene.await_live(hidden);
    }
    consul.delete_key("app/a");
    consul.deregister("a", "web");
    [keys, web].into_iter().for_each(|id| scene.await_names(id, &[]));
}

#[test]
fn a_first_result_that_acls_empty_is_not_believed() {
    let consul = consul_with_acls("");
    consul.put_key("app/a", "1");
    consul.register(&instance("web", "a", 80, "passing"));
    let token = consul.create_token(r#"key_prefix "other/" { policy = "read" }"#);
    let await_refusals = |scene: &Scene| {
        let [services, nodes] = ["service", "node"].map(Selector::kind);
        let all = [tree("app/"), tree("app"), instances("web"), instances("none"), services, nodes];
        let ids = scene.subscribe_all(all).unwrap();
        for &id in &ids {
            scene.await_fault(id, FaultCode::Denied, "");
            assert_eq!(scene.status(id), Status::Syncing);
        }
        ids
    };
    await_refusals(&Scene::open(at(consul.address())));
    let scene = Scene::open(at(consul.address()).credential("token", &*token.secret));
    let ids = await_refusals(&scene);
    // What the token may see is believed to be empty.
    for prefix in ["other/", "other"] {
        assert!(scene.names(scene.load(tree(prefix))).is_empty());
    }

    consul.set_rules(&token, SERVICES);
    let on_nodes = [
        Selector::kind("node-services").name("a"),
        Selector::kind("connect-instance").name_prefix("web/"),
    ];
    for id in scene.subscribe_all(on_nodes).unwrap() {
        scene.await_fault(id, FaultCode::Denied, "ACLs");
    }
    // Its own node alone, as an agent's token has it.
    consul.set_rules(&token, &[SERVICES, r#"node "n1" { policy = "read" }"#].join("\n"));
    let passing = scene.subscribe(instances("WEB").param("passing", "true")).unwrap();
    for id in [ids[2], passing] {
        scene.await_fault(id, FaultCode::Denied, "hide their nodes");
    }
    scene.await_live(ids[3]);
    assert!(scene.names(scene.load(instances("consul").param("tag", "none"))).is_empty());

    consul.set_rules(&token, &[KEYS, SERVICES, NODES].join("\n"));
    ids.iter().for_each(|&id| scene.await_live(id));
    let counts = ids[..5].iter().map(|&id| scene.names(id).len());
    assert_eq!(Vec::from_iter(counts), [1, 1, 1, 0, 2]);
    assert!(scene.names(ids[5]).contains(&"n1".into()));
}

#[test]
fn a_node_whose_services_acls_hide_keeps_them() {
    let consul = consul_with_acls("");
    consul.register(&instance("web", "a", 80, "passing"));
    let token = consul.create_token(&[SERVICES, NODES].join("\n"));
    let builder =
        || at(consul.address()).credential("token", &*token.secret).option("wait", "500ms");
    let (scene, node) = (Scene::open(builder()), Selector::kind("node-services").name("a"));
    let id = scene.load(node.clone());
    consul.set_rules(&token, NODES);
    scene.await_fault(id, FaultCode::Denied, "ACLs");
    assert_eq!(scene.field(id, "/Services/web/Port"), 80);
    // One who never saw them may want the node alone.
    let other = Scene::open(builder());
    assert_eq!(other.field(other.load(node), "/Node/Node"), "a");

    consul.set_rules(&token, &[SERVICES, NODES].join("\n"));
    scene.await_live(id);
    consul.deregister("a", "web");
    wait_for("the service to go", || scene.field(id, "/Services/web").is_null());
}
