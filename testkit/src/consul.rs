//! A real Consul server, called `n1`, in the datacenter `dc1`.

use std::net::SocketAddr;
use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::{Authority, Http, Package, Port, Scratch, Server};

const PACKAGE: Package = Package { name: "consul", version: "1.7.3" };
const ESCAPED_IN_KEYS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/');
/// Consul refuses a longer transaction.
const MOST_OPERATIONS: usize = 64;

/// The token that may do anything, when ACLs are on.
pub const ROOT_TOKEN: &str = "root";

/// How to run it. The default is a development server with nothing switched on.
#[derive(Clone, Default)]
pub struct Options {
    /// Keeps data across restarts and sends compact JSON, as in production. It starts slower.
    pub durable: bool,
    /// Denies whatever a token does not allow.
    pub acls: bool,
    /// Also serves HTTPS and HTTP/2, at [`Consul::tls_address`].
    pub tls: bool,
    /// Also serves at [`Consul::socket`].
    pub socket: bool,
    /// Runs Connect's certificate authority.
    pub connect: bool,
    /// Makes it a second server, `n2`, of the cluster whose [`Consul::gossip_address`] this is.
    pub join: Option<SocketAddr>,
    /// More configuration, such as `limits { http_max_conns_per_client = 20 }`. It wins.
    pub hcl: String,
}

/// A running server.
pub struct Consul {
    /// Makes any request, with [`ROOT_TOKEN`]. It holds one of the connections that Consul allows.
    pub admin: Http,
    /// Signs the server's certificate, and those of clients.
    pub authority: Authority,
    server: Server,
    /// HTTP, HTTPS, RPC and gossip.
    ports: [Port; 4],
    // Last, so that the server ends before its files go.
    scratch: Scratch,
}

impl Consul {
    /// Starts one.
    pub fn start(options: Options) -> Self {
        let (scratch, authority) = (Scratch::default(), Authority::default());
        let ports = [(); 4].map(|()| Port::reserve());
        let [http, https, rpc, gossip] = ports.each_ref().map(|port| port.address().port());
        let identity = authority.issue("consul");
        scratch.write("ca.crt", authority.certificate());
        scratch.write("tls.crt", identity.certificate);
        scratch.write("tls.key", identity.key);

        let mut config = json!({"node_name": "n1", "bind_addr": "127.0.0.1",
            "client_addr": "127.0.0.1", "log_level": "info", "disable_update_check": true,
            "connect": {"enabled": options.connect}, "performance": {"raft_multiplier": 1},
            "ports": {"http": http, "server": rpc, "serf_lan": gossip,
                "serf_wan": -1, "dns": -1, "grpc": -1}});
        if options.acls {
            config["primary_datacenter"] = json!("dc1");
            config["acl"] = json!({"enabled": true, "default_policy": "deny",
                "tokens": {"master": ROOT_TOKEN, "agent": ROOT_TOKEN}});
        }
        if options.tls {
            config["ports"]["https"] = json!(https);
            config["ca_file"] = json!("ca.crt");
            config["cert_file"] = json!("tls.crt");
            config["key_file"] = json!("tls.key");
        }
        if options.socket {
            let socket = scratch.path("consul.sock");
            config["addresses"] = json!({"http": format!("127.0.0.1 unix://{}", socket.display())});
        }
        if let Some(other) = options.join {
            config["node_name"] = json!("n2");
            config["retry_join"] = json!([other.to_string()]);
        }
        scratch.write("config/1.json", config.to_string());
        scratch.write("config/2.hcl", options.hcl);

        let mode = match (options.join, options.durable) {
            (Some(_), _) => "-server -data-dir=data",
            (None, true) => "-server -bootstrap -data-dir=data",
            (None, false) => "-dev",
        };
        let flags = ["agent", "-config-dir=config"].into_iter().chain(mode.split(' '));
        let server = Server::new(&PACKAGE.program("consul"), flags, &scratch);
        let admin = Http::new(format!("http://{}", ports[0].address()), None, ROOT_TOKEN);
        let consul = Self { admin, authority, server, ports, scratch };
        consul.revive();
        consul
    }

    /// Where it serves HTTP.
    pub fn address(&self) -> SocketAddr {
        self.ports[0].address()
    }

    /// Where it serves HTTPS, if asked to.
    pub fn tls_address(&self) -> SocketAddr {
        self.ports[1].address()
    }

    /// Where other agents join it.
    pub fn gossip_address(&self) -> SocketAddr {
        self.ports[3].address()
    }

    /// A file with the certificate of [`Self::authority`].
    pub fn authority_file(&self) -> PathBuf {
        self.scratch.path("ca.crt")
    }

    /// Its Unix socket, if it was asked for one.
    pub fn socket(&self) -> PathBuf {
        self.scratch.path("consul.sock")
    }

    /// The running process's id.
    pub fn pid(&self) -> u32 {
        self.server.pid()
    }

