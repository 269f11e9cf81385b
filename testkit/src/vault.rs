//! A real Vault in development mode: in memory, unsealed, with KV version 2 at `secret/`.

use std::net::SocketAddr;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::{Http, Package, Port, Scratch, Server, wait_for};

const PACKAGE: Package = Package { name: "vault", version: "2.0.1" };

/// The token that may do anything.
pub const ROOT_TOKEN: &str = "root";

/// The `vault` program, which is also the agent.
pub fn program() -> PathBuf {
    PACKAGE.program("vault")
}

/// A running server.
pub struct Vault {
    /// Makes any request, with [`ROOT_TOKEN`].
    pub admin: Http,
    server: Server,
    /// The API's, and the next one, which Vault takes for its cluster.
    ports: [Port; 2],
    // Last, so that the server ends before its files go.
    scratch: Scratch,
}

impl Vault {
    /// Starts one, with extra flags for `vault server`.
    pub fn start(flags: &[&str]) -> Self {
        let (scratch, ports) = (Scratch::default(), Port::reserve_pair());
        let address = ports[0].address();
        let listen = format!("-dev-listen-address={address}");
        let token = format!("-dev-root-token-id={ROOT_TOKEN}");
        let fixed = ["server", "-dev", "-dev-no-store-token", &listen, &token];
        let server = Server::new(&program(), fixed.iter().chain(flags), &scratch);
        let admin = Http::new(format!("http://{address}"), None, ROOT_TOKEN);
        // The mount answers 400 while it sets itself up.
        server.start(|| {
            let config = || admin.request("GET", "/v1/secret/config", &[]);
            admin.send("GET", "/v1/sys/mounts/secret", None).is_ok()
                && config().is_ok_and(|answer| matches!(answer.status, 200 | 404))
        });
        Self { admin, server, ports, scratch }
    }

    /// Writes to a path below `/v1/`, and gives the reply.
    #[track_caller]
    pub fn put(&self, path: &str, body: &Value) -> Value {
        self.admin.send("PUT", &format!("/v1/{path}"), Some(body)).unwrap()
    }

    /// Mounts a KV engine of version 1 or 2, and waits until it serves.
    pub fn mount_kv(&self, path: &str, version: u8) {
        let options = json!({"version": version.to_string()});
        self.put(&format!("sys/mounts/{path}"), &json!({"type": "kv", "options": options}));
        let config = || self.admin.request("GET", &format!("/v1/{path}/config"), &[]);
        wait_for("the mount", || config().is_ok_and(|answer| matches!(answer.status, 200 | 404)));
    }

    /// Mounts a CA at `pki/`, whose role `any` issues for any name.
    pub fn mount_pki(&self) {
        self.put("sys/mounts/pki", &json!({"type": "pki"}));
        self.put(
            "pki/root/generate/internal",
            &json!({"common_name": "root", "key_type": "ec", "ttl": "700h"}),
        );
        self.put("pki/roles/any", &json!({"allow_any_name": true, "key_type": "ec"}));
    }

    /// Makes a token from the fields of `auth/token/create`.
    pub fn token(&self, fields: &Value) -> String {
        self.put("auth/token/create", fields)["auth"]["client_token"].as_str().unwrap().into()
    }

    /// Makes it answer 503 until it is unsealed.
    pub fn seal(&self) {
        self.put("sys/seal", &json!({}));
    }

    /// Unseals it with the key that it logged at its start.
    pub fn unseal(&self) {
        let log = std::fs::read_to_string(self.scratch.path("vault.log")).unwrap();
        let key = log.lines().find_map(|line| line.split_once("Unseal Key: ")).unwrap().1;
        self.put("sys/unseal", &json!({"key": key.split(char::is_control).next()}));
    }

    /// The running process's id.
    pub fn pid(&self) -> u32 {
        self.server.pid()
    }

    /// Where it serves HTTP.
    pub fn address(&self) -> SocketAddr {
        self.ports[0].address()
    }
}
