//! Labels and annotations, packed so that reading them needs no parser and no allocation.
//!
//! Each string is its length in decimal, a colon, its text and a NUL.

use crate::json;

/// Iterates over `(name, value)` pairs, sorted by name.
#[derive(Clone)]
pub struct Pairs<'a>(&'a str);

impl<'a> Pairs<'a> {
    pub(super) fn new(packed: &'a str) -> Self {
        Self(packed)
    }

    /// The value with this name.
    pub fn get(&self, name: &str) -> Option<&'a str> {
        self.clone().find(|pair| pair.0 == name).map(|pair| pair.1)
    }

    /// Whether there are no pairs.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn next_string(&mut self) -> Option<&'a str> {
        let colon = self.0.bytes().position(|byte| byte == b':')?;
        let (text, rest) = self.0[colon + 1..].split_at_checked(self.0[..colon].parse().ok()?)?;
        self.0 = rest.get(1..)?;
        Some(text)
    }
}

impl<'a> Iterator for Pairs<'a> {
    type Item = (&'a str, &'a str);

    fn next(&mut self) -> Option<Self::Item> {
        Some((self.next_string()?, self.next_string()?))
    }
}

/// Packs a canonical JSON object of strings. Gives `None` for anything else.
pub(super) fn encode(object: &str, out: &mut String) -> Option<()> {
    let mut all_strings = true;
    json::for_each_member(object, |name, value| match json::as_text(value) {
        Some(value) => {
            for text in [name, value] {
                out.extend([itoa::Buffer::new().format(text.len()), ":", &text, "\0"]);
            }
        }
        None => all_strings = false,
    })?;
    all_strings.then_some(())
}
