//! A store, and what its consumer sees.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use liveconf_core::{
    Change, Error, Fault, FaultCode, Registry, Resource, Snapshot, Status, Store, StoreBuilder,
    Watcher, json,
};
use liveconf_testkit::{PATIENCE, wait_for};
use parking_lot::Mutex;

/// Every URL names its kubeconfig, so that no test can reach a developer's own cluster.
pub fn builder(kubeconfig: &Path, query: &str) -> StoreBuilder {
    assert!(kubeconfig.is_absolute());
    Store::builder(format!("k8s://{}?{query}", kubeconfig.display()))
}

pub fn open(builder: StoreBuilder) -> Result<Store, Error> {
    builder.open(&Registry::new().link(&liveconf_plugin_k8s::PLUGIN))
}

/// Why a store cannot be opened.
#[track_caller]
pub fn refusal(builder: StoreBuilder) -> String {
    open(builder).expect_err("it opened").to_string()
}

/// Each resource's name, with its `data.v`.
pub fn values(snapshot: &Snapshot) -> BTreeMap<String, String> {
    snapshot.iter().map(|resource| (resource.name().into(), value(resource).into())).collect()
}

fn value(resource: &Resource) -> &str {
    json::at_path(resource.body(), "data.v").unwrap_or("none").trim_matches('"')
}

pub struct Scene {
    pub store: Store,
    pub watcher: Watcher,
    pub log: Arc<Mutex<String>>,
}

impl Scene {
    /// Its watcher may or may not see the first load.
    pub fn opening(builder: StoreBuilder) -> Self {
        let log = Arc::new(Mutex::new(String::new()));
        let lines = log.clone();
        let store =
            open(builder.logger(move |line| *lines.lock() += &format!("{}\n", line.args())));
        let store = store.unwrap();
        Self { watcher: store.watch().1, store, log }
    }

    /// Its watcher sees what follows the first load.
    #[track_caller]
    pub fn synced(builder: StoreBuilder) -> Self {
        let mut scene = Self::opening(builder);
        scene.store.wait_for_sync(PATIENCE).unwrap();
        scene.watcher = scene.store.watch().1;
        scene
    }

    /// The data, as `name=v name=v`.
    pub fn summary(&self) -> String {
        let values = values(&self.store.snapshot());
        values.iter().map(|(name, v)| format!("{name}={v}")).collect::<Vec<_>>().join(" ")
    }

    /// The next update that changes data, as `+name=v ~name=v -name`.
    #[track_caller]
    pub fn next(&self) -> String {
        loop {
            let Ok(update) = self.watcher.recv_timeout(PATIENCE) else {
                panic!("no change came: {:?}", self.store.health());
            };
            let changes = update.changes().iter().map(|change| match (change, change.key().name) {
                (Change::Added(new), name) => format!("+{name}={}", value(new)),
                (Change::Updated { new, .. }, name) => format!("~{name}={}", value(new)),
                (Change::Deleted(_), name) => format!("-{name}"),
            });
            if !update.changes().is_empty() {
                return changes.collect::<Vec<_>>().join(" ");
            }
        }
    }

    /// Checks what the next updates hold, however they are split and ordered.
    #[track_caller]
    pub fn expect(&self, expected: &str) {
        let (mut seen, mut expected) = (Vec::new(), expected.split(' ').collect::<Vec<_>>());
        while seen.len() < expected.len() {
            seen.extend(self.next().split(' ').map(String::from));
        }
        seen.sort();
        expected.sort_unstable();
        assert_eq!(seen, expected);
    }

    /// Waits for a fault whose message holds `text`.
    #[track_caller]
    pub fn fault(&self, code: FaultCode, text: &str) -> Fault {
        let (mut health, changes) = self.store.watch_health();
        let deadline = Instant::now() + PATIENCE;
        loop {
            let fits = |fault: &&Fault| fault.code == code && fault.to_string().contains(text);
            if let Some(fault) = health.faults.iter().find(fits) {
                return fault.clone();
            }
            match changes.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(update) => health = update.snapshot().health(),
                Err(_) => panic!("no {code:?} fault says {text:?}: {health:?}"),
            }
        }
    }

    pub fn status(&self) -> Status {
        self.store.health().status
    }

    #[track_caller]
    pub fn wait_until_healthy(&self) {
        wait_for("the faults to clear", || {
            let health = self.store.health();
            health.status == Status::Live && health.faults.is_empty()
        });
    }
}
