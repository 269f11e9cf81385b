//! Moves a fault from the start of its document to the line of its field.
//!
//! Items carry no positions, which would cost every valid resource time and memory. The file of a
//! faulty one is read again instead.

use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;

use crate::document::{self, MAX_FILE_SIZE, Source};

/// Each fault parses its document again, so in a longer one it stays at the resource's start.
const MAX_DOCUMENT_SIZE: usize = 64 << 10;

/// The first line and the text of each document of a file.
type Documents = Arc<[(u32, String)]>;

/// The files that one batch has had to read.
#[derive(Default)]
pub(super) struct FieldLines(Mutex<HashMap<String, Documents>>);

impl FieldLines {
    /// The line of `field` in the resource that starts on line `start` of `file`.
    pub fn find(&self, file: &str, start: u32, field: &str) -> Option<u32> {
        let documents = self
            .0
            .lock()
            .entry(file.into())
            .or_insert_with(|| read(file).unwrap_or_default())
            .clone();
        let before = documents.partition_point(|(line, _)| *line <= start);
        let (line, text) = documents[..before].last()?;
        Source { text, line: *line }.line_of(start, field)
    }
}

fn read(file: &str) -> Option<Documents> {
    // A pipe cannot be read twice.
    std::fs::metadata(file).ok().filter(|file| file.is_file() && file.len() <= MAX_FILE_SIZE)?;
    let bytes = std::fs::read(file).ok()?;
    let text = document::decode(&bytes).ok()?;
    let kept =
        |text: &str| if text.len() <= MAX_DOCUMENT_SIZE { text.into() } else { String::new() };
    Some(document::split(&text).map(|source| (source.line, kept(source.text))).collect())
}
