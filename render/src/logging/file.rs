//! Log files, which rotate by size and age. `dir/name.ext` gives `dir/name-NANOSECONDS.ext`.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use crate::config::LogFileConfig;

const STAMP_DIGITS: usize = 19;

pub(super) struct RotatingFile {
    config: LogFileConfig,
    names: Names,
    file: File,
    created: SystemTime,
    written: u64,
    failing: bool,
}

struct Names {
    folder: PathBuf,
    /// Ends with the dash.
    prefix: OsString,
    /// Starts with the dot.
    suffix: OsString,
}

impl RotatingFile {
    pub fn open(config: &LogFileConfig, now: SystemTime) -> Result<Self, String> {
        let names = Names::of(&config.path);
        let file = names.create(now, config.max_files).map_err(|why| names.problem(&why))?;
        Ok(Self { config: config.clone(), names, file, created: now, written: 0, failing: false })
    }

    /// Reports only the first of a run of failures. While no new file can be made, the old one grows.
    pub fn write(&mut self, line: &str, now: SystemTime) -> Result<(), String> {
        let rotated = self.rotate_if_due(now);
        let written = self.file.write_all(line.as_bytes());
        let outcome = written.map(|()| self.written += line.len() as u64).and(rotated);
        match std::mem::replace(&mut self.failing, outcome.is_err()) {
            true => Ok(()),
            false => outcome.map_err(|why| self.names.problem(&why)),
        }
    }

    fn rotate_if_due(&mut self, now: SystemTime) -> io::Result<()> {
        let age = now.duration_since(self.created).unwrap_or_default();
        if self.config.max_bytes.is_some_and(|most| self.written >= most)
            || self.config.max_age.is_some_and(|most| age >= most)
        {
            self.file = self.names.create(now, self.config.max_files)?;
            (self.created, self.written) = (now, 0);
        }
        Ok(())
    }
}

impl Names {
    fn of(path: &Path) -> Self {
        let path = path.as_os_str().as_bytes();
        let name_start = path.iter().rposition(|byte| *byte == b'/').map_or(0, |slash| slash + 1);
        let (folder, name) = path.split_at(name_start);
        let name = if name.is_empty() { b"consul-template" } else { name };
        let dot = name.iter().rposition(|byte| *byte == b'.');
        let (stem, suffix) = dot.map_or((name, &b".log"[..]), |dot| name.split_at(dot));
        Self {
            folder: OsStr::from_bytes(if folder.is_empty() { b"." } else { folder }).into(),
            prefix: OsStr::from_bytes(&[stem, b"-"].concat()).into(),
            suffix: OsStr::from_bytes(suffix).into(),
        }
    }

    /// Makes the next file, and then removes all but `keep` of the earlier ones.
    fn create(&self, now: SystemTime, keep: Option<usize>) -> io::Result<File> {
        let nanos = now.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos();
        let mut name = self.prefix.clone();
        name.extend([format!("{nanos:0STAMP_DIGITS$}").as_ref(), self.suffix.as_os_str()]);
        let mut options = File::options();
        let file = options.append(true).create(true).mode(0o640).open(self.folder.join(&name))?;
        if let (Some(keep), Ok(entries)) = (keep, fs::read_dir(&self.folder)) {
            let names = entries.flatten().map(|entry| entry.file_name());
            let mut old: Vec<_> = names.filter(|old| *old != name && self.is_ours(old)).collect();
            old.sort();
            for name in old.iter().rev().skip(keep) {
                // One that stays is tried again at the next rotation.
                let _ = fs::remove_file(self.folder.join(name));
            }
        }
        Ok(file)
    }

    /// Strict, since `app-errors.log` beside `app.log` is someone else's.
    fn is_ours(&self, name: &OsStr) -> bool {
        let rest = name.as_bytes().strip_prefix(self.prefix.as_bytes());
        rest.and_then(|rest| rest.strip_suffix(self.suffix.as_bytes())).is_some_and(|stamp| {
            stamp.len() == STAMP_DIGITS && stamp.iter().all(u8::is_ascii_digit)
        })
    }

    fn problem(&self, cause: &io::Error) -> String {
        format!("cannot write a log file in {}: {cause}", self.folder.display())
    }
}
