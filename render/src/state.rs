//! What the runner remembers across restarts: one small file for each destination that needs one.
//! `docs/render.md` gives the format.

use std::collections::BTreeMap;
use std::fs::{self, DirBuilder};
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use log::warn;
use serde::{Deserialize, Serialize};

use crate::config::setting;
use crate::digest::digest;
use crate::rollout::Manifest;
use crate::rollout::journal::Step;
use crate::sandbox;
use crate::write::{self, Destination};

const VERSION: u32 = 1;

/// A destination's absolute path, through whatever links lead to its folder.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Key(Rc<Path>);

/// What is known of one destination. The default is kept as no file at all.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    /// Whether the file has changed since its command last succeeded.
    pub command_owed: bool,
    /// The digest of each certificate from `pkiCert`, with that of the request that it is for.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub certificates: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Manifest::is_empty")]
    pub emitted: Manifest,
    /// The folder of those files, unless it is the one that the record is for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub emitted_in: Option<String>,
    /// Whether one of their names may have come from a secret.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub secret_names: bool,
    /// What the bundle that it leads had set out to do.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unfinished: Vec<Step>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    destination: String,
    #[serde(flatten)]
    record: Record,
}

/// The records, which live on in memory if the disk fails.
pub struct State {
    folder: Option<PathBuf>,
    records: HashMap<Key, Record>,
    unsaved: HashSet<Key>,
    has_warned: bool,
}

impl Key {
    pub fn of(destination: &Path) -> Self {
        let absolute = std::path::absolute(destination).unwrap_or_else(|_| destination.into());
        let folder = absolute.parent().and_then(sandbox::resolve);
        let resolved = folder.zip(absolute.file_name()).map(|(folder, name)| folder.join(name));
        Self(resolved.unwrap_or(absolute).into())
    }

    /// Unlike a destination, a folder that is a link is followed.
    pub fn of_folder(folder: &Path) -> Self {
        let key = Self::of(folder);
        sandbox::resolve(key.path()).map_or(key, |resolved| Self(resolved.into()))
    }

    /// For one of several templates that emit into the same folder.
    pub fn among(&self, identity: &[u8]) -> Self {
        Self(self.0.join(format!("#{}", &digest(identity)[..16])).into())
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    fn file_name(&self) -> String {
        format!("{}.json", digest(self.0.as_os_str().as_bytes()))
    }
}

impl State {
    /// Touches the disk only once a record is asked for.
    pub fn new(configured: Option<&Path>) -> Self {
        let folder = configured.map(Path::to_owned).or_else(default_folder);
        let folder = folder.map(|folder| folder.join("destinations"));
        Self { folder, records: HashMap::default(), unsaved: HashSet::default(), has_warned: false }
    }

    pub fn get(&mut self, key: &Key) -> &Record {
        self.records.entry(key.clone()).or_insert_with(|| read(self.folder.as_deref(), key))
    }

    /// Changes a record in memory, until the next [`save`](Self::save).
    pub fn update(&mut self, key: &Key, change: impl FnOnce(&mut Record)) {
        let mut record = self.get(key).clone();
        change(&mut record);
        if *self.get(key) != record {
            self.records.insert(key.clone(), record);
            self.unsaved.insert(key.clone());
        }
    }

    /// Makes the changed records durable. If it cannot, it says so once.
    pub fn save(&mut self) {
        let keys = std::mem::take(&mut self.unsaved);
        if keys.is_empty() {
            return;
        }
        let outcome = self.write(&keys);
        if let Some(error) = outcome.as_ref().err().filter(|_| !self.has_warned) {
            let place = self.folder.as_ref().map(|it| format!(" in {it:?}")).unwrap_or_default();
            warn!(
                target: "state",
                "cannot keep state{place}: {error}; rendering goes on, but a restart forgets \
                 what is owed and emitted. Name a writable folder with -state-dir"
            );
        }
        self.has_warned |= outcome.is_err();
    }

    fn write(&self, keys: &HashSet<Key>) -> io::Result<()> {
        let folder = self.folder.as_ref().ok_or(io::Error::other("there is no home folder"))?;
        if !is_private(folder)? {
            DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
            write::sync_folders_of(folder.ancestors().take(2));
            is_private(folder)?;
        }
        let mut candidates = Vec::new();
        for key in keys {
            let (path, record) = (folder.join(key.file_name()), self.records[key].clone());
            if record == Record::default() {
                // If a crash undoes this, a command merely runs again.
                let _ = fs::remove_file(path);
                continue;
            }
            let destination = key.0.to_string_lossy().into();
            let mut text = serde_json::to_vec(&Stored { version: VERSION, destination, record })?;
            text.push(b'\n');
            candidates.extend(Destination::at(path).stage(&text, true)?);
        }
        write::commit(&candidates)
    }
}

/// A record that cannot be understood owes its command, which is the safe side.
fn read(folder: Option<&Path>, key: &Key) -> Record {
    let Some(folder) = folder.filter(|folder| is_private(folder).unwrap_or(false)) else {
        return Record::default();
    };
    let file = Destination::at(folder.join(key.file_name()));
    file.remove_litter();
    let stored = fs::read(&file.path).and_then(|text| Ok(serde_json::from_slice::<Stored>(&text)?));
    let problem = match stored {
        Ok(Stored { version: VERSION, record, .. }) => return record,
        Ok(Stored { version, .. }) => format!("it has the unknown version {version}"),
        Err(error) if error.kind() == ErrorKind::NotFound => return Record::default(),
        Err(error) => error.to_string(),
    };
    warn!(target: "state", "cannot use {:?}, the state of {:?}: {problem}", file.path, key.0);
    Record { command_owed: true, ..Record::default() }
}

/// Whether the folder exists. One that others could fill is an error.
fn is_private(folder: &Path) -> io::Result<bool> {
    match folder.symlink_metadata() {
        Ok(found)
            if found.uid() == rustix::process::geteuid().as_raw() && found.mode() & 0o022 == 0 =>
        {
            Ok(true)
        }
        Ok(_) => Err(io::Error::other("other users can write there")),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
        Err(error) => Err(error),
    }
}

fn default_folder() -> Option<PathBuf> {
    // systemd joins several folders with colons.
    let systemd = setting("STATE_DIRECTORY").and_then(|all| std::env::split_paths(&all).next());
    systemd.or_else(|| {
        let xdg = setting("XDG_STATE_HOME").map(PathBuf::from).filter(|it| it.is_absolute());
        Some(xdg.or_else(|| Some(std::env::home_dir()?.join(".local/state")))?.join("liveconf"))
    })
}
