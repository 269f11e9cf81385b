//! The files of a `destination_dir`. One is removed only if the state says that we wrote it, and
//! it still holds what we wrote.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use log::warn;
use serde::{Deserialize, Serialize};
use walkdir::{DirEntry, WalkDir};

use super::{Output, about};
use crate::digest::digest;
use crate::sandbox::Sandbox;
use crate::secret_names::shown;
use crate::write::{self, Candidate};

const LONGEST_PART: usize = 240;

/// The name of each emitted file, with the digests of what it may hold. There are two while it is
/// being replaced.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Manifest(BTreeMap<String, BTreeSet<String>>);

/// Refuses a name that is not a plain path within the folder.
pub fn check_name(name: &str) -> Result<(), &'static str> {
    name.split('/').try_for_each(|part| match part {
        "" | "." | ".." => Err("the name must be a relative path with no empty, . or .. part"),
        _ if part.contains(char::is_control) => Err("the name holds a control character"),
        _ if part.len() > LONGEST_PART => Err("a part of the name is over 240 bytes"),
        _ if part.starts_with('.') && part.contains(".liveconf-") => Err("the name is reserved"),
        _ => Ok(()),
    })
}

/// Whether one of `names` would have to be a folder for `name`, or `name` one for it.
pub fn is_nested<T>(name: &str, names: &BTreeMap<String, T>) -> bool {
    let folder = format!("{name}/");
    name.match_indices('/').any(|(end, _)| names.contains_key(&name[..end]))
        || names.range(folder.clone()..).next().is_some_and(|(next, _)| next.starts_with(&folder))
}

/// Whether `path` is taken only until the sorted `leftovers` go: a file is becoming a folder, or a
/// folder a file.
pub(super) fn is_blocked(path: &Path, leftovers: &[PathBuf]) -> bool {
    let is_leftover = |path: &Path| leftovers.binary_search_by(|it| it.as_path().cmp(path)).is_ok();
    let goes = |entry: DirEntry| entry.file_type().is_dir() || is_leftover(entry.path());
    path.ancestors().skip(1).any(is_leftover)
        || path.symlink_metadata().is_ok_and(|it| it.is_dir())
            && WalkDir::new(path).into_iter().all(|entry| entry.is_ok_and(goes))
}

/// Readies a blocked path whose leftovers have gone. Only empty folders are removed.
pub(super) fn clear_path(folder: &Path, path: &Path) -> io::Result<()> {
    Sandbox::within(folder)?.admit(path)?;
    if path.symlink_metadata().is_ok_and(|it| it.is_dir()) {
        for entry in WalkDir::new(path).contents_first(true) {
            // The walk's own error names a path.
            let entry =
                entry.map_err(|it| it.into_io_error().unwrap_or(io::ErrorKind::Other.into()))?;
            fs::remove_dir(entry.path())?;
        }
    }
    write::create_parents(path)
}

/// Saves a stranger's file that a candidate will replace. Refusing instead would stop every run
/// that has lost its state. Such a run meets its own files at each start, so only the first and the
/// latest are kept.
pub(super) fn set_aside(candidate: &Candidate) -> io::Result<()> {
    let path = candidate.destination();
    if !candidate.is_change || !path.exists() {
        return Ok(());
    }
    let [first, latest] =
        [".liveconf-kept", ".liveconf-last"].map(|it| write::hidden_beside(path, it));
    let kept = if first.symlink_metadata().is_ok() { latest } else { first };
    write::keep(path, &kept, candidate.is_in_place())
        .map_err(|error| io::Error::new(error.kind(), format!("cannot keep it: {error}")))?;
    let (path, kept) = (shown(path), shown(&kept));
    warn!(target: "runner", "{path:?} is emitted over a file not known to be ours, kept as {kept:?}");
    Ok(())
}

/// Makes the folder, even for no files, and refuses names that links would lead out of it.
pub(super) fn prepare_folder(folder: &Path, create: bool, output: &Output) -> io::Result<()> {
    if create {
        write::create_parents(&folder.join("file"))?;
    }
    let sandbox = Sandbox::within(folder)?;
    let subfolders = output.emitted.keys().filter_map(|name| Some(name.rsplit_once('/')?.0));
    subfolders.collect::<BTreeSet<_>>().into_iter().try_for_each(|subfolder| {
        let path = folder.join(subfolder);
        let outside = io::Error::other("a link leads it out of destination_dir");
        sandbox.admit(&path).map(drop).map_err(|_| about(&path, &outside))
    })
}

/// Refuses a file that the backup of another would replace.
pub(super) fn check_backups(folder: &Path, output: &Output) -> io::Result<()> {
    let is_backup = |name: &&String| {
        name.strip_suffix(".bak").is_some_and(|other| output.emitted.contains_key(other))
    };
    output.emitted.keys().find(is_backup).map_or(Ok(()), |name| {
        let taken = io::Error::other("it is emitted, and is also the backup of another file");
        Err(about(&folder.join(name), &taken))
    })
}

impl Manifest {
    pub(super) fn of(output: &Output) -> Self {
        let entry = |(name, text): (&String, &Vec<u8>)| (name.clone(), [digest(text)].into());
        Self(output.emitted.iter().map(entry).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &String> {
        self.0.keys()
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// Adds what is about to be written, so that a crash cannot leave a file that is not known.
    pub fn include(&mut self, next: &Self) {
        for (name, digests) in &next.0 {
            self.0.entry(name.clone()).or_default().extend(digests.iter().cloned());
        }
    }

    /// The files of ours that `output` no longer has, sorted.
    pub(super) fn leftovers(&self, folder: &Path, output: &Output) -> Vec<PathBuf> {
        let gone = self.names().filter(|name| !output.emitted.contains_key(*name));
        let mut ours: Vec<_> =
            gone.filter(|name| self.owns(folder, name)).map(|name| folder.join(name)).collect();
        ours.sort();
        ours
    }

    /// Whether a file that is no longer emitted is there, and just as we wrote it.
    pub fn owns(&self, folder: &Path, name: &str) -> bool {
        let path = folder.join(name);
        let digests = self.0.get(name).filter(|_| check_name(name).is_ok());
        let (Some(digests), Ok(found)) = (digests, path.symlink_metadata()) else { return false };
        let is_ours = found.is_file()
            && Sandbox::within(folder).and_then(|sandbox| sandbox.admit(&path)).is_ok()
            && fs::read(&path).is_ok_and(|text| digests.contains(&digest(&text)));
        if !is_ours {
            let path = shown(&path);
            warn!(target: "runner", "{path:?} is no longer emitted, but was changed, so it stays");
        }
        is_ours
    }
}
