//! How the binary finds a cluster, and what it shows of the Secrets there.

use std::process::Command;
use std::sync::LazyLock;

use liveconf_testkit::kubernetes::{ADMIN_TOKEN, Cluster};
use liveconf_testkit::{Proxy, wait_for};
use serde_json::{Value, json};

use crate::support::{Run, Scratch};

static CLUSTER: LazyLock<Cluster> = LazyLock::new(|| Cluster::start(&[]));

/// With no URL, so that the default one is used.
const LIST: &str = "list --kind Namespace";

fn kubeconfig(token: &str) -> Value {
    CLUSTER.kubeconfig(CLUSTER.address(), json!({"token": token}))
}

/// Without HOME, the developer's own kubeconfig would be found through the password file.
fn list_at_home(scratch: &Scratch) -> Command {
    let mut command = scratch.command(LIST);
    command.env("HOME", scratch.path(""));
    command
}

#[track_caller]
fn assert_lists(command: &mut Command) {
    assert!(Run::of(command).success().contains("kube-system"));
}

#[test]
fn the_default_is_the_kubeconfig_at_home() {
    let scratch = Scratch::with(&[]);
    let nothing = Run::of(&mut list_at_home(&scratch));
    assert!(nothing.code != 0 && nothing.stderr.contains("there is no kubeconfig"));
    scratch.write(".kube/config", &kubeconfig(ADMIN_TOKEN).to_string());
    assert_lists(&mut list_at_home(&scratch));
}

#[test]
fn kubeconfig_files_are_merged_and_the_first_to_define_a_name_wins() {
    let user =
        json!({"current-context": "", "users": [{"name": "test", "user": {"tokenFile": "t"}}]});
    let scratch = Scratch::with(&[
        ("first/config", &user.to_string()),
        ("first/t", ADMIN_TOKEN),
        ("empty", ""),
        ("second", &kubeconfig("wrong").to_string()),
        (".kube/config", "not: [read"),
    ]);
    assert_lists(list_at_home(&scratch).env("KUBECONFIG", "missing:first/config::empty:second"));
}

#[test]
fn a_cluster_on_this_machine_is_not_reached_through_the_environments_proxy() {
    let scratch = Scratch::with(&[(".kube/config", &kubeconfig(ADMIN_TOKEN).to_string())]);
    let proxy = Proxy::to(CLUSTER.address());
    assert_lists(list_at_home(&scratch).env("HTTPS_PROXY", format!("http://{}", proxy.address())));
    assert_eq!(proxy.connections(), 0);
}

#[test]
fn a_pod_uses_its_service_account() {
    let in_own_mounts = |script: &str| {
        let mut command = Command::new("unshare");
        command.args(["--map-root-user", "--mount", "sh", "-ec"]);
        command.arg(format!("mount -t tmpfs none /var/run; {script}"));
        command
    };
    if !in_own_mounts("").output().is_ok_and(|output| output.status.success()) {
        return eprintln!("skipped: this machine allows no mount namespace");
    }
    CLUSTER.kubectl(&["create", "serviceaccount", "pod"]);
    let account = "--serviceaccount=default:pod";
    CLUSTER.kubectl(&[
        "create",
        "clusterrolebinding",
        "pod",
        "--clusterrole=cluster-admin",
        account,
    ]);
    // The server learns of a binding a moment after it is made.
    let review = json!({"spec": {"user": "system:serviceaccount:default:pod",
        "resourceAttributes": {"verb": "list", "resource": "namespaces"}}});
    wait_for("the right", || {
        let path = "/apis/authorization.k8s.io/v1/subjectaccessreviews";
        CLUSTER.admin.send("POST", path, Some(&review)).unwrap()["status"]["allowed"] == true
    });
    let scratch = Scratch::with(&[
        ("account/token", &CLUSTER.kubectl(&["create", "token", "pod"])),
        ("account/ca.crt", &CLUSTER.authority.certificate()),
        ("account/namespace", "default"),
    ]);
    let folder = "/var/run/secrets/kubernetes.io";
    let mut pod = in_own_mounts(&format!(
        r#"mkdir -p {folder}; cp -r ~/account {folder}/serviceaccount; exec "$0" {LIST}"#
    ));
    pod.arg(env!("CARGO_BIN_EXE_liveconf")).env_remove("KUBECONFIG").env("HOME", scratch.path(""));
    pod.env("KUBERNETES_SERVICE_HOST", "127.0.0.1");
    assert_lists(pod.env("KUBERNETES_SERVICE_PORT", CLUSTER.address().port().to_string()));
}

#[test]
fn get_does_not_wait_for_a_missing_right_nor_take_it_for_absence() {
    let url = format!("k8s://{}", CLUSTER.nobody_kubeconfig().display());
    for flags in ["", "-k Secret"] {
        let run = Scratch::with(&[]).run(&format!("get {url} db.Secret.default {flags}"));
        assert!(run.code == 1 && run.stderr.contains("forbidden"), "{}", run.stderr);
        for untrue in ["did not sync", "was not found"] {
            assert!(!run.stderr.contains(untrue), "{}", run.stderr);
        }
    }
}

#[test]
fn a_clusters_secrets_are_hidden_unless_asked_for() {
    // Each holds "hunter", which is "aHVudGVy" in base64.
    let secret = |value| {
        json!({"metadata": {"name": "db", "labels": {"l": value}, "annotations": {"note": value}},
            "stringData": {"password": value}})
    };
    let is_hidden = |text: &str| !text.contains("hunter") && !text.contains("aHVudGVy");
    CLUSTER.admin.create("/api/v1/namespaces/default/secrets", &secret("hunter2"));
    let (scratch, url) =
        (Scratch::with(&[]), format!("k8s://{}", CLUSTER.admin_kubeconfig().display()));

    for command in
        [format!("list {url} -k secrets"), format!("get {url} db.Secret.default -k secrets")]
    {
        let shown = scratch.run(&command).success();
        assert!(shown.contains("db") && is_hidden(&shown), "{shown}");
        for request in ["--show-secrets", "-o json"] {
            assert!(!is_hidden(&scratch.run(&format!("{command} {request}")).success()));
        }
    }

    let watch = scratch.watch(&format!("watch {url} -k secrets"));
    let expect_hidden_up_to = |last: &str| loop {
        let line = watch.line();
        assert!(is_hidden(&line), "{line}");
        if line.contains(last) {
            break;
        }
    };
    expect_hidden_up_to("synced");
    CLUSTER.admin.patch("/api/v1/namespaces/default/secrets/db", &secret("hunter3"));
    expect_hidden_up_to("data.password");
    CLUSTER.admin.delete("/api/v1/namespaces/default/secrets/db");
    expect_hidden_up_to("deleted");
}
