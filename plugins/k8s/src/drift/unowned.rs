//! Objects that a cluster makes by itself, which no repository is expected to hold.

use super::document::{Document, elements};

const LABELS: [&str; 5] = [
    "apiserver.kubernetes.io/identity",
    "endpoints.kubernetes.io/managed-by",
    "ipaddress.kubernetes.io/managed-by",
    "kube-aggregator.kubernetes.io/automanaged",
    "kubernetes.io/bootstrapping",
];

const ANNOTATIONS: [&str; 2] =
    ["apf.kubernetes.io/autoupdate-spec", "pv.kubernetes.io/provisioned-by"];

pub fn is_system_namespace(name: &str) -> bool {
    matches!(name, "kube-system" | "kube-public" | "kube-node-lease")
}

pub fn is_made_by_cluster(object: &Document) -> bool {
    let owners = elements(&object.0["metadata"]["ownerReferences"]);
    owners.iter().any(|owner| owner["controller"] == true)
        || LABELS.iter().any(|name| object.label(name).is_some())
        || ANNOTATIONS.iter().any(|name| object.annotation(name).is_some())
        || is_well_known(object)
}

fn is_well_known(object: &Document) -> bool {
    match (object.builtin_kind().unwrap_or_default(), object.namespace(), object.name()) {
        ("Event" | "Node", _, _)
        | ("ConfigMap", _, "kube-root-ca.crt")
        | ("ConfigMap", "kube-system", "extension-apiserver-authentication")
        | ("ConfigMap", "kube-system", "kube-apiserver-legacy-service-account-token-tracking")
        | ("Service" | "Endpoints" | "EndpointSlice", "default", "kubernetes")
        | ("ServiceCIDR", _, "kubernetes")
        | ("PriorityClass", _, "system-cluster-critical" | "system-node-critical") => true,
        ("Namespace", _, name) => name == "default" || is_system_namespace(name),
        // Only a person gives it these.
        ("ServiceAccount", _, "default") => ["imagePullSecrets", "automountServiceAccountToken"]
            .iter()
            .all(|field| object.0[field].is_null()),
        _ => false,
    }
}
