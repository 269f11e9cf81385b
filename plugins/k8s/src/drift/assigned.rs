//! Values that the server, a controller or kubectl chooses. They count only where a document
//! asks for a value of its own.

use serde_json::Value;

use super::document::{Document, elements};

const LABELS: [&str; 5] = [
    "batch.kubernetes.io/controller-uid",
    "batch.kubernetes.io/job-name",
    "kubernetes.io/legacy-token-invalid-since",
    "kubernetes.io/legacy-token-last-used",
    "kubernetes.io/metadata.name",
];

const ANNOTATIONS: [&str; 14] = [
    "autoscaling.alpha.kubernetes.io/conditions",
    "autoscaling.alpha.kubernetes.io/current-metrics",
    "batch.kubernetes.io/job-tracking",
    "deployment.kubernetes.io/revision",
    "deprecated.daemonset.template.generation",
    "endpoints.kubernetes.io/last-change-trigger-time",
    "kubectl.kubernetes.io/restartedAt",
    "kubernetes.io/change-cause",
    "kubernetes.io/service-account.uid",
    "pv.kubernetes.io/bind-completed",
    "pv.kubernetes.io/bound-by-controller",
    "volume.beta.kubernetes.io/storage-provisioner",
    "volume.kubernetes.io/selected-node",
    "volume.kubernetes.io/storage-provisioner",
];

/// A Job's own labels, under their older names.
const JOB_LABELS: [&str; 2] = ["controller-uid", "job-name"];

const METADATA: [&str; 2] = ["/metadata", "/spec/template/metadata"];

/// A member of the object at a JSON pointer.
type Field = (String, &'static str);

/// Removes from `live` each such value that `other` does not ask for. A `peer` is from a cluster
/// too, so it asks for none.
pub fn remove(live: &mut Document, other: &mut Document, peer: bool) {
    if peer {
        for (parent, name) in fields(other) {
            other.take(&parent, name);
        }
        remove_pod_admissions(other, &Value::Null);
    }
    for (parent, name) in fields(live) {
        let asked = other.0.pointer(&parent).map_or(&Value::Null, |object| &object[name]);
        if asked.is_null() || is_left_open(name, asked) {
            live.take(&parent, name);
            other.take(&parent, name);
        }
    }
    remove_pod_admissions(live, &other.0["spec"]);
}

/// An empty storage class is a choice: that of none.
fn is_left_open(name: &str, asked: &Value) -> bool {
    let is_empty_list = asked.as_array().is_some_and(Vec::is_empty);
    name != "storageClassName" && (*asked == "" || *asked == 0 || is_empty_list)
}

fn fields(object: &Document) -> Vec<Field> {
    let mut all = Vec::new();
    let mut add = |parent: &str, names: &[&'static str]| {
        all.extend(names.iter().map(|&name| (parent.to_owned(), name)));
    };
    for metadata in METADATA {
        add(&format!("{metadata}/labels"), &LABELS);
        add(&format!("{metadata}/annotations"), &ANNOTATIONS);
    }
    let spec = &object.0["spec"];
    match object.builtin_kind().unwrap_or_default() {
        "Service" => {
            add("/spec", &["clusterIPs", "ipFamilies", "healthCheckNodePort"]);
            // No server makes a Service headless by itself.
            if spec["clusterIP"] != "None" {
                add("/spec", &["clusterIP"]);
            }
            for index in 0..elements(&spec["ports"]).len() {
                add(&format!("/spec/ports/{index}"), &["nodePort"]);
            }
        }
        "Job" if spec["manualSelector"] != true => {
            add("/spec", &["selector"]);
            METADATA.iter().for_each(|metadata| add(&format!("{metadata}/labels"), &JOB_LABELS));
        }
        "Pod" => add("/spec", &["nodeName", "priority", "preemptionPolicy"]),
        "PersistentVolumeClaim" => add("/spec", &["storageClassName", "volumeName"]),
        "PersistentVolume" => {
            add("/spec", &["claimRef"]);
            add("/spec/claimRef", &["apiVersion", "kind", "resourceVersion", "uid"]);
        }
        "ClusterRole" if !object.0["aggregationRule"].is_null() => add("", &["rules"]),
        "Secret" if object.text("/type") == "kubernetes.io/service-account-token" => {
            add("/data", &["ca.crt", "namespace", "token"]);
        }
        _ => {}
    }
    all
}

/// Admission gives a bare Pod a token volume and two tolerations.
fn remove_pod_admissions(pod: &mut Document, asked: &Value) {
    if pod.builtin_kind() != Some("Pod") {
        return;
    }
    let is_token = |volume: &Value| {
        volume["name"].as_str().is_some_and(|name| name.starts_with("kube-api-access-"))
            && !elements(&asked["volumes"]).iter().any(|own| own["name"] == volume["name"])
    };
    pod.remove_elements("/spec/volumes", is_token);
    for list in ["containers", "initContainers"] {
        for index in 0..elements(&pod.0["spec"][list]).len() {
            pod.remove_elements(&format!("/spec/{list}/{index}/volumeMounts"), is_token);
        }
    }
    pod.remove_elements("/spec/tolerations", |toleration| {
        let keys = ["node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"];
        keys.iter().any(|&key| toleration["key"] == key)
            && toleration["tolerationSeconds"] == 300
            && !elements(&asked["tolerations"]).contains(toleration)
    });
}
