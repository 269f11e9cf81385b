//! The files of `writeToFile` in a template with safeguards. They go in with its output or not at
//! all, so that a refused certificate does not leave its key behind.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use crate::state::Key;
use crate::write::{self, Destination};

/// How `writeToFile` is to leave a file.
#[derive(Clone, Copy)]
pub struct Writing {
    pub user: Option<u32>,
    pub group: Option<u32>,
    pub mode: u32,
    pub append: bool,
}

/// Each file's last settings and its contents, by its resolved path.
#[derive(Default)]
pub struct SideFiles {
    files: BTreeMap<PathBuf, (Writing, Vec<u8>)>,
    bytes: usize,
}

impl SideFiles {
    pub fn write(&mut self, path: &Path, writing: Writing, content: &[u8]) -> io::Result<()> {
        let path = Key::of(path).path().to_owned();
        let earlier = self.files.remove(&path).map(|(_, contents)| contents);
        self.bytes -= earlier.as_ref().map_or(0, Vec::len);
        let mut contents = match earlier {
            _ if !writing.append => Vec::new(),
            Some(contents) => contents,
            None => match write::read_regular(&path) {
                Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
                on_disk => on_disk?,
            },
        };
        contents.extend(content);
        self.bytes += contents.len();
        self.files.insert(path, (writing, contents));
        Ok(())
    }

    /// What the run has written there.
    pub fn read(&self, path: &Path) -> Option<&[u8]> {
        self.files.get(Key::of(path).path()).map(|(_, contents)| &contents[..])
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// The size of all the contents.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Each file with its contents. `main` says whether to back up, and to write in place.
    pub(super) fn each(&self, main: &Destination) -> impl Iterator<Item = (Destination, &[u8])> {
        let number = |id: Option<u32>| id.map(|id| id.to_string());
        self.files.iter().map(move |(path, (writing, contents))| {
            let destination = Destination {
                path: path.clone(),
                perms: Some(writing.mode),
                user: number(writing.user),
                group: number(writing.group),
                create_dirs: true,
                ..*main
            };
            (destination, &contents[..])
        })
    }
}
