//! A test's own namespace in a cluster, and its own way there through a proxy.

use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::Duration;

use liveconf_core::StoreBuilder;
use liveconf_testkit::kubernetes::{ADMIN_TOKEN, Cluster, definition};
use liveconf_testkit::{Proxy, Scratch, wait_for};
use serde_json::{Value, json};

use crate::scene::{Scene, builder};

/// For tests that disturb no other. It refuses streaming lists, by an ERROR event.
pub static SHARED: LazyLock<Cluster> = LazyLock::new(|| Cluster::start(&[]));

/// It streams lists and feels compaction, so any test here must bear a compaction by another.
pub static UNCACHED: LazyLock<Cluster> = LazyLock::new(|| Cluster::start(&["--watch-cache=false"]));

/// A new kind or a restarted server must be found before a watch would have ended by itself.
pub const ONE_WATCH: Duration = Duration::from_secs(30);

pub struct Space<'a> {
    pub cluster: &'a Cluster,
    pub name: &'static str,
    pub proxy: Proxy,
    pub files: Scratch,
    api_version: String,
    kind: &'static str,
}

impl<'a> Space<'a> {
    /// Its objects are ConfigMaps.
    pub fn new(cluster: &'a Cluster, name: &'static str) -> Self {
        cluster.admin.create_namespace(name);
        let (proxy, files) = (Proxy::to(cluster.address()), Scratch::default());
        Self { cluster, name, proxy, files, api_version: "v1".into(), kind: "ConfigMap" }
    }

    /// Its objects are of a custom kind in the group `NAME.test`, which is not defined yet.
    pub fn custom(cluster: &'a Cluster, name: &'static str, kind: &'static str) -> Self {
        Self { api_version: format!("{name}.test/v1"), kind, ..Self::new(cluster, name) }
    }

    pub fn define(&self) {
        self.cluster.admin.define(&definition(&format!("{}.test", self.name), self.kind));
    }

    /// Waits until a new store finds the kind, as it does only a while after a restart.
    pub fn await_kind(&self) {
        let store = builder(&self.cluster.admin_kubeconfig(), "ns=default").once();
        let store = store.kind(self.kind).api_version(&self.api_version);
        wait_for(self.kind, || Scene::synced(store.clone()).store.health().faults.is_empty());
    }

    pub fn undefine(&self) {
        self.cluster.admin.undefine(&format!("{}s.{}.test", self.kind.to_lowercase(), self.name));
    }

    pub fn collection(&self) -> String {
        let Self { api_version, name, kind, .. } = self;
        let root = if api_version == "v1" { "api" } else { "apis" };
        format!("/{root}/{api_version}/namespaces/{name}/{}s", kind.to_lowercase())
    }

    /// An object whose `data` is `{v: value}`.
    pub fn add(&self, name: &str, value: u32) {
        self.add_with(json!({"metadata": {"name": name}, "data": {"v": value.to_string()}}));
    }

    pub fn add_with(&self, mut object: Value) {
        (object["apiVersion"], object["kind"]) = (json!(self.api_version), json!(self.kind));
        self.cluster.admin.create(&self.collection(), &object);
    }

    pub fn set(&self, name: &str, value: u32) {
        self.patch(name, json!({"data": {"v": value.to_string()}}));
    }

    pub fn patch(&self, name: &str, patch: Value) -> Value {
        self.cluster.admin.patch(&format!("{}/{name}", self.collection()), &patch)
    }

    pub fn delete(&self, name: &str) {
        self.cluster.admin.delete(&format!("{}/{name}", self.collection()));
    }

    /// Writes the space's kubeconfig, which goes through its proxy.
    pub fn kubeconfig(&self, user: Value) -> PathBuf {
        self.files.write("config", self.cluster.kubeconfig(self.proxy.address(), user).to_string())
    }

    /// A store of the space's objects.
    pub fn builder_as(&self, user: Value) -> StoreBuilder {
        builder(&self.kubeconfig(user), &format!("ns={}", self.name)).kind(self.kind)
    }

    pub fn builder(&self) -> StoreBuilder {
        self.builder_as(json!({"token": ADMIN_TOKEN}))
    }

    #[track_caller]
    pub fn watch(&self) -> Scene {
        Scene::synced(self.builder())
    }

    /// A user with the space's name and a client certificate, in files beside the kubeconfig.
    pub fn own_user(&self) -> Value {
        let identity = self.cluster.authority.issue(self.name);
        self.files.write("user.crt", identity.certificate);
        self.files.write("user.key", identity.key);
        json!({"client-certificate": "user.crt", "client-key": "user.key"})
    }

    /// Gives the space's own user these of `list` and `watch` by a Role, and takes the others.
    pub fn allow(&self, verbs: &[&str]) {
        let (admin, name) = (&self.cluster.admin, self.name);
        let rbac = format!("/apis/rbac.authorization.k8s.io/v1/namespaces/{name}");
        if admin
            .send("POST", &format!("{rbac}/roles"), Some(&json!({"metadata": {"name": name}})))
            .is_ok()
        {
            let binding = json!({"metadata": {"name": name},
                "roleRef": {"kind": "Role", "name": name},
                "subjects": [{"kind": "User", "name": name}]});
            admin.create(&format!("{rbac}/rolebindings"), &binding);
        }
        let rule = |verb| json!({"apiGroups": [""], "resources": ["configmaps"], "verbs": [verb]});
        let rules: Vec<_> = verbs.iter().map(rule).collect();
        admin.patch(&format!("{rbac}/roles/{name}"), &json!({"rules": rules}));

        let may = |verb| {
            let what = json!({"namespace": name, "resource": "configmaps", "verb": verb});
            let review = json!({"spec": {"user": name, "resourceAttributes": what}});
            let path = "/apis/authorization.k8s.io/v1/subjectaccessreviews";
            admin.create(path, &review)["status"]["allowed"] == true
        };
        wait_for("the Role", || ["list", "watch"].iter().all(|v| may(v) == verbs.contains(v)));
    }

    /// How many lists and watches of the space have reached the server with `text` in their URL.
    pub fn requests(&self, text: &str) -> usize {
        self.cluster.requests(&self.collection()).iter().filter(|url| url.contains(text)).count()
    }

    /// Streaming lists, tried or made, and pages.
    pub fn lists(&self) -> usize {
        self.requests("sendInitialEvents") + self.requests("limit=500")
    }
}
