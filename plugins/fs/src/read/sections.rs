//! Splits a file into sections, and parses only those that the last read did not have.

use std::sync::atomic::{AtomicUsize, Ordering};

use foldhash::{HashMap, HashSet};
use liveconf_core::document::{self, Budget, Document, MAX_ERRORS, Source};
use sha2::{Digest as _, Sha256};

use crate::parallel;

/// How many sections a thread takes at once: about a millisecond of parsing.
const GRAIN: usize = 256;

const MAX_SECTIONS: usize = 1_000_000;

pub type Digest = [u8; 32];

/// The text between two `---` lines.
pub struct Section {
    pub line: u32,
    pub content: Content,
}

pub enum Content {
    /// The same text as the section with this index in the last read.
    Known(usize),
    Fresh(Parsed),
}

#[derive(Default)]
pub struct Parsed {
    /// `None` if there are errors, so that they are found again at their new lines.
    pub digest: Option<Digest>,
    pub documents: Vec<Document>,
    pub errors: Vec<document::Error>,
    /// The names that a broken section may be meant to define.
    pub mentions: HashSet<String>,
}

/// A section of the last read: its line, and its digest if it can be reused.
pub type Earlier<'a> = (u32, Option<&'a Digest>);

pub fn parse(bytes: &[u8], known: &[Earlier]) -> Vec<Section> {
    parse_within_limits(bytes, known).unwrap_or_else(|errors| {
        let mentions = mentioned_names(&String::from_utf8_lossy(bytes));
        vec![Section {
            line: 1,
            content: Content::Fresh(Parsed { errors, mentions, ..Parsed::default() }),
        }]
    })
}

/// An error is about the whole file, none of which is then used.
fn parse_within_limits(
    bytes: &[u8],
    known: &[Earlier],
) -> Result<Vec<Section>, Vec<document::Error>> {
    let refusal = |line, cause| vec![document::Error { line, cause, kind: None }];
    let text = document::decode(bytes).map_err(|error| vec![error])?;
    let sources: Vec<_> = document::split(&text).take(MAX_SECTIONS + 1).collect();
    if let Some(excess) = sources.get(MAX_SECTIONS) {
        return Err(refusal(
            excess.line,
            format!("a file may have at most {MAX_SECTIONS} documents"),
        ));
    }
    let digests = parallel::map(&sources, GRAIN * 8, |source| Sha256::digest(source.text).into());
    let plan: Vec<_> =
        sources.iter().zip(&digests).zip(match_up(&sources, &digests, known)).collect();

    let budget = Budget::default();
    let fresh: Vec<_> = plan.iter().filter(|(_, index)| index.is_none()).collect();
    let broken = AtomicUsize::new(0);
    let too_broken = || broken.load(Ordering::Relaxed) > MAX_ERRORS;
    let parsed = parallel::map(&fresh, GRAIN, |((source, digest), _)| {
        let parsed = if too_broken() { Parsed::default() } else { read(source, digest, &budget) };
        if parsed.errors.iter().any(|error| error.kind.is_none()) {
            broken.fetch_add(1, Ordering::Relaxed);
        }
        parsed
    });
    if too_broken() {
        let mut errors =
            refusal(1, format!("more than {MAX_ERRORS} of its documents are not resources"));
        errors.extend(parsed.into_iter().flat_map(|parsed| parsed.errors).take(1));
        return Err(errors);
    }
    let mut parsed = parsed.into_iter();
    let sections = plan.iter().map(|((source, _), index)| Section {
        line: source.line,
        content: match index {
            Some(index) => Content::Known(*index),
            None => Content::Fresh(parsed.next().unwrap_or_default()),
        },
    });
    Ok(sections.collect())
}

/// Pairs new sections with known ones, using each known one at most once.
///
/// Those that have not moved are paired first, so that identical sections keep their own lines.
fn match_up(sources: &[Source], digests: &[Digest], known: &[Earlier]) -> Vec<Option<usize>> {
    let mut unused = vec![true; known.len()];
    let mut next = 0;
    let in_place = sources.iter().zip(digests).map(|(source, digest)| {
        next += known[next..].iter().take_while(|(line, _)| *line < source.line).count();
        let same = known.get(next) == Some(&(source.line, Some(digest)));
        (same && std::mem::take(&mut unused[next])).then_some(next)
    });
    let mut matches: Vec<_> = in_place.collect();

    let rest = known.iter().enumerate().filter(|(index, _)| unused[*index]);
    let mut rest: HashMap<_, _> =
        rest.filter_map(|(index, (_, digest))| Some(((*digest)?, index))).collect();
    for (found, digest) in matches.iter_mut().zip(digests).filter(|(found, _)| found.is_none()) {
        *found = rest.remove(digest);
    }
    matches
}

fn read(source: &Source, digest: &Digest, budget: &Budget) -> Parsed {
    let results = source.read(budget);
    let mut parsed = Parsed { documents: Vec::with_capacity(results.len()), ..Parsed::default() };
    for result in results {
        match result {
            Ok(document) => parsed.documents.push(document),
            Err(error) => parsed.errors.push(error),
        }
    }
    if parsed.errors.is_empty() {
        parsed.digest = Some(*digest);
    } else {
        parsed.mentions = mentioned_names(source.text);
    }
    parsed
}

/// Whatever follows a `name:`, in a text that does not parse.
fn mentioned_names(text: &str) -> HashSet<String> {
    let names = text.match_indices("name").filter_map(|(at, word)| {
        let after = &text[at + word.len()..];
        let value =
            after.trim_start_matches('"').strip_prefix(':')?.trim_start_matches([' ', '"', '\'']);
        value.split(|c: char| c.is_whitespace() || "\"',:}".contains(c)).next()
    });
    names.map(String::from).collect()
}
