//! Cuts a file into documents, and hands each to the reader for its syntax.

use std::cell::Cell;

use super::budget::{Allowance, Budget};
use super::draft::Draft;
use super::error::{Fallible, Flaw};
use super::lines::{self, Lines};
use super::list::Collector;
use super::{Document, Error, MAX_FILE_SIZE, Outline, json, yaml};
use crate::json::{Writer, canonicalize};

/// Decoding UTF-16 can lengthen a file by half.
const MAX_TEXT_SIZE: u64 = MAX_FILE_SIZE / 2 * 3;

/// A thread does not hold on to the buffers of a longer document.
const MAX_SIZE_FOR_REUSE: usize = 64 << 10;

/// A lone carriage return ends a comment too.
const LINE_BREAKS: [char; 2] = ['\n', '\r'];

/// The YAML parser panics on a few malformed tags.
const BAD_TAG: &str = "the document is not valid YAML; check its tags (`!`)";

thread_local! {
    static SPARE_DRAFT: Cell<Option<Box<Draft>>> = const { Cell::new(None) };
}

/// The text of one YAML document, or of a run of JSON objects.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    /// Without the separators around it, so that moving a document does not change its text.
    pub text: &'a str,
    /// The number of its first line in the file, from 1.
    pub line: u32,
}

/// Cuts `text` at each `---` and `...` line. Parts that are only white space are left out.
pub fn split(text: &str) -> impl Iterator<Item = Source<'_>> {
    let separators = lines::with_offsets(text).zip(1..).filter_map(|((offset, line), number)| {
        let (marker, rest) = line.split_at_checked(3)?;
        if matches!(marker, "---" | "...") && is_blank(rest) {
            Some((offset, offset + line.len(), number + 1))
        } else {
            // The next document starts on the marker's own line.
            (marker == "---" && rest.starts_with([' ', '\t'])).then_some((offset, offset, number))
        }
    });
    let (mut start, mut line) = (0, 1);
    separators
        .chain([(text.len(), text.len(), 0)])
        .map(move |(end, next_start, next_line)| {
            let source = Source { text: &text[start..end], line };
            (start, line) = (next_start, next_line);
            source
        })
        .filter(|source| !source.text.trim_ascii_start().is_empty())
}

impl Source<'_> {
    /// Reads the resources: none for comments alone, and several for a List or a run of JSON
    /// objects, where a bad one does not hide the others.
    pub fn read(&self, budget: &Budget) -> Vec<Result<Document, Error>> {
        let refuse =
            |cause: &str| vec![Err(Error { line: self.line, cause: cause.into(), kind: None })];
        if self.text.len() as u64 > MAX_TEXT_SIZE {
            return refuse("the document is too large");
        }
        crate::catch_panic(|| self.read_unguarded(budget)).unwrap_or_else(|_| refuse(BAD_TAG))
    }

    /// Reads a document that need not be a resource, as canonical JSON. Comments alone are `null`.
    pub fn to_json(&self, budget: &Budget) -> Result<String, Error> {
        let (text, mut writer) = (self.content(), Writer::default());
        let Some(start) = next_content(text, 0) else { return Ok("null".into()) };
        if canonicalize(text, &mut writer).is_err() {
            let allowance = &mut Allowance::new(text, budget);
            crate::catch_panic(|| yaml::copy(text, start, allowance, &mut writer))
                .unwrap_or_else(|_| Err(Flaw::new(start, BAD_TAG)))
                .map_err(|flaw| flaw.locate(&Lines::new(text, self.line)))?;
        }
        Ok(writer.as_str().into())
    }

    /// Where its fields are written.
    pub(crate) fn outline(&self) -> Outline {
        let text = self.content();
        crate::catch_panic(|| Outline::of(text, &Lines::new(text, self.line))).unwrap_or_default()
    }

    /// Files joined with `cat` have a byte order mark at the start of each.
    fn content(&self) -> &str {
        self.text.trim_start_matches('\u{feff}')
    }

    fn read_unguarded(&self, budget: &Budget) -> Vec<Result<Document, Error>> {
        let text = self.content();
        let mut allowance = Allowance::new(text, budget);
        let mut collector = Collector {
            lines: Lines::new(text, self.line),
            draft: SPARE_DRAFT.take().unwrap_or_default(),
            results: Vec::with_capacity(1),
            errors: 0,
        };
        if let Err(flaw) = read_text(text, &mut allowance, &mut collector) {
            collector.results.push(Err(flaw.locate(&collector.lines)));
        }
        if text.len() <= MAX_SIZE_FOR_REUSE && !allowance.is_overdrawn() {
            SPARE_DRAFT.set(Some(collector.draft));
        }
        collector.results
    }
}

/// Reads JSON objects for as long as there are any, and the rest as YAML.
fn read_text(text: &str, allowance: &mut Allowance, collector: &mut Collector) -> Fallible {
    let mut offset = 0;
    while let Some(start) = next_content(text, offset) {
        let content = text[start..].trim_ascii_start();
        if text[start..].starts_with('%') {
            return Err(Flaw::new(start, "of the directives, only `%YAML` is supported"));
        }
        if !content.starts_with('{') {
            return yaml::read(text, start, allowance, collector);
        }
        match json::read(text, text.len() - content.len(), allowance, collector) {
            Ok(end) => offset = end,
            Err(not_json) => {
                let meant_as_json = content[1..].trim_ascii_start().starts_with('"');
                return yaml::read(text, start, allowance, collector)
                    .map_err(|not_yaml| if meant_as_json { not_json } else { not_yaml });
            }
        }
    }
    Ok(())
}

/// The offset of the first line from `offset` that is not blank, a comment or a `%YAML` directive.
fn next_content(text: &str, offset: usize) -> Option<usize> {
    let mut rest = &text[offset..];
    loop {
        let content = rest.trim_ascii_start();
        if content.starts_with('#') || content.starts_with("%YAML ") {
            rest = &content[content.find(LINE_BREAKS)?..];
        } else {
            let space = &rest[..rest.len() - content.len()];
            let line = space.rfind(LINE_BREAKS).map_or(0, |at| at + 1);
            return (!content.is_empty()).then_some(text.len() - rest.len() + line);
        }
    }
}

/// Whether the rest of a line holds nothing but a comment.
fn is_blank(rest: &str) -> bool {
    let rest = rest.trim_ascii();
    rest.is_empty() || (rest.starts_with('#') && !rest.contains(LINE_BREAKS))
}
