//! The file that tells others which process to signal.

use std::path::{Path, PathBuf};
use std::{fs, io, process};

/// Holds our process id, until dropped.
#[derive(Debug)]
pub struct PidFile {
    path: PathBuf,
}

impl PidFile {
    pub fn create(path: impl AsRef<Path>) -> io::Result<Self> {
        let path = path.as_ref().to_owned();
        fs::write(&path, process::id().to_string())?;
        Ok(Self { path })
    }
}

impl Drop for PidFile {
    fn drop(&mut self) {
        // A successor may have written its own id while we were stopping.
        let is_ours =
            fs::read(&self.path).is_ok_and(|id| id == process::id().to_string().as_bytes());
        if is_ours && let Err(error) = fs::remove_file(&self.path) {
            log::warn!(target: "runner", "cannot remove {}: {error}", self.path.display());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_replaces_an_old_file_and_is_removed() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("pid");
        fs::write(&path, "123456789012345\n").unwrap();
        let file = PidFile::create(&path).unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), process::id().to_string());
        drop(file);
        assert!(!path.exists());
    }

    #[test]
    fn a_successors_file_is_left() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("pid");
        let file = PidFile::create(&path).unwrap();
        fs::write(&path, "0").unwrap();
        drop(file);
        assert!(path.exists());
    }
}
