//! Getting tokens, and keeping them.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use liveconf_core::FaultCode::{Denied, Unavailable, Warning};
use liveconf_testkit::mock::{Mock, Response};
use liveconf_testkit::vault::Vault;
use liveconf_testkit::{Authority, Proxy, Scratch, wait_for};
use serde_json::{Value, json};

use crate::scene::{Scene, as_root, at, certificate, count, leasing_vault, secret, write};

#[test]
fn a_token_is_renewed_with_no_subscription_and_through_an_outage() {
    let vault = leasing_vault("1h", "1h");
    let token = vault.token(&json!({"policies": ["all"], "ttl": "20s"}));
    let proxy = Proxy::to(vault.address());
    let scene = Scene::open(at(proxy.address()).credential("token", &*token));
    // Only the second shows that the reply to the first, which tells of its life, has arrived.
    wait_for("two renewals", || count(&proxy, "renew-self") >= 2);
    let id = scene.load(secret("leased/db"));
    proxy.refuse();
    scene.await_fault(id, Unavailable, "the token has");
    proxy.forward();
    scene.await_live(id);
    wait_for("its first term to pass", || count(&proxy, "renew-self") >= 3);
    vault.put("auth/token/lookup", &json!({"token": token}));
}

#[test]
fn the_end_of_a_token_is_foretold_and_then_reported() {
    let vault = leasing_vault("1h", "1h");
    let ending = [
        json!({"policies": ["all"], "ttl": "20s", "explicit_max_ttl": "22s"}),
        json!({"policies": ["all"], "ttl": "22s", "renewable": false}),
    ];
    let held = ending.map(|fields| {
        let scene = Scene::open(at(vault.address()).credential("token", vault.token(&fields)));
        (scene.start(secret("leased/db")), scene)
    });
    for (id, scene) in &held {
        scene.await_fault(*id, Warning, "cannot be renewed further");
    }
    for (id, scene) in &held {
        scene.await_fault(*id, Denied, "expired");
        assert_eq!(scene.field(*id, "/data/password"), "p");
    }
}

#[test]
fn a_token_file_may_come_late_and_a_new_token_replaces_leases_but_not_certificates() {
    let vault = leasing_vault("1h", "1h");
    vault.mount_pki();
    let (scratch, proxy) = (Scratch::default(), Proxy::to(vault.address()));
    let scene = Scene::open(
        at(proxy.address()).option("token-file", scratch.path("later/token").to_str().unwrap()),
    );
    let rotate = || {
        let token = vault.token(&json!({"policies": ["all"]}));
        scratch.write("later/token", format!("\u{feff}{token}\r\n"));
        token
    };
    let [lease, issued] = [secret("leased/db"), certificate("1h")].map(|it| scene.start(it));
    scene.await_fault(lease, Unavailable, "cannot read the token file");
    assert!(proxy.requests().is_empty());
    let first = rotate();
    scene.await_live(lease);
    scene.await_live(issued);

    let old = scene.field(lease, "/lease_id");
    std::fs::remove_file(scratch.path("later/token")).unwrap();
    let second = rotate();
    vault.put("auth/token/revoke", &json!({"token": first}));
    scene.await_change(lease, "/lease_id", &old);
    vault.put("sys/leases/lookup", &json!({"lease_id": scene.field(lease, "/lease_id")}));

    vault.put("auth/token/revoke", &json!({"token": second}));
    let refused = scene.start(secret("leased/db").param("query.again", "1"));
    scene.await_fault(lease, Denied, "revoked");
    assert_eq!(scene.field(lease, "/data/password"), "p");
    rotate();
    scene.await_live(refused);
    scene.await_live(lease);
    assert_eq!((count(&proxy, "PUT /v1/pki/issue"), count(&proxy, "renew-self")), (1, 0));
}

