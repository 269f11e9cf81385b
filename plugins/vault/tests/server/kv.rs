//! Reads and listings of KV mounts.

use liveconf_core::FaultCode::{Absent, Denied, Invalid, Unavailable};
use liveconf_core::Selector;
use liveconf_testkit::vault::{ROOT_TOKEN, Vault};
use liveconf_testkit::{Authority, PATIENCE, Port, Proxy, Scratch, assert_conforms, wait_for};
use serde_json::{Value, json};

use crate::scene::{Scene, allow, as_root, at, builder, count, listing, secret};

fn set(vault: &Vault, name: &str, value: impl Into<Value>) {
    vault.put(&format!("secret/data/{name}"), &json!({"data": {"v": value.into()}}));
}

#[test]
fn the_backend_conforms() {
    let vault = Vault::start(&[]);
    set(&vault, "app/a", 0);
    let proxy = Proxy::to(vault.address());
    let store = as_root(format!("{}/secret/app/", proxy.address()))
        .option("default-lease-duration", "500ms");
    let change = |value: u32| set(&vault, "app/a", value);
    assert_conforms(&liveconf_plugin_vault::PLUGIN, store, &proxy, change);
}

#[test]
fn both_versions_are_read_listed_and_walked_on_nested_mounts() {
    let vault = Vault::start(&[]);
    vault.mount_kv("team/old", 1);
    vault.mount_kv("team/new", 2);
    vault.mount_pki();
    let numbers = br#"{"big":123456789012345678901234567890,"one":1.0}"#;
    vault.admin.request("PUT", "/v1/team/old/data/a%20%3F", numbers).unwrap();
    for (name, value) in [("a", 1), ("a", 2), ("data/b", 3), ("gone", 4)] {
        vault.put(&format!("team/new/data/{name}"), &json!({"data": {"v": value}}));
    }
    vault.admin.send("DELETE", "/v1/team/new/data/gone", None).unwrap();
    let scene = Scene::open(as_root(vault.address()));
    let read = |selector, pointer| scene.field(scene.load(selector), pointer);

    assert_eq!(
        read(secret("team/old/data/a ?"), "/data_json").as_str().unwrap().as_bytes(),
        numbers
    );
    assert_eq!(read(secret("team/new/a"), "/data/data/v"), 2);
    assert_eq!(read(secret("team/new/data/a"), "/data/data/v"), 2);
    assert_eq!(
        read(
            secret("team/new/a").param("query.version", "1").param("watch", "true"),
            "/data/data/v"
        ),
        1
    );
    assert_eq!(read(secret("team/new/metadata/a"), "/data/current_version"), 2);
    assert_eq!(read(listing("team/new"), "/keys"), json!(["a", "data/", "gone"]));
    assert_eq!(read(listing("team/old/data"), "/keys"), json!(["a ?"]));
    assert_eq!(read(listing("team/new/nothing"), "/keys"), json!([]));
    assert_eq!(read(listing("nowhere"), "/keys"), json!([]));

    let all = ["team/new/a", "team/new/data/b", "team/old/data/a ?"];
    for (prefix, names) in [("", &all[..]), ("team/", &all), ("team/new/d", &all[1..2])] {
        let id = scene.load(Selector::all().name_prefix(prefix));
        assert_eq!(scene.names(id), names);
        assert!(scene.resources(id).iter().all(|it| it.is_sensitive() && it.expires().is_none()));
    }
    scene.await_fault(scene.start(Selector::all().name_prefix("pki/")), Absent, "no KV mount");
    for bad in
        [secret("team//a"), secret("team/../sys"), listing(""), secret("a").param("data.x", "1")]
    {
        scene.await_fault(scene.start(bad), Invalid, "");
    }
}

