//! The values of string and character literals.

use crate::format::{push_char, runes};
use crate::{Error, Result, Str};

/// What one character or escape of a literal stands for.
enum Unit {
    Byte(u8),
    Character(char),
}

/// The value of a literal in double quotes or backquotes.
pub fn string(literal: &[u8]) -> Result<Str> {
    let mut rest = &literal[1..literal.len() - 1];
    if literal[0] == b'`' {
        return Str::build(|out| {
            rest.split(|&byte| byte == b'\r').for_each(|part| out.extend_from_slice(part));
            Ok(())
        });
    }
    if rest.iter().all(|&byte| byte.is_ascii() && byte != b'\\') {
        return Ok(rest.into());
    }
    Str::build(|out| {
        while !rest.is_empty() {
            match unit(&mut rest, b'"').ok_or_else(bad_escape)? {
                Unit::Byte(byte) => out.push(byte),
                Unit::Character(character) => push_char(out, character),
            }
        }
        Ok(())
    })
}

/// The code of a literal in single quotes.
pub fn character(literal: &[u8]) -> Result<i64> {
    let mut rest = &literal[1..literal.len() - 1];
    match unit(&mut rest, b'\'').filter(|_| rest.is_empty()) {
        Some(Unit::Byte(byte)) => Ok(byte.into()),
        Some(Unit::Character(character)) => Ok(u32::from(character).into()),
        None => Err(Error::new("single quotes hold one character; a string needs double quotes")),
    }
}

fn bad_escape() -> Error {
    Error::new("invalid escape in this string; double the backslash, or use backquotes")
}

fn unit(rest: &mut &[u8], mark: u8) -> Option<Unit> {
    let (character, bytes) = runes(rest).next()?;
    *rest = &rest[bytes.len()..];
    if character != '\\' {
        return Some(Unit::Character(character));
    }
    if let [b'0'..=b'7', ..] = rest {
        return code(rest, 3, 8)?.try_into().ok().map(Unit::Byte);
    }
    match *rest.split_off_first()? {
        b'x' => code(rest, 2, 16)?.try_into().ok().map(Unit::Byte),
        b'u' => char::from_u32(code(rest, 4, 16)?).map(Unit::Character),
        b'U' => char::from_u32(code(rest, 8, 16)?).map(Unit::Character),
        byte if byte == mark || byte == b'\\' => Some(Unit::Byte(byte)),
        letter => (7..)
            .zip(b"abtnvfr")
            .find(|(_, name)| **name == letter)
            .map(|(code, _)| Unit::Byte(code)),
    }
}

fn code(rest: &mut &[u8], digits: usize, radix: u32) -> Option<u32> {
    let mut digits = rest.split_off(..digits)?.iter();
    digits.try_fold(0, |code, &digit| Some(code * radix + char::from(digit).to_digit(radix)?))
}