#[test]
fn a_wrapped_token_is_unwrapped_once_however_often_the_store_opens() {
    let vault = leasing_vault("1h", "1h");
    let wrapper = Scene::open(as_root(vault.address()).option("wrap-ttl", "10m"));
    let wrap = |name| {
        wrapper.field(
            wrapper.load(write("auth/token/create").param("data.display_name", name)),
            "/wrap_info",
        )
    };
    let (scratch, proxy) = (Scratch::default(), Proxy::to(vault.address()));
    let file = scratch.write("token", wrap("first").to_string());
    let open = || {
        Scene::open(
            at(proxy.address()).credential_file("token", &file).option("unwrap-token", "true"),
        )
    };
    open().load(secret("leased/db"));
    let scene = open();
    let id = scene.load(secret("leased/db"));
    assert_eq!(count(&proxy, "unwrap"), 1);

    let (spent, old) = (wrap("spent"), scene.field(id, "/lease_id"));
    vault.put("sys/wrapping/unwrap", &json!({"token": spent["token"]}));
    scratch.write("token", spent.to_string());
    scene.await_fault(id, Denied, "cannot unwrap");
    scratch.write("token", wrap("second")["token"].as_str().unwrap());
    scene.await_change(id, "/lease_id", &old);
    scene.await_live(id);
    assert_eq!(count(&proxy, "unwrap"), 3);
}

/// Sets up logins at `auth/cluster` as the role `web`, and gives a JWT and the cluster's reviewer.
fn enable_kubernetes(vault: &Vault, ttl: &str, maximum: &str) -> (String, Mock) {
    let user = json!({"username": "system:serviceaccount:shop:web", "uid": "1"});
    let review = json!({"status": {"authenticated": true, "user": user}});
    let cluster = Mock::start(move |_| Response::json(&review));
    vault.put("sys/auth/cluster", &json!({"type": "kubernetes"}));
    let config = json!({
        "kubernetes_host": format!("http://{}", cluster.address()),
        "kubernetes_ca_cert": Authority::default().certificate(),
        "disable_local_ca_jwt": true,
    });
    vault.put("auth/cluster/config", &config);
    let role = json!({
        "bound_service_account_names": "web",
        "bound_service_account_namespaces": "shop",
        "token_policies": "all",
        "token_ttl": ttl,
        "token_max_ttl": maximum,
    });
    vault.put("auth/cluster/role/web", &role);
    let account = json!({"namespace": "shop", "serviceaccount": {"name": "web", "uid": "1"}});
    let parts = [json!({"alg": "RS256"}), json!({"kubernetes.io": account}), Value::Null];
    (parts.map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string())).join("."), cluster)
}

#[test]
fn a_kubernetes_login_is_renewed_and_repeated_before_its_end_and_after_its_revocation() {
    let vault = leasing_vault("1h", "1h");
    let (jwt, _cluster) = enable_kubernetes(&vault, "20s", "26s");
    let (scratch, proxy) = (Scratch::default(), Proxy::to(vault.address()));
    let file = scratch.write("jwt", "marker");
    let open = || {
        let store = at(proxy.address())
            .option("k8s-auth-role-name", "web")
            .option("k8s-service-mount-path", "cluster");
        Scene::open(store.option("k8s-service-account-token-path", file.to_str().unwrap()))
    };
    let scene = open();
    let id = scene.start(secret("leased/db"));
    assert!(!scene.await_fault(id, Denied, "cannot log in").cause.contains("marker"));
    scratch.write("jwt", jwt);
    scene.await_live(id);

    let first = scene.field(id, "/lease_id");
    scene.await_change(id, "/lease_id", &first);
    vault.put("sys/leases/lookup", &json!({"lease_id": first}));
    assert!(count(&proxy, "renew-self") > 0);

    drop(scene);
    vault.put("auth/cluster/role/web", &json!({"token_ttl": "1h", "token_max_ttl": "1h"}));
    let scene = open();
    let id = scene.load(secret("leased/db"));
    let revoked = scene.field(id, "/lease_id");
    vault.put("sys/leases/revoke-prefix/auth/cluster", &json!({}));
    scene.load(secret("leased/db").param("query.again", "1"));
    scene.await_change(id, "/lease_id", &revoked);
}

#[test]
fn a_refusal_says_when_there_was_no_token() {
    let vault = Vault::start(&[]);
    let scene = Scene::open(at(vault.address()));
    scene.await_fault(scene.start(secret("secret/a")), Denied, "no token was given");
}
