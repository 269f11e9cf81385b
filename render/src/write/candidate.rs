//! A new file that waits beside its destination, and the ways of putting it there.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use log::warn;
use rustix::fs::{CWD, FallocateFlags, RenameFlags, fallocate, renameat_with};
use rustix::io::Errno;

use super::access::Access;
use super::staged::{self, Staged, staging_path};
use super::{Destination, backup_path};
use crate::secret_names::shown;

pub struct Candidate {
    pub(super) staged: Staged,
    pub(super) settings: Destination,
    /// False if only the mode is new, which no command needs to hear of.
    pub is_change: bool,
    pub(super) has_old: bool,
}

/// What became of the file that a candidate replaced.
enum Old {
    Absent,
    /// It has the candidate's name.
    Exchanged,
    Contents(Vec<u8>),
    Lost,
}

impl Candidate {
    /// For one that was staged under another name, as something is still in the way of its own.
    pub fn bound_for(mut self, destination: PathBuf) -> Self {
        (self.settings.path, self.has_old) = (destination, false);
        self
    }

    /// Where it waits.
    pub fn path(&self) -> &Path {
        self.staged.path()
    }

    pub fn destination(&self) -> &Path {
        &self.settings.path
    }

    pub fn is_in_place(&self) -> bool {
        self.settings.in_place && self.has_old
    }

    pub fn is_open(&self) -> bool {
        self.staged.file().is_ok()
    }

    /// Gives up its descriptor, once it is [synced](super::sync_all).
    pub fn close(&mut self) -> io::Result<()> {
        self.staged.close()
    }

    fn back_up(&self) {
        if self.settings.backup
            && self.has_old
            && self.is_change
            && let Err(error) =
                keep(self.destination(), &backup_path(self.destination()), self.is_in_place())
        {
            warn!(target: "runner", "cannot back up {:?}: {error}", shown(self.destination()));
        }
    }

    /// A link is replaced, not followed.
    fn put(&self) -> io::Result<()> {
        self.staged.verify()?;
        if self.is_in_place() {
            // Access comes first, so that a secret is never open to the old readers.
            let file = File::open(self.destination())?;
            let (old, path) = (file.metadata()?, self.destination());
            let access = Access::new(&self.settings, Some(&old), false)?;
            let is_right = access.has_owner(&old) && access.has_mode(&old);
            if !is_right {
                access.apply(&file, path)?;
            }
            return overwrite(self.path(), path);
        }
        fs::rename(self.path(), self.destination()).map_err(explain)
    }

    /// As [`put`](Self::put), but keeps what it takes to undo that.
    fn exchange(&self) -> io::Result<Old> {
        if !self.has_old {
            return self.put().map(|()| Old::Absent);
        }
        let put_and_remember = || {
            let old = fs::read(self.destination()).map_or(Old::Lost, Old::Contents);
            self.put().map(|()| old)
        };
        if self.is_in_place() {
            return put_and_remember();
        }
        self.staged.verify()?;
        match renameat_with(CWD, self.path(), CWD, self.destination(), RenameFlags::EXCHANGE) {
            Ok(()) => Ok(Old::Exchanged),
            // The file system cannot do it, or the old file has gone.
            Err(Errno::INVAL | Errno::NOSYS | Errno::NOENT) => put_and_remember(),
            Err(error) => Err(explain(error.into())),
        }
    }
}

/// Puts all in place, once they are [synced](super::sync_all). If one fails, those before it are
/// taken back, and its position comes with the error.
pub fn install(candidates: &[&Candidate]) -> Result<(), (usize, io::Error)> {
    candidates.iter().for_each(|candidate| candidate.back_up());
    if let [only] = candidates {
        return only.put().map_err(|error| (0, error));
    }
    // Readers can see a write in place being taken back, so those come last.
    let mut order: Vec<_> = candidates.iter().enumerate().collect();
    order.sort_by_key(|(_, candidate)| candidate.is_in_place());
    let mut done = Vec::new();
    let outcome = order.into_iter().try_for_each(|(position, candidate)| {
        done.push((candidate, candidate.exchange().map_err(|error| (position, error))?));
        Ok(())
    });
    for (candidate, old) in done {
        let (staged, destination) = (candidate.path(), candidate.destination());
        let tidied = match (old, outcome.is_ok()) {
            (Old::Exchanged, true) => fs::remove_file(staged),
            (_, true) => Ok(()),
            (Old::Exchanged, false) => fs::rename(staged, destination),
            (Old::Absent, false) => fs::remove_file(destination),
            (Old::Contents(contents), false) => write_into(destination, &contents),
            (Old::Lost, false) => Err(io::Error::other("its old contents are gone")),
        };
        if let Err(error) = tidied {
            let destination = shown(destination);
            warn!(target: "runner", "cannot clean up after replacing {destination:?}: {error}");
        }
    }
    outcome
}

/// Gives an existing file the contents of another.
pub fn overwrite(from: &Path, destination: &Path) -> io::Result<()> {
    write_into(destination, &fs::read(from)?)
}

fn write_into(destination: &Path, contents: &[u8]) -> io::Result<()> {
    let mut file = File::options().write(true).open(destination)?;
    fill(&mut file, contents).and_then(|()| file.sync_all())
}

/// Replaces the contents of a file that was just opened. A reader can see a mixture meanwhile, but
/// never an emptied file, and a full disk is found before the first byte changes.
pub fn fill(file: &mut File, contents: &[u8]) -> io::Result<()> {
    let length = contents.len() as u64;
    if let Err(full @ (Errno::NOSPC | Errno::DQUOT | Errno::FBIG)) =
        fallocate(&*file, FallocateFlags::KEEP_SIZE, 0, length)
    {
        return Err(full.into());
    }
    file.write_all(contents)?;
    file.set_len(length)
}

/// Keeps a file that is about to be replaced, as `kept`. A second name has its mode and owner, and
/// needs no room on the disk, but is refused for another user's file.
pub fn keep(file: &Path, kept: &Path, must_copy: bool) -> io::Result<()> {
    let second = staging_path(kept);
    staged::remove_litter(kept);
    let copy = || fs::copy(file, &second).map(drop);
    let made = match must_copy {
        true => copy(),
        false => fs::hard_link(file, &second).or_else(|error| match error.kind() {
            ErrorKind::PermissionDenied => copy(),
            _ => Err(error),
        }),
    };
    let renamed = made.and_then(|()| fs::rename(&second, kept));
    // A rename does nothing when both names are already one file.
    let _ = fs::remove_file(&second);
    renamed
}

fn explain(error: io::Error) -> io::Error {
    match error.kind() {
        ErrorKind::ResourceBusy => {
            io::Error::new(error.kind(), format!("{error}; a file that is mounted needs in_place"))
        }
        _ => error,
    }
}
