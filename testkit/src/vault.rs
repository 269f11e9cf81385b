//! A real Vault in development mode: in memory, unsealed, with KV version 2 at `secret/`.

use std::net::SocketAddr;
use std::path::PathBuf;

use crate::{Http, Package, Port, Scratch, Server};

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
    _server: Server,
    /// The API's, and the next one, which Vault takes for its cluster.
    ports: [Port; 2],
    // Last, so that the server ends before its files go.
    _scratch: Scratch,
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
        Self { admin, _server: server, ports, _scratch: scratch }
    }

    /// Where it serves HTTP.
    pub fn address(&self) -> SocketAddr {
        self.ports[0].address()
    }
}
