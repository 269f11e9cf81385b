//! Kubeconfigs and credential plugins. The command line's tests cover the search by environment.

use std::fs;
use std::time::Duration;

use jiff::Timestamp;
use liveconf_core::FaultCode;
use liveconf_testkit::kubernetes::ADMIN_TOKEN;
use liveconf_testkit::{Authority, Proxy, Scratch, wait_for};
use serde_json::{Value, json};

use crate::scene::{Scene, builder, refusal};
use crate::space::{SHARED, Space};

const MARKER: &str = "marker-secret";

/// A user whose plugin notes each run in `runs`, prints the file `output`, and exits with `code`.
fn plugin_user(space: &Space, code: u8) -> Value {
    let script = r#"cd "$FOLDER"; echo "$KUBERNETES_EXEC_INFO" >>runs; cat output; exit $0"#;
    json!({"exec": {"apiVersion": "client.authentication.k8s.io/v1", "interactiveMode": "Never",
        "command": "sh", "args": ["-c", script, code.to_string()], "provideClusterInfo": true,
        "env": [{"name": "FOLDER", "value": space.files.path("")}]}})
}

fn issue(space: &Space, status: Value) {
    space.files.write("output", json!({"kind": "ExecCredential", "status": status}).to_string());
}

/// The input of each run.
fn runs(space: &Space) -> Vec<Value> {
    let runs = fs::read_to_string(space.files.path("runs")).unwrap();
    runs.lines().map(|line| line.parse().unwrap()).collect()
}

/// Makes the store send a new request, and waits until that has worked.
fn reconnect(space: &Space, scene: &Scene, name: &str) {
    space.proxy.cut();
    space.add(name, 1);
    assert_eq!(scene.next(), format!("+{name}=1"));
}

#[test]
fn a_plugin_runs_once_however_often_the_connection_is_lost() {
    let space = Space::new(&SHARED, "plugin");
    issue(&space, json!({"token": ADMIN_TOKEN}));
    let scene = Scene::synced(space.builder_as(plugin_user(&space, 0)));
    reconnect(&space, &scene, "a");
    reconnect(&space, &scene, "b");

    let [input] = &runs(&space)[..] else { panic!("{:?}", runs(&space)) };
    assert_eq!(input["apiVersion"], "client.authentication.k8s.io/v1");
    assert_eq!(input["spec"]["interactive"], false);
    assert_eq!(input["spec"]["cluster"]["server"], format!("https://{}", space.proxy.address()));
}

#[test]
fn a_plugin_runs_again_after_a_401_and_after_its_credential_expires() {
    let space = Space::new(&SHARED, "expiry");
    space.allow(&["list", "watch"]);
    issue(&space, json!({"token": "revoked"}));
    let scene = Scene::opening(space.builder_as(plugin_user(&space, 0)));
    scene.fault(FaultCode::Denied, "401");

    let identity = SHARED.authority.issue(space.name);
    let expiry = Timestamp::now() + Duration::from_secs(3);
    let status = json!({"clientCertificateData": identity.certificate,
        "clientKeyData": identity.key, "expirationTimestamp": expiry.to_string()});
    issue(&space, status);
    scene.wait_until_healthy();
    // Once the watch is open, nothing but the cut makes the plugin run.
    space.add("first", 1);
    assert_eq!(scene.next(), "+first=1");
    let before = runs(&space).len();
    wait_for("the expiry", || Timestamp::now() > expiry);
    reconnect(&space, &scene, "a");
    assert!(runs(&space).len() > before);
}

#[test]
fn what_a_failing_plugin_printed_is_never_quoted() {
    let space = Space::new(&SHARED, "failing");
    let status = |status| json!({"status": status}).to_string();
    for (code, output, complaint) in [
        (3, status(json!({"token": MARKER})), "sh failed with exit status: 3"),
        (0, format!("token: {MARKER}"), "did not print a valid ExecCredential"),
        (0, status(json!(MARKER)), "did not print a valid ExecCredential"),
        (0, status(json!({"token": "t", "expirationTimestamp": MARKER})), "did not print a valid"),
        (0, status(json!({"token": format!("{MARKER}\nmore")})), "control character"),
    ] {
        space.files.write("output", output);
        let scene = Scene::opening(space.builder_as(plugin_user(&space, code)));
        scene.fault(FaultCode::Denied, complaint);
        let said = format!("{:?} {}", scene.store.health(), scene.log.lock());
        assert!(!said.contains(MARKER), "{said}");
    }
}

#[test]
fn a_kubeconfig_may_have_a_byte_order_mark_and_crlf() {
    let space = Space::new(&SHARED, "windows");
    space.add("a", 1);
    let yaml = SHARED.kubectl(&["config", "view", "--flatten"]).replace('\n', "\r\n");
    let file = space.files.write("with space", format!("\u{feff}{yaml}"));
    assert_eq!(Scene::synced(builder(&file, "ns=windows").kind("cm")).summary(), "a=1");
}

#[test]
fn a_broken_kubeconfig_is_named_but_not_quoted() {
    let files = Scratch::default();
    for user in
        [format!("token: \"{MARKER}\n  - ]"), format!("token: {MARKER}\n   x: y"), MARKER.into()]
    {
        let file = files.write("config", format!("users:\n- name: u\n  user:\n    {user}\n"));
        let error = refusal(builder(&file, ""));
        assert!(error.contains("config: not a valid kubeconfig, at line"), "{error}");
        assert!(!error.contains(MARKER), "{error}");
    }
    assert!(refusal(builder(&files.path("absent"), "")).contains("absent: No such file"));
}

#[test]
fn a_server_that_another_authority_signed_is_not_trusted() {
    let space = Space::new(&SHARED, "untrusted");
    let mut config = SHARED.kubeconfig(SHARED.address(), json!({"token": ADMIN_TOKEN}));
    let other = space.files.write("other.crt", Authority::default().certificate());
    config["clusters"][0]["cluster"]["certificate-authority"] = json!(other);
    let file = space.files.write("config", config.to_string());
    Scene::opening(builder(&file, "").kind("cm")).fault(FaultCode::Unavailable, "certificate");
}

#[test]
fn a_store_stays_with_the_context_and_the_server_that_it_opened_with() {
    let space = Space::new(&SHARED, "pinned");
    let scene = space.watch();
    let elsewhere = Proxy::to(SHARED.address());
    let other_cluster = SHARED.kubeconfig(elsewhere.address(), json!({"token": ADMIN_TOKEN}));
    let mut config = SHARED.kubeconfig(space.proxy.address(), json!({"token": ADMIN_TOKEN}));
    for (list, entry) in [
        ("clusters", json!({"name": "other", "cluster": other_cluster["clusters"][0]["cluster"]})),
        ("contexts", json!({"name": "other", "context": {"cluster": "other", "user": "test"}})),
    ] {
        config[list].as_array_mut().unwrap().push(entry);
    }
    config["current-context"] = json!("other");
    let file = space.files.write("config", config.to_string());
    reconnect(&space, &scene, "a");
    let by_context = Scene::synced(builder(&file, "context=test&ns=pinned").kind("cm").once());
    assert_eq!(by_context.summary(), "a=1");

    space.files.write("config", other_cluster.to_string());
    space.proxy.cut();
    scene.fault(FaultCode::Denied, "now names another server");
    assert_eq!(elsewhere.connections(), 0);
}
