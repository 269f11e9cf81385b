//! The defaults of built-in types that their published schemas leave out.
//!
//! Both sides get them, so a default that the server gives only in some cases needs no condition.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde_json::{Map, Value, json};

use super::document::elements;

/// Fields for which an empty string is a choice of its own.
pub const MEANINGFUL_WHEN_EMPTY: [&str; 2] = ["storageClassName", "volumeAttributesClassName"];

/// Maps the names of types, separated by spaces, to the value of each field that is left out.
/// A `false` or 0 is listed only where the server cannot tell it from no value.
const TABLE: &str = include_str!("defaults.json");

static FIXED: LazyLock<HashMap<&str, Map<String, Value>>> = LazyLock::new(|| {
    let rows: HashMap<&str, Map<_, _>> = serde_json::from_str(TABLE).expect("the table is JSON");
    let mut by_type = HashMap::<_, Map<_, _>>::new();
    for (names, fields) in rows {
        names.split(' ').for_each(|name| by_type.entry(name).or_default().extend(fields.clone()));
    }
    by_type
});

/// The defaults for an object of the named type.
pub fn defaults(name: &str, object: &Map<String, Value>) -> Map<String, Value> {
    let mut all = FIXED.get(name).cloned().unwrap_or_default();
    if let Some(Value::Object(derived)) = derived(name, object) {
        all.extend(derived.into_iter().filter(|(_, value)| !value.is_null()));
    }
    all
}

/// Those that depend on other fields. Null stands for none.
fn derived(name: &str, object: &Map<String, Value>) -> Option<Value> {
    let field = |name: &str| object.get(name).unwrap_or(&Value::Null);
    Some(match name {
        "Container" => json!({"imagePullPolicy": pull_policy(field("image").as_str()?)}),
        "ImageVolumeSource" => json!({"pullPolicy": pull_policy(field("reference").as_str()?)}),
        "PodSpec" => {
            let named = object.get("serviceAccountName").or(object.get("serviceAccount"));
            let account = named.cloned().unwrap_or("default".into());
            json!({"serviceAccount": account, "serviceAccountName": account})
        }
        "JobSpec" => json!({
            "completions": field("parallelism").is_null().then_some(1),
            "backoffLimit": object.contains_key("backoffLimitPerIndex").then_some(i32::MAX),
            "podReplacementPolicy": object.contains_key("podFailurePolicy").then_some("Failed"),
        }),
        "ReplicationControllerSpec" => json!({"selector": field("template")["metadata"]["labels"]}),
        "ServicePort" => json!({"targetPort": field("port")}),
        "ServiceSpec" => {
            let is_bare = field("clusterIP") == "None" && field("selector").is_null();
            let is_sticky = field("sessionAffinity") == "ClientIP";
            json!({
                "ipFamilyPolicy": is_bare.then_some("RequireDualStack"),
                "sessionAffinityConfig": is_sticky.then(Map::new),
            })
        }
        "NetworkPolicySpec" if !elements(field("egress")).is_empty() => {
            json!({"policyTypes": ["Ingress", "Egress"]})
        }
        "Subject" if field("kind") != "ServiceAccount" => {
            json!({"apiGroup": "rbac.authorization.k8s.io"})
        }
        "CustomResourceDefinitionNames" => {
            let kind = field("kind").as_str()?;
            json!({"singular": kind.to_lowercase(), "listKind": format!("{kind}List")})
        }
        _ => return None,
    })
}

fn pull_policy(image: &str) -> &'static str {
    let (name, digest) = image.split_once('@').unwrap_or((image, ""));
    // A colon before the last slash belongs to the registry's port.
    let tag = name.rsplit_once(':').map(|(_, tag)| tag).filter(|tag| !tag.contains('/'));
    match (tag, digest) {
        (Some("latest"), _) | (None, "") => "Always",
        _ => "IfNotPresent",
    }
}

/// Fills in the maps and structs that the server completes entry by entry.
pub fn complete_entries(name: &str, object: &mut Map<String, Value>) {
    match name {
        "LimitRangeItem" if object.get("type").is_some_and(|of| of == "Container") => {
            for (from, to) in
                [("max", "default"), ("default", "defaultRequest"), ("min", "defaultRequest")]
            {
                add_missing(object, to, object.get(from).cloned());
            }
        }
        // The two directions share a type, and differ in their defaults.
        "HorizontalPodAutoscalerBehavior" => {
            let policy = |of, value| json!({"type": of, "value": value, "periodSeconds": 15});
            let up = json!({
                "policies": [policy("Pods", 4), policy("Percent", 100)],
                "selectPolicy": "Max",
                "stabilizationWindowSeconds": 0,
            });
            let down = json!({"policies": [policy("Percent", 100)], "selectPolicy": "Max"});
            add_missing(object, "scaleUp", Some(up));
            add_missing(object, "scaleDown", Some(down));
        }
        "Pod" => {
            let Some(Value::Object(spec)) = object.get_mut("spec") else { return };
            let lists = spec.values_mut().filter_map(Value::as_array_mut);
            for resources in
                lists.flatten().filter_map(|each| each.get_mut("resources")?.as_object_mut())
            {
                add_missing(resources, "requests", resources.get("limits").cloned());
            }
        }
        // With no labels of their own, these get those of their pods.
        "Job" | "ReplicationController" => {
            let of_pods = object.get("spec").map(|spec| &spec["template"]["metadata"]["labels"]);
            let Some(labels) = of_pods.cloned() else { return };
            let Some(Value::Object(metadata)) = object.get_mut("metadata") else { return };
            if metadata.get("labels").and_then(Value::as_object).is_none_or(Map::is_empty) {
                metadata.insert("labels".into(), labels);
            }
        }
        _ => {}
    }
}

fn add_missing(object: &mut Map<String, Value>, to: &str, source: Option<Value>) {
    let Some(Value::Object(source)) = source else { return };
    if let Value::Object(target) = object.entry(to).or_insert(json!({})) {
        for (name, value) in source {
            target.entry(name).or_insert(value);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_moving_tag_is_always_pulled() {
        for image in ["web", "web:latest", "registry:5000/web", "web:latest@sha256:00"] {
            assert_eq!(pull_policy(image), "Always", "{image}");
        }
        for image in ["web:1", "registry:5000/web:1", "web@sha256:00"] {
            assert_eq!(pull_policy(image), "IfNotPresent", "{image}");
        }
    }
}
