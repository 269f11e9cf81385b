//! The parts of Go's `strings` and `unicode` that several functions share. Text need not be UTF-8.

use std::borrow::Cow;

use memchr::memmem;
use unicode_general_category::{GeneralCategory, get_general_category};

use crate::format::runes;
use crate::{Limits, List, Result, Str, types};

/// The text with a U+FFFD for each byte that is not UTF-8.
pub(crate) fn mend(text: &[u8]) -> Cow<'_, str> {
    str::from_utf8(text).map_or_else(|_| runes(text).map(|(rune, _)| rune).collect(), Cow::Borrowed)
}

/// Two lower-case digits for each byte.
pub(crate) fn hex(bytes: &[u8]) -> Vec<u8> {
    data_encoding::HEXLOWER.encode(bytes).into_bytes()
}

/// The letter that follows a backslash to stand for `byte`, in both JSON and TOML.
pub(crate) fn short_escape(byte: u8) -> Option<u8> {
    b"\"\\\n\r\t\x08\x0c".iter().position(|&special| special == byte).map(|at| b"\"\\nrtbf"[at])
}

/// `unicode.IsLetter`.
pub(crate) fn is_letter(rune: char) -> bool {
    get_general_category(rune).abbreviation().starts_with('L')
}

/// `unicode.IsDigit`.
pub(crate) fn is_digit(rune: char) -> bool {
    get_general_category(rune) == GeneralCategory::DecimalNumber
}

/// `unicode.ToLower`.
pub(crate) fn lower(rune: char) -> char {
    if_known_to_go(rune, rune.to_lowercase().next().unwrap_or(rune))
}

/// `unicode.ToUpper`, which never gives more than one character.
pub(crate) fn upper(rune: char) -> char {
    let shifted = |by| char::from_u32(u32::from(rune) + by).unwrap_or(rune);
    let mut full = rune.to_uppercase();
    match rune {
        _ if full.len() == 1 => if_known_to_go(rune, full.next().unwrap_or(rune)),
        // Greek with a subscript iota has a capital of one character besides the one of two.
        'ᾀ'..='ᾇ' | 'ᾐ'..='ᾗ' | 'ᾠ'..='ᾧ' => shifted(8),
        'ᾳ' | 'ῃ' | 'ῳ' => shifted(9),
        _ => rune,
    }
}

/// `unicode.ToTitle`.
pub(crate) fn title(rune: char) -> char {
    match rune {
        'Ǆ'..='ǆ' => 'ǅ',
        'Ǉ'..='ǉ' => 'ǈ',
        'Ǌ'..='ǌ' => 'ǋ',
        'Ǳ'..='ǳ' => 'ǲ',
        // Georgian has capitals, but starts no word with one.
        'ა'..='ჿ' => rune,
        _ => upper(rune),
    }
}

/// Go's tables are those of Unicode 15, so the pairs that were added later do not map.
fn if_known_to_go(rune: char, mapped: char) -> char {
    let is_newer = |rune| {
        matches!(rune, '\u{1c89}' | '\u{a7cb}'..='\u{a7cf}' | '\u{a7d2}' | '\u{a7d4}')
            || matches!(rune, '\u{a7da}'..='\u{a7dc}')
            || matches!(rune, '\u{10d50}'..='\u{10d85}' | '\u{16ea0}'..='\u{16ed3}')
    };
    if is_newer(rune) || is_newer(mapped) { rune } else { mapped }
}

/// `strings.Map`: what is not UTF-8 becomes U+FFFD.
pub(crate) fn map_runes(text: &[u8], change: impl FnMut(char) -> char) -> Vec<u8> {
    runes(text).map(|(rune, _)| rune).map(change).collect::<String>().into_bytes()
}

/// `strings.ToLower`.
pub(crate) fn to_lower(text: &[u8]) -> Vec<u8> {
    if text.is_ascii() { text.to_ascii_lowercase() } else { map_runes(text, lower) }
}

/// `strings.ToUpper`.
pub(crate) fn to_upper(text: &[u8]) -> Vec<u8> {
    if text.is_ascii() { text.to_ascii_uppercase() } else { map_runes(text, upper) }
}

