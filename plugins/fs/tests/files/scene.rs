//! A scratch folder with a store that watches it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use liveconf_core::{
    Change, Registry, Resource, Snapshot, Store, StoreBuilder, Update, Watcher, json,
};
use tempfile::TempDir;

/// Only a failing test waits this long.
pub const TIMEOUT: Duration = Duration::from_secs(30);

/// A rule whose spec is `{v: value}`.
pub fn rule(name: &str, value: u32) -> String {
    format!("---\nkind: rule\nmetadata:\n  name: {name}\nspec:\n  v: {value}\n")
}

pub struct Folder(TempDir);

impl Folder {
    pub fn with(files: &[(&str, String)]) -> Self {
        let folder = Self(TempDir::new().unwrap());
        fs::create_dir(folder.path("")).unwrap();
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    /// A path under the root, which has a folder of its own above it.
    pub fn path(&self, name: &str) -> PathBuf {
        match name.strip_prefix("../") {
            Some(outside) => self.0.path().join(outside),
            None => self.0.path().join("root").join(name).components().collect(),
        }
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub fn rename(&self, from: &str, to: &str) {
        fs::rename(self.path(from), self.path(to)).unwrap();
    }

    pub fn remove(&self, name: &str) {
        fs::remove_file(self.path(name)).or_else(|_| fs::remove_dir_all(self.path(name))).unwrap();
    }

    /// Makes or replaces a link in one step.
    pub fn link(&self, name: &str, target: impl AsRef<Path>) {
        std::os::unix::fs::symlink(target, self.path("../.link")).unwrap();
        self.rename("../.link", name);
    }

    pub fn url(&self, rest: &str) -> String {
        format!("fs://{}{rest}", self.path("").display())
    }

    pub fn watch(&self) -> Scene<'_> {
        self.watch_with(Store::builder(self.url("")))
    }

    pub fn watch_with(&self, builder: StoreBuilder) -> Scene<'_> {
        let log = Arc::new(Mutex::new(Vec::new()));
        let lines = log.clone();
        let store = open(builder.logger(move |r| lines.lock().unwrap().push(r.args().to_string())));
        // An incomplete load is for the test to judge.
        let _ = store.wait_for_sync(TIMEOUT);
        let (start, watcher) = store.watch();
        Scene { folder: self, store, start, watcher, log }
    }
}

/// Holds up the backend's thread in a validator, once a round has looked at its files.
pub struct Gate(Receiver<Sender<()>>);

impl Gate {
    /// It stops each new version of a resource that `stops` picks.
    pub fn on(builder: StoreBuilder, stops: fn(&Resource) -> bool) -> (StoreBuilder, Self) {
        let (arrivals, gate) = mpsc::channel();
        let validator = move |resource: &Resource| {
            if stops(resource) {
                let (release, released) = mpsc::channel();
                let _ = arrivals.send(release);
                let _ = released.recv_timeout(TIMEOUT);
            }
            Ok::<_, String>(())
        };
        (builder.validator(validator), Self(gate))
    }

    /// Waits for the thread to arrive, and lets it go on after `meanwhile`.
    #[track_caller]
    pub fn hold(&self, meanwhile: impl FnOnce()) {
        let _release = self.0.recv_timeout(TIMEOUT).unwrap();
        meanwhile();
    }
}

pub fn open(builder: StoreBuilder) -> Store {
    builder.open(&Registry::new().link(&liveconf_plugin_fs::PLUGIN)).unwrap()
}

/// Each resource's name, with its `spec.v`.
pub fn values(snapshot: &Snapshot) -> BTreeMap<String, String> {
    let value = |body| json::at_path(body, "spec.v").unwrap_or("none").to_owned();
    snapshot.iter().map(|resource| (resource.name().into(), value(resource.body()))).collect()
}

pub fn summary(snapshot: &Snapshot) -> String {
    values(snapshot).iter().map(|(name, v)| format!("{name}={v}")).collect::<Vec<_>>().join(" ")
}

pub struct Scene<'a> {
    folder: &'a Folder,
    pub store: Store,
    pub start: Snapshot,
    pub watcher: Watcher,
    pub log: Arc<Mutex<Vec<String>>>,
}

impl Scene<'_> {
    /// The next update, as `+name=v`, `~name=v`, `-name`, `!file:line` and `ok file:line`.
    pub fn next(&self) -> String {
        self.describe(&self.watcher.recv_timeout(TIMEOUT).unwrap())
    }

    /// Checks what the next updates hold, however they are split and ordered.
    #[track_caller]
    pub fn expect(&self, expected: &[&str]) {
        let mut seen = Vec::new();
        while seen.len() < expected.len() {
            seen.extend(self.next().split(", ").map(String::from));
        }
        seen.sort();
        let mut expected = expected.to_vec();
        expected.sort_unstable();
        assert_eq!(seen, expected);
    }

    /// Checks that nothing is on its way, not even a delete or a delayed fault: a marker that is
    /// deleted now must be the next thing to go.
    #[track_caller]
    pub fn expect_nothing(&self) {
        self.folder.write("marker.yaml", &rule("marker", 0));
        assert_eq!(self.next(), "+marker=0");
        self.folder.remove("marker.yaml");
        assert_eq!(self.next(), "-marker");
    }

    fn describe(&self, update: &Update) -> String {
        let values = values(update.snapshot());
        let changes = update.changes().iter().map(|change| match (change, change.key().name) {
            (Change::Added(_), name) => format!("+{name}={}", values[name]),
            (Change::Updated { .. }, name) => format!("~{name}={}", values[name]),
            (Change::Deleted(_), name) => format!("-{name}"),
        });
        let faults = [("!", update.raised()), ("ok ", update.cleared())];
        let faults = faults.into_iter().flat_map(|(mark, faults)| {
            faults.into_iter().map(move |fault| {
                let file = Path::new(&fault.place).file_name().unwrap().display();
                format!("{mark}{file}:{}", fault.line)
            })
        });
        changes.chain(faults).collect::<Vec<_>>().join(", ")
    }
}
