//! Splits a file into sections, and parses only those that the last read did not have.

use std::cell::LazyCell;

use foldhash::HashMap;
use liveconf_core::document::{self, Budget, Document, Source};
use sha2::{Digest as _, Sha256};

use crate::parallel;

/// How many sections a thread takes at once: about a millisecond of parsing.
const GRAIN: usize = 256;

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
    pub mentions: Vec<String>,
}

/// `known` has the digest of each section of the last read, where that section can be reused.
pub fn parse(bytes: &[u8], known: &[Option<&Digest>]) -> Vec<Section> {
    let text = match document::decode(bytes) {
        Ok(text) => text,
        Err(error) => {
            let mentions = mentioned_names(&String::from_utf8_lossy(bytes));
            let broken = Parsed { errors: vec![error], mentions, ..Parsed::default() };
            return vec![Section { line: 1, content: Content::Fresh(broken) }];
        }
    };
    let sources: Vec<_> = document::split(&text).collect();
    let digests = parallel::map(&sources, GRAIN * 8, |source| Sha256::digest(source.text).into());
    let plan: Vec<_> = sources.iter().zip(&digests).zip(match_up(&digests, known)).collect();

    let budget = Budget::default();
    let fresh: Vec<_> = plan.iter().filter(|(_, index)| index.is_none()).collect();
    let parsed =
        parallel::map(&fresh, GRAIN, |((source, digest), _)| read(source, digest, &budget));
    let mut parsed = parsed.into_iter();
    let sections = plan.iter().map(|((source, _), index)| Section {
        line: source.line,
        content: match index {
            Some(index) => Content::Known(*index),
            None => Content::Fresh(parsed.next().unwrap_or_default()),
        },
    });
    sections.collect()
}

/// Pairs new sections with known ones, using each known one at most once.
fn match_up(digests: &[Digest], known: &[Option<&Digest>]) -> Vec<Option<usize>> {
    let by_digest = LazyCell::new(|| {
        let indexed =
            known.iter().enumerate().filter_map(|(index, digest)| Some(((*digest)?, index)));
        indexed.collect::<HashMap<_, _>>()
    });
    let mut used = vec![false; known.len()];
    let mut expected = 0;
    let matches = digests.iter().map(|digest| {
        // Sections mostly keep their order, which spares a lookup.
        let next = (known.get(expected) == Some(&Some(digest))).then_some(expected);
        let index = next.or_else(|| by_digest.get(digest).copied())?;
        expected = index + 1;
        (!std::mem::replace(&mut used[index], true)).then_some(index)
    });
    matches.collect()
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
fn mentioned_names(text: &str) -> Vec<String> {
    let names = text.match_indices("name").filter_map(|(at, word)| {
        let after = &text[at + word.len()..];
        let value =
            after.trim_start_matches('"').strip_prefix(':')?.trim_start_matches([' ', '"', '\'']);
        value.split(|c: char| c.is_whitespace() || "\"',:}".contains(c)).next()
    });
    names.map(String::from).collect()
}
