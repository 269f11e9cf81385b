//! A verb with its flags, and the text verbs that need nothing more.

use super::text::{can_backquote, push_char, quote_with, runes};

/// How to print one value.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Spec {
    pub verb: char,
    pub width: usize,
    pub precision: Option<usize>,
    pub plus: bool,
    pub minus: bool,
    pub sharp: bool,
    pub space: bool,
    pub zero: bool,
    /// `%+v`, which takes the place of `plus`.
    pub field_names: bool,
    /// `%#v`, which takes the place of `sharp`.
    pub go_syntax: bool,
}

impl Spec {
    pub fn of(verb: char) -> Self {
        Self { verb, ..Self::default() }
    }

    pub fn pads_with_zeros(&self) -> bool {
        self.zero && !self.minus
    }

    /// The same, padding with spaces whatever the flags say.
    pub fn without_zeros(&self) -> Self {
        Self { zero: false, ..*self }
    }

    /// The sign to write before a number.
    pub fn sign(&self, negative: bool) -> Option<u8> {
        [(negative, b'-'), (self.plus, b'+'), (self.space, b' ')]
            .into_iter()
            .find_map(|(applies, sign)| applies.then_some(sign))
    }

    /// Pads what `write` appends to the width, in characters.
    #[inline]
    pub fn padded(&self, out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) {
        let start = out.len();
        write(out);
        if self.width > 0 {
            self.pad_from(out, start);
        }
    }

    fn pad_from(&self, out: &mut Vec<u8>, start: usize) {
        let text = &out[start..];
        let length = if text.is_ascii() { text.len() } else { runes(text).count() };
        let at = if self.minus { out.len() } else { start };
        let filler = if self.pads_with_zeros() { b'0' } else { b' ' };
        insert_run(out, at, filler, self.width.saturating_sub(length));
    }

    pub fn write_padded(&self, out: &mut Vec<u8>, text: &[u8]) {
        self.padded(out, |out| out.extend_from_slice(text));
    }

    /// Writes a string, or returns `false` if the verb is not one for strings.
    pub fn write_text(&self, out: &mut Vec<u8>, text: &[u8]) -> bool {
        match self.verb {
            'v' if self.go_syntax => self.write_quoted(out, self.truncated(text)),
            'q' => self.write_quoted(out, self.truncated(text)),
            'v' | 's' => self.write_padded(out, self.truncated(text)),
            'x' | 'X' => self.padded(out, |out| self.write_hex(out, text)),
            _ => return false,
        }
        true
    }

    pub fn truncated<'t>(&self, text: &'t [u8]) -> &'t [u8] {
        let Some(precision) = self.precision else { return text };
        &text[..runes(text).take(precision).map(|(_, bytes)| bytes.len()).sum()]
    }

    fn write_quoted(&self, out: &mut Vec<u8>, text: &[u8]) {
        self.padded(out, |out| {
            if self.sharp && can_backquote(text) {
                out.extend([b"`", text, b"`"].into_iter().flatten());
            } else {
                quote_with(out, text, b'"', self.plus);
            }
        });
    }

    fn write_hex(&self, out: &mut Vec<u8>, text: &[u8]) {
        let digits = hex_digits(self.verb == 'X');
        for (index, byte) in text.iter().take(self.precision.unwrap_or(usize::MAX)).enumerate() {
            if self.space && index > 0 {
                out.push(b' ');
            }
            if self.sharp && (self.space || index == 0) {
                out.push(b'0');
                push_char(out, self.verb);
            }
            out.extend([digits[usize::from(byte >> 4)], digits[usize::from(byte & 15)]]);
        }
    }
}

pub(super) fn hex_digits(upper: bool) -> &'static [u8; 16] {
    if upper { b"0123456789ABCDEF" } else { b"0123456789abcdef" }
}

/// Inserts `count` copies of `byte` at `at`.
pub(super) fn insert_run(out: &mut Vec<u8>, at: usize, byte: u8, count: usize) {
    if count > 0 {
        let end = out.len();
        out.resize(end + count, byte);
        out.copy_within(at..end, at + count);
        out[at..at + count].fill(byte);
    }
}
