//! What is rendered stays valid, and what cannot be had is never rendered as nothing.
//!
//! A third of a term is in hand at a renewal, so terms that must not lapse are long enough for a stall.

use liveconf_testkit::wait_for;
use rustix::process::Signal;
use serde_json::json;

use super::Site;

const LEASE: &str = r#"{{ with secret "leased/db" }}{{ .LeaseID }}{{ end }}"#;
const COUNTED: &str = "in:out:printf x >> runs";

fn is_valid(site: &Site) -> bool {
    let lease = json!({"lease_id": site.scratch.read("out")});
    let found = site.vault.admin.send("PUT", "/v1/sys/leases/lookup", Some(&lease));
    found.is_ok_and(|found| found["data"]["ttl"].as_i64() > Some(0))
}

#[test]
fn the_credential_is_valid_at_every_sample_through_an_outage_and_past_its_maximum() {
    let site = Site::leasing("24s", "36s", &[("in", LEASE)]);
    let daemon = site.daemon("", &[COUNTED]);
    site.scratch.becomes("runs", "x");
    let first = site.scratch.read("out");
    let sample_until = |what, condition: &dyn Fn() -> bool| {
        wait_for(what, || {
            assert!(is_valid(&site), "it expired while waiting for {what}");
            condition()
        });
    };
    site.proxy.refuse();
    site.proxy.cut();
    sample_until("a renewal to fail", &|| daemon.log().contains("the credential"));
    site.proxy.forward();
    sample_until("the fault to end", &|| daemon.log().contains("cleared"));
    assert_eq!((site.scratch.read("out"), site.scratch.read("runs")), (first.clone(), "x".into()));

    let lookup = json!({"lease_id": first});
    sample_until("the first lease to end", &|| {
        site.vault.admin.send("PUT", "/v1/sys/leases/lookup", Some(&lookup)).is_err()
    });
    site.scratch.becomes("runs", "xx");
}

#[test]
fn neither_a_renewal_nor_a_reload_issues_anything_or_runs_a_command() {
    let site = Site::leasing("20s", "1h", &[("in", LEASE)]);
    let daemon = site.daemon("", &[COUNTED]);
    site.scratch.becomes("runs", "x");
    daemon.signal(Signal::HUP);
    daemon.logs("reloaded");
    let renewals = site.count("leases/renew");
    wait_for("two renewals", || site.count("leases/renew") >= renewals + 2);
    assert_eq!((site.count("GET /v1/leased/db"), &*site.scratch.read("runs")), (1, "x"));
}

#[test]
fn a_sealed_vault_and_a_revoked_token_keep_the_file_and_say_how_long_is_left() {
    let site = Site::leasing("4s", "1h", &[("in", LEASE)]);
    let token = site.token_for("*", "1h");
    site.scratch.write("token", &token);
    let mut daemon = site.daemon("-vault-agent-token-file token", &["in:out"]);
    wait_for("a lease", || site.scratch.path("out").exists());
    let says = |cause: &str| {
        let is_it = |line: &str| line.contains(cause) && line.contains("the credential");
        wait_for(cause, || daemon.log().lines().any(is_it));
        assert!(site.scratch.read("out").starts_with("leased/db/"));
    };

    site.vault.seal();
    says("sealed");
    daemon.logs("the credential has expired");
    let ends_the_fault = |line: &str| line.contains("cleared") && line.contains("sealed");
    assert!(!daemon.log().lines().any(ends_the_fault), "{}", daemon.log());
    site.vault.unseal();
    daemon.logs("cleared");
    wait_for("a valid lease", || is_valid(&site));

    site.vault.put("auth/token/revoke", &json!({"token": token}));
    says("revoked");
    site.scratch.write("token", &site.token_for("*", "1h"));
    wait_for("a valid lease", || is_valid(&site));
    assert!(daemon.is_running());
}

#[test]
fn each_way_of_being_unreadable_has_its_own_words_and_renders_nothing() {
    let mut site = Site::with(&[]);
    for name in ["open/deleted", "open/destroyed", "shut"] {
        site.vault.put(&format!("secret/data/{name}"), &json!({"data": {"a": "b"}}));
    }
    site.vault.put("secret/delete/open/deleted", &json!({"versions": [1]}));
    site.vault.put("secret/destroy/open/destroyed", &json!({"versions": [1]}));
    site.token = site.token_for("secret/data/open/*", "1h");
    for (path, words) in [
        ("open/missing", "no secret exists"),
        ("open/deleted", "was deleted"),
        ("open/destroyed", "was destroyed"),
        ("shut", "forbidden"),
    ] {
        let text = format!(r#"{{{{ with secret "secret/{path}" }}}}{{{{ .Data }}}}{{{{ end }}}}"#);
        site.scratch.write("in", &text);
        site.attempt(&["in:out"]).fails(14, words);
        assert_eq!(site.scratch.names(), "in");
    }
}

#[test]
fn a_deleted_secret_keeps_its_file_until_it_is_back() {
    let site = Site::with(&[("in", r#"{{ (secret "secret/a").Data.data.v }}"#)]);
    site.vault.put("secret/data/a", &json!({"data": {"v": "1"}}));
    let daemon = site.daemon("-vault-default-lease-duration 1s", &["in:out"]);
    site.scratch.becomes("out", "1");
    site.vault.put("secret/delete/a", &json!({"versions": [1]}));
    daemon.logs("was deleted");
    assert_eq!(site.scratch.read("out"), "1");
    site.vault.put("secret/data/a", &json!({"data": {"v": "2"}}));
    site.scratch.becomes("out", "2");
}

#[test]
fn the_token_is_renewed_though_no_template_reads_from_vault() {
    let mut site = Site::with(&[("in", "text")]);
    site.token = site.token_for("*", "20s");
    let daemon = site.daemon("", &["in:out"]);
    wait_for("two renewals", || site.count("renew-self") >= 2);
    site.vault.seal();
    daemon.logs("Vault token: cannot renew it");
}

#[test]
fn a_reload_with_other_settings_does_not_unwrap_again() {
    let mut site = Site::with(&[("in", r#"{{ (secret "secret/a").Data.data.v }}"#), ("c.hcl", "")]);
    site.vault.put("secret/data/a", &json!({"data": {"v": "1"}}));
    let wrapped = r#"{{ (secret "auth/token/create" "ttl=1h").WrapInfo.Token }}"#;
    site.scratch.write("wrap", wrapped);
    let mut wrapping = site.scratch.render_command(&site.flags("-once"), &["wrap:wrapped"]);
    assert!(wrapping.env("VAULT_WRAP_TTL", "5m").output().unwrap().status.success());
    site.token = site.scratch.read("wrapped");

    let daemon = site.daemon("-vault-unwrap-token -config c.hcl", &["in:out"]);
    site.scratch.becomes("out", "1");
    site.vault.put("secret/data/a", &json!({"data": {"v": "2"}}));
    site.scratch.write("c.hcl", r#"vault { client_user_agent = "other" }"#);
    daemon.signal(Signal::HUP);
    site.scratch.becomes("out", "2");
    assert_eq!(site.count("wrapping/unwrap"), 1);
}