#[test]
fn each_kind_of_absence_is_told_apart_and_none_empties_a_value() {
    let vault = Vault::start(&[]);
    for name in ["app/deleted", "app/destroyed", "other"] {
        set(&vault, name, 1);
    }
    allow(&vault, "app", "secret/data/app/*");
    let token = vault.token(&json!({"policies": ["app"]}));
    let scene = Scene::open(
        at(vault.address()).credential("token", token).option("default-lease-duration", "500ms"),
    );
    let optional = |path| secret(path).param("optional", "true");
    let [deleted, destroyed] =
        ["secret/app/deleted", "secret/app/destroyed"].map(|it| scene.load(secret(it)));
    let [spare, later] =
        ["secret/app/deleted", "secret/app/later"].map(|it| scene.load(optional(it)));
    let missing = scene.start(secret("secret/app/later"));
    vault.put("secret/delete/app/deleted", &json!({"versions": [1]}));
    vault.put("secret/destroy/app/destroyed", &json!({"versions": [1]}));

    scene.await_fault(deleted, Absent, "was deleted");
    scene.await_fault(destroyed, Absent, "was destroyed");
    scene.await_fault(missing, Absent, "no secret exists");
    for path in ["secret/other", "unmounted/a"] {
        let forbidden = scene.start(optional(path));
        scene.await_fault(forbidden, Denied, "forbidden");
        assert!(!scene.status(forbidden).is_synced());
    }
    assert_eq!([deleted, destroyed].map(|id| scene.field(id, "/data/data/v")), [1, 1]);
    assert!(scene.names(spare).is_empty() && scene.names(later).is_empty());
    assert!(!scene.status(missing).is_synced());
    scene.await_live(spare);

    scene.unsubscribe(missing);
    set(&vault, "app/later", 2);
    vault.put("secret/undelete/app/deleted", &json!({"versions": [1]}));
    scene.await_change(later, "/data/data/v", &Value::Null);
    scene.await_live(deleted);
    assert_eq!(scene.field(spare, "/data/data/v"), 1);
}

#[test]
fn many_secrets_take_one_request_each_over_a_few_connections() {
    let vault = Vault::start(&[]);
    (0..100).for_each(|n| set(&vault, &format!("{n}/a"), n));
    let proxy = Proxy::to(vault.address());
    let scene = Scene::open(as_root(proxy.address()).once());
    let ids = scene.subscribe_all((0..100).map(|n| secret(&format!("secret/{n}/a")))).unwrap();
    scene.wait_for_sync(PATIENCE).unwrap();
    assert!(ids.iter().enumerate().all(|(n, id)| scene.field(*id, "/data/data/v") == n));
    assert_eq!((proxy.requests().len(), count(&proxy, "ui/mounts")), (101, 1));
    assert!(proxy.connections() <= 8);
}

#[test]
fn polling_shows_only_real_changes_and_follows_a_mount_that_changes_version() {
    let vault = Vault::start(&[]);
    vault.mount_kv("kv", 1);
    vault.put("kv/a", &json!({"v": 1}));
    let proxy = Proxy::to(vault.address());
    let scene = Scene::open(as_root(proxy.address()).option("default-lease-duration", "400ms"));
    let [one, keys] = [secret("kv/a"), listing("kv")].map(|it| scene.load(it));
    let first = scene.field(one, "");
    wait_for("rereads", || count(&proxy, "/v1/kv/a") >= 4);
    assert_eq!(scene.field(one, ""), first);

    vault.put("kv/b", &json!({"v": 2}));
    scene.await_change(keys, "/keys", &json!(["a"]));
    vault.put("sys/mounts/kv/tune", &json!({"options": {"version": "2"}}));
    scene.await_change(one, "/data/data/v", &Value::Null);

    vault.admin.send("DELETE", "/v1/sys/mounts/kv", None).unwrap();
    scene.await_fault(keys, Unavailable, "nothing is mounted");
    assert_eq!(scene.field(keys, "/keys"), json!(["a", "b"]));
}

#[test]
fn what_went_with_its_mount_is_kept_but_what_is_deleted_is_not() {
    let vault = Vault::start(&[]);
    vault.mount_kv("kv", 1);
    vault.put("kv/app/a", &json!({"v": 1}));
    let scene = Scene::open(as_root(vault.address()).option("default-lease-duration", "400ms"));
    let optional = secret("kv/app/a").param("optional", "true");
    let ids @ [one, keys, walk] =
        [optional, listing("kv/app"), Selector::all().name_prefix("kv/app/")]
            .map(|it| scene.load(it));
    let shown =
        || (scene.field(one, "/data/v"), scene.field(keys, "/keys"), scene.names(walk).len());

    // A moved mount keeps its data, so no read can meet it half emptied.
    vault.put("sys/remount", &json!({"from": "kv", "to": "moved"}));
    for id in ids {
        scene.await_fault(id, Unavailable, "mount");
    }
    assert_eq!(shown(), (json!(1), json!(["a"]), 1));
    wait_for("the path to be free", || {
        vault.admin.send("PUT", "/v1/sys/mounts/kv", Some(&json!({"type": "kv"}))).is_ok()
    });
    for id in ids {
        scene.await_fault(id, Unavailable, "the mount was replaced");
    }
    assert_eq!(shown(), (json!(1), json!(["a"]), 1));

    vault.put("kv/app/a", &json!({"v": 2}));
    ids.into_iter().for_each(|id| scene.await_live(id));
    assert_eq!(shown(), (json!(2), json!(["a"]), 1));
    vault.admin.send("DELETE", "/v1/kv/app/a", None).unwrap();
    wait_for("the deletion", || shown() == (Value::Null, json!([]), 0));
}

