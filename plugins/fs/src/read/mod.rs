//! Reads a file, but never half of one.

mod sections;
mod writers;

use std::fs::{File, Metadata};
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;
use std::time::{Duration, SystemTime};

use liveconf_core::document::MAX_FILE_SIZE;
pub use sections::{Content, Digest, Earlier, Parsed, Section, parse};
use writers::Writers;
pub use writers::is_remote;

use crate::settings::{GRACE, PATIENCE};

/// A write with no close after it, by a writer that we cannot see, is given this long.
const UNSEEN_WRITER: Duration = Duration::from_secs(60);

/// A file that was written before its folder was watched may or may not have been closed.
const UNSEEN_CLOSE: Duration = Duration::from_secs(2);

/// A truncation shows in the file before it is signalled, so a fresh empty file proves nothing.
const UNSIGNALLED_TRUNCATION: Duration = Duration::from_millis(50);

/// The coarsest file times in use are two seconds apart.
const TIME_RESOLUTION: Duration = Duration::from_secs(3);

/// What is known about a file's writers before it is opened.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Evidence {
    /// A writer was seen to close it.
    Closed,
    /// It was put in place whole.
    Moved,
    /// It was there at the start.
    Preexisting,
    /// It turned up in a scan, and its close would be signalled from now on.
    Found,
    /// It turned up in a scan, and nothing will be signalled.
    Polled,
    /// It was seen being written, and not closed.
    Written,
}

/// What is known about a file from earlier looks.
pub struct History {
    pub evidence: Evidence,
    /// Its stamp when it was last read.
    pub read: Option<Stamp>,
    /// Its stamp when it was last found to be busy.
    pub busy: Option<Stamp>,
}

/// Changes whenever a file does, so that a scan can pass over the rest.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Stamp {
    inode: (u64, u64),
    size: u64,
    modified: (i64, i64),
    changed: (i64, i64),
}

pub enum Outcome {
    /// The stamp is left out while another change could still get the same one.
    Read(Vec<u8>, Option<Stamp>),
    Unchanged,
    BeingWritten(Stamp),
    Gone,
    Failed(io::Error),
}

pub fn file(path: &Path, history: &History) -> Outcome {
    try_file(path, history).unwrap_or_else(|error| match error.kind() {
        ErrorKind::NotFound => Outcome::Gone,
        _ => Outcome::Failed(error),
    })
}

fn try_file(path: &Path, history: &History) -> io::Result<Outcome> {
    // Opening must not block if a pipe has just taken the file's name.
    let file = File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path)?;
    let found = file.metadata()?;
    let stamp = Stamp::of(&found);
    let scanned = matches!(history.evidence, Evidence::Found | Evidence::Polled);
    if !found.is_file() {
        return Ok(Outcome::Gone);
    } else if scanned && history.read == Some(stamp) {
        return Ok(Outcome::Unchanged);
    } else if is_being_written(&file, stamp, history) {
        return Ok(Outcome::BeingWritten(stamp));
    }
    check_size(stamp.size)?;
    let mut bytes = Vec::with_capacity(stamp.size as usize + 1);
    (&file).take(MAX_FILE_SIZE + 1).read_to_end(&mut bytes)?;
    check_size(bytes.len() as u64)?;

    let after = Stamp::of(&file.metadata()?);
    if (after.size, after.modified) != (stamp.size, stamp.modified) {
        return Ok(Outcome::BeingWritten(after));
    }
    let settled = stamp.age().is_some_and(|age| age > TIME_RESOLUTION);
    Ok(Outcome::Read(bytes, settled.then_some(stamp)))
}

fn is_being_written(file: &File, stamp: Stamp, history: &History) -> bool {
    // A time in the future says nothing about a writer.
    let changed_within = |period| stamp.age().is_some_and(|age| age < period);
    // A file that keeps being replaced is never quiet, but each version of it is whole.
    let replaced = history.busy.is_some_and(|busy| busy.inode != stamp.inode);
    match (writers::of(file), history.evidence) {
        // Some programs never close their files. Past this, waiting would be for ever.
        (Writers::Some, Evidence::Preexisting | Evidence::Closed) => changed_within(PATIENCE),
        (Writers::Some, _) => true,
        (Writers::None, _) => false,
        (Writers::Unknown, Evidence::Written) => changed_within(UNSEEN_WRITER),
        (Writers::Unknown, Evidence::Found) if !replaced => changed_within(UNSEEN_CLOSE),
        (Writers::Unknown, Evidence::Polled) if !replaced => changed_within(GRACE),
        (Writers::Unknown, _) => stamp.size == 0 && changed_within(UNSIGNALLED_TRUNCATION),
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
    /// The time since the last change. Unlike the modification time, a writer cannot set it back.
    fn age(&self) -> Option<Duration> {
        let (seconds, nanoseconds) = self.changed;
        let since_epoch = Duration::new(seconds.try_into().ok()?, nanoseconds.try_into().ok()?);
        SystemTime::UNIX_EPOCH.checked_add(since_epoch)?.elapsed().ok()
    }

    fn of(found: &Metadata) -> Self {
        Self {
            inode: (found.dev(), found.ino()),
            size: found.len(),
            modified: (found.mtime(), found.mtime_nsec()),
            changed: (found.ctime(), found.ctime_nsec()),
        }
    }
}
