//! Folders that do not outlive the process.

use std::fs;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

/// A temporary folder. It is removed even if it is in a static, or the process is killed.
pub struct Scratch {
    root: PathBuf,
    /// Removes the folder when its input closes.
    janitor: Child,
}

impl Default for Scratch {
    fn default() -> Self {
        let root = tempfile::Builder::new().prefix("liveconf-test-").tempdir().unwrap().keep();
        let mut janitor = Command::new("sh");
        // The second try is for files that a dying server wrote during the first.
        janitor.args(["-c", r#"read -r _; rm -rf "$0" || { sleep 1; rm -rf "$0"; }"#]).arg(&root);
        janitor.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        // In a group of its own, it survives Ctrl-C.
        Self { janitor: janitor.process_group(0).spawn().unwrap(), root }
    }
}

impl Scratch {
    /// A path in the folder.
    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.root.join(name)
    }

    /// Makes or replaces a file in one step, and gives its path.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let (path, staged) = (self.path(name), self.path(format!("{}.tmp", fastrand::u64(..))));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&staged, content).unwrap();
        fs::rename(staged, &path).unwrap();
        path
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // Waiting closes its input first.
        let _ = self.janitor.wait();
    }
}
