//! Tells whether a file that a template read has changed since.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Stamp {
    path: PathBuf,
    /// The device, inode, size and time of the last change; `None` if there is no such file.
    version: Option<(u64, u64, u64, i64, i64)>,
}

impl Stamp {
    /// Take it before reading, so that a change during the read is noticed.
    pub fn of(path: &Path) -> Self {
        let version = path.metadata().ok();
        let version = version.map(|it| (it.dev(), it.ino(), it.len(), it.ctime(), it.ctime_nsec()));
        Self { path: path.into(), version }
    }

    /// The same file's stamp at present.
    pub fn again(&self) -> Self {
        Self::of(&self.path)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn is_missing(&self) -> bool {
        self.version.is_none()
    }
}
