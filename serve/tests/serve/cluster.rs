//! Files, a real cluster and a server of each agree.

use liveconf_core::{FaultCode, Snapshot};
use liveconf_testkit::kubernetes::{Cluster, definition};
use liveconf_testkit::{Scratch, wait_for};
use serde_json::json;

use crate::support::{SCHEMES, Served, any_port, store_of, synced};

const KINDS: [&str; 3] = ["ConfigMap", "ClusterRole", "Widget"];

/// Only the test's own resources, since a cluster makes some for itself.
fn keys_and_bodies(snapshot: &Snapshot) -> Vec<(String, String)> {
    let ours = snapshot.iter().filter(|resource| resource.name() == "sample");
    ours.map(|resource| (resource.key().to_string(), resource.body().into())).collect()
}

#[test]
fn files_a_cluster_and_servers_of_them_give_the_same_keys_and_bodies() {
    let cluster = Cluster::start(&[]);
    cluster.admin.create_namespace("shop");
    let metadata = json!({"name": "sample", "namespace": "shop"});
    let config_map = json!({
        "apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata,
        "data": {"greeting": "café ✓\n", "number": "010"}, "binaryData": {"raw": "/wA="},
    });
    let role = json!({
        "apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole",
        "metadata": {"name": "sample"},
        "rules": [{"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}],
    });
    let widget = json!({
        "apiVersion": "acme.example/v1", "kind": "Widget", "metadata": metadata,
        "spec": {"serial": 9_007_199_254_740_993_i64, "least": i64::MIN + 1, "ratio": 0.1},
    });
    cluster.admin.create("/api/v1/namespaces/shop/configmaps", &config_map);
    cluster.admin.create("/apis/rbac.authorization.k8s.io/v1/clusterroles", &role);

    // Kinds may be named by aliases, and one that is not defined yet is absent, not empty.
    let url = format!("k8s://{}", cluster.admin_kubeconfig().display());
    let of_cluster = Served::of_store(store_of(&url, &["cm", "ClusterRole", "Widget"]), any_port());
    let early = of_cluster.client("xds", &KINDS);
    synced(&early);
    let codes: Vec<_> = early.health().faults.iter().map(|fault| fault.code).collect();
    assert_eq!(codes, [FaultCode::Absent]);
    cluster.admin.define(&definition("acme.example", "Widget"));
    cluster.admin.create("/apis/acme.example/v1/namespaces/shop/widgets", &widget);

    let scratch = Scratch::default();
    let file = scratch.write("all.yaml", format!("{config_map}\n---\n{role}\n---\n{widget}\n"));
    // With no default namespace, so that the role stays outside any.
    let file = &format!("fs://{}?namespace=", file.display());
    let expected = keys_and_bodies(&synced(&store_of(file, &KINDS)));
    assert_eq!(expected.len(), 3);
    assert!(expected[2].1.contains("9007199254740993"));

    wait_for("the late kind", || keys_and_bodies(&early.snapshot()) == expected);
    assert_eq!(early.health().faults, []);
    assert_eq!(keys_and_bodies(&synced(&store_of(&url, &KINDS))), expected);
    let of_files = Served::of_store(store_of(file, &[]), any_port());
    for (served, scheme) in
        [&of_cluster, &of_files].into_iter().flat_map(|s| SCHEMES.map(|c| (s, c)))
    {
        for kinds in [&KINDS[..], &[]] {
            assert_eq!(
                keys_and_bodies(&synced(&served.client(scheme, kinds))),
                expected,
                "{scheme}"
            );
        }
    }
    assert_eq!(synced(&of_cluster.client("mcp", &["cm"])).kinds(), ["ConfigMap"]);
}