#[test]
fn a_single_run_outlasts_an_outage_at_its_start_and_a_rate_limit() {
    let vault = Vault::start(&[]);
    (0..6).for_each(|n| set(&vault, &n.to_string(), n));
    vault.put("sys/quotas/rate-limit/q", &json!({"path": "secret/", "rate": 2, "interval": "1s"}));
    let proxy = Proxy::to(vault.address());
    proxy.refuse();
    let scene = Scene::open(as_root(proxy.address()).once());
    let ids = scene.subscribe_all((0..6).map(|n| secret(&format!("secret/{n}")))).unwrap();
    scene.await_fault(ids[0], Unavailable, "");
    proxy.forward();
    for (n, id) in ids.into_iter().enumerate() {
        scene.await_live(id);
        assert_eq!(scene.field(id, "/data/data/v"), n);
    }
}

#[test]
fn tls_checks_the_server_and_shows_a_client_certificate() {
    let (authority, scratch, ports) =
        (Authority::default(), Scratch::default(), Port::reserve_pair());
    let (server, client, address) =
        (authority.issue("vault"), authority.issue("web"), ports[0].address());
    let listener = json!({"listener": [{"tcp": {
        "address": address.to_string(),
        "tls_cert_file": scratch.write("cert", server.certificate),
        "tls_key_file": scratch.write("key", server.key),
        "tls_client_ca_file": scratch.write("ca", authority.certificate()),
        "tls_require_and_verify_client_cert": "true",
    }}]});
    let config = format!("-config={}", scratch.write("tls.json", listener.to_string()).display());
    let vault = Vault::start(&[&config]);
    set(&vault, "a", 1);
    let open = |trusted: &Authority| {
        let store = builder(format!("vault+https://{address}")).credential("token", ROOT_TOKEN);
        let store = store.credential("cert", &*client.certificate).credential("key", &*client.key);
        Scene::open(store.credential("ca", trusted.certificate()))
    };
    let scene = open(&authority);
    assert_eq!(scene.field(scene.load(secret("secret/a")), "/data/data/v"), 1);
    let scene = open(&Authority::default());
    scene.await_fault(scene.start(secret("secret/a")), Unavailable, "certificate");
}

#[test]
fn a_walk_keeps_what_the_token_may_no_longer_see() {
    let vault = Vault::start(&[]);
    vault.mount_kv("old", 1);
    vault.put("old/a", &json!({"v": 1}));
    ["a", "dir/b", "z"].iter().for_each(|name| set(&vault, name, 1));
    allow(&vault, "old", "old/*");
    allow(&vault, "new", "secret/*");
    let token = vault.token(&json!({"policies": ["old", "new", "later"]}));
    let scene = Scene::open(
        at(vault.address()).credential("token", token).option("default-lease-duration", "500ms"),
    );
    let (id, all) =
        (scene.load(Selector::all()), ["old/a", "secret/a", "secret/dir/b", "secret/z"]);

    allow(&vault, "old", "other/*");
    scene.await_fault(id, Absent, "no longer sees the mount of old/a");
    assert_eq!(scene.names(id), all);
    allow(&vault, "old", "old/*");
    scene.await_live(id);

    let deny = r#"path "secret/metadata/dir*" { capabilities = ["deny"] }"#;
    vault.put("sys/policies/acl/later", &json!({"policy": deny}));
    scene.await_fault(id, Denied, "secret/dir/");
    assert_eq!(scene.names(id), all);
    vault.admin.send("DELETE", "/v1/secret/metadata/z", None).unwrap();
    scene.await_names(id, &all[..3]);
}
