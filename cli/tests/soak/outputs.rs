//! The rendered files, as a program that reads them at any moment finds them.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use liveconf_testkit::wait_for;

use crate::servers::Backend;
use crate::sources::ANCHOR;

/// Texts by relative path. A folder's path ends in a slash.
pub type Files = BTreeMap<String, String>;

/// Every output has this form, so a part of one shows.
pub fn framed(lines: &str) -> String {
    format!("begin\n{lines}end\n")
}

/// Everything below `folder`, hidden or not, but for what goes while it is read.
pub fn read_all(folder: &Path) -> Files {
    let mut files = Files::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let (name, path) = (entry.file_name().into_string().unwrap(), entry.path());
        if path.is_dir() {
            files.insert(format!("{name}/"), String::new());
            files.extend(
                read_all(&path).into_iter().map(|(it, text)| (format!("{name}/{it}"), text)),
            );
        } else if let Ok(text) = fs::read_to_string(path) {
            files.insert(name, text);
        }
    }
    files
}

#[track_caller]
pub fn wait_until_equal(what: &str, folder: &Path, fresh: &Files) {
    wait_for(&format!("{what} to equal a fresh render, {fresh:#?}"), || read_all(folder) == *fresh);
}

/// Fails on a file that is partial, has lost a source, or has gone back in time.
pub struct Reader {
    folder: PathBuf,
    /// By file and source.
    anchors: HashMap<(String, String), u64>,
    pub files_read: u64,
}

impl Reader {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, anchors: HashMap::new(), files_read: 0 }
    }

    pub fn read(&mut self) {
        for source in Backend::ALL.map(Backend::name) {
            for file in [&source, "left", "right", &format!("items/{source}-{ANCHOR}")] {
                self.follow_anchor(file, &source);
            }
        }
        for (name, text) in read_all(&self.folder.join("items")) {
            if !name.starts_with('.') {
                self.assert_whole(&name, &text);
            }
        }
    }

    fn follow_anchor(&mut self, file: &str, source: &str) {
        let text = fs::read_to_string(self.folder.join(file)).expect(file);
        self.assert_whole(file, &text);
        let prefix = format!("{source}-{ANCHOR}=");
        let value = text.lines().find_map(|line| line.strip_prefix(&prefix)?.parse().ok());
        let value = value.unwrap_or_else(|| panic!("{file} has lost {source}:\n{text}"));
        let before = self.anchors.insert((file.into(), source.into()), value).unwrap_or(0);
        assert!(value >= before, "in {file}, {source} went back from {before} to {value}");
    }

    fn assert_whole(&mut self, file: &str, text: &str) {
        self.files_read += 1;
        let lines = text.strip_prefix("begin\n").and_then(|rest| rest.strip_suffix("end\n"));
        let has_value =
            |line: &str| line.split_once('=').is_some_and(|(_, it)| it.parse::<u64>().is_ok());
        let is_whole = lines.is_some_and(|lines| !lines.is_empty() && lines.lines().all(has_value));
        assert!(is_whole, "{file} is partial or wrong:\n{text}");
    }
}
