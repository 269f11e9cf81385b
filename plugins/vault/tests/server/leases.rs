//! Leases stay valid.
//!
//! A third of a term is in hand at a renewal, so terms that must not lapse are long enough for a stall.

use std::collections::HashSet;
use std::time::{Duration, SystemTime};

use liveconf_core::FaultCode::Unavailable;
use liveconf_testkit::{Proxy, wait_for};
use serde_json::json;

use crate::scene::{Scene, as_root, at, count, leasing_vault, secret};

#[test]
fn a_lease_is_renewed_in_silence_and_replaced_before_its_maximum() {
    let vault = leasing_vault("20s", "35s");
    let proxy = Proxy::to(vault.address());
    let scene = Scene::open(as_root(proxy.address()));
    let id = scene.load(secret("leased/db"));
    let (first, mut seen) = (scene.field(id, "/lease_id"), HashSet::new());
    let (digest, mut expiries) = (*scene.resources(id)[0].digest(), HashSet::new());
    wait_for("a successor", || {
        let resource = scene.resources(id).remove(0);
        if *resource.digest() == digest {
            expiries.insert(resource.expires().unwrap());
        }
        seen.insert(*resource.digest());
        seen.len() > 1
    });
    // The first still lives, so there was no gap.
    vault.put("sys/leases/lookup", &json!({"lease_id": first}));
    assert_ne!(scene.field(id, "/lease_id"), first);
    assert!(expiries.len() > 1 && (1..=4).contains(&count(&proxy, "leases/renew")));
    assert_eq!(count(&proxy, "/v1/leased/db"), 2);
}

#[test]
fn a_revoked_lease_is_replaced() {
    let vault = leasing_vault("3s", "1h");
    let scene = Scene::open(as_root(vault.address()));
    let id = scene.load(secret("leased/db"));
    let first = scene.field(id, "/lease_id");
    vault.put("sys/leases/revoke", &json!({"lease_id": first}));
    scene.await_change(id, "/lease_id", &first);
}

#[test]
fn a_lease_outlives_an_outage_whatever_the_backoff() {
    let vault = leasing_vault("36s", "1h");
    let proxies = [(); 2].map(|()| Proxy::to(vault.address()));
    let held = proxies.each_ref().map(|proxy| {
        let store = as_root(proxy.address()).option("backoff", "5m").option("max-backoff", "5m");
        let scene = Scene::open(store.option("renew-token", "false"));
        let id = scene.load(secret("leased/db"));
        (scene.field(id, "/lease_id"), scene.expiry(id), scene, id)
    });
    proxies[0].refuse();
    proxies[1].swallow();
    for (proxy, (.., scene, id)) in proxies.iter().zip(&held) {
        let fault = scene.await_fault(*id, Unavailable, "cannot renew the lease");
        assert!(
            fault.cause.contains("the credential has") && fault.cause.ends_with("s left"),
            "{fault}"
        );
        proxy.forward();
    }
    for (lease, expiry, scene, id) in held {
        scene.await_live(id);
        assert_eq!(scene.field(id, "/lease_id"), lease);
        assert!(scene.expiry(id) > expiry + Duration::from_secs(1));
    }
}

#[test]
fn a_sealed_vault_keeps_the_data_past_its_end_and_then_recovers() {
    let vault = leasing_vault("2s", "1h");
    let scene = Scene::open(as_root(vault.address()));
    let id = scene.load(secret("leased/db"));
    vault.seal();
    scene.await_fault(id, Unavailable, "sealed; the credential has expired");
    assert_eq!(scene.field(id, "/data/password"), "p");
    let expired = scene.field(id, "/lease_id");
    assert!(scene.expiry(id) <= SystemTime::now() + Duration::from_millis(50));
    vault.unseal();
    scene.await_change(id, "/lease_id", &expired);
    scene.await_live(id);
}

#[test]
fn a_single_run_and_a_dropped_subscription_renew_nothing() {
    let vault = leasing_vault("1s", "1h");
    let proxy = Proxy::to(vault.address());
    let once = Scene::open(as_root(proxy.address()).once());
    let lease = once.field(once.load(secret("leased/db")), "/lease_id");
    let dropping = Scene::open(as_root(vault.address()));
    let id = dropping.load(secret("leased/db"));
    let dropped = dropping.field(id, "/lease_id");
    dropping.unsubscribe(id);
    for lease in [lease, dropped] {
        let lookup = json!({"lease_id": lease});
        wait_for("the lease to end", || {
            vault.admin.send("PUT", "/v1/sys/leases/lookup", Some(&lookup)).is_err()
        });
    }
    assert_eq!(proxy.requests().len(), 2);
}

#[test]
fn a_lease_expires_no_later_than_its_token() {
    let vault = leasing_vault("10h", "10h");
    let token = vault.token(&json!({"policies": ["all"], "ttl": "1h"}));
    let scene = Scene::open(at(vault.address()).credential("token", &*token));
    let id = scene.load(secret("leased/db"));
    let ends_within = |time| scene.expiry(id) <= SystemTime::now() + time;
    wait_for("the token's term", || ends_within(Duration::from_hours(2)));
    vault.put("auth/token/revoke", &json!({"token": token}));
    scene.start(secret("leased/other"));
    wait_for("the token's end", || ends_within(Duration::ZERO));
}
