//! Follows a path through its links, noting everything that the answer depends on.

use std::ffi::OsString;
use std::fs::{self, FileType};
use std::io;
use std::path::{Path, PathBuf};

use rustix::io::Errno;

use super::notifier::Interest;

/// The kernel's own limit.
const MAX_LINKS: usize = 40;

pub struct Route {
    /// What to watch in order to learn that the route has changed.
    pub hops: Vec<(PathBuf, Interest)>,
    /// The path with no link in it, and what is there.
    pub end: io::Result<(PathBuf, FileType)>,
}

/// Follows `path` from `start`, which has no link in it.
pub fn follow(start: &Path, path: &Path) -> Route {
    let mut hops = Vec::new();
    let end = walk(start.to_owned(), path, &mut hops);
    Route { hops, end }
}

fn walk(
    mut real: PathBuf,
    path: &Path,
    hops: &mut Vec<(PathBuf, Interest)>,
) -> io::Result<(PathBuf, FileType)> {
    let reversed = |path: &Path| path.iter().rev().map(OsString::from).collect::<Vec<_>>();
    let mut ahead = reversed(path);
    let mut links = 0;
    while let Some(name) = ahead.pop() {
        if name == "/" {
            real = name.into();
        } else if name == ".." {
            real.pop();
        } else if name != "." {
            let next = real.join(&name);
            let found = fs::symlink_metadata(&next).map(|found| found.file_type());
            if !ahead.is_empty() && found.as_ref().is_ok_and(FileType::is_dir) {
                hops.push((next.clone(), Interest::Passage));
            } else {
                hops.push((real.clone(), Interest::Entry(name)));
            }
            if !found?.is_symlink() {
                real = next;
            } else if links < MAX_LINKS {
                links += 1;
                ahead.extend(reversed(&fs::read_link(&next)?));
            } else {
                return Err(Errno::LOOP.into());
            }
        }
    }
    let file_type = fs::symlink_metadata(&real)?.file_type();
    if file_type.is_file() {
        // Writes through a bind mount or another hard link reach only the file's own watch.
        hops.push((real.clone(), Interest::File));
    }
    Ok((real, file_type))
}
