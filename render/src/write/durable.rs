//! Waiting for the disk, once for many files.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::Path;
use std::{io, thread};

use log::warn;

use super::Candidate;
use crate::secret_names::shown;

/// A file system commits the syncs that wait together as one.
const SYNCS_AT_ONCE: usize = 8;
/// A thread costs about as much as a sync or two.
const LEAST_PER_THREAD: usize = 4;

/// Makes each candidate's contents durable, and gives each one's outcome.
pub fn sync_all(candidates: &[&Candidate]) -> Vec<io::Result<()>> {
    let sync = |share: &[&Candidate]| -> Vec<_> {
        // One that is closed was synced first.
        share.iter().map(|it| it.staged.file().map_or(Ok(()), File::sync_all)).collect()
    };
    let mut shares =
        candidates.chunks(candidates.len().div_ceil(SYNCS_AT_ONCE).max(LEAST_PER_THREAD));
    let own = shares.next().unwrap_or_default();
    thread::scope(|scope| {
        let spawn =
            |share| (share, thread::Builder::new().spawn_scoped(scope, move || sync(share)));
        let others: Vec<_> = shares.map(spawn).collect();
        let mut outcomes = sync(own);
        for (share, thread) in others {
            let done = thread.ok().and_then(|thread| thread.join().ok());
            outcomes.extend(done.unwrap_or_else(|| sync(share)));
        }
        outcomes
    })
}

/// Makes new names durable. They are already visible, so a failure must not stop their commands.
pub fn sync_folders_of<'a>(paths: impl IntoIterator<Item = &'a Path>) {
    for (folder, error) in failed_syncs(paths) {
        warn!(target: "runner", "cannot sync the folder {:?}: {error}", shown(folder));
    }
}

/// The same for new folders. They are not named, as `writeToFile` may have had them from a secret.
pub(super) fn sync_new_folders<'a>(folders: impl IntoIterator<Item = &'a Path>) {
    for (_, error) in failed_syncs(folders) {
        warn!(target: "runner", "cannot sync a new folder: {error}");
    }
}

fn failed_syncs<'a>(
    paths: impl IntoIterator<Item = &'a Path>,
) -> impl Iterator<Item = (&'a Path, io::Error)> {
    let folder_of = |path: &'a Path| path.parent().filter(|folder| !folder.as_os_str().is_empty());
    let folders = paths.into_iter().map(|path| folder_of(path).unwrap_or(Path::new(".")));
    let sync = |folder| Some((folder, File::open(folder).and_then(|it| it.sync_all()).err()?));
    folders.collect::<BTreeSet<_>>().into_iter().filter_map(sync)
}
