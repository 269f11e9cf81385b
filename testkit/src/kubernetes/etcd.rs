//! A cluster's storage.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use parking_lot::Mutex;
use serde_json::Value;

use crate::{Http, Package, Port, Scratch, Server, output_of};

const ETCD: Package = Package { name: "etcd", version: "3.4.16" };

pub struct Etcd {
    server: Server,
    home: PathBuf,
    client: Port,
    peer: Port,
    compacting: Mutex<()>,
}

impl Etcd {
    pub fn start(scratch: &Scratch) -> Self {
        let (client, peer) = (Port::reserve(), Port::reserve());
        let own = [
            format!("--listen-client-urls={}", url(&client)),
            format!("--advertise-client-urls={}", url(&client)),
            format!("--listen-peer-urls={}", url(&peer)),
            "--heartbeat-interval=20".into(),
            "--election-timeout=200".into(),
            "--unsafe-no-fsync".into(),
        ];
        let server = Server::new(&ETCD.program("etcd"), membership(&peer).chain(own), scratch);
        let etcd =
            Self { server, home: scratch.path(""), client, peer, compacting: Mutex::default() };
        etcd.run();
        etcd
    }

    pub fn url(&self) -> String {
        url(&self.client)
    }

    pub fn compact(&self) {
        // etcd refuses to compact twice to one revision, so each turn makes its own.
        let _turn = self.compacting.lock();
        let written = output_of(self.etcdctl().args(["put", "mark", "set", "--write-out=json"]));
        let written: Value = serde_json::from_str(&written).unwrap();
        output_of(self.etcdctl().arg("compact").arg(written["header"]["revision"].to_string()));
    }

    pub fn back_up(&self) {
        output_of(self.etcdctl().args(["snapshot", "save", "backup"]));
    }

    pub fn restore(&self) {
        self.server.kill();
        fs::remove_dir_all(self.home.join("data")).unwrap();
        output_of(
            self.etcdctl().args(["snapshot", "restore", "backup"]).args(membership(&self.peer)),
        );
        self.run();
    }

    fn run(&self) {
        let http = Http::new(self.url(), None, "none");
        self.server.start(|| http.send("GET", "/health", None).is_ok());
    }

    fn etcdctl(&self) -> Command {
        let mut command = Command::new(ETCD.program("etcdctl"));
        command.env_clear().current_dir(&self.home);
        command.args(["--endpoints", &self.url(), "--dial-timeout=30s", "--command-timeout=30s"]);
        command
    }
}

fn url(port: &Port) -> String {
    format!("http://{}", port.address())
}

/// What a restore must agree on with the server.
fn membership(peer: &Port) -> impl Iterator<Item = String> {
    [
        "--data-dir=data".into(),
        format!("--initial-advertise-peer-urls={}", url(peer)),
        format!("--initial-cluster=default={}", url(peer)),
    ]
    .into_iter()
}
