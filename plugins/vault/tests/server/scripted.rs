//! What a single community server cannot be made to do.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use liveconf_core::FaultCode::{Absent, Unavailable};
use liveconf_testkit::mock::{Mock, Request, Response};
use liveconf_testkit::vault::Vault;
use liveconf_testkit::{Proxy, wait_for};
use serde_json::json;

use crate::scene::{Scene, allow, as_root, at, listing, secret, write};

fn open(mock: &Mock) -> Scene {
    Scene::open(as_root(mock.address()).option("renew-token", "false"))
}

/// Describes one mount, and answers the rest with the `script`, which is told how many came before.
fn engine(
    mount: &'static str,
    kind: &'static str,
    script: impl Fn(usize, &Request) -> Response + Send + Sync + 'static,
) -> Mock {
    let seen = AtomicUsize::new(0);
    Mock::start(move |request| {
        if request.path.contains("ui/mounts") {
            return Response::json(
                &json!({"data": {"path": mount, "type": kind, "options": {"version": "2"}}}),
            );
        }
        script(seen.fetch_add(1, Relaxed), request)
    })
}

fn numbered(number: usize) -> Response {
    Response::json(&json!({"data": {"number": number}}))
}

#[test]
fn versions_are_found_when_mount_details_are_forbidden() {
    let vault = Vault::start(&[]);
    vault.mount_kv("team/old", 1);
    vault.mount_kv("team/new", 2);
    vault.put("team/old/a", &json!({"v": 1}));
    vault.put("team/new/data/dir/a", &json!({"data": {"v": 2}}));
    allow(&vault, "old", "team/old/*");
    allow(&vault, "data", "team/new/data/*");
    allow(&vault, "metadata", "team/new/metadata/*");
    let token = vault.token(&json!({"policies": ["old", "data", "metadata"]}));
    let address = vault.address();
    // As a standby behind a gateway that hides the details, it points everything else to the real one.
    let gateway = Mock::start(move |request| match request.path.contains("ui/mounts") {
        true => Response::new(403, r#"{"errors":["permission denied"]}"#),
        false => {
            Response::new(307, "").header("location", format!("http://{address}{}", request.path))
        }
    });
    let fresh = || Scene::open(at(gateway.address()).credential("token", &*token));
    let cases = [
        (secret("team/old/a"), "/data/v", json!(1)),
        (secret("team/new/dir/a"), "/data/data/v", json!(2)),
        (secret("team/new/data/dir/a"), "/data/data/v", json!(2)),
        (listing("team/new/dir"), "/keys", json!(["a"])),
        (write("team/new/dir/a").param("data.v", "3"), "/data/version", json!(2)),
        (write("team/new/data/dir/a").param("data.v", "4"), "/data/version", json!(3)),
        (write("team/new/dir/fresh").param("data.v", "5"), "/data/version", json!(1)),
    ];
    for (selector, pointer, value) in cases {
        let scene = fresh();
        assert_eq!(scene.field(scene.load(selector), pointer), value);
    }
    let scene = fresh();
    scene.await_fault(scene.start(secret("team/new/missing")), Absent, "no secret exists");
}

#[test]
fn a_namespace_is_sent_and_is_no_part_of_the_mount() {
    let mock = engine("shop/eu/kv/", "kv", |number, _| numbered(number));
    let store = as_root(mock.address()).option("namespace", "shop/eu").option("user-agent", "mine");
    Scene::open(store.once()).load(secret("kv/a").param("query.x", "1&2"));
    let read = mock.requests().pop().unwrap();
    assert_eq!((&*read.path, read.parameter("x")), ("/v1/kv/data/a", Some("1&2")));
    let headers =
        ["x-vault-namespace", "x-vault-request", "user-agent"].map(|it| read.header(it).unwrap());
    assert_eq!(headers, ["shop/eu", "true", "mine"]);
}

#[test]
fn a_node_that_is_behind_is_asked_again_with_the_last_writes_index() {
    let mock = engine("e/", "other", |number, _| match number {
        0 => numbered(0).header("x-vault-index", "here"),
        1 | 2 => Response::new(412, r#"{"errors":["required index state not present"]}"#),
        _ => numbered(number),
    });
    let scene = open(&mock);
    scene.load(write("e/w"));
    assert_eq!(scene.field(scene.load(secret("e/r")), "/data/number"), 3);
    assert_eq!(mock.requests().pop().unwrap().header("x-vault-index"), Some("here"));
}

#[test]
fn a_reply_that_is_not_vaults_is_never_a_value_or_an_absence() {
    let replies = [
        (404, "<html>marker"),
        (200, "<html>marker"),
        (200, ""),
        (200, "{}"),
        (204, ""),
        (429, ""),
        (307, ""),
    ];
    for (status, body) in replies {
        let mock = engine("e/", "other", move |_, _| Response::new(status, body));
        let scene = open(&mock);
        for selector in [secret("e/a").param("optional", "true"), listing("e/a")] {
            let id = scene.start(selector);
            assert!(!scene.await_fault(id, Unavailable, "").cause.contains("marker"));
            assert!(!scene.status(id).is_synced(), "{status} {body}");
        }
    }
}

#[test]
fn a_write_is_retried_only_if_no_reply_came() {
    let mock = engine("e/", "other", |number, request| match &*request.path {
        "/v1/e/garbled" => Response::new(200, "{"),
        _ if number < 5 => Response::hang_up(),
        _ => numbered(number),
    });
    let scene = open(&mock);
    scene.await_fault(scene.start(write("e/garbled")), Unavailable, "not a JSON object");
    assert_eq!(scene.field(scene.load(write("e/lost")), "/data/number"), 5);
    assert_eq!(mock.requests().iter().filter(|it| it.path == "/v1/e/garbled").count(), 1);
}

#[test]
fn a_blank_reply_to_a_write_replaces_no_credential() {
    // Only a 204 can be Vault's, and so be a first answer.
    for (status, body, first) in
        [(200, "", 0), (200, "{}", 0), (200, r#"{"up":1}"#, 0), (204, "", 1)]
    {
        let is_mended = Arc::new(AtomicBool::new(false));
        let mended = is_mended.clone();
        let mock = engine("e/", "other", move |number, _| match number {
            _ if number == 1 - first => {
                Response::json(&json!({"data": {"number": "old"}, "lease_duration": 1}))
            }
            _ if mended.load(Relaxed) => numbered(number),
            _ => Response::new(status, body),
        });
        let scene = open(&mock);
        let id = scene.load(write("e/w"));
        assert_eq!(scene.field(id, "/data/number"), "old", "{status} {body}");
        scene.await_fault(id, Unavailable, "the reply");
        assert_eq!(scene.field(id, "/data/number"), "old");
        is_mended.store(true, Relaxed);
        wait_for("a new credential", || scene.field(id, "/data/number").is_number());
    }
}

#[test]
fn a_certificate_that_comes_expired_is_a_fault_and_is_asked_for_again() {
    let is_mended = Arc::new(AtomicBool::new(false));
    let mended = is_mended.clone();
    let mock = engine("e/", "pki", move |_, _| {
        let expiration = if mended.load(Relaxed) { 40_000_000_000u64 } else { 1 };
        Response::json(&json!({"data": {"certificate": "c", "expiration": expiration}}))
    });
    let scene = open(&mock);
    let id = scene.start(write("e/issue"));
    scene.await_fault(id, Unavailable, "already expired");
    assert!(!scene.status(id).is_synced());
    is_mended.store(true, Relaxed);
    scene.await_live(id);
}

#[test]
fn lives_that_are_stated_outside_a_renewable_lease_are_followed() {
    let replies = [
        json!({"data": {"rotation_period": 3600, "ttl": 1}}),
        json!({"data": {"secret_id": "s", "secret_id_ttl": 1}}),
        json!({"data": {}, "lease_id": "l", "lease_duration": 1, "renewable": false}),
    ];
    for reply in replies {
        let mock = engine("e/", "other", move |number, _| {
            if number == 0 { Response::json(&reply) } else { numbered(number) }
        });
        let scene = open(&mock);
        let id = scene.load(secret("e/a"));
        wait_for("a second read", || scene.field(id, "/data/number").is_number());
        assert!(mock.requests().iter().all(|it| it.method == "GET"));
    }
}

#[test]
fn a_long_life_with_no_lease_does_not_hide_a_change() {
    let static_role = engine("e/", "database", |number, _| {
        Response::json(&json!({"data": {"number": number, "rotation_period": 9000, "ttl": 9000}}))
    });
    let reads = AtomicUsize::new(0);
    let undescribed = Mock::start(move |request| {
        if request.path.contains("ui/mounts") {
            return Response::new(403, r#"{"errors":["permission denied"]}"#);
        }
        let number = reads.fetch_add(1, Relaxed);
        Response::json(&json!({"data": {"number": number}, "lease_duration": 2_764_800}))
    });
    for mock in [static_role, undescribed] {
        let store = as_root(mock.address()).option("renew-token", "false");
        let scene = Scene::open(store.option("default-lease-duration", "500ms"));
        let id = scene.load(secret("e/a"));
        wait_for("a second read", || scene.field(id, "/data/number").as_u64() > Some(0));
    }
}

#[test]
fn redirects_can_be_turned_off() {
    let active = engine("e/", "other", |number, _| numbered(number));
    let location = format!("http://{}/v1/e/a", active.address());
    let standby = Mock::start(move |_| Response::new(307, "").header("location", &location));
    let scene = Scene::open(as_root(standby.address()).option("disable-redirects", "true"));
    scene.await_fault(scene.start(secret("e/a")), Unavailable, "307");
    assert!(active.requests().is_empty());
}

#[test]
fn renewal_outlasts_a_recovery_secondary_and_a_gateway_that_refuses_all() {
    let secondary = r#"{"errors":["path disabled in replication DR secondary mode"]}"#;
    for (status, body) in [(400, secondary), (472, ""), (403, "<html>"), (421, ""), (204, "")] {
        // A refused renewal is followed by a lookup, and the outage may end after either. It may
        // also be there from the start.
        for (first, last) in [(1, 3), (1, 4), (0, 1)] {
            let seen = AtomicUsize::new(0);
            let alive =
                json!({"auth": {"lease_duration": 1}, "data": {"ttl": 1, "renewable": true}});
            let mock =
                Mock::start(move |_| match (first..=last).contains(&seen.fetch_add(1, Relaxed)) {
                    true => Response::new(status, body),
                    false => Response::json(&alive),
                });
            let _scene = Scene::open(as_root(mock.address()));
            wait_for(&format!("renewals after {last} times {status}"), || {
                let later = mock.requests().into_iter().skip(last + 1);
                later.filter(|it| it.path.ends_with("renew-self")).count() > 1
            });
        }
    }
}

#[test]
fn a_node_that_serves_nothing_is_dialled_afresh() {
    let secondary = r#"{"errors":["path disabled in replication DR secondary mode"]}"#;
    for (status, body) in [(400, secondary), (503, r#"{"errors":["Vault is sealed"]}"#)] {
        let mock = Mock::start(move |_| Response::new(status, body));
        let proxy = Proxy::to(mock.address());
        let scene = Scene::open(as_root(proxy.address()).once());
        scene.await_fault(scene.start(secret("e/a")), Unavailable, &status.to_string());
        wait_for("new connections", || proxy.connections() > 3);
    }
}

#[test]
fn a_named_proxy_gets_every_request_with_its_headers() {
    let unused = Mock::start(|_| Response::hang_up());
    let proxy = engine("e/", "other", |number, _| numbered(number));
    let store =
        as_root(unused.address()).option("proxy", format!("http://me:pw@{}", proxy.address()));
    Scene::open(store.credential("headers", r#"{"X-Gate": "open"}"#).once()).load(secret("e/a"));
    let read = proxy.requests().pop().unwrap();
    assert_eq!(read.path, format!("http://{}/v1/e/a", unused.address()));
    assert_eq!(
        ["proxy-authorization", "x-gate"].map(|it| read.header(it).unwrap()),
        ["Basic bWU6cHc=", "open"]
    );
    assert!(unused.requests().is_empty());
}

#[test]
fn a_request_past_the_burst_waits_for_the_rate() {
    let mock = engine("e/", "other", |number, _| numbered(number));
    let started = Instant::now();
    let scene = Scene::open(as_root(mock.address()).option("rate-limit", "4:2").once());
    scene.load_all((0..5).map(|n| secret(&format!("e/{n}"))));
    assert_eq!(mock.requests().len(), 6);
    assert!(started.elapsed() >= Duration::from_secs(1));
}
