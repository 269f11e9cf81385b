//! The hidden file that becomes the destination.
//!
//! Its name follows from the destination's, so the next run finds one that `kill -9` left. Its
//! writer holds a lock on it, which tells such litter from the work of another live process.

use std::ffi::OsStr;
use std::fs::{self, File, Metadata, TryLockError};
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use rustix::fs::{Mode, OFlags};

use crate::secret_names::shown;

const SUFFIX: &str = ".liveconf-tmp";
const LONGEST_NAME: usize = 255;
/// How long another writer of the same destination may take.
const PATIENCE: Duration = Duration::from_secs(30);
const RETRY_PAUSE: Duration = Duration::from_millis(2);

/// Removed when dropped, unless it was renamed.
pub(super) struct Staged {
    held: Held,
    path: PathBuf,
}

enum Held {
    Open(File),
    /// With no lock, it is known by what it was when it was closed.
    Closed(Metadata),
}

impl Staged {
    /// A new, empty file that only its owner can open.
    pub fn beside(destination: &Path) -> io::Result<Self> {
        let path = staging_path(destination);
        let deadline = Instant::now() + PATIENCE;
        while Instant::now() < deadline {
            match File::options().write(true).create_new(true).mode(0o600).open(&path) {
                Ok(file) if claim(&file, &path) => {
                    return Ok(Self { held: Held::Open(file), path });
                }
                // Another process took it for litter before it was locked.
                Ok(_) => {}
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                    remove_abandoned(&path).map_err(|error| {
                        let path = shown(&path);
                        io::Error::new(error.kind(), format!("{path:?} is in the way: {error}"))
                    })?;
                }
                Err(error) => return Err(error),
            }
            thread::sleep(RETRY_PAUSE);
        }
        Err(io::Error::new(
            ErrorKind::TimedOut,
            format!("another process holds {:?}", shown(&path)),
        ))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn file(&self) -> io::Result<&File> {
        match &self.held {
            Held::Open(file) => Ok(file),
            Held::Closed(_) => Err(io::Error::other("it is closed")),
        }
    }

    pub fn close(&mut self) -> io::Result<()> {
        self.held = Held::Closed(self.file()?.metadata()?);
        Ok(())
    }

    /// A rival that could not see the lock may have put its own unfinished file here.
    pub fn verify(&self) -> io::Result<()> {
        let version = |it: &Metadata| (it.dev(), it.ino(), it.len(), it.mtime(), it.mtime_nsec());
        let is_ours = match &self.held {
            Held::Open(file) => is_at(file, &self.path),
            Held::Closed(was) => {
                self.path.symlink_metadata().is_ok_and(|is| version(&is) == version(was))
            }
        };
        let changed =
            || io::Error::other(format!("another process changed {:?}", shown(&self.path)));
        is_ours.then_some(()).ok_or_else(changed)
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        if self.verify().is_ok() {
            let _ = fs::remove_file(&self.path);
        }
    }
}

/// Removes what a killed writer of `destination` left. If that fails, the next write says so.
pub(super) fn remove_litter(destination: &Path) {
    if destination.file_name().is_some() {
        let _ = remove_abandoned(&staging_path(destination));
    }
}

/// The same for every destination in a folder, and in those below it.
pub fn remove_litter_below(folder: &Path) {
    for entry in walkdir::WalkDir::new(folder).min_depth(1).into_iter().flatten() {
        let name = entry.file_name().as_bytes();
        if name.starts_with(b".") && name.ends_with(SUFFIX.as_bytes()) {
            let _ = remove_abandoned(entry.path());
        }
    }
}

pub fn staging_path(destination: &Path) -> PathBuf {
    hidden_beside(destination, SUFFIX)
}

/// A hidden name that belongs to a file, and lies beside it, or to a folder, and lies within.
pub fn companion(target: &Path, suffix: &str) -> PathBuf {
    if target.is_dir() { target.join(suffix) } else { hidden_beside(target, suffix) }
}

/// Long names are cut. Two that become one only take turns.
pub fn hidden_beside(path: &Path, suffix: &str) -> PathBuf {
    let name = path.file_name().unwrap_or_default().as_bytes();
    let kept = &name[..name.len().min(LONGEST_NAME - suffix.len() - 1)];
    path.with_file_name(OsStr::from_bytes(&[b".", kept, suffix.as_bytes()].concat()))
}

/// Removes `path`, unless a live writer holds it.
fn remove_abandoned(path: &Path) -> io::Result<()> {
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    // The lock lasts until the name is gone. What cannot be opened cannot be asked, and goes.
    let _lock = match rustix::fs::open(path, flags, Mode::empty()).map(File::from) {
        Ok(file) if !claim(&file, path) => return Ok(()),
        Err(rustix::io::Errno::NOENT) => return Ok(()),
        opened => opened,
    };
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        outcome => outcome,
    }
}

/// Whether `file` is now ours alone, and still at `path`. Some file systems have no locks, and
/// writing must work there too.
fn claim(file: &File, path: &Path) -> bool {
    !matches!(file.try_lock(), Err(TryLockError::WouldBlock)) && is_at(file, path)
}

fn is_at(file: &File, path: &Path) -> bool {
    match (file.metadata(), path.symlink_metadata()) {
        (Ok(open), Ok(named)) => (open.dev(), open.ino()) == (named.dev(), named.ino()),
        _ => false,
    }
}
