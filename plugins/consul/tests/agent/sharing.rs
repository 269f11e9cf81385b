//! Keys past the budget get the answers that their own watches would give.

use liveconf_core::{FaultCode, Status};
use liveconf_testkit::{Proxy, wait_for};

use crate::scene::*;

const SMALL_BUDGET: &str = "14";

#[test]
fn shared_reads_give_the_same_answers_under_acls() {
    for hcl in ["", "acl { enable_key_list_policy = true }"] {
        let consul = consul_with_acls(hcl);
        let keys = numbered("app/", 40);
        consul.put_keys(keys[..38].iter().map(|key| (key, "old")));
        let rules = |denied: [usize; 2]| {
            let deny = denied.map(|at| format!(r#"key "{}" {{ policy = "deny" }}"#, keys[at]));
            format!("key_prefix \"app/\" {{ policy = \"read\" }}\n{}", deny.join("\n"))
        };
        let token = consul.create_token(&rules([5, 39]));
        let scenes = ["150", SMALL_BUDGET].map(|budget| {
            let builder = at(consul.address()).credential("token", &*token.secret);
            let scene = Scene::open(builder.option("max-connections", budget).option("wait", "1s"));
            let ids = scene.subscribe_all(keys.iter().map(key)).unwrap();
            (scene, ids)
        });
        let await_denied = |denied: [usize; 2]| {
            let [own, shared] = scenes.each_ref().map(|(scene, ids)| {
                for (at, &id) in ids.iter().enumerate() {
                    if denied.contains(&at) {
                        scene.await_fault(id, FaultCode::Denied, "Permission denied");
                    } else {
                        scene.await_live(id);
                    }
                }
                let answers = ids.iter().map(|&id| (scene.status(id), scene.specs(id)));
                (answers.collect::<Vec<_>>(), scene.health().faults)
            });
            assert_eq!(own, shared);
            shared.0
        };
        assert_eq!(await_denied([5, 39])[5], (Status::Syncing, vec![]));

        consul.put_key(&keys[30], "new");
        scenes.iter().for_each(|(scene, ids)| scene.await_value(ids[30], "new"));
        consul.set_rules(&token, &rules([20, 38]));
        let answers = await_denied([20, 38]);
        assert_eq!((answers[20].0, &answers[20].1[0]["Value"]), (Status::Stale, &"old".into()));
    }
}

#[test]
fn a_watch_that_began_with_the_right_does_not_undo_a_later_refusal() {
    let consul = consul_with_acls("");
    let keys = numbered("app/", 40);
    consul.put_keys(keys.iter().map(|key| (key, "old")));
    let rules = r#"key_prefix "app/" { policy = "read" }"#;
    let token = consul.create_token(rules);
    let builder = at(consul.address()).credential("token", &*token.secret);
    let scene = Scene::open(builder.option("max-connections", SMALL_BUDGET));
    let ids = scene.load_all(keys.iter().map(key));
    consul.put_key(&keys[21], "watched");
    scene.await_value(ids[21], "watched");

    consul.set_rules(&token, &format!("{rules}\nkey \"{}\" {{ policy = \"deny\" }}", keys[20]));
    // A newcomer has the key read by itself.
    scene.subscribe(key(&keys[20]).param("watch", "true")).unwrap();
    scene.await_fault(ids[20], FaultCode::Denied, "Permission denied");
    consul.put_keys([(&keys[20], "hidden"), (&keys[21], "new")]);
    scene.await_value(ids[21], "new");
    assert_eq!(
        (scene.status(ids[20]), scene.field(ids[20], "/Value")),
        (Status::Stale, "old".into())
    );
}

#[test]
fn a_few_keys_never_download_a_huge_tree() {
    let consul = plain_consul();
    let (many, heavy) = (numbered("many/", 8000), numbered("heavy/", 24));
    consul.put_keys(many.iter().map(|key| (key, "x".repeat(1000))));
    consul.put_keys(heavy.iter().map(|key| (key, "small")));
    (0..3).for_each(|n| consul.put_key(&format!("heavy/000{n}-blob"), vec![b'x'; 100_000]));
    let wanted: Vec<_> = many.iter().step_by(200).chain(&heavy).collect();
    let proxy = Proxy::to(consul.address());
    let scene = Scene::open(at(proxy.address()).option("max-connections", SMALL_BUDGET));
    let ids = scene.load_all(wanted.iter().map(|it| key(*it)));
    wait_for("a signal", || count(&proxy, &["index=", "separator"]) > 0);

    for at in [39, 20, 41, 63] {
        consul.put_key(wanted[at], "new");
        scene.await_value(ids[at], "new");
    }
    assert_eq!(count(&proxy, &["/kv/many", "recurse"]), 0);
    assert!(count(&proxy, &["/kv/heavy/000?recurse"]) <= 1);
    assert!(proxy.downloaded() < 3_000_000, "{} of over 11 MB", proxy.downloaded());
}

#[test]
fn deleting_a_parent_tree_reaches_shared_keys() {
    let consul = plain_consul();
    let keys = numbered("top/app/", 30);
    consul.put_keys(keys.iter().map(|key| (key, "old")));
    let proxy = Proxy::to(consul.address());
    let scene = Scene::open(at(proxy.address()).option("max-connections", SMALL_BUDGET));
    let ids = scene.load_all(keys.iter().map(key));
    await_watches(&proxy, 3);
    // After a deletion of their own, Consul lets prefix watches sleep through the parent's.
    for at in [0, 10, 20] {
        consul.delete_key(&keys[at]);
        scene.await_names(ids[at], &[]);
    }
    consul.delete_tree("top");
    wait_for("every key to go", || scene.snapshot().is_empty());
    assert_eq!(scene.health().faults, []);
    consul.put_key(&keys[10], "back");
    scene.await_value(ids[10], "back");
}

#[test]
fn shared_keys_are_kept_when_consul_loses_its_state() {
    let consul = plain_consul();
    let (keys, services) = (numbered("app/", 30), numbered("s", 30));
    keys.iter().for_each(|key| consul.put_key(key, "old"));
    register_all(&consul, &services);
    let proxy = Proxy::to(consul.address());
    let scene = Scene::open(at(proxy.address()).option("max-connections", "20"));
    let ids = scene.load_all(keys.iter().map(key).chain(services.iter().map(|it| instances(it))));
    await_watches(&proxy, 10);

    consul.restart();
    ids.iter().for_each(|&id| drop(scene.await_fault(id, FaultCode::Stale, "lost its state")));
    assert_eq!(scene.snapshot().len(), 60);
    wait_for("one fault for all", || scene.health().faults.len() == 1);
    consul.put_keys(keys.iter().map(|key| (key, "new")));
    register_all(&consul, &services);
    ids[..30].iter().for_each(|&id| scene.await_value(id, "new"));
    wait_for("health", || scene.health().status == Status::Live);
}
