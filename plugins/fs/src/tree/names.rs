//! Which names are config, and which are passed over.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// The link through which Kubernetes swaps all the files of a mounted volume at once.
pub const DATA_LINK: &str = "..data";

/// Leaves out hidden entries, editors' leftovers, and the folder that only root can read on a
/// fresh volume.
pub fn is_visible(name: &OsStr) -> bool {
    let name = name.as_bytes();
    !matches!(name, [b'.' | b'#', ..] | [b'~', b'$', ..] | [.., b'~'] | b"lost+found")
}

pub fn is_config(name: &OsStr) -> bool {
    let extension = Path::new(name).extension().unwrap_or_default();
    ["yaml", "yml", "json"].iter().any(|known| extension.eq_ignore_ascii_case(known))
}

/// Whether a name may be a folder's, as `team`, `conf.d` and `v1.2` may and `README.md` is not.
pub fn may_be_folder(name: &OsStr) -> bool {
    let extension = Path::new(name).extension().unwrap_or_default().as_bytes();
    extension.len() < 2 || !extension.iter().all(u8::is_ascii_alphabetic)
}

/// Whether it has the form `.NAME.XXXXXX`, under which rsync receives a file.
pub fn is_transfer(name: &OsStr) -> bool {
    matches!(name.as_bytes(), [b'.', _, .., b'.', _, _, _, _, _, _])
}
