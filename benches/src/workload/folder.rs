//! A workload on disk, and edits to it.

use std::fs::{self, File};
use std::io::{self, Write};
use std::ops::Range;
use std::path::PathBuf;
use std::time::Instant;

use tempfile::TempDir;

use super::Workload;

const FILES_PER_SUBFOLDER: usize = 100;

/// How an editor saves a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SaveStyle {
    /// Truncate, write and close.
    InPlace,
    /// Write a temporary file, sync that, and rename it over the old one.
    Rename,
}

/// A temporary folder of YAML files that share a workload evenly. Dropping it removes it.
pub struct Folder {
    /// Holds the watched folder and, outside it, the temporary file of a save.
    scratch: TempDir,
    workload: Workload,
    files: usize,
    editions: Vec<u32>,
}

impl Folder {
    /// Writes the files under `TMPDIR`.
    pub fn create(workload: Workload, files: usize) -> io::Result<Self> {
        let scratch = TempDir::with_prefix("liveconf-bench-")?;
        let folder = Self { scratch, workload, files, editions: vec![0; workload.resources] };
        for file in 0..files {
            fs::create_dir_all(folder.subfolder_of(file))?;
            fs::write(folder.path_of(file), folder.text_of(file))?;
        }
        // Otherwise the kernel writes them back during somebody's measurement.
        nix::unistd::syncfs(File::open(folder.path())?)?;
        Ok(folder)
    }

    /// The folder to watch.
    pub fn path(&self) -> PathBuf {
        self.scratch.path().join("config")
    }

    /// What the files hold.
    pub fn workload(&self) -> Workload {
        self.workload
    }

    /// Changes one value of one resource and saves its file.
    ///
    /// Gives the moment just before the call that made the new text visible. Any later one could
    /// fall after a quick watcher's event.
    pub fn edit(&mut self, index: usize, style: SaveStyle) -> io::Result<Instant> {
        self.editions[index] += 1;
        let file = index * self.files / self.workload.resources;
        let (path, text) = (self.path_of(file), self.text_of(file));
        let saved;
        match style {
            SaveStyle::InPlace => {
                let mut output = File::create(path)?;
                saved = Instant::now();
                output.write_all(text.as_bytes())?;
            }
            SaveStyle::Rename => {
                // Mixer gives up a scan, and deletes what it had not reached, when a file that it
                // has listed vanishes. That would spoil its figures.
                let temporary = self.scratch.path().join("saving");
                fs::write(&temporary, text)?;
                // Unsynced, ext4 starts the write-back inside the rename, and so on the clock.
                File::open(&temporary)?.sync_data()?;
                saved = Instant::now();
                fs::rename(temporary, path)?;
            }
        }
        Ok(saved)
    }

    fn subfolder_of(&self, file: usize) -> PathBuf {
        self.path().join(format!("team-{:03}", file / FILES_PER_SUBFOLDER))
    }

    fn path_of(&self, file: usize) -> PathBuf {
        self.subfolder_of(file).join(format!("config-{file:05}.yaml"))
    }

    fn text_of(&self, file: usize) -> String {
        self.workload.yaml_of(self.indexes_in(file), |index| self.editions[index])
    }

    fn indexes_in(&self, file: usize) -> Range<usize> {
        let first_in = |file: usize| (file * self.workload.resources).div_ceil(self.files);
        first_in(file)..first_in(file + 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edits_reach_the_right_file_when_files_are_uneven() {
        let workload = Workload { seed: 7, resources: 23 };
        let mut folder = Folder::create(workload, 5).unwrap();
        let on_disk = |folder: &Folder| {
            let texts = (0..5).map(|file| fs::read_to_string(folder.path_of(file)).unwrap());
            texts.collect::<Vec<_>>().join("---\n")
        };
        for index in 0..workload.resources {
            folder.edit(index, [SaveStyle::InPlace, SaveStyle::Rename][index % 2]).unwrap();
            let expected = workload.yaml_of(0..23, |other| u32::from(other <= index));
            assert_eq!(on_disk(&folder), expected);
        }
    }
}
