//! Replaces a file so that readers, and a machine that loses power, see all of it or none.

mod staged;
#[cfg(test)]
mod tests;

use std::fs::{self, DirBuilder, File, Metadata, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use log::warn;

use self::staged::Staged;
pub use self::staged::remove_litter;

const NEW_FILE_MODE: u32 = 0o644;

/// Whether `destination` holds `contents`. A missing file does not hold empty contents.
pub fn is_current(destination: &Path, contents: &[u8]) -> io::Result<bool> {
    let same_size = existing(destination)?.is_some_and(|old| old.len() == contents.len() as u64);
    Ok(same_size && fs::read(destination)? == contents)
}

/// Puts a new file in the place of `destination`, with the old one's mode and owner. A link is
/// replaced, not followed.
pub fn replace(destination: &Path, contents: &[u8]) -> io::Result<()> {
    if destination.file_name().is_none() {
        return Err(io::Error::other("the destination names no file"));
    }
    // Links such as /dev/stdout lead to a plain file whenever output is redirected to one.
    let is_descriptor =
        |target: PathBuf| ["/proc", "/dev/fd"].iter().any(|it| target.starts_with(it));
    if fs::read_link(destination).is_ok_and(is_descriptor) {
        return Err(io::Error::other("it stands for an open file; use -dry to print"));
    }
    let old = existing(destination)?;
    create_parents(destination)?;
    let staged = Staged::beside(destination)?;
    let mut file = staged.file();
    file.write_all(contents)?;
    let mode = match old {
        Some(old) if copy_owner(file, &old, destination)? => old.mode() & 0o7777,
        // Setuid and setgid must not pass to another owner.
        Some(old) => old.mode() & 0o777,
        None => NEW_FILE_MODE,
    };
    file.set_permissions(Permissions::from_mode(mode))?;
    file.sync_all()?;
    staged.rename_to(destination)?;
    sync_folder_of(destination);
    Ok(())
}

/// Makes the missing folders above `path`, durably.
pub fn create_parents(path: &Path) -> io::Result<()> {
    let parents = path.ancestors().skip(1).filter(|parent| !parent.as_os_str().is_empty());
    let missing: Vec<_> = parents.take_while(|parent| !parent.exists()).collect();
    if let Some(deepest) = missing.first() {
        DirBuilder::new().recursive(true).mode(0o755).create(deepest)?;
    }
    missing.into_iter().for_each(sync_folder_of);
    Ok(())
}

/// Refuses a folder, and a device or pipe, which a rename would destroy and a read may hang on.
pub fn require_regular(metadata: Metadata) -> io::Result<Metadata> {
    if metadata.is_file() { Ok(metadata) } else { Err(io::Error::other("not a regular file")) }
}

fn existing(destination: &Path) -> io::Result<Option<Metadata>> {
    match fs::metadata(destination) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        found => require_regular(found?).map(Some),
    }
}

/// Returns whether it could. Only root may give a file away, so a refusal is just a warning.
fn copy_owner(file: &File, old: &Metadata, destination: &Path) -> io::Result<bool> {
    let new = file.metadata()?;
    let differing = |old, new| (old != new).then_some(old);
    // Apart, so that the group is kept even if the user cannot be.
    let group = differing(old.gid(), new.gid()).map_or(Ok(()), |id| fchown(file, None, Some(id)));
    let user = differing(old.uid(), new.uid()).map_or(Ok(()), |id| fchown(file, Some(id), None));
    let report = |error: &_| warn!(target: "runner", "{destination:?} changes owner: {error}");
    Ok(group.and(user).inspect_err(report).is_ok())
}

/// The change is already visible, so a failure here must not stop its command.
fn sync_folder_of(path: &Path) {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    let folder = folder.unwrap_or(Path::new("."));
    if let Err(error) = File::open(folder).and_then(|folder| folder.sync_all()) {
        warn!(target: "runner", "cannot sync the folder {folder:?}: {error}");
    }
}
