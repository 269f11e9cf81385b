//! Reads and writes objects, at a small part of the cost of running kubectl.

use std::net::SocketAddr;

use serde_json::{Value, json};

use crate::{Http, wait_for};

const DEFINITIONS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const AGGREGATED: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";

/// One user's requests. Paths are the API's own, such as `/api/v1/namespaces/shop/configmaps`.
pub struct Client(Http);

/// A CRD for a namespaced `kind` in `group`, version `v1`, that takes any fields. Its plural is the
/// kind in lower case with an `s`.
pub fn definition(group: &str, kind: &str) -> Value {
    let plural = format!("{}s", kind.to_lowercase());
    let schema = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.{group}")},
        "spec": {"group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": true, "storage": true,
                "schema": {"openAPIV3Schema": schema}}]}})
}

impl Client {
    /// A client that trusts the `authority` certificate.
    pub fn new(address: SocketAddr, authority: &str, token: &str) -> Self {
        Self(Http::new(format!("https://{address}"), Some(authority), token))
    }

    /// The answer, or null if it is not JSON. An error starts with the HTTP status, if one came.
    pub fn send(&self, method: &str, path: &str, body: Option<&Value>) -> Result<Value, String> {
        self.0.send(method, path, body)
    }

    /// Reads an object or a collection.
    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.send("GET", path, None).unwrap()
    }

    /// Adds an object to a collection.
    #[track_caller]
    pub fn create(&self, collection: &str, object: &Value) -> Value {
        self.send("POST", collection, Some(object)).unwrap()
    }

    /// Changes an object by a JSON merge patch.
    #[track_caller]
    pub fn patch(&self, path: &str, patch: &Value) -> Value {
        self.send("PATCH", path, Some(patch)).unwrap()
    }

    /// Deletes an object.
    #[track_caller]
    pub fn delete(&self, path: &str) {
        self.send("DELETE", path, None).unwrap();
    }

    /// Makes a namespace.
    #[track_caller]
    pub fn create_namespace(&self, name: &str) {
        self.create("/api/v1/namespaces", &json!({"metadata": {"name": name}}));
    }

    /// Creates a CRD, such as a [`definition`], and waits until its kind is found and served.
    #[track_caller]
    pub fn define(&self, definition: &Value) {
        self.create(DEFINITIONS, definition);
        let text = |pointer| definition.pointer(pointer).and_then(Value::as_str).unwrap();
        let version = format!("/apis/{}/{}", text("/spec/group"), text("/spec/versions/0/name"));
        let plural = text("/spec/names/plural");
        wait_for(plural, || {
            let listed = self.send("GET", &version, None).unwrap_or_default();
            listed["resources"]
                .as_array()
                .is_some_and(|all| all.iter().any(|r| r["name"] == plural))
                && self.send("GET", &format!("{version}/{plural}"), None).is_ok()
        });
        // The discovery of all groups at once trails that of each one.
        let versions = definition["spec"]["versions"].as_array().unwrap();
        let served = versions.iter().filter(|it| it["served"] == true).count();
        wait_for(plural, || self.discovered_versions(text("/spec/group"), plural) == served);
    }

    fn discovered_versions(&self, group: &str, plural: &str) -> usize {
        let all = self.0.request_as(AGGREGATED, "GET", "/apis", b"").and_then(|it| it.json());
        let each = |list: &Value| list.as_array().cloned().unwrap_or_default().into_iter();
        each(&all.unwrap_or_default()["items"])
            .filter(|it| it["metadata"]["name"] == group)
            .flat_map(|it| each(&it["versions"]))
            .filter(|it| each(&it["resources"]).any(|it| it["resource"] == plural))
            .count()
    }

    /// Deletes the CRD called `name`, and waits until it is gone with all its objects.
    #[track_caller]
    pub fn undefine(&self, name: &str) {
        let path = format!("{DEFINITIONS}/{name}");
        self.delete(&path);
        wait_for(name, || self.send("GET", &path, None).is_err_and(|e| e.starts_with("404")));
    }
}
