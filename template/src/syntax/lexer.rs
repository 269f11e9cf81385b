//! Splits source into text and the tokens of actions, dropping comments and trimmed space.

use memchr::memmem;
use unicode_general_category::{GeneralCategory, get_general_category};

use crate::format::runes;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Text,
    Open,
    Close,
    /// A keyword or the name of a function.
    Word,
    /// `.Name`
    Field,
    Dot,
    Variable,
    Number,
    Character,
    /// In double quotes or backquotes.
    String,
    Declare,
    Assign,
    Comma,
    Pipe,
    OpenParen,
    CloseParen,
    End,
    /// Source that cannot be read, and why.
    Invalid(&'static str),
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    pub start: usize,
    pub end: usize,
    /// Whether space comes before it, inside an action.
    pub spaced: bool,
}

#[derive(Clone)]
pub struct Lexer<'s> {
    source: &'s [u8],
    left: &'s [u8],
    right: &'s [u8],
    position: usize,
    /// Where the action that is being read was opened.
    action: Option<usize>,
}

impl<'s> Lexer<'s> {
    pub fn new(source: &'s [u8], left: &'s str, right: &'s str) -> Self {
        let left = if left.is_empty() { "{{" } else { left }.as_bytes();
        let right = if right.is_empty() { "}}" } else { right }.as_bytes();
        Self { source, left, right, position: 0, action: None }
    }

    pub fn next(&mut self) -> Token {
        match self.action {
            Some(opened) => self.inside_action(opened),
            None => self.between_actions(),
        }
    }

    /// After a mistake at `from`: moves past the next right delimiter, or to a left one that
    /// comes first.
    pub fn leave_action(&mut self, from: usize) {
        let find =
            |delimiter, from| Some(from + memmem::find(self.source.get(from..)?, delimiter)?);
        let end = find(self.right, from).map_or(self.source.len(), |at| at + self.right.len());
        let next = find(self.left, from + 1).filter(|at| at + self.right.len() < end);
        (self.position, self.action) = (next.unwrap_or(end), None);
    }

