//! The paths that a read takes, and what a reload reads again.

use rustix::process::Signal;
use serde_json::json;

use super::Site;

#[test]
fn paths_are_tidied_and_otherwise_stay_text() {
    let source = "{{ (secret `secret//a b`).Data.data.v }} \
        {{ (secret `secret/data/./a%20b#c`).Data.data.v }} \
        {{ secrets `secret//metadata` }} {{ (secret `sys//tools/random` `bytes=3`).Data.random_bytes | len }} \
        {{ (secret `sys/health`).Data.sealed }} {{ (secret `sys/seal-status`).Data.initialized }} \
        {{ (secret `identity/oidc/.well-known/openid-configuration`).Data.subject_types_supported }}";
    let site = Site::with(&[("in", source), ("up", "{{ secret `secret/a/../b` }}")]);
    site.vault.put("secret/data/a%20b", &json!({"data": {"v": 1}}));
    site.vault.put("secret/data/a%2520b%23c", &json!({"data": {"v": 2}}));
    site.once(&["in:out"]);
    assert_eq!(site.scratch.read("out"), "1 2 [a b a%20b#c] 4 false true [public]");
    site.attempt(&["up:out"]).fails(14, "or ..");
}

#[test]
fn a_reload_reads_again_whatever_that_does_not_issue() {
    let polled = "{{ (secret `secret/a`).Data.data.v }} {{ secrets `secret` }} {{ secretExists `secret/b` }}";
    let issued = "{{ (secret `sys/policies/password/p/generate`).Data.password }} \
        {{ (secret `pki/issue/any` `common_name=a.test` `ttl=1h`).Data.serial_number }}";
    let site = Site::with(&[("polled", polled), ("issued", issued)]);
    site.vault.mount_pki();
    let policy = r#"length = 20 rule "charset" { charset = "abcdef" }"#;
    site.vault.put("sys/policies/password/p", &json!({"policy": policy}));
    site.vault.put("secret/data/a", &json!({"data": {"v": "old"}}));
    let templates = ["issued:issued.out:printf x >> runs", "polled:out"];
    let daemon = site.daemon("-vault-default-lease-duration 1h", &templates);
    site.scratch.becomes("out", "old [a] false");
    site.scratch.becomes("runs", "x");

    site.vault.put("secret/data/a", &json!({"data": {"v": "new"}}));
    site.vault.put("secret/data/b", &json!({"data": {"v": "new"}}));
    daemon.signal(Signal::HUP);
    site.scratch.becomes("out", "new [a b] true");
    let requests = ["GET /v1/sys/policies/password", "PUT /v1/pki/issue"].map(|it| site.count(it));
    assert_eq!((requests, &*site.scratch.read("runs")), ([1, 1], "x"));
}

#[test]
fn a_reload_repeats_a_single_run_on_new_data() {
    let site = Site::with(&[("in", "{{ (secret `secret/a`).Data.data.v }}")]);
    site.vault.put("secret/data/a", &json!({"data": {"v": "1"}}));
    site.scratch.write("c.hcl", r#"exec { command = "cat out >> seen; exec sleep 600" }"#);
    let daemon = site.daemon("-once -config c.hcl", &["in:out"]);
    site.scratch.becomes("seen", "1");
    site.vault.put("secret/data/a", &json!({"data": {"v": "2"}}));
    site.scratch.write("in", &(site.scratch.read("in") + "!"));
    daemon.signal(Signal::HUP);
    site.scratch.becomes("seen", "12!");
}
