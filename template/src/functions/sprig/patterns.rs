//! Regular expressions.

use super::at_most;
use crate::call::{Cached, Compile};
use crate::functions::regex::Regex;
use crate::functions::text::string_list;
use crate::{Context, Functions, List, Result, Str, types};

pub(super) fn register(functions: &mut Functions) {
    declare! { functions:
        "regexMatch" => |pattern: Cached<Pattern>, text: &[u8]| {
            pattern.regex.as_ref().is_ok_and(|regex| regex.is_match(text))
        },
        "mustRegexMatch" => |regex: Cached<Regex>, text: &[u8]| regex.is_match(text),
        "regexFind" | "mustRegexFind" => find,
        "regexFindAll" | "mustRegexFindAll" => find_all,
        "regexReplaceAll" | "mustRegexReplaceAll" => replace,
        "regexReplaceAllLiteral" | "mustRegexReplaceAllLiteral" => replace_literally,
        "regexSplit" | "mustRegexSplit" => split,
        "regexQuoteMeta" => quote,
    }
}

/// A pattern that does not fail the call by being invalid.
struct Pattern {
    regex: Result<Regex>,
    is_empty: bool,
}

impl Compile for Pattern {
    fn compile(source: &[u8]) -> Result<Self> {
        Ok(Self { regex: Regex::compile(source), is_empty: source.is_empty() })
    }
}

fn find(regex: Cached<Regex>, text: &[u8]) -> &[u8] {
    &text[regex.find_all(text).next().unwrap_or_default()]
}

fn find_all(run: &mut Context, regex: Cached<Regex>, text: &[u8], most: isize) -> Result<List> {
    let found = regex.find_all(text).take(at_most(most)).map(|place| &text[place]);
    let found = string_list(found, run.limits())?;
    Ok(if found.is_empty() { List::nil(&types::STRING_LIST) } else { found })
}

fn replace(run: &mut Context, regex: Cached<Regex>, text: &[u8], new: &[u8]) -> Result<Str> {
    regex.replace_all(text, new, run.limits())
}

fn replace_literally(
    run: &mut Context,
    regex: Cached<Regex>,
    text: &[u8],
    new: &[u8],
) -> Result<Str> {
    regex.replace_all_literal(text, new, run.limits())
}

/// An empty match at either end of the text splits nothing off.
fn split(run: &mut Context, pattern: Cached<Pattern>, text: &[u8], most: isize) -> Result<List> {
    let regex = pattern.regex.as_ref().map_err(Clone::clone)?;
    let Some(cuts) = at_most(most).checked_sub(1) else {
        return Ok(List::nil(&types::STRING_LIST));
    };
    let inner = regex.find_all(text).filter(|place| place.end > 0 && place.start < text.len());
    let end = (!text.is_empty() || !pattern.is_empty).then_some(text.len()..text.len());
    let mut start = 0;
    let places = inner.take(cuts).chain(end);
    let pieces = places.map(|place| &text[std::mem::replace(&mut start, place.end)..place.start]);
    string_list(pieces, run.limits())
}

fn quote(text: &[u8]) -> Vec<u8> {
    let escape = |byte: &u8| br"\.+*?()|[]{}^$".contains(byte).then_some(b'\\');
    text.iter().flat_map(|byte| escape(byte).into_iter().chain([*byte])).collect()
}
