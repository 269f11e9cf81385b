//! The files of a `destination_dir`. One is removed only if the state says that we wrote it, and
//! it still holds what we wrote.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use log::warn;
use serde::{Deserialize, Serialize};

use super::{Output, about, digest};
use crate::sandbox::Sandbox;
use crate::write;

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

    /// Adds what is about to be written, so that a crash cannot leave a file that is not known.
    pub fn include(&mut self, next: &Self) {
        for (name, digests) in &next.0 {
            self.0.entry(name.clone()).or_default().extend(digests.iter().cloned());
        }
    }

    /// The files of ours that `output` no longer has.
    pub(super) fn leftovers(&self, folder: &Path, output: &Output) -> Vec<PathBuf> {
        let Ok(sandbox) = Sandbox::within(folder) else { return Vec::new() };
        let gone = self.0.iter().filter(|(name, _)| !output.emitted.contains_key(*name));
        let ours = gone.filter(|(name, _)| check_name(name).is_ok()).filter_map(|(name, digests)| {
            let path = folder.join(name);
            let is_plain = path.symlink_metadata().ok()?.is_file() && sandbox.admit(&path).is_ok();
            if is_plain && fs::read(&path).is_ok_and(|text| digests.contains(&digest(&text))) {
                return Some(path);
            }
            warn!(target: "runner", "{path:?} is no longer emitted, but was changed, so it stays");
            None
        });
        ours.collect()
    }
}
