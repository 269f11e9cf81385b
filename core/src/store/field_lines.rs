//! Moves a fault from the start of its document to the line of its field.
//!
//! Items carry no positions, which would cost every valid resource time and memory. The file of a
//! faulty one is read again instead.

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use parking_lot::Mutex;

use crate::document::{self, MAX_FILE_SIZE, Outline, Source};

/// The files that one batch has had to read.
#[derive(Default)]
pub(super) struct FieldLines(Mutex<HashMap<String, Arc<[Section]>>>);

/// One document of a file.
struct Section {
    line: u32,
    text: String,
    /// Made at the first fault, since a List may have thousands.
    outline: OnceLock<Outline>,
}

impl FieldLines {
    /// The line of `field` in the resource that starts on line `start` of `file`.
    pub fn find(&self, file: &str, start: u32, field: &str) -> Option<u32> {
        let read = || read(file).unwrap_or_default();
        let sections = self.0.lock().entry(file.into()).or_insert_with(read).clone();
        let before = sections.partition_point(|section| section.line <= start);
        let Section { line, text, outline } = sections[..before].last()?;
        outline.get_or_init(|| Source { text, line: *line }.outline()).line_of(start, field)
    }
}

fn read(file: &str) -> Option<Arc<[Section]>> {
    // A pipe cannot be read twice.
    std::fs::metadata(file).ok().filter(|file| file.is_file() && file.len() <= MAX_FILE_SIZE)?;
    let bytes = std::fs::read(file).ok()?;
    let text = document::decode(&bytes).ok()?;
    let section =
        |Source { text, line }| Section { line, text: text.into(), outline: OnceLock::new() };
    Some(document::split(&text).map(section).collect())
}
