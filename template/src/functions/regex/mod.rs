//! Go's `regexp`. Take a [`Cached<Regex>`] parameter, so that a call site compiles once.

mod replacement;
mod syntax;

use std::borrow::Cow;
use std::cell::RefCell;
use std::ops::Range;

use regex_automata::util::captures::Captures;
use regex_automata::{Input, meta};

use super::text;
use crate::call::{Cached, Compile};
use crate::format::{push_char, runes};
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
    compiled: meta::Regex,
    /// The names of the groups, each with its number. Go allows names that Rust does not.
    names: Vec<(String, usize)>,
    /// Texts are mostly short, so taking these from a pool that threads share would cost as much
    /// as the search.
    cache: RefCell<meta::Cache>,
    groups: RefCell<Captures>,
}

impl Compile for Regex {
    fn compile(source: &[u8]) -> Result<Self> {
        let invalid =
            |why| Error::new(format!("invalid regular expression: {why}")).quoting(source);
        let pattern = str::from_utf8(source).map_err(|_| invalid("it is not UTF-8"))?;
        let syntax::Translation { pattern, names } = syntax::translate(pattern).map_err(invalid)?;
        let config = meta::Config::new().nfa_size_limit(Some(SIZE_LIMIT));
        let compiled = meta::Builder::new().configure(config).build(&pattern).map_err(|error| {
            invalid(match error.size_limit() {
                Some(_) => "it is too large",
                None => "it has an unknown Unicode class, or is nested too deeply",
            })
        })?;
        let (cache, groups) = (compiled.create_cache().into(), compiled.create_captures().into());
        Ok(Self { compiled, names, cache, groups })
    }
}

impl Regex {
    /// `MatchString`.
    pub fn is_match(&self, text: &[u8]) -> bool {
        let subject = Subject::new(text);
        let input = Input::new(&subject.mended).earliest(true);
        self.compiled.search_half_with(&mut self.cache.borrow_mut(), &input).is_some()
    }

    /// The places of `FindAllStringIndex`, found one at a time.
    pub fn find_all<'a>(&'a self, text: &'a [u8]) -> impl Iterator<Item = Range<usize>> + 'a {
        let (subject, mut search) = (Subject::new(text), Search::default());
        std::iter::from_fn(move || {
            let cache = &mut *self.cache.borrow_mut();
            search.next(&subject, |input| Some(self.compiled.search_with(cache, input)?.range()))
        })
    }

    /// `ReplaceAllString`, which expands `$1`, `${name}` and `$$`.
    pub fn replace_all(&self, text: &[u8], replacement: &[u8], limits: &Limits) -> Result<Str> {
        if !replacement.contains(&b'$') {
            return self.replace_all_literal(text, replacement, limits);
        }
        let parts = replacement::parse(replacement);
        let (subject, mut search) = (Subject::new(text), Search::default());
        let (cache, groups) = (&mut *self.cache.borrow_mut(), &mut *self.groups.borrow_mut());
        Str::build(|out| {
            let mut copied = 0;
            while let Some(found) = search.next(&subject, |input| {
                self.compiled.search_captures_with(cache, input, groups);
                Some(groups.get_match()?.range())
            }) {
                out.extend_from_slice(&text[copied..found.start]);
                copied = found.end;
                let group =
                    |number| Some(&text[subject.original(groups.get_group(number)?.range())]);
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
            Ok(())
        })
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
    mended: Cow<'t, [u8]>,
    /// Where each of the added U+FFFDs ends.
    patches: Vec<usize>,
}

impl<'t> Subject<'t> {
    /// How much longer a U+FFFD is than the byte that it stands for.
    const GROWTH: usize = 2;

    #[inline]
    fn new(text: &'t [u8]) -> Self {
        if text.is_ascii() || str::from_utf8(text).is_ok() {
            return Self { mended: text.into(), patches: Vec::new() };
        }
        let (mut mended, mut patches) = (Vec::new(), Vec::new());
        for (rune, bytes) in runes(text) {
            push_char(&mut mended, rune);
            patches.extend((rune.len_utf8() != bytes.len()).then_some(mended.len()));
        }
        Self { mended: mended.into(), patches }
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
    /// The place of the next match in the original text.
    #[inline]
    fn next(
        &mut self,
        subject: &Subject,
        mut find: impl FnMut(&Input) -> Option<Range<usize>>,
    ) -> Option<Range<usize>> {
        let mut input = Input::new(&subject.mended).range(self.last_end.unwrap_or(0)..);
        let mut found = find(&input)?;
        if Some(found.end) == self.last_end {
            input.set_start(found.end + runes(&subject.mended[found.end..]).next()?.1.len());
            found = find(&input)?;
        }
        self.last_end = Some(found.end);
        Some(subject.original(found))
    }
}
