//! Finds and reads the files that a `-config` path stands for.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::syntax::MAX_SIZE;

/// The file itself, or every file below the folder in the order of their names.
pub(super) fn list(path: &Path) -> Result<Vec<PathBuf>, String> {
    let mut files = Vec::new();
    match fs::metadata(path).map_err(|cause| problem(path, &cause))?.is_dir() {
        true => walk(path, &mut files)?,
        false => files.push(path.into()),
    }
    Ok(files)
}

/// Links are not followed into folders, so it ends.
fn walk(folder: &Path, files: &mut Vec<PathBuf>) -> Result<(), String> {
    let entries = fs::read_dir(folder).and_then(Iterator::collect::<io::Result<Vec<_>>>);
    let mut entries = entries.map_err(|cause| problem(folder, &cause))?;
    entries.sort_by_cached_key(fs::DirEntry::file_name);
    for entry in entries {
        let path = entry.path();
        // The kubelet keeps a mounted folder's versions in `..data` and `..TIME`, and links to them.
        if entry.file_name().as_encoded_bytes().starts_with(b"..") {
            continue;
        }
        match entry.file_type().map_err(|cause| problem(&path, &cause))?.is_dir() {
            true => walk(&path, files)?,
            false => files.push(path),
        }
    }
    Ok(())
}

/// Stops one byte past the limit.
pub(super) fn read(path: &Path) -> Result<Vec<u8>, String> {
    let read = || {
        // Opening a pipe would wait for a writer, and a reload would find it empty.
        if !fs::metadata(path)?.is_file() {
            return Err(io::Error::other("not a regular file"));
        }
        let mut bytes = Vec::new();
        File::open(path)?.take(MAX_SIZE as u64 + 1).read_to_end(&mut bytes).map(|_| bytes)
    };
    read().map_err(|cause| problem(path, &cause))
}

fn problem(path: &Path, cause: &io::Error) -> String {
    format!("{}: cannot read the config: {cause}", path.display())
}
