//! Go's `regexp`. Take a [`Cached<Regex>`] parameter, so that a call site compiles once.

mod replacement;
mod syntax;

use std::borrow::Cow;
use std::cell::RefCell;
use std::ops::Range;

use regex::{CaptureLocations, RegexBuilder};

use super::text;
use crate::call::{Cached, Compile};
use crate::format::runes;
use crate::{Context, Error, Functions, Limits, Result, Str};
use replacement::Part;

/// The most memory that one compiled pattern may take.
const SIZE_LIMIT: usize = 64 << 20;

pub(super) fn register(functions: &mut Functions) {
    functions.add("regexMatch", |regex: Cached<Regex>, text: &[u8]| regex.is_match(text));
    functions.add(
        "regexReplaceAll",
        |context: &mut Context, regex: Cached<Regex>, replacement: &[u8], text: &[u8]| {
            regex.replace_all(text, replacement, context.limits())
        },
    );
}

/// A compiled pattern in Go's syntax.
pub struct Regex {
    compiled: regex::Regex,
    /// The names of the groups, each with its number. Go allows names that Rust does not.
    names: Vec<(String, usize)>,
    groups: RefCell<CaptureLocations>,
}

impl Compile for Regex {
    fn compile(source: &[u8]) -> Result<Self> {
        let invalid =
            |why| Error::new(format!("invalid regular expression: {why}")).quoting(source);
        let pattern = str::from_utf8(source).map_err(|_| invalid("it is not UTF-8"))?;
        let syntax::Translation { pattern, names } = syntax::translate(pattern).map_err(invalid)?;
        let compiled =
            RegexBuilder::new(&pattern).size_limit(SIZE_LIMIT).build().map_err(|error| {
                invalid(match error {
                    regex::Error::CompiledTooBig(_) => "it is too large",
                    _ => "it has an unknown Unicode class, or is nested too deeply",
                })
            })?;
        Ok(Self { groups: compiled.capture_locations().into(), compiled, names })
    }
}

impl Regex {
    /// `MatchString`.
    pub fn is_match(&self, text: &[u8]) -> bool {
        self.compiled.is_match(&text::mend(text))
    }

    /// The places of `FindAllStringIndex`, found one at a time.
    pub fn find_all<'a>(&'a self, text: &'a [u8]) -> impl Iterator<Item = Range<usize>> + 'a {
        let subject = Subject::new(text);
        let mut search = Search::default();
        std::iter::from_fn(move || {
            let find = |at| self.compiled.find_at(&subject.mended, at).map(|found| found.range());
            search.next(&subject.mended, find).map(|found| subject.original(found))
        })
    }

    /// `ReplaceAllString`, which expands `$1`, `${name}` and `$$`.
    pub fn replace_all(&self, text: &[u8], replacement: &[u8], limits: &Limits) -> Result<Str> {
        let parts = replacement::parse(replacement);
        if let [] | [Part::Text(_)] = parts[..] {
            let literal = if let [Part::Text(literal)] = parts[..] { literal } else { &[] };
            return self.replace_all_literal(text, literal, limits);
        }
        let (subject, mut search) = (Subject::new(text), Search::default());
        let mut groups = self.groups.borrow_mut();
        let (mut out, mut copied) = (Vec::with_capacity(text.len() + replacement.len()), 0);
        while let Some(found) = search.next(&subject.mended, |at| {
            self.compiled.captures_read_at(&mut groups, &subject.mended, at).map(|m| m.range())
        }) {
            let found = subject.original(found);
            out.extend_from_slice(&text[copied..found.start]);
            copied = found.end;
            let group = |number| groups.get(number).map(|(s, e)| &text[subject.original(s..e)]);
            for part in &parts {
                let piece = match *part {
                    Part::Text(literal) => Some(literal),
                    Part::Numbered(number) => group(number),
                    Part::Named(name) => self.numbers_of(name).find_map(group),
                };
                let piece = piece.unwrap_or_default();
                limits.check_bytes(out.len() + piece.len())?;
                out.extend_from_slice(piece);
            }
        }
        out.extend_from_slice(&text[copied..]);
        Ok(out.into())
    }

    /// `ReplaceAllLiteralString`.
    pub fn replace_all_literal(&self, text: &[u8], literal: &[u8], limits: &Limits) -> Result<Str> {
        let mut start = 0;
        let matches = self.find_all(text).chain(std::iter::once(text.len()..text.len()));
        let between =
            matches.map(|found| &text[std::mem::replace(&mut start, found.end)..found.start]);
        text::join(between, literal, limits)
    }

    fn numbers_of(&self, name: &[u8]) -> impl Iterator<Item = usize> {
        self.names.iter().filter(move |(own, _)| own.as_bytes() == name).map(|(_, number)| *number)
    }
}

/// The text to search. Go reads each byte that is not UTF-8 as a U+FFFD, which `.` matches.
struct Subject<'t> {
    mended: Cow<'t, str>,
    /// Where each of the added U+FFFDs ends.
    patches: Vec<usize>,
}

impl<'t> Subject<'t> {
    /// How much longer a U+FFFD is than the byte that it stands for.
    const GROWTH: usize = 2;

    fn new(text: &'t [u8]) -> Self {
        let (mended, mut patches, mut end) = (text::mend(text), Vec::new(), 0);
        if mended.len() != text.len() {
            for (rune, bytes) in runes(text) {
                end += rune.len_utf8();
                patches.extend((rune.len_utf8() != bytes.len()).then_some(end));
            }
        }
        Self { mended, patches }
    }

    fn original(&self, place: Range<usize>) -> Range<usize> {
        let offset = |at| at - Self::GROWTH * self.patches.partition_point(|&end| end <= at);
        offset(place.start)..offset(place.end)
    }
}

/// Steps through matches as Go does: an empty one straight after another does not count.
#[derive(Default)]
struct Search {
    last_end: Option<usize>,
}

impl Search {
    fn next(
        &mut self,
        text: &str,
        mut find_from: impl FnMut(usize) -> Option<Range<usize>>,
    ) -> Option<Range<usize>> {
        let mut found = find_from(self.last_end.unwrap_or(0))?;
        if Some(found.end) == self.last_end {
            found = find_from(found.end + text[found.end..].chars().next()?.len_utf8())?;
        }
        self.last_end = Some(found.end);
        Some(found)
    }
}
