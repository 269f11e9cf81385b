//! Reads a file, but never half of one.

mod sections;
mod writers;

use std::fs::{File, Metadata};
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;
use std::time::{Duration, SystemTime};

use liveconf_core::document::MAX_FILE_SIZE;
pub use sections::{Content, Digest, Parsed, Section, parse};
use writers::Writers;
pub use writers::is_remote;

use crate::settings::{GRACE, PATIENCE};

/// A write with no close after it, by a writer that we cannot see, is given this long.
const UNSEEN_WRITER: Duration = Duration::from_secs(60);

/// The coarsest file times in use are two seconds apart.
const TIME_RESOLUTION: Duration = Duration::from_secs(3);

/// What is known about a file's writers before it is opened.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Evidence {
    /// Its writer was seen to close it.
    Closed,
    /// It was put in place whole.
    Moved,
    /// It was there at the start.
    Preexisting,
    /// It turned up in a scan.
    Found,
    /// It was seen being written, and not closed.
    Written,
}

/// Changes whenever a file does, so that a scan can pass over the rest.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Stamp {
    inode: (u64, u64),
    size: u64,
    modified: (i64, i64),
    changed: (i64, i64),
}

pub enum Outcome<T> {
    /// The stamp is left out while another change could still get the same one.
    Read(T, Option<Stamp>),
    Unchanged,
    BeingWritten,
    Gone,
    Failed(io::Error),
}

/// Reads the file and gives its bytes to `parse`, unless its stamp is the `known` one.
pub fn file<T>(
    path: &Path,
    evidence: Evidence,
    known: Option<Stamp>,
    parse: impl FnOnce(&[u8]) -> T,
) -> Outcome<T> {
    try_file(path, evidence, known, parse).unwrap_or_else(|error| match error.kind() {
        ErrorKind::NotFound => Outcome::Gone,
        _ => Outcome::Failed(error),
    })
}

fn try_file<T>(
    path: &Path,
    evidence: Evidence,
    known: Option<Stamp>,
    parse: impl FnOnce(&[u8]) -> T,
) -> io::Result<Outcome<T>> {
    // Opening must not block if a pipe has just taken the file's name.
    let file = File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path)?;
    let before = file.metadata()?;
    let stamp = Stamp::of(&before);
    if !before.is_file() {
        return Ok(Outcome::Gone);
    } else if evidence == Evidence::Found && known == Some(stamp) {
        return Ok(Outcome::Unchanged);
    } else if is_being_written(&file, &before, evidence) {
        return Ok(Outcome::BeingWritten);
    }
    check_size(before.len())?;
    let mut bytes = Vec::with_capacity(before.len() as usize + 1);
    (&file).take(MAX_FILE_SIZE + 1).read_to_end(&mut bytes)?;
    check_size(bytes.len() as u64)?;

    let after = Stamp::of(&file.metadata()?);
    if (after.size, after.modified) != (stamp.size, stamp.modified) {
        return Ok(Outcome::BeingWritten);
    }
    let changed =
        SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(before.ctime().unsigned_abs()));
    let settled =
        changed.is_some_and(|changed| changed.elapsed().is_ok_and(|age| age > TIME_RESOLUTION));
    Ok(Outcome::Read(parse(&bytes), settled.then_some(stamp)))
}

fn is_being_written(file: &File, found: &Metadata, evidence: Evidence) -> bool {
    if evidence == Evidence::Closed {
        return false;
    }
    // A time in the future says nothing about a writer.
    let modified_within = |period| {
        found.modified().is_ok_and(|modified| modified.elapsed().is_ok_and(|age| age < period))
    };
    match (writers::of(file), evidence) {
        // There is no last good version to wait on, and some programs never close their files.
        (Writers::Some, Evidence::Preexisting) => modified_within(PATIENCE),
        (Writers::Some, _) => true,
        (Writers::Unknown, Evidence::Found) => modified_within(GRACE),
        (Writers::Unknown, Evidence::Written) => modified_within(UNSEEN_WRITER),
        (Writers::Unknown | Writers::None, _) => false,
    }
}

fn check_size(size: u64) -> io::Result<()> {
    if size > MAX_FILE_SIZE {
        let cause = format!("it is larger than the limit of {} MiB", MAX_FILE_SIZE >> 20);
        return Err(io::Error::new(ErrorKind::FileTooLarge, cause));
    }
    Ok(())
}

impl Stamp {
    fn of(found: &Metadata) -> Self {
        Self {
            inode: (found.dev(), found.ino()),
            size: found.len(),
            modified: (found.mtime(), found.mtime_nsec()),
            changed: (found.ctime(), found.ctime_nsec()),
        }
    }
}
