//! The shared cluster, and copies of the repository in it.

use std::fs;
use std::process::Command;
use std::sync::LazyLock;

use itertools::Itertools;
use liveconf_testkit::kubernetes::Cluster;
use liveconf_testkit::{Scratch, in_repository, wait_for};
use serde_json::Value;

/// In an order that can be applied.
const FILES: [&str; 6] =
    ["access.yaml", "storage.yaml", "network.yaml", "policy.yaml", "workloads.yaml", "event.yaml"];

pub static CLUSTER: LazyLock<Cluster> = LazyLock::new(|| {
    let cluster = Cluster::start(&[]);
    install(&cluster);
    cluster
});

pub fn repository(file: &str) -> String {
    in_repository("cli/tests/drift/repository").join(file).display().to_string()
}

pub fn url() -> String {
    format!("k8s://{}", CLUSTER.admin_kubeconfig().display())
}

/// Applies the repository on the client's side.
pub fn install(cluster: &Cluster) {
    cluster.kubectl(&["apply", "--validate=false", "-f", &repository("definition.yaml")]);
    for path in ["/apis/example.com/v1/events", "/openapi/v3/apis/example.com/v1"] {
        wait_for(path, || cluster.admin.send("GET", path, None).is_ok());
    }
    cluster.kubectl(&["apply", "--validate=false", "-f", &FILES.map(repository).join(",")]);
}

/// The exit code, and stdout followed by stderr. Origins are cut down to the file's name.
pub fn diff(arguments: &[&str]) -> (i32, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_liveconf"));
    let output = command.env_clear().arg("diff").args(arguments).output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    let shortened = |line: &str| match line.split_once(" (/") {
        Some((head, origin)) => {
            format!("{head} ({})\n", origin.rsplit(['/', ':']).nth(1).unwrap())
        }
        None => format!("{line}\n"),
    };
    // A slow load says what it is waiting for.
    let lines = text.lines().filter(|line| !line.starts_with("waiting"));
    (output.status.code().unwrap(), lines.map(shortened).collect())
}

/// What the repository has in the namespace `shop`, in another namespace.
pub struct Shop {
    namespace: &'static str,
    pub files: Scratch,
}

impl Shop {
    pub fn new(namespace: &'static str, command: &str) -> Self {
        let shop = Self { namespace, files: Scratch::default() };
        // The owner keeps it from being extra to the test of the whole repository.
        let owner = serde_json::json!({"apiVersion": "v1", "kind": "Namespace", "name": "shop",
            "uid": "1", "controller": true});
        let metadata = serde_json::json!({"name": namespace, "ownerReferences": [owner]});
        CLUSTER.admin.create("/api/v1/namespaces", &serde_json::json!({"metadata": metadata}));
        let paths = FILES.map(|file| {
            let text = fs::read_to_string(repository(file)).unwrap();
            let in_shop = |document: &&str| {
                document
                    .lines()
                    .any(|line| line.starts_with("metadata:") && line.contains("namespace: shop"))
            };
            let text = text.split("---\n").filter(in_shop).join("---\n");
            shop.files
                .write(file, text.replace("namespace: shop", &format!("namespace: {namespace}")))
        });
        let paths = paths.iter().map(|path| path.display()).join(",");
        shop.kubectl(&command.split(' ').chain(["--validate=false", "-f", &paths]).collect_vec());
        shop
    }

    pub fn kubectl(&self, arguments: &[&str]) {
        CLUSTER.kubectl(&[&["-n", self.namespace], arguments].concat());
    }

    pub fn patch(&self, object: &str, patch: Value) {
        self.kubectl(&["patch", object, "-p", &patch.to_string()]);
    }

    /// Changes the first place in a file that has `old`.
    pub fn rewrite(&self, file: &str, old: &str, new: &str) {
        let text = fs::read_to_string(self.files.path(file)).unwrap();
        self.files.write(file, text.replacen(old, new, 1));
    }

    pub fn diff(&self, flags: &[&str]) -> (i32, String) {
        diff(&[&[self.files.path("").to_str().unwrap(), &url()], flags].concat())
    }
}
