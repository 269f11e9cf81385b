//! Writes, and the credentials that come of them.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use liveconf_core::FaultCode::{Denied, Invalid};
use liveconf_testkit::vault::Vault;
use liveconf_testkit::{Proxy, wait_for};
use parking_lot::Mutex;
use serde_json::json;

use crate::scene::{Scene, as_root, at, certificate, count, secret, write};

#[test]
fn one_write_is_one_certificate_until_it_nears_its_end() {
    let vault = Vault::start(&[]);
    vault.mount_pki();
    let proxy = Proxy::to(vault.address());
    let scene = Scene::open(as_root(proxy.address()).option("lease-renewal-threshold", "0.3"));
    let reordered = write("pki/issue/any").param("data.ttl", "1h").param("optional", "true");
    let first = scene.load(certificate("1h"));
    let second = scene.load(reordered.param("data.common_name", "web.test"));
    let issued = scene.field(first, "/data");
    scene.unsubscribe(first);
    let third = scene.load(certificate("1h"));
    assert!(scene.field(second, "/data") == issued && scene.field(third, "/data") == issued);
    assert_eq!(count(&proxy, "PUT /v1/pki/issue"), 1);
    let end = SystemTime::UNIX_EPOCH + Duration::from_secs(issued["expiration"].as_u64().unwrap());
    let error = end.duration_since(scene.expiry(third)).unwrap_or_else(|it| it.duration());
    assert!(error < Duration::from_secs(1));

    let short = scene.load(certificate("15s"));
    let (serial, expiry) = (scene.field(short, "/data/serial_number"), scene.expiry(short));
    scene.await_change(short, "/data/serial_number", &serial);
    assert!(SystemTime::now() < expiry);
    assert_eq!(scene.field(third, "/data"), issued);
}

#[test]
fn kv_writes_fit_the_mount_and_an_empty_reply_is_not_repeated() {
    let vault = Vault::start(&[]);
    vault.mount_kv("old", 1);
    let proxy = Proxy::to(vault.address());
    let scene = Scene::open(as_root(proxy.address()).option("default-lease-duration", "400ms"));
    let [old, new] = ["old/a", "secret/a"].map(|it| scene.load(write(it).param("data.k", "\"&")));
    assert_eq!(scene.field(old, ""), json!({}));
    assert_eq!(scene.field(scene.load(secret("old/a")), "/data"), json!({"k": "\"&"}));
    assert_eq!(scene.field(scene.load(secret("secret/a")), "/data/data"), json!({"k": "\"&"}));
    wait_for("later versions", || scene.field(new, "/data/version").as_u64() > Some(2));
    assert_eq!(count(&proxy, "PUT /v1/old/a"), 1);
}

#[test]
fn a_token_that_a_write_gave_renews_itself() {
    let vault = Vault::start(&[]);
    let proxy = Proxy::to(vault.address());
    let scene = Scene::open(as_root(proxy.address()).option("renew-token", "false"));
    let id = scene.load(write("auth/token/create").param("data.ttl", "20s"));
    let (token, expiry) = (scene.field(id, "/auth/client_token"), scene.expiry(id));
    wait_for("a renewal", || scene.expiry(id) > expiry);
    assert_eq!(scene.field(id, "/auth/client_token"), token);
    assert!(count(&proxy, "renew-self") > 0);
}

#[test]
fn no_parameter_or_token_reaches_a_fault_or_a_log() {
    let vault = Vault::start(&[]);
    vault.mount_pki();
    vault.put("pki/roles/none", &json!({"allowed_domains": "a.test", "key_type": "ec"}));
    let output = Arc::new(Mutex::new(String::new()));
    let logged = |store: liveconf_core::StoreBuilder| {
        let output = output.clone();
        Scene::open(store.logger(move |record| output.lock().push_str(&record.args().to_string())))
    };
    let scene = logged(as_root(vault.address()));
    let refused = [
        (
            write("pki/issue/none").param("data.common_name", "MARKER.test"),
            "not allowed by this role",
        ),
        (certificate("1h").param("data.ip_sans", "10.0.0.1,\"marker\""), "not a valid IP"),
        (certificate("a marker"), "ttl"),
        (secret("secret/a").param("query.version", "marker"), "version"),
    ];
    for (selector, words) in refused {
        let fault = scene.await_fault(scene.start(selector), Invalid, "400");
        assert!(fault.cause.contains(words), "{fault}");
        output.lock().push_str(&fault.to_string());
    }
    for unwrap in ["true", "false"] {
        let scene = logged(
            at(vault.address()).credential("token", "hvs.marker").option("unwrap-token", unwrap),
        );
        let id = scene.start(secret("secret/a"));
        scene.await_fault(id, Denied, "");
        let faults = scene.snapshot().subscription(id).unwrap().faults();
        output.lock().push_str(&format!("{faults:?}"));
    }
    let output = output.lock().to_lowercase();
    assert!(!output.contains("marker"), "{output}");
}