/// `strings.TrimFunc`.
pub(crate) fn trim_by(mut text: &[u8], unwanted: impl Fn(char) -> bool) -> &[u8] {
    // No character is longer than four bytes, so each end is decoded without the middle.
    while let Some((rune, bytes)) = runes(&text[..text.len().min(4)]).next()
        && unwanted(rune)
    {
        text = &text[bytes.len()..];
    }
    while let Some((rune, bytes)) = runes(&text[text.len().saturating_sub(4)..]).last()
        && unwanted(rune)
    {
        text = &text[..text.len() - bytes.len()];
    }
    text
}

/// `strings.TrimSpace`.
pub fn trim_space(text: &[u8]) -> &[u8] {
    trim_by(text, char::is_whitespace)
}

/// `strings.Trim`, with the characters to remove first.
pub(crate) fn trim<'t>(cutset: &[u8], text: &'t [u8]) -> &'t [u8] {
    if let [byte @ ..0x80] = *cutset {
        return trim_by(text, |rune| rune == char::from(byte));
    }
    let cutset: foldhash::HashSet<char> = runes(cutset).map(|(rune, _)| rune).collect();
    trim_by(text, |rune| cutset.contains(&rune))
}

/// `strings.TrimPrefix`, with the prefix first.
pub(crate) fn trim_prefix<'t>(prefix: &[u8], text: &'t [u8]) -> &'t [u8] {
    text.strip_prefix(prefix).unwrap_or(text)
}

/// `strings.TrimSuffix`, with the suffix first.
pub(crate) fn trim_suffix<'t>(suffix: &[u8], text: &'t [u8]) -> &'t [u8] {
    text.strip_suffix(suffix).unwrap_or(text)
}

/// What comes before and after the first `separator`. An empty one follows the first character.
pub(crate) fn cut<'t>(text: &'t [u8], separator: &[u8]) -> Option<(&'t [u8], &'t [u8])> {
    let at = match separator {
        [] => Some(runes(&text[..text.len().min(4)]).next()?.1.len()).filter(|&at| at < text.len()),
        [byte] => memchr::memchr(*byte, text),
        _ => memmem::find(text, separator),
    }?;
    Some((&text[..at], &text[at + separator.len()..]))
}

/// The pieces of `strings.SplitN`; `usize::MAX` for `most` gives those of `strings.Split`.
pub(crate) fn pieces<'t>(
    text: &'t [u8],
    separator: &[u8],
    most: usize,
) -> impl Iterator<Item = &'t [u8]> {
    let mut rest = (!text.is_empty() || !separator.is_empty()).then_some(text);
    (0..most).rev().map_while(move |later| {
        let text = rest.take()?;
        let parts = cut(text, separator).filter(|_| later > 0);
        rest = parts.map(|(_, after)| after);
        Some(parts.map_or(text, |(before, _)| before))
    })
}

/// A `[]string` of `items`, unless there are too many.
pub(crate) fn string_list<'t>(
    items: impl IntoIterator<Item = &'t [u8]>,
    limits: &Limits,
) -> Result<List> {
    let mut list = Vec::new();
    for item in items {
        limits.check_items(list.len() + 1)?;
        list.push(item.into());
    }
    Ok(List::new(&types::STRING_LIST, list))
}

/// `strings.Join`.
pub(crate) fn join(
    items: impl IntoIterator<Item = impl AsRef<[u8]>>,
    separator: &[u8],
    limits: &Limits,
) -> Result<Str> {
    Str::build(|out| {
        for (index, item) in items.into_iter().enumerate() {
            let (separator, item) = (if index == 0 { &[] } else { separator }, item.as_ref());
            limits.check_bytes(out.len() + separator.len() + item.len())?;
            out.extend_from_slice(separator);
            out.extend_from_slice(item);
        }
        Ok(())
    })
}

/// `strings.ReplaceAll`. An empty `old` is found around every character.
pub(crate) fn replace(text: &[u8], old: &[u8], new: &[u8], limits: &Limits) -> Result<Str> {
    let edge = old.is_empty().then_some(&[][..]);
    join(edge.into_iter().chain(pieces(text, old, usize::MAX)).chain(edge), new, limits)
}