    /// Kills it.
    pub fn kill(&self) {
        self.server.kill();
    }

    /// Starts it if it was killed, and waits until it leads and has registered itself.
    pub fn revive(&self) {
        self.server.start(|| {
            let own = self.admin.send("GET", "/v1/health/service/consul?consistent", None);
            own.is_ok_and(|instances| instances.get(0).is_some())
        });
    }

    /// Kills and revives it, on the same ports. Unless it is durable, its data and index are lost.
    pub fn restart(&self) {
        self.kill();
        self.revive();
    }

    /// Reads a path of the API, such as `/v1/catalog/nodes`.
    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.admin.send("GET", path, None).unwrap()
    }

    /// Writes to a path of the API.
    #[track_caller]
    pub fn put(&self, path: &str, body: &Value) -> Value {
        self.admin.send("PUT", path, Some(body)).unwrap()
    }

    /// Sets a key.
    #[track_caller]
    pub fn put_key(&self, key: &str, value: impl AsRef<[u8]>) {
        self.admin.request("PUT", &key_path(key), value.as_ref()).unwrap().json().unwrap();
    }

    /// Sets many keys, by [`Self::transact`].
    #[track_caller]
    pub fn put_keys(&self, pairs: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<[u8]>)>) {
        self.transact(pairs.into_iter().map(|(key, value)| {
            let value = BASE64_STANDARD.encode(value);
            json!({"KV": {"Verb": "set", "Key": key.as_ref(), "Value": value}})
        }));
    }

    /// Deletes a key.
    #[track_caller]
    pub fn delete_key(&self, key: &str) {
        self.admin.send("DELETE", &key_path(key), None).unwrap();
    }

    /// Deletes every key that starts with `prefix`.
    #[track_caller]
    pub fn delete_tree(&self, prefix: &str) {
        self.admin.send("DELETE", &format!("{}?recurse", key_path(prefix)), None).unwrap();
    }

    /// Applies operations in the form of `/v1/txn`. Each 64 of them are one transaction.
    #[track_caller]
    pub fn transact(&self, operations: impl IntoIterator<Item = Value>) {
        for batch in Vec::from_iter(operations).chunks(MOST_OPERATIONS) {
            self.put("/v1/txn", &json!(batch));
        }
    }

    /// Adds or replaces an [`instance`], or anything else in the form of `/v1/catalog/register`.
    #[track_caller]
    pub fn register(&self, registration: &Value) {
        self.put("/v1/catalog/register", registration);
    }

    /// Removes a service instance from a node.
    #[track_caller]
    pub fn deregister(&self, node: &str, id: &str) {
        self.put("/v1/catalog/deregister", &json!({"Node": node, "ServiceID": id}));
    }

    /// Makes a policy, and gives its id.
    #[track_caller]
    pub fn create_policy(&self, rules: &str) -> String {
        let policy = json!({"Name": format!("policy-{}", fastrand::u64(..)), "Rules": rules});
        self.put("/v1/acl/policy", &policy)["ID"].as_str().unwrap().into()
    }

    /// Makes a token with a policy of its own, from rules like `key_prefix "" { policy = "read" }`.
    #[track_caller]
    pub fn create_token(&self, rules: &str) -> Token {
        let policy = self.create_policy(rules);
        let token = self.put("/v1/acl/token", &json!({"Policies": [{"ID": policy}]}));
        let [secret, accessor] = ["SecretID", "AccessorID"].map(|id| token[id].as_str().unwrap());
        Token { secret: secret.into(), accessor: accessor.into(), policy }
    }

    /// Replaces what a token may do.
    #[track_caller]
    pub fn set_rules(&self, token: &Token, rules: &str) {
        let path = format!("/v1/acl/policy/{}", token.policy);
        self.put(&path, &json!({"Name": self.get(&path)["Name"], "Rules": rules}));
    }

    /// Deletes a token.
    #[track_caller]
    pub fn revoke(&self, token: &Token) {
        self.admin.send("DELETE", &format!("/v1/acl/token/{}", token.accessor), None).unwrap();
    }
}

/// An ACL token.
pub struct Token {
    /// What a client presents.
    pub secret: String,
    /// Its id in the API.
    pub accessor: String,
    /// The id of its policy.
    pub policy: String,
}

/// A registration of `service` on `node`, with the id `service` and one check, whose `status` is
/// `passing`, `warning` or `critical`. Consul probes nothing that is registered so.
pub fn instance(service: &str, node: &str, port: u16, status: &str) -> Value {
    json!({"Node": node, "Address": "127.0.0.1",
        "Service": {"ID": service, "Service": service, "Port": port},
        "Check": {"CheckID": format!("service:{service}"), "Name": "health",
            "ServiceID": service, "Status": status}})
}

fn key_path(key: &str) -> String {
    format!("/v1/kv/{}", utf8_percent_encode(key, ESCAPED_IN_KEYS))
}
