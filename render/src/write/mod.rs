//! Replaces files so that readers, and a machine that loses power, see all of each or none.
//!
//! A [`Destination`] is staged, synced and installed in three steps, so that many files can share
//! the waits for the disk.

mod access;
mod candidate;
mod durable;
mod staged;
#[cfg(test)]
mod tests;

use std::fs::{self, DirBuilder, File, Metadata};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use self::access::Access;
pub use self::access::{group_id, user_id};
pub use self::candidate::{Candidate, fill, install, keep, overwrite};
pub use self::durable::{sync_all, sync_folders_of};
use self::staged::Staged;
pub use self::staged::{companion, hidden_beside, remove_litter_below, staging_path};
use crate::digest::digest;

/// Where a template's output goes, and how.
#[derive(Clone, Debug, PartialEq)]
pub struct Destination {
    pub path: PathBuf,
    /// `None` keeps an old file's mode.
    pub perms: Option<u32>,
    /// A name or a number.
    pub user: Option<String>,
    pub group: Option<String>,
    /// Whether the old file stays as `PATH.bak`.
    pub backup: bool,
    pub create_dirs: bool,
    /// Whether an existing file is written into, for one that is mounted or linked elsewhere.
    pub in_place: bool,
}

impl Destination {
    pub fn at(path: PathBuf) -> Self {
        Self {
            path,
            perms: None,
            user: None,
            group: None,
            backup: false,
            create_dirs: true,
            in_place: false,
        }
    }

    /// Whether it holds `contents`. A missing file does not hold empty contents.
    pub fn holds(&self, contents: &[u8]) -> io::Result<bool> {
        existing(&self.path)?.map_or(Ok(false), |old| has_contents(&self.path, &old, contents))
    }

    /// Writes `contents` beside the destination, with its final owner and mode, unless the
    /// destination is already as it should be. A new file that `is_secret` is its owner's alone.
    pub fn stage(&self, contents: &[u8], is_secret: bool) -> io::Result<Option<Candidate>> {
        let path = &self.path;
        if path.file_name().is_none() {
            return Err(io::Error::other("the destination names no file"));
        }
        let old = existing(path)?;
        let access = Access::new(self, old.as_ref(), is_secret)?;
        let same = match &old {
            Some(old) => has_contents(path, old, contents)? && access.has_owner(old),
            None => false,
        };
        if same && old.as_ref().is_some_and(|old| access.has_mode(old)) {
            return Ok(None);
        }
        refuse_descriptor(path)?;
        if old.is_none() && self.create_dirs {
            create_parents(path)?;
        }
        let staged = match Staged::beside(path) {
            // A file that is mounted may be the only thing in its folder that can be written.
            Err(_) if self.in_place && old.is_some() => Staged::beside(&stand_in(&self.path)?)?,
            staged => staged?,
        };
        let mut file = staged.file()?;
        file.write_all(contents)?;
        if !(self.in_place && old.is_some()) {
            access.apply(file, path)?;
        }
        let settings = self.clone();
        Ok(Some(Candidate { staged, settings, is_change: !same, has_old: old.is_some() }))
    }

    /// Removes what a killed writer left. If that fails, the next write says so.
    pub fn remove_litter(&self) {
        staged::remove_litter(&self.path);
        if self.in_place
            && let Ok(stand_in) = stand_in(&self.path)
        {
            staged::remove_litter(&stand_in);
        }
        if self.backup {
            staged::remove_litter(&backup_path(&self.path));
        }
    }
}

/// Takes the last two steps, for files that wait for no others.
pub fn commit(candidates: &[Candidate]) -> io::Result<()> {
    let candidates = Vec::from_iter(candidates);
    sync_all(&candidates).into_iter().collect::<io::Result<()>>()?;
    install(&candidates).map_err(|(_, error)| error)?;
    sync_folders_of(candidates.iter().map(|candidate| candidate.destination()));
    Ok(())
}

/// A path in the temporary folder that stands for this one.
pub fn stand_in(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    Ok(std::env::temp_dir().join(digest(path.as_os_str().as_encoded_bytes())))
}

fn backup_path(destination: &Path) -> PathBuf {
    destination.with_added_extension("bak")
}

/// Makes the missing folders above `path`, durably.
pub fn create_parents(path: &Path) -> io::Result<()> {
    let parents = path.ancestors().skip(1).filter(|parent| !parent.as_os_str().is_empty());
    let missing: Vec<_> = parents.take_while(|parent| !parent.exists()).collect();
    if let Some(deepest) = missing.first() {
        DirBuilder::new().recursive(true).mode(0o755).create(deepest)?;
    }
    durable::sync_new_folders(missing);
    Ok(())
}

pub fn is_out_of_room(error: &io::Error) -> bool {
    use ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
    matches!(error.kind(), StorageFull | QuotaExceeded | FileTooLarge)
}

/// Whether a file holds something that only its owner may read.
pub fn is_private(file: &Metadata) -> bool {
    file.len() > 0 && file.mode() & 0o044 == 0
}

/// Refuses a folder, and a device or pipe, which a rename would destroy and a read may hang on.
pub fn require_regular(metadata: Metadata) -> io::Result<Metadata> {
    if metadata.is_file() { Ok(metadata) } else { Err(io::Error::other("not a regular file")) }
}

/// A file's contents. Unlike `fs::read`, it cannot hang on a pipe or a device.
pub fn read_regular(path: &Path) -> io::Result<Vec<u8>> {
    require_regular(path.metadata()?).and_then(|_| fs::read(path))
}

/// Links such as /dev/stdout lead to a plain file whenever output is redirected to one.
fn refuse_descriptor(destination: &Path) -> io::Result<()> {
    let is_descriptor =
        |target: PathBuf| ["/proc", "/dev/fd"].iter().any(|it| target.starts_with(it));
    if fs::read_link(destination).is_ok_and(is_descriptor) {
        return Err(io::Error::other("it stands for an open file; use -dry to print"));
    }
    Ok(())
}

fn existing(destination: &Path) -> io::Result<Option<Metadata>> {
    match fs::metadata(destination) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        found => require_regular(found?).map(Some),
    }
}

/// Reads only as far as the first difference.
fn has_contents(path: &Path, old: &Metadata, contents: &[u8]) -> io::Result<bool> {
    if old.len() != contents.len() as u64 {
        return Ok(false);
    }
    let (mut file, mut buffer) = (File::open(path)?, vec![0; contents.len().min(64 << 10)]);
    for expected in contents.chunks(buffer.len().max(1)) {
        let found = &mut buffer[..expected.len()];
        match file.read_exact(found) {
            Err(error) if error.kind() != ErrorKind::UnexpectedEof => return Err(error),
            Ok(()) if found == expected => {}
            _ => return Ok(false),
        }
    }
    Ok(true)
}
