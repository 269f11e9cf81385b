//! A server of a source that the test controls, and stores that follow it.

use std::net::{SocketAddr, TcpStream};
use std::sync::Arc;

use liveconf_core::{Change, Registry, Selector, Snapshot, Status, Store, Watcher, memory};
use liveconf_serve::{Options, Server};
use liveconf_testkit::{PATIENCE, wait_for};
use parking_lot::Mutex;

pub const SCHEMES: [&str; 2] = ["mcp", "xds"];

pub struct Served {
    pub source: memory::Source,
    pub server: Server,
    log: Arc<Mutex<Vec<String>>>,
    _store: Store,
}

impl Served {
    /// Serves every kind.
    pub fn new(yaml: &str) -> Self {
        Self::with(source_of(yaml), &[], any_port())
    }

    /// Serves the kinds that are named, or with none every kind.
    pub fn with(source: memory::Source, kinds: &[&str], options: Options) -> Self {
        let registry = Registry::new().register("memory", source.opener());
        let store = open(&registry, "memory://", kinds);
        Self { source, ..Self::of_store(store, options) }
    }

    pub fn of_store(store: Store, options: Options) -> Self {
        let log = Arc::<Mutex<Vec<String>>>::default();
        let lines = log.clone();
        let options = options.logger(move |record| lines.lock().push(record.args().to_string()));
        let server = Server::start(&store, options).unwrap();
        Self { source: memory::Source::new(), server, log, _store: store }
    }

    pub fn address(&self) -> SocketAddr {
        self.server.address()
    }

    /// Waits until its port is free. A child of another test holds a copy until it has started.
    pub fn stop(self) {
        let address = self.address();
        drop(self);
        wait_for("the port to close", || TcpStream::connect(address).is_err());
    }

    pub fn apply(&self, yaml: &str) {
        self.source.apply(yaml).unwrap();
    }

    pub fn client(&self, scheme: &str, kinds: &[&str]) -> Store {
        store_of(&format!("{scheme}://{}", self.address()), kinds)
    }

    pub fn log(&self) -> String {
        self.log.lock().join("\n")
    }

    #[track_caller]
    pub fn wait_for_log(&self, text: &str) {
        wait_for(text, || self.log().contains(text));
    }
}

pub fn any_port() -> Options {
    Options::new("127.0.0.1:0".parse().unwrap())
}

pub fn source_of(yaml: &str) -> memory::Source {
    let source = memory::Source::new();
    source.apply(yaml).unwrap();
    source
}

pub fn store_of(url: &str, kinds: &[&str]) -> Store {
    open(&liveconf_bundled::registry(), url, kinds)
}

fn open(registry: &Registry, url: &str, kinds: &[&str]) -> Store {
    let selectors = if kinds.is_empty() { &[""] } else { kinds }.iter().copied();
    Store::builder(url).select(selectors.map(Selector::kind)).open(registry).unwrap()
}

#[track_caller]
pub fn synced(store: &Store) -> Snapshot {
    store.wait_for_sync(PATIENCE).unwrap()
}

#[track_caller]
pub fn wait_for_status(store: &Store, status: Status) {
    wait_for(&format!("a store to be {status}"), || store.health().status == status);
}

/// The changes of the next update that has any, as `+key`, `~key` and `-key`.
#[track_caller]
pub fn next_changes(watcher: &Watcher) -> Vec<String> {
    let written = |change: &Change| match change {
        Change::Added(new) => format!("+{}", new.key()),
        Change::Updated { new, .. } => format!("~{}", new.key()),
        Change::Deleted(old) => format!("-{}", old.key()),
    };
    loop {
        let update = watcher.recv_timeout(PATIENCE).unwrap();
        if !update.changes().is_empty() {
            return update.changes().iter().map(written).collect();
        }
    }
}

pub fn rule(name: &str, condition: &str) -> String {
    format!(
        "---\napiVersion: config.istio.io/v1alpha2\nkind: rule\n\
         metadata: {{name: {name}, namespace: shop}}\nspec: {{match: '{condition}'}}\n"
    )
}
