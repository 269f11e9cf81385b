//! A real server for each backend, behind a proxy.

use std::fs;
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::thread;

use liveconf_testkit::consul::{self, Consul};
use liveconf_testkit::kubernetes::Cluster;
use liveconf_testkit::nomad::{self, Nomad};
use liveconf_testkit::vault::Vault;
use liveconf_testkit::{Port, Proxy, Scratch, Server};
use serde_json::json;

use crate::LIVECONF;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Backend {
    Files,
    Mcp,
    Kubernetes,
    Consul,
    Vault,
    Nomad,
}

impl Backend {
    pub const ALL: [Self; 6] =
        [Self::Files, Self::Mcp, Self::Kubernetes, Self::Consul, Self::Vault, Self::Nomad];

    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

pub struct Servers {
    pub cluster: Cluster,
    consul: Consul,
    vault: Vault,
    nomad: Nomad,
    mcp: Server,
    mcp_port: Port,
    proxies: [(Backend, Proxy); 5],
    scratch: Scratch,
}

impl Servers {
    pub fn start() -> Self {
        let (cluster, consul, vault, nomad) = thread::scope(|scope| {
            let durable = consul::Options { durable: true, ..Default::default() };
            let consul = scope.spawn(|| Consul::start(durable));
            let vault = scope.spawn(|| Vault::start(&[]));
            let nomad = scope.spawn(|| Nomad::start(nomad::Options::default()));
            (
                Cluster::start(&[]),
                consul.join().unwrap(),
                vault.join().unwrap(),
                nomad.join().unwrap(),
            )
        });
        cluster.admin.create_namespace("soak");
        let (scratch, mcp_port) = (Scratch::default(), Port::reserve());
        for backend in [Backend::Files, Backend::Mcp] {
            fs::create_dir(scratch.path(backend.name())).unwrap();
        }
        let arguments = ["serve", "./mcp", "--listen", &mcp_port.address().to_string()];
        let mcp = Server::new(Path::new(LIVECONF), arguments, &scratch);
        let proxies = [
            (Backend::Mcp, mcp_port.address()),
            (Backend::Kubernetes, cluster.address()),
            (Backend::Consul, consul.address()),
            (Backend::Vault, vault.address()),
            (Backend::Nomad, nomad.address()),
        ]
        .map(|(backend, address)| (backend, Proxy::to(address)));
        let servers = Self { cluster, consul, vault, nomad, mcp, mcp_port, proxies, scratch };
        servers.revive(Backend::Mcp);
        servers
    }

    /// What liveconf reaches it through. Files have none.
    pub fn proxy(&self, backend: Backend) -> Option<&Proxy> {
        self.proxies.iter().find(|(owner, _)| *owner == backend).map(|(_, proxy)| proxy)
    }

    pub fn pid(&self, backend: Backend) -> Option<u32> {
        match backend {
            Backend::Files => None,
            Backend::Mcp => Some(self.mcp.pid()),
            Backend::Kubernetes => Some(self.cluster.pid()),
            Backend::Consul => Some(self.consul.pid()),
            Backend::Vault => Some(self.vault.pid()),
            Backend::Nomad => Some(self.nomad.pid()),
        }
    }

    pub fn folder(&self, backend: Backend) -> PathBuf {
        self.scratch.path(backend.name())
    }

    /// Takes it away, with its data kept.
    pub fn kill(&self, backend: Backend) {
        match backend {
            Backend::Files => fs::rename(self.folder(backend), self.scratch.path("away")).unwrap(),
            Backend::Mcp => self.mcp.kill(),
            Backend::Kubernetes => self.cluster.kill(),
            Backend::Consul => self.consul.kill(),
            // Its data is in memory.
            Backend::Vault => self.vault.seal(),
            Backend::Nomad => self.nomad.kill(),
        }
    }

    pub fn revive(&self, backend: Backend) {
        match backend {
            Backend::Files => fs::rename(self.scratch.path("away"), self.folder(backend)).unwrap(),
            Backend::Mcp => self.mcp.start(|| TcpStream::connect(self.mcp_port.address()).is_ok()),
            Backend::Kubernetes => self.cluster.revive(),
            Backend::Consul => self.consul.revive(),
            Backend::Vault => self.vault.unseal(),
            Backend::Nomad => self.nomad.resume(),
        }
    }

    /// Sets an item. It fails while a server that was hurt finds its feet.
    pub fn put(&self, backend: Backend, name: &str, value: u64) -> Result<(), String> {
        let data = json!({"name": name, "value": value.to_string()});
        let (path, metadata) = (self.place(backend, name), json!({"name": name}));
        match backend {
            Backend::Files | Backend::Mcp => {
                let document = json!({"kind": "item", "metadata": metadata, "spec": data});
                // Some editors save in place, and some by renaming.
                match value % 2 {
                    0 => fs::write(self.scratch.path(&path), document.to_string()).unwrap(),
                    _ => drop(self.scratch.write(&path, document.to_string())),
                }
                return Ok(());
            }
            Backend::Kubernetes => {
                let (admin, object) =
                    (&self.cluster.admin, json!({"metadata": metadata, "data": data}));
                let create = |_| admin.send("POST", &self.place(backend, ""), Some(&object));
                admin.send("PUT", &path, Some(&object)).or_else(create)
            }
            Backend::Consul => self.consul.admin.send("PUT", &path, Some(&data)),
            Backend::Vault => self.vault.admin.send("PUT", &path, Some(&json!({"data": data}))),
            Backend::Nomad => self.nomad.admin.send("PUT", &path, Some(&json!({"Items": data}))),
        }
        .map(drop)
    }

    /// Removes an item that was put.
    pub fn remove(&self, backend: Backend, name: &str) -> Result<(), String> {
        let path = self.place(backend, name);
        match backend {
            Backend::Files | Backend::Mcp => {
                return fs::remove_file(self.scratch.path(path)).map_err(|error| error.to_string());
            }
            Backend::Kubernetes => self.cluster.admin.send("DELETE", &path, None),
            Backend::Consul => self.consul.admin.send("DELETE", &path, None),
            Backend::Vault => {
                self.vault.admin.send("DELETE", &path.replace("data", "metadata"), None)
            }
            Backend::Nomad => self.nomad.admin.send("DELETE", &path, None),
        }
        .map(drop)
        .or_else(|error| if error.starts_with("404") { Ok(()) } else { Err(error) })
    }

    fn place(&self, backend: Backend, name: &str) -> String {
        match backend {
            Backend::Files | Backend::Mcp => format!("{}/{name}.json", backend.name()),
            Backend::Kubernetes => format!("/api/v1/namespaces/soak/configmaps/{name}"),
            Backend::Consul => format!("/v1/kv/soak/{name}"),
            Backend::Vault => format!("/v1/secret/data/soak/{name}"),
            Backend::Nomad => format!("/v1/var/soak/{name}"),
        }
    }
}
