//! The YAML parser, made to accept what `kubectl` does and to be cheap to start.

use std::cell::Cell;
use std::io::{BufReader, Cursor};

use libyaml_safer::{Encoding, EventData, Mark};
use liveconf_yaml::{MISTAKEN_FOR_BOM, STAND_IN, needs_stand_ins};

use super::syntax;
use crate::document::error::Fallible;

/// The parser widens its input to four bytes a character, so it is handed a little at a time.
const CHUNK_SIZE: usize = 4096;

/// It owns its input so that it can outlive the document.
type Inner = libyaml_safer::Parser<BufReader<Cursor<String>>>;

thread_local! {
    /// A new parser allocates far more than the size of a typical document.
    static SPARE: Cell<Option<Box<Inner>>> = const { Cell::new(None) };
}

pub(super) struct Parser<'a> {
    inner: Box<Inner>,
    text: &'a str,
    start: usize,
    has_stand_ins: bool,
}

impl<'a> Parser<'a> {
    /// Parses `text` from `start`.
    pub fn new(text: &'a str, start: usize) -> Self {
        let mut input = String::with_capacity(text.len() - start + 1);
        input.push_str(&text[start..]);
        // kubectl ends the last line, which shows in a block scalar that ends the file.
        if !input.ends_with('\n') {
            input.push('\n');
        }
        let has_stand_ins = needs_stand_ins(&input);
        if has_stand_ins {
            input = input.replace(MISTAKEN_FOR_BOM, STAND_IN);
        }
        let mut inner = SPARE.take().unwrap_or_default();
        inner.set_encoding(Encoding::Utf8);
        inner.set_input(BufReader::with_capacity(CHUNK_SIZE.min(input.len()), Cursor::new(input)));
        Self { inner, text, start, has_stand_ins }
    }

    /// The next event and its offset.
    #[inline(always)]
    pub fn next(&mut self) -> Fallible<(EventData, usize)> {
        let offset_of = |mark: Mark| self.start + mark.index as usize;
        let mut event =
            self.inner.parse().map_err(|error| syntax::describe(&error, self.text, offset_of))?;
        if self.has_stand_ins
            && let EventData::Scalar { value, .. } = &mut event.data
        {
            *value = value.replace(STAND_IN, MISTAKEN_FOR_BOM);
        }
        Ok((event.data, offset_of(event.start_mark)))
    }

    /// Leaves the buffers to this thread's next document.
    pub fn recycle(mut self) {
        self.inner.reset();
        SPARE.set(Some(self.inner));
    }
}

/// `kubectl` takes `\'` in double quotes for an apostrophe, though YAML has no such escape. If the
/// parser stopped at one, this is `text` without them in the rest of that scalar, and as long.
pub(super) fn without_escaped_apostrophes(text: &str, stopped_at: usize) -> Option<String> {
    let (before, rest) = text.split_at_checked(stopped_at)?;
    let mut chars = rest.starts_with("\\'").then(|| rest.chars())?;
    let mut mended = before.to_owned();
    loop {
        match chars.next()? {
            '"' => break mended.push('"'),
            '\\' => match chars.next()? {
                '\'' => mended.push('\''),
                other => mended.extend(['\\', other]),
            },
            other => mended.push(other),
        }
    }
    let padding = text.len() - mended.len() - chars.as_str().len();
    Some(mended + &" ".repeat(padding) + chars.as_str())
}
