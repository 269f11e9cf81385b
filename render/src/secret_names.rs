//! Keeps the names of files out of every message, if they were made from a secret. Like the log, it
//! belongs to the process: such a path reaches code that knows nothing of templates.

use std::collections::BTreeSet;
use std::path::{self, Path, PathBuf};

use parking_lot::Mutex;

/// Absolute paths. A folder stays, since its files may outlast the template.
static FOLDERS: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

/// Notes a folder in which some name may have come from a secret.
pub fn withhold_below(folder: &Path) {
    FOLDERS.lock().extend(path::absolute(folder));
}

/// What a message may say of a path that a template could have chosen.
pub fn shown(path: &Path) -> PathBuf {
    let folders = FOLDERS.lock();
    let is_noted = |it: &&Path| path::absolute(it).is_ok_and(|it| folders.contains(&it));
    let outermost = path.ancestors().skip(1).filter(is_noted).last();
    outermost.map_or_else(|| path.into(), |folder| folder.join("[withheld]"))
}
