//! Finds and reads the files that a `-config` path stands for.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::syntax::MAX_SIZE;
use crate::write::require_regular;

/// The file itself, or every file below the folder in the order of their names. Links within it
/// are not followed into folders, so it ends.
pub(super) fn list(path: &Path) -> Result<Vec<PathBuf>, String> {
    // The kubelet keeps a mounted folder's versions in `..data` and `..TIME`, and links to them.
    let is_wanted = |it: &DirEntry| !it.file_name().as_encoded_bytes().starts_with(b"..");
    if !fs::metadata(path).map_err(|cause| problem(path, &cause))?.is_dir() {
        return Ok(vec![path.into()]);
    }
    let entries = WalkDir::new(path).min_depth(1).sort_by_file_name().into_iter();
    let files = entries.filter_entry(is_wanted).filter_map(|entry| match entry {
        Ok(entry) => (!entry.file_type().is_dir()).then(|| Ok(entry.into_path())),
        Err(error) => Some(Err(format!("cannot read the config: {error}"))),
    });
    files.collect()
}

/// Stops one byte past the limit.
pub(super) fn read(path: &Path) -> Result<Vec<u8>, String> {
    let read = || {
        // Opening a pipe would wait for a writer, and a reload would find it empty.
        require_regular(fs::metadata(path)?)?;
        let mut bytes = Vec::new();
        File::open(path)?.take(MAX_SIZE as u64 + 1).read_to_end(&mut bytes).map(|_| bytes)
    };
    read().map_err(|cause| problem(path, &cause))
}

fn problem(path: &Path, cause: &io::Error) -> String {
    format!("{}: cannot read the config: {cause}", path.display())
}