    fn rest(&self) -> &'s [u8] {
        &self.source[self.position..]
    }

    fn token(&self, kind: Kind, start: usize) -> Token {
        Token { kind, start, end: self.position, spaced: false }
    }

    fn skip_while(&mut self, wanted: impl Fn(u8) -> bool) {
        self.position += self.rest().iter().take_while(|&&byte| wanted(byte)).count();
    }

    fn eat(&mut self, any_of: &[u8]) -> bool {
        let found = self.rest().first().is_some_and(|byte| any_of.contains(byte));
        self.position += usize::from(found);
        found
    }

    fn between_actions(&mut self) -> Token {
        loop {
            let (start, rest) = (self.position, self.rest());
            let mut candidates = memchr::memchr_iter(self.left[0], rest);
            let Some(length) = candidates.find(|&at| begins(&rest[at..], self.left)) else {
                self.position = self.source.len();
                return self.token(if rest.is_empty() { Kind::End } else { Kind::Text }, start);
            };
            let trims =
                matches!(rest[length + self.left.len()..], [b'-', next, ..] if is_space(next));
            let trailing = rest[..length].iter().rev().take_while(|&&byte| trims && is_space(byte));
            let kept = length - trailing.count();
            self.position += length;
            if kept > 0 {
                return Token { end: start + kept, ..self.token(Kind::Text, start) };
            }
            let opened = self.position;
            self.position += self.left.len() + if trims { 2 } else { 0 };
            let Some(comment) = self.rest().strip_prefix(b"/*") else {
                self.action = Some(opened);
                return self.token(Kind::Open, opened);
            };
            let Some(length) = memmem::find(comment, b"*/") else {
                return self.token(Kind::Invalid("this comment is never closed"), opened);
            };
            self.position += length + 4;
            if !self.close() {
                let why = "a comment must end right at the closing delimiter";
                return self.token(Kind::Invalid(why), self.position);
            }
        }
    }

    /// Reads the right delimiter if it comes next, and the space that it trims.
    #[inline]
    fn close(&mut self) -> bool {
        match self.rest() {
            [space, b'-', after @ ..] if is_space(*space) && begins(after, self.right) => {
                self.position += 2 + self.right.len();
                self.skip_while(is_space);
            }
            rest if begins(rest, self.right) => self.position += self.right.len(),
            _ => return false,
        }
        self.action = None;
        true
    }

    fn inside_action(&mut self, opened: usize) -> Token {
        let before = self.position;
        loop {
            let start = self.position;
            let kind = match self.rest().first() {
                None => return self.token(Kind::Invalid("this action is never closed"), opened),
                Some(_) if self.close() => Kind::Close,
                Some(&byte) if is_space(byte) => {
                    self.position += 1;
                    continue;
                }
                Some(&byte) => self.scan(byte),
            };
            return Token { spaced: start > before, ..self.token(kind, start) };
        }
    }

    fn scan(&mut self, first: u8) -> Kind {
        match (first, self.rest().get(1)) {
            (b'+' | b'-' | b'0'..=b'9', _) | (b'.', Some(b'0'..=b'9')) => return self.number(),
            _ if self.skip_name() => return self.ended(Kind::Word),
            _ => self.position += 1,
        }
        match first {
            b'.' if self.skip_name() => self.ended(Kind::Field),
            b'.' => self.ended(Kind::Dot),
            b'$' => {
                self.skip_name();
                self.ended(Kind::Variable)
            }
            b'"' => self.quoted(b'"', Kind::String),
            b'\'' => self.quoted(b'\'', Kind::Character),
            b'`' => {
                self.skip_while(|byte| byte != b'`');
                if self.eat(b"`") {
                    Kind::String
                } else {
                    Kind::Invalid("this string is never closed")
                }
            }
            b':' if self.eat(b"=") => Kind::Declare,
            b'=' => Kind::Assign,
            b',' => Kind::Comma,
            b'|' => Kind::Pipe,
            b'(' => Kind::OpenParen,
            b')' => Kind::CloseParen,
            b'/' if self.eat(b"*") => {
                Kind::Invalid("a comment must start right at the opening delimiter")
            }
            _ => Kind::Invalid("unexpected character in an action"),
        }
    }

    /// Skips letters, digits and underscores, and says whether there were any.
    fn skip_name(&mut self) -> bool {
        let start = self.position;
        loop {
            self.skip_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
            let wide = self.rest().first().filter(|byte| !byte.is_ascii());
            match wide.and_then(|_| runes(self.rest()).next()) {
                Some((character, bytes)) if is_letter_or_digit(character) => {
                    self.position += bytes.len()
                }
                _ => return self.position > start,
            }
        }
    }

    /// A name may be followed only by certain characters.
    fn ended(&self, kind: Kind) -> Kind {
        match self.rest() {
            [] | [b' ' | b'\t' | b'\r' | b'\n' | b'.' | b',' | b'|' | b':' | b'(' | b')', ..] => {
                kind
            }
            rest if begins(rest, self.right) => kind,
            [b'-', ..] => Kind::Invalid("a name cannot hold a dash; use index for such a key"),
            [b'=', ..] => Kind::Invalid("put a space between this name and ="),
            _ => Kind::Invalid("unexpected character after this name"),
        }
    }

    fn quoted(&mut self, mark: u8, kind: Kind) -> Kind {
        loop {
            self.skip_while(|byte| byte != mark && byte != b'\\' && byte != b'\n');
            match self.rest() {
                [b'\\', escaped, ..] if *escaped != b'\n' => self.position += 2,
                _ if self.eat(&[mark]) => return kind,
                _ => return Kind::Invalid("this quote is not closed on its line"),
            }
        }
    }

    /// Finds the end of a number, which may be a complex sum. Its value is judged later.
    fn number(&mut self) -> Kind {
        let mut well_formed = self.skip_numeral();
        if well_formed && matches!(self.rest(), [b'+' | b'-', ..]) {
            well_formed = self.skip_numeral() && self.source[self.position - 1] == b'i';
        }
        if well_formed { Kind::Number } else { Kind::Invalid("malformed number") }
    }

    fn skip_numeral(&mut self) -> bool {
        self.eat(b"+-");
        let (radix, exponent_marks): (_, &[u8]) = match self.eat(b"0") {
            true if self.eat(b"xX") => (16, b"pP"),
            true if self.eat(b"oO") => (8, b""),
            true if self.eat(b"bB") => (2, b""),
            _ => (10, b"eE"),
        };
        let digit_of = |radix| move |byte| byte == b'_' || char::from(byte).is_digit(radix);
        self.skip_while(digit_of(radix));
        if self.eat(b".") {
            self.skip_while(digit_of(radix));
        }
        if self.eat(exponent_marks) {
            self.eat(b"+-");
            self.skip_while(digit_of(10));
        }
        self.eat(b"i");
        !self.skip_name()
    }
}

/// `starts_with` without a call to `memcmp`, which costs more than a delimiter's two bytes.
#[inline]
fn begins(text: &[u8], prefix: &[u8]) -> bool {
    text.len() >= prefix.len() && prefix.iter().zip(text).all(|(wanted, byte)| wanted == byte)
}

fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n')
}

fn is_letter_or_digit(character: char) -> bool {
    use GeneralCategory::*;
    let category = get_general_category(character);
    matches!(category, UppercaseLetter | LowercaseLetter | TitlecaseLetter)
        || matches!(category, ModifierLetter | OtherLetter | DecimalNumber)
}
