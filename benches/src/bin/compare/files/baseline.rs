//! A baseline with the design of Mixer's file store. It is not Mixer, and its figures are its own.
//!
//! On one thread it reads every file, parses each document into a `serde_yaml::Value` and hashes
//! it, and it does all that again every 500 ms.

use std::collections::HashMap;
use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use liveconf_benches::protocol::Line;
use serde_yaml::Value;
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

pub const SUBCOMMAND: &str = "files-baseline";

const PERIOD: Duration = Duration::from_millis(500);

struct Entry {
    digest: [u8; 32],
    /// A store keeps what it has parsed, for its readers.
    _document: Value,
}

pub fn watch(folder: &Path) -> Result<()> {
    let mut known = scan(folder)?;
    print(&Line::Synced { resources: Some(known.len()) })?;
    for _ in crossbeam_channel::tick(PERIOD) {
        let found = scan(folder)?;
        for (key, entry) in &found {
            if known.get(key).is_none_or(|old| old.digest != entry.digest) {
                print(&Line::Update { key: key.clone() })?;
            }
        }
        for key in known.keys().filter(|&key| !found.contains_key(key)) {
            print(&Line::Delete { key: key.clone() })?;
        }
        known = found;
    }
    Ok(())
}

fn scan(folder: &Path) -> Result<HashMap<String, Entry>> {
    let mut found = HashMap::new();
    for file in WalkDir::new(folder) {
        let path = file?.into_path();
        if path.extension().is_some_and(|extension| extension == "yaml") {
            found.extend(fs::read_to_string(path)?.split("\n---\n").filter_map(parse));
        }
    }
    Ok(found)
}

/// Gives nothing for a document that was caught half written.
fn parse(text: &str) -> Option<(String, Entry)> {
    let document: Value = serde_yaml::from_str(text).ok()?;
    let metadata = &document["metadata"];
    let parts = [&metadata["name"], &document["kind"], &metadata["namespace"]];
    let key = parts.into_iter().map(Value::as_str).collect::<Option<Vec<_>>>()?.join(".");
    Some((key, Entry { digest: Sha256::digest(text).into(), _document: document }))
}

fn print(line: &Line) -> Result<()> {
    Ok(writeln!(io::stdout(), "{}", serde_json::to_string(line)?)?)
}
