//! The `$` references in the replacement of Go's `ReplaceAllString`.

use smallvec::SmallVec;

use crate::format::runes;
use crate::functions::text::{cut, is_digit, is_letter};

#[derive(Clone, Copy)]
pub(super) enum Part<'r> {
    Text(&'r [u8]),
    Numbered(usize),
    Named(&'r [u8]),
}

pub(super) fn parse(mut replacement: &[u8]) -> SmallVec<[Part<'_>; 8]> {
    let mut parts = SmallVec::new();
    while let Some((before, after)) = cut(replacement, b"$") {
        parts.extend((!before.is_empty()).then_some(Part::Text(before)));
        let dollar = (Part::Text(b"$"), after.strip_prefix(b"$").unwrap_or(after));
        let (part, rest) = reference(after).unwrap_or(dollar);
        parts.push(part);
        replacement = rest;
    }
    parts.extend((!replacement.is_empty()).then_some(Part::Text(replacement)));
    parts
}

/// The `name` or `{name}` at the start of `text`, and what follows. A name is as long as it can be.
fn reference(text: &[u8]) -> Option<(Part<'_>, &[u8])> {
    let braced = text.strip_prefix(b"{");
    let text = braced.unwrap_or(text);
    let word =
        runes(text).take_while(|&(rune, _)| rune == '_' || is_digit(rune) || is_letter(rune));
    let (name, rest) = text.split_at(word.map(|(_, bytes)| bytes.len()).sum());
    let rest = if braced.is_some() { rest.strip_prefix(b"}")? } else { rest };
    let number = match name {
        [] => return None,
        [b'0', _, ..] => None,
        _ => str::from_utf8(name).ok()?.parse::<u32>().ok(),
    };
    Some((number.map_or(Part::Named(name), |number| Part::Numbered(number as usize)), rest))
}
