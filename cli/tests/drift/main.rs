//! `liveconf diff` between a repository and a real cluster.
//!
//! One cluster holds the repository. A test that needs drift gets a copy of it, in a namespace of
//! its own.

mod support;

use serde_json::json;
use support::{CLUSTER, Shop, diff, repository, url};

#[test]
fn a_repository_that_was_just_applied_has_no_drift() {
    assert_eq!(diff(&[&repository(""), &url()]), (0, String::new()));
    assert_eq!(diff(&[&url(), &repository("")]), (0, String::new()));
}

#[test]
fn it_makes_no_difference_how_it_was_applied() {
    for (namespace, command) in [("created", "create"), ("server-side", "apply --server-side")] {
        let shop = Shop::new(namespace, command);
        assert_eq!(shop.diff(&[]), (0, String::new()), "{command}");
    }
}

#[test]
fn changes_made_by_hand_show() {
    let shop = Shop::new("by-hand", "apply");
    shop.patch(
        "deployment/web",
        json!({"metadata": {"annotations": {"note": "x"}}, "spec": {"replicas": 0, "template": {"spec": {
            "automountServiceAccountToken": null,
            "containers": [{"name": "web", "args": ["-v"], "securityContext": {"runAsUser": null},
                "resources": {"requests": {"cpu": "0.6"}}}]}}}}),
    );
    shop.patch("configmap/settings", json!({"data": {"blank": null, "extra": ""}}));
    shop.patch("secret/db", json!({"stringData": {"password": "hunter3"}}));
    shop.patch(
        "networkpolicy/web",
        json!({"spec": {"ingress": [{"from": [{"podSelector": {}}], "ports": [{"port": 80}]}]}}),
    );
    shop.patch("service/db", json!({"spec": {"publishNotReadyAddresses": true}}));
    let event = "/apis/example.com/v1/namespaces/by-hand/events/launch";
    CLUSTER.admin.patch(event, &json!({"spec": {"size": 0, "note": ""}}));
    shop.kubectl(&["delete", "cronjob/report"]);
    shop.kubectl(&["create", "configmap", "stray"]);

    let expected = r#"updated settings.ConfigMap.by-hand
  - data.blank: ""
  + data.extra: ""
added stray.ConfigMap.by-hand
deleted report.CronJob.by-hand (workloads.yaml)
updated web.Deployment.by-hand
  + metadata.annotations: {"note":"x"}
  spec.replicas: 1 -> 0
  - spec.template.spec.automountServiceAccountToken: false
  + spec.template.spec.containers[0].args: ["-v"]
  spec.template.spec.containers[0].resources.requests.cpu: "500m" -> "600m"
  - spec.template.spec.containers[0].securityContext.runAsUser: 0
updated launch.Event.by-hand
  + spec.note: ""
  spec.size: 3 -> 0
updated web.NetworkPolicy.by-hand
  - spec.ingress[0].from[0].namespaceSelector: {}
  + spec.ingress[0].from[0].podSelector: {}
updated db.Secret.by-hand
  data.password: <hidden> -> <hidden>
updated db.Service.by-hand
  + spec.publishNotReadyAddresses: true
"#;
    assert_eq!(shop.diff(&[]), (1, expected.into()));

    let only_secrets = "updated db.Secret.by-hand\n  data.password: <hidden> -> <hidden>\n";
    assert_eq!(shop.diff(&["-k", "secrets,hpa", "-n", "by-hand"]), (1, only_secrets.into()));
}

#[test]
fn an_allocated_value_counts_where_one_is_asked_for() {
    let shop = Shop::new("allocated", "apply");
    shop.rewrite("network.yaml", "ports: [{port: 80}]}", "ports: [{port: 80, nodePort: 1}]}");
    shop.rewrite("network.yaml", "clusterIP: None, ", "");
    let (code, output) = shop.diff(&[]);
    assert_eq!((code, output.lines().count()), (1, 4), "{output}");
    assert!(output.contains("  + spec.clusterIP: \"None\"\n"), "{output}");
    assert!(output.contains("  spec.ports[0].nodePort: 1 -> 3"), "{output}");
}

#[test]
fn what_the_cluster_makes_is_not_extra() {
    let shop = Shop::new("made", "apply");
    shop.kubectl(&["create", "serviceaccount", "default"]);
    shop.kubectl(&["create", "configmap", "kube-root-ca.crt"]);
    let owner =
        json!({"apiVersion": "v1", "kind": "Pod", "name": "shell", "uid": "1", "controller": true});
    let owned = json!({"metadata": {"name": "owned", "ownerReferences": [owner]}});
    CLUSTER.admin.create("/api/v1/namespaces/made/configmaps", &owned);
    assert_eq!(shop.diff(&[]), (0, String::new()));

    shop.patch("serviceaccount/default", json!({"imagePullSecrets": [{"name": "db"}]}));
    assert_eq!(shop.diff(&[]), (1, "added default.ServiceAccount.made\n".into()));
}

#[test]
fn a_kind_that_the_cluster_lacks_is_missing() {
    let shop = Shop::new("lacking", "apply");
    shop.files.write(
        "new.yaml",
        "{apiVersion: new.example.com/v1, kind: Gadget, metadata: {name: a, namespace: lacking}}",
    );
    let expected = "deleted a.Gadget.lacking (new.yaml)\nwarning: Gadget: the cluster has no such kind \
        in the group new.example.com, so its resources count as missing\n";
    assert_eq!(shop.diff(&[]), (1, expected.into()));
}

#[test]
fn rights_in_one_namespace_are_enough_and_a_missing_right_is_no_difference() {
    let nobody = format!("k8s://{}", CLUSTER.nobody_kubeconfig().display());
    let files = liveconf_testkit::Scratch::default();
    let settings = "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: shop}, \
        data: {mode: fast, blank: ''}, binaryData: {}}";
    let settings = files.write("settings.yaml", settings);
    assert_eq!(diff(&[settings.to_str().unwrap(), &nobody]), (0, String::new()));

    let (code, output) = diff(&[&repository("event.yaml"), &nobody]);
    assert_eq!(code, 1);
    assert!(output.starts_with("error: ") && output.contains("nothing was compared"), "{output}");
}

#[test]
fn two_clusters_differ_only_in_what_was_asked_for() {
    let other = liveconf_testkit::kubernetes::Cluster::start(&[]);
    support::install(&other);
    other.kubectl(&["scale", "-n", "shop", "statefulset/db", "--replicas=2"]);
    let other_url = format!("k8s://{}", other.admin_kubeconfig().display());
    let kinds = "deploy,sts,svc,job,pod,pvc,cm,secret";
    let expected = "updated db.StatefulSet.shop\n  spec.replicas: 1 -> 2\n";
    assert_eq!(diff(&[&url(), &other_url, "-k", kinds, "-n", "shop"]), (1, expected.into()));
}
