//! A real kube-apiserver with its etcd. No controllers run, so use fresh names.

mod client;
mod etcd;

use std::fs;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::Command;

pub use client::{Client, definition};
use serde_json::{Value, json};

use self::etcd::Etcd;
use crate::{Authority, Package, Port, Scratch, Server, output_of};

const SERVER: Package = Package { name: "kubernetes-server", version: "1.34.3" };
const CLIENT: Package = Package { name: "kubernetes-client", version: "1.34.3" };

/// The token of a user who may do anything.
pub const ADMIN_TOKEN: &str = "admin-token";
/// The token of the user `nobody`, who has no rights.
pub const NOBODY_TOKEN: &str = "nobody-token";

const FLAGS: &str = "--bind-address=127.0.0.1 --advertise-address=127.0.0.1 \
    --endpoint-reconciler-type=none --service-cluster-ip-range=10.0.0.0/24 \
    --tls-cert-file=tls.crt --tls-private-key-file=tls.key --client-ca-file=ca.crt \
    --token-auth-file=tokens.csv --authorization-mode=RBAC --service-account-issuer=liveconf \
    --service-account-key-file=tls.crt --service-account-signing-key-file=tls.key \
    --audit-policy-file=audit.json --audit-log-path=audit.log";

/// A running cluster.
pub struct Cluster {
    /// Reads and writes objects as the administrator.
    pub admin: Client,
    /// Signs client certificates, whose name is the user.
    pub authority: Authority,
    server: Server,
    etcd: Etcd,
    port: Port,
    // Last, so that the servers end before their files go.
    scratch: Scratch,
}

impl Cluster {
    /// Starts one, with extra flags for kube-apiserver.
    ///
    /// With this etcd, streaming lists and 410 by compaction need `--watch-cache=false`.
    pub fn start(flags: &[&str]) -> Self {
        let (scratch, authority, port) =
            (Scratch::default(), Authority::default(), Port::reserve());
        let identity = authority.issue("kube-apiserver");
        scratch.write("ca.crt", authority.certificate());
        scratch.write("tls.crt", identity.certificate);
        scratch.write("tls.key", identity.key);
        let tokens = format!("{ADMIN_TOKEN},admin,1,system:masters\n{NOBODY_TOKEN},nobody,2\n");
        scratch.write("tokens.csv", tokens);
        let audit = json!({"apiVersion": "audit.k8s.io/v1", "kind": "Policy",
            "omitStages": ["ResponseStarted", "ResponseComplete"],
            "rules": [{"level": "None", "users": ["system:apiserver"]},
                      {"level": "Metadata", "verbs": ["list", "watch"]},
                      {"level": "Metadata", "verbs": ["get"],
                       "resources": [{"group": "apiextensions.k8s.io"}]}]});
        scratch.write("audit.json", audit.to_string());

        let etcd = Etcd::start(&scratch);
        let storage = format!("--etcd-servers={}", etcd.url());
        let listen = format!("--secure-port={}", port.address().port());
        let flags = FLAGS.split_whitespace().chain([&*storage, &*listen]).chain(flags.to_vec());
        let server = Server::new(&SERVER.program("kube-apiserver"), flags, &scratch);
        let admin = Client::new(port.address(), &authority.certificate(), ADMIN_TOKEN);
        let cluster = Self { admin, authority, server, etcd, port, scratch };
        cluster.revive();
        cluster
    }

    /// Where the API server listens.
    pub fn address(&self) -> SocketAddr {
        self.port.address()
    }

    /// The API server's process id.
    pub fn pid(&self) -> u32 {
        self.server.pid()
    }

    /// Kills the API server. etcd keeps running.
    pub fn kill(&self) {
        self.server.kill();
    }

    /// Starts the API server if it was killed, and waits until it is ready.
    pub fn revive(&self) {
        self.server.start(|| self.admin.send("GET", "/readyz", None).is_ok());
    }

    /// Kills and revives the API server.
    pub fn restart(&self) {
        self.kill();
        self.revive();
    }

    /// Drops all of etcd's history.
    pub fn compact(&self) {
        self.etcd.compact();
    }

    /// Saves etcd's state for [`Self::restore`].
    pub fn back_up(&self) {
        self.etcd.back_up();
    }

    /// Restarts the cluster from the backup, so that its versions go backwards.
    pub fn restore(&self) {
        self.kill();
        self.etcd.restore();
        self.revive();
    }

    /// A kubeconfig for `user`, such as `{"token": …}`, that reaches the cluster at `address`.
    pub fn kubeconfig(&self, address: SocketAddr, user: Value) -> Value {
        let cluster = json!({"server": format!("https://{address}"),
            "certificate-authority": self.scratch.path("ca.crt")});
        json!({"apiVersion": "v1", "kind": "Config", "current-context": "test",
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": user}]})
    }

    /// A new kubeconfig file that uses `token` and reaches the cluster at `address`.
    pub fn kubeconfig_file(&self, address: SocketAddr, token: &str) -> PathBuf {
        let kubeconfig = self.kubeconfig(address, json!({"token": token}));
        self.scratch.write(&format!("kubeconfig-{}", fastrand::u64(..)), kubeconfig.to_string())
    }

    /// A kubeconfig file with every right.
    pub fn admin_kubeconfig(&self) -> PathBuf {
        self.kubeconfig_file(self.address(), ADMIN_TOKEN)
    }

    /// A kubeconfig file with no rights.
    pub fn nobody_kubeconfig(&self) -> PathBuf {
        self.kubeconfig_file(self.address(), NOBODY_TOKEN)
    }

    /// What kubectl prints when the administrator runs it.
    pub fn kubectl(&self, arguments: &[&str]) -> String {
        let mut command = Command::new(CLIENT.program("kubectl"));
        command.env_clear().env("HOME", self.scratch.path(""));
        output_of(command.arg("--kubeconfig").arg(self.admin_kubeconfig()).args(arguments))
    }

    /// The URL of each list, watch and read of a CRD that holds `text`, oldest first.
    pub fn requests(&self, text: &str) -> Vec<String> {
        let log = fs::read_to_string(self.scratch.path("audit.log")).unwrap_or_default();
        // The last line may be half written.
        let events = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        let urls = events.filter_map(|event| event["requestURI"].as_str().map(String::from));
        urls.filter(|url| url.contains(text)).collect()
    }
}
