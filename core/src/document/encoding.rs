//! Turns a file's bytes into text.

use std::borrow::Cow;

use encoding_rs::UTF_8;

use super::Error;
use super::lines::Lines;

/// Decodes UTF-8, or UTF-16 that starts with a byte order mark. The mark is dropped.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Error> {
    let (text, encoding, malformed) = UTF_8.decode(bytes);
    if !malformed {
        return Ok(text);
    }
    // The text may hold replacement characters of its own before the first bad byte.
    let line = match bytes.utf8_chunks().next() {
        Some(chunk) if encoding == UTF_8 => 1 + chunk.valid().matches('\n').count() as u32,
        _ => Lines::new(&text, 1).number_at(text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0)),
    };
    Err(Error { line, cause: format!("the text is not valid {}", encoding.name()), kind: None })
}
