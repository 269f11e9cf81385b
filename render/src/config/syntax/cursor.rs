//! A position in the text.

use super::Error;

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    pub rest: &'a str,
    pub line: u32,
    pub json: bool,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { rest: text, line: 1, json: text.trim_start().starts_with('{') }
    }

    pub fn error(&self, cause: impl Into<String>) -> Error {
        Error { line: self.line, cause: cause.into() }
    }

    /// Passes that many bytes, and returns them.
    pub fn advance(&mut self, length: usize) -> &'a str {
        let (passed, rest) = self.rest.split_at(length);
        self.line += passed.bytes().filter(|byte| *byte == b'\n').count() as u32;
        self.rest = rest;
        passed
    }

    pub fn peek(&self) -> Option<char> {
        self.rest.chars().next()
    }

    pub fn take(&mut self) -> Option<char> {
        self.peek().inspect(|next| _ = self.advance(next.len_utf8()))
    }

    pub fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        self.advance(self.rest.find(|next| !wanted(next)).unwrap_or(self.rest.len()))
    }

    /// Passes `prefix` if it comes next.
    pub fn eat(&mut self, prefix: &str) -> bool {
        let found = self.rest.starts_with(prefix);
        if found {
            self.advance(prefix.len());
        }
        found
    }

    /// Passes blanks and comments. Joined files have byte order marks in their middle.
    pub fn skip_blanks(&mut self) -> Result<(), Error> {
        loop {
            self.take_while(|next| next.is_whitespace() || next == '\u{feff}');
            if self.eat("#") || self.eat("//") {
                self.take_while(|next| next != '\n');
            } else if self.eat("/*") {
                let end = self.rest.find("*/");
                self.advance(end.ok_or_else(|| self.error("this comment is never closed"))? + 2);
            } else {
                return Ok(());
            }
        }
    }
}
