//! Characters and quoting, as Go sees them.

use unicode_general_category::{GeneralCategory, get_general_category};

use super::spec::hex_digits;

/// The characters of `text` as Go's `range` gives them, each with its bytes: every byte that is
/// not UTF-8 is a U+FFFD of its own.
pub fn runes(mut text: &[u8]) -> impl Iterator<Item = (char, &[u8])> {
    std::iter::from_fn(move || {
        let decoded = match *text.first()? {
            ascii @ ..0x80 => Some(char::from(ascii)),
            _ => text[..text.len().min(4)].utf8_chunks().next()?.valid().chars().next(),
        };
        let bytes = text.split_off(..decoded.map_or(1, char::len_utf8))?;
        Some((decoded.unwrap_or(char::REPLACEMENT_CHARACTER), bytes))
    })
}

/// Go's `unicode.IsPrint`: letters, marks, numbers, punctuation, symbols and the ASCII space.
pub fn is_printable(character: char) -> bool {
    use GeneralCategory::*;
    if character.is_ascii() {
        return !character.is_ascii_control();
    }
    let category = get_general_category(character);
    !matches!(category, Control | Format | Surrogate | PrivateUse | Unassigned)
        && !matches!(category, SpaceSeparator | LineSeparator | ParagraphSeparator)
}

/// Go's `strconv.AppendQuote`, which is `%q`.
pub fn quote(out: &mut Vec<u8>, text: &[u8]) {
    quote_with(out, text, b'"', false);
}

pub(super) fn quote_with(out: &mut Vec<u8>, text: &[u8], mark: u8, ascii_only: bool) {
    out.push(mark);
    let is_plain = |byte: &&u8| matches!(byte, b' '..=b'~') && ![mark, b'\\'].contains(byte);
    let (plain, rest) = text.split_at(text.iter().take_while(is_plain).count());
    out.extend_from_slice(plain);
    for (character, bytes) in runes(rest) {
        match *bytes {
            [byte] if byte == mark || byte == b'\\' => out.extend([b'\\', byte]),
            [byte @ 7..=13] => out.extend([b'\\', b"abtnvfr"[usize::from(byte - 7)]]),
            [byte @ b' '..=b'~'] => out.push(byte),
            [byte] => escape(out, b'x', byte.into(), 2),
            _ if !ascii_only && is_printable(character) => out.extend_from_slice(bytes),
            [_, _, _, _] => escape(out, b'U', character.into(), 8),
            _ => escape(out, b'u', character.into(), 4),
        }
    }
    out.push(mark);
}

fn escape(out: &mut Vec<u8>, letter: u8, code: u32, digits: u32) {
    out.extend([b'\\', letter]);
    out.extend(
        (0..digits).rev().map(|place| hex_digits(false)[(code >> (4 * place)) as usize & 15]),
    );
}

/// Whether `text` reads the same between backquotes, on one line.
pub(super) fn can_backquote(text: &[u8]) -> bool {
    let refused = |c: char| matches!(c, '`' | '\u{feff}') || (c.is_ascii_control() && c != '\t');
    str::from_utf8(text).is_ok_and(|text| !text.contains(refused))
}

pub(crate) fn push_char(out: &mut Vec<u8>, character: char) {
    out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
}
