//! Go's `json.Unmarshal` into an `interface {}`.
//!
//! It differs from serde_json in mending invalid UTF-8 and lone surrogates, where that refuses them.

use crate::format::push_char;
use crate::functions::budget::Budget;
use crate::functions::text;
use crate::{Depth, Error, Limits, Map, Result, Str, Value, types};

/// The value that `text` spells. Every number is a `float64`.
pub(crate) fn unmarshal(text: &[u8], limits: &Limits) -> Result<Value> {
    read(Reader { text, at: 0, budget: Budget::new(limits), numbers: Numbers::Float })
}

/// What a number becomes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Numbers {
    Float,
    /// A `json.Number`.
    Digits,
    /// An `int` if it is one, and else a `float64`.
    Natural,
}

/// The same for a server's text, with a choice of numbers.
pub(crate) fn unmarshal_as(text: &[u8], numbers: Numbers) -> Result<Value> {
    read(Reader { text, at: 0, budget: Budget::new(&Limits::default()), numbers })
}

fn read(mut reader: Reader) -> Result<Value> {
    let value = reader.value(Depth::TOP)?;
    reader.skip_blanks();
    if reader.at == reader.text.len() { Ok(value) } else { Err(reader.expected("the end")) }
}

struct Reader<'a> {
    text: &'a [u8],
    at: usize,
    budget: Budget,
    numbers: Numbers,
}

impl Reader<'_> {
    fn value(&mut self, depth: Depth) -> Result<Value> {
        self.budget.check()?;
        self.skip_blanks();
        match self.text.get(self.at) {
            Some(b'"') => self.string().map(Value::Str),
            Some(b'-' | b'0'..=b'9') => self.number(),
            Some(b'[') => {
                let (mut items, depth) = (Vec::new(), depth.descend()?);
                self.members(b"]", |reader| {
                    reader.budget.limits.check_items(items.len() + 1)?;
                    reader.value(depth).map(|item| items.push(item))
                })?;
                Ok(items.into())
            }
            Some(b'{') => {
                let (map, depth) = (Map::new(&types::DICT), depth.descend()?);
                self.members(b"}", |reader| map.insert(reader.key()?, reader.value(depth)?))?;
                Ok(map.into())
            }
            _ if self.take(b"true") => Ok(true.into()),
            _ if self.take(b"false") => Ok(false.into()),
            _ if self.take(b"null") => Ok(Value::Nil),
            _ => Err(self.expected("a value")),
        }
    }

    fn members(&mut self, end: &[u8], mut read: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.at += 1;
        self.skip_blanks();
        if self.take(end) {
            return Ok(());
        }
        loop {
            read(self)?;
            self.skip_blanks();
            if self.take(end) {
                return Ok(());
            }
            self.require(b",", "a comma or a closing bracket")?;
        }
    }

    fn key(&mut self) -> Result<Str> {
        self.skip_blanks();
        let key = self.string()?;
        self.skip_blanks();
        self.require(b":", "a colon").map(|()| key)
    }

    fn number(&mut self) -> Result<Value> {
        let start = self.at;
        self.take(b"-");
        if !self.take(b"0") {
            self.digits()?;
        }
        if self.take(b".") {
            self.digits()?;
        }
        if self.take(b"e") || self.take(b"E") {
            let _signed = self.take(b"+") || self.take(b"-");
            self.digits()?;
        }
        if self.numbers == Numbers::Digits {
            return Ok(Value::named_str(&types::JSON_NUMBER, &self.text[start..self.at]));
        }
        let digits = String::from_utf8_lossy(&self.text[start..self.at]);
        if self.numbers == Numbers::Natural
            && let Ok(integer) = digits.parse()
        {
            return Ok(Value::int(integer));
        }
        let number = digits.parse::<f64>().ok().filter(|n| n.is_finite());
        number.map(Value::Float).ok_or_else(|| self.expected("a smaller number"))
    }

    fn digits(&mut self) -> Result<()> {
        if self.take_while(|byte| byte.is_ascii_digit()).is_empty() {
            return Err(self.expected("a digit"));
        }
        Ok(())
    }

    fn string(&mut self) -> Result<Str> {
        self.require(b"\"", "a string")?;
        let (whole, mut decoded) = (self.text, Vec::new());
        loop {
            let start = self.at;
            self.take_while(|byte| !matches!(byte, b'"' | b'\\' | ..b' '));
            let plain = text::mend(&whole[start..self.at]);
            self.budget.limits.check_bytes(decoded.len() + plain.len())?;
            let ended = self.take(b"\"");
            if ended && decoded.is_empty() {
                return Ok(plain.into());
            }
            decoded.extend_from_slice(plain.as_bytes());
            if ended {
                return Ok(decoded.into());
            }
            self.require(b"\\", "a closing quote")?;
            push_char(&mut decoded, self.escape()?);
        }
    }

    fn escape(&mut self) -> Result<char> {
        let rune = match self.text.get(self.at) {
            Some(&byte @ (b'"' | b'\\' | b'/')) => byte.into(),
            Some(b'b') => '\x08',
            Some(b'f') => '\x0c',
            Some(b'n') => '\n',
            Some(b'r') => '\r',
            Some(b't') => '\t',
            _ => return self.unicode_escape(),
        };
        self.at += 1;
        Ok(rune)
    }

    fn unicode_escape(&mut self) -> Result<char> {
        let first = self.code_unit(self.at).ok_or_else(|| self.expected("an escape"))?;
        self.at += "uXXXX".len();
        let second = self.code_unit(self.at + 1).filter(|_| self.text[self.at] == b'\\');
        let rune = char::decode_utf16([first].into_iter().chain(second)).next();
        let rune = rune.and_then(Result::ok).unwrap_or(char::REPLACEMENT_CHARACTER);
        self.at += (rune.len_utf16() - 1) * "\\uXXXX".len();
        Ok(rune)
    }

    /// The number in a `uXXXX` at `start`.
    fn code_unit(&self, start: usize) -> Option<u16> {
        let digits = self.text.get(start..start + 5)?.strip_prefix(b"u")?;
        digits
            .iter()
            .try_fold(0, |unit, &byte| Some(unit << 4 | char::from(byte).to_digit(16)? as u16))
    }

    fn skip_blanks(&mut self) {
        self.take_while(|byte| matches!(byte, b' ' | b'\t' | b'\r' | b'\n'));
    }

    fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &[u8] {
        let start = self.at;
        self.at += self.text[start..].iter().take_while(|&&byte| wanted(byte)).count();
        &self.text[start..self.at]
    }

    #[inline]
    fn take(&mut self, token: &[u8]) -> bool {
        let found = self.text[self.at..].starts_with(token);
        self.at += if found { token.len() } else { 0 };
        found
    }

    fn require(&mut self, token: &[u8], what: &str) -> Result<()> {
        if self.take(token) { Ok(()) } else { Err(self.expected(what)) }
    }

    #[cold]
    fn expected(&self, what: &str) -> Error {
        Error::new("the text is not JSON")
            .with_detail(format_args!("expected {what} at byte {}", self.at))
    }
}
