//! A real Nomad server. It is never a client, which would probe cloud metadata addresses.

use std::fs;
use std::net::SocketAddr;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::{Authority, Http, Package, Port, Scratch, Server};

const PACKAGE: Package = Package { name: "nomad", version: "1.11.3" };

/// The token that may do anything.
pub const ROOT_TOKEN: &str = "2b778dd9-f5f1-6f29-b4b4-9a5fa948757a";

/// How to start a server.
#[derive(Clone, Copy, Default)]
pub struct Options {
    /// Requests need a token.
    pub acls: bool,
    /// It serves HTTPS only.
    pub tls: bool,
}

/// A running server.
pub struct Nomad {
    /// Makes any request, with [`ROOT_TOKEN`].
    pub admin: Http,
    server: Server,
    options: Options,
    /// HTTP, RPC, gossip, and one that stays closed and stands for Consul.
    ports: [Port; 4],
    // Last, so that the server ends before its files go.
    scratch: Scratch,
}

/// An ACL token.
pub struct Token {
    /// What requests carry.
    pub secret: String,
    accessor: String,
}

impl Nomad {
    /// Starts one, and waits until it takes writes.
    pub fn start(options: Options) -> Self {
        let (scratch, ports) = (Scratch::default(), [(); 4].map(|()| Port::reserve()));
        let [http, rpc, serf, closed] = ports.each_ref().map(|port| port.address().port());
        let mut config = json!({
            "data_dir": scratch.path("data"),
            "bind_addr": "127.0.0.1",
            "disable_update_check": true,
            "ports": {"http": http, "rpc": rpc, "serf": serf},
            "advertise": {"http": "127.0.0.1", "rpc": "127.0.0.1", "serf": "127.0.0.1"},
            "server": {"enabled": true, "bootstrap_expect": 1, "num_schedulers": 0, "raft_multiplier": 1},
            "client": {"enabled": false},
            "consul": {
                "address": format!("127.0.0.1:{closed}"),
                "auto_advertise": false, "server_auto_join": false, "client_auto_join": false,
            },
            "acl": {"enabled": options.acls},
        });
        let authority = options.tls.then(Authority::default);
        if let Some(authority) = &authority {
            let identity = authority.issue("nomad");
            config["tls"] = json!({
                "http": true,
                "ca_file": scratch.write("ca.pem", authority.certificate()),
                "cert_file": scratch.write("cert.pem", identity.certificate),
                "key_file": scratch.write("key.pem", identity.key),
            });
        }
        let config = scratch.write("nomad.json", config.to_string());
        let arguments = [PathBuf::from("agent"), "-config".into(), config];
        let server = Server::new(&PACKAGE.program("nomad"), arguments, &scratch);
        let url = format!("http{}://127.0.0.1:{http}", if options.tls { "s" } else { "" });
        let admin = Http::new(url, authority.map(|it| it.certificate()).as_deref(), ROOT_TOKEN);
        let nomad = Self { admin, server, options, ports, scratch };
        nomad.resume();
        nomad
    }

    /// Where it serves its API.
    pub fn address(&self) -> SocketAddr {
        self.ports[0].address()
    }

    /// The certificate that a client must trust, if it has TLS.
    pub fn authority_file(&self) -> PathBuf {
        self.scratch.path("ca.pem")
    }

    /// The running process's id.
    pub fn pid(&self) -> u32 {
        self.server.pid()
    }

    /// Kills it. Its state stays.
    pub fn kill(&self) {
        self.server.kill();
    }

    /// Starts it again after [`kill`](Self::kill).
    pub fn resume(&self) {
        self.server.start(|| {
            if self.options.acls {
                // Refused once it has been done.
                let secret = json!({"BootstrapSecret": ROOT_TOKEN});
                let _ = self.admin.send("POST", "/v1/acl/bootstrap", Some(&secret));
            }
            // This write changes nothing, and is a conflict once there is a leader and a keyring.
            let write = self.admin.request("PUT", "/v1/var/ready?cas=1", br#"{"Items":{"a":"b"}}"#);
            write.is_ok_and(|answer| answer.status == 409)
        });
    }

    /// Restarts it with no state.
    pub fn wipe(&self) {
        self.kill();
        fs::remove_dir_all(self.scratch.path("data")).unwrap();
        self.resume();
    }

    /// Writes a variable. `path` may end in a query, such as `?namespace=shop`.
    #[track_caller]
    pub fn put(&self, path: &str, items: &Value) -> Value {
        self.admin.send("PUT", &format!("/v1/var/{path}"), Some(&json!({"Items": items}))).unwrap()
    }

    /// Deletes a variable.
    #[track_caller]
    pub fn delete(&self, path: &str) {
        self.admin.send("DELETE", &format!("/v1/var/{path}"), None).unwrap();
    }

    /// Creates a namespace.
    #[track_caller]
    pub fn create_namespace(&self, name: &str) {
        self.admin.send("POST", "/v1/namespace", Some(&json!({"Name": name}))).unwrap();
    }

    /// Sets a policy to one capability on the default namespace's variables that match `paths`.
    #[track_caller]
    pub fn allow(&self, policy: &str, paths: &str, capability: &str) {
        let path = format!(r#"path "{paths}" {{ capabilities = ["{capability}"] }}"#);
        let rules = format!(r#"namespace "default" {{ variables {{ {path} }} }}"#);
        let body = json!({"Name": policy, "Rules": rules});
        self.admin.send("POST", &format!("/v1/acl/policy/{policy}"), Some(&body)).unwrap();
    }

    /// Creates a token with one policy.
    #[track_caller]
    pub fn create_token(&self, policy: &str) -> Token {
        let body = json!({"Type": "client", "Policies": [policy]});
        let token = self.admin.send("POST", "/v1/acl/token", Some(&body)).unwrap();
        let [secret, accessor] =
            ["SecretID", "AccessorID"].map(|name| token[name].as_str().unwrap().into());
        Token { secret, accessor }
    }

    /// Deletes a token.
    #[track_caller]
    pub fn revoke(&self, token: &Token) {
        self.admin.send("DELETE", &format!("/v1/acl/token/{}", token.accessor), None).unwrap();
    }
}
