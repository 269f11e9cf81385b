//! Quoted strings and heredocs.

use super::Error;
use super::cursor::Cursor;

/// Reads from an opening quote to the closing one.
pub(super) fn quoted(cursor: &mut Cursor) -> Result<Vec<u8>, Error> {
    let start = *cursor;
    let mut text = Vec::new();
    cursor.take();
    loop {
        text.extend(cursor.take_while(|next| !matches!(next, '"' | '\\' | '$' | '\n')).bytes());
        if !cursor.json && cursor.rest.starts_with("${") {
            text.extend(interpolation(cursor)?.bytes());
            continue;
        }
        match cursor.take() {
            Some('"') => return Ok(text),
            Some('$') => text.push(b'$'),
            Some('\\') => {
                let unknown = cursor.error(r"an unknown escape; write a backslash as \\");
                escape(cursor, &mut text).ok_or(unknown)?;
            }
            _ => return Err(start.error("this string is not closed on its line")),
        }
    }
}

/// HCL 1 keeps `${ … }` as it stands, with any quotes, backslashes and line breaks inside.
fn interpolation<'a>(cursor: &mut Cursor<'a>) -> Result<&'a str, Error> {
    let mut open = 0;
    let end = cursor.rest.bytes().position(|byte| {
        open += i32::from(byte == b'{') - i32::from(byte == b'}');
        byte == b'}' && open == 0
    });
    Ok(cursor.advance(end.ok_or_else(|| cursor.error("this ${ is never closed"))? + 1))
}

/// Reads what follows a backslash.
fn escape(cursor: &mut Cursor, text: &mut Vec<u8>) -> Option<()> {
    let byte = match cursor.peek()? {
        '0'..='7' => u8::try_from(digits(cursor, 3, 8)?).ok()?,
        _ => match cursor.take()? {
            'a' => 7,
            'b' => 8,
            't' => b'\t',
            'n' => b'\n',
            'v' => 11,
            'f' => 12,
            'r' => b'\r',
            '"' => b'"',
            '\\' => b'\\',
            '/' if cursor.json => b'/',
            'x' => digits(cursor, 2, 16)? as u8,
            letter @ ('u' | 'U') => {
                let character = unicode(cursor, if letter == 'u' { 4 } else { 8 })?;
                text.extend(character.encode_utf8(&mut [0; 4]).bytes());
                return Some(());
            }
            _ => return None,
        },
    };
    text.push(byte);
    Some(())
}

fn unicode(cursor: &mut Cursor, length: usize) -> Option<char> {
    let first = digits(cursor, length, 16)?;
    char::from_u32(first).or_else(|| {
        let second = cursor.eat(r"\u").then(|| digits(cursor, 4, 16))??;
        char::decode_utf16([first.try_into().ok()?, second as u16]).next()?.ok()
    })
}

fn digits(cursor: &mut Cursor, count: usize, radix: u32) -> Option<u32> {
    (0..count).try_fold(0, |number, _| Some(number * radix + cursor.take()?.to_digit(radix)?))
}

/// Reads what follows `<<`.
pub(super) fn heredoc(cursor: &mut Cursor) -> Result<String, Error> {
    let start = *cursor;
    let dedent = cursor.eat("-");
    let marker = cursor.take_while(|next| next.is_alphanumeric() || next == '_');
    cursor.take_while(is_blank);
    if marker.is_empty() || !cursor.eat("\n") {
        return Err(start.error("expected a word and the end of the line after <<"));
    }
    let all = cursor.rest;
    let (body, indent) = loop {
        let body = &all[..all.len() - cursor.rest.len()];
        let indent = cursor.take_while(is_blank);
        if cursor.take_while(|next| next != '\n').trim_end_matches(is_blank) == marker {
            break (body, indent);
        } else if !cursor.eat("\n") {
            return Err(start.error("no line holds just the word that ends this heredoc"));
        }
    };
    if !dedent {
        return Ok([body, indent].concat());
    }
    let lines = body.split_inclusive('\n').map(|line| line.strip_prefix(indent));
    Ok(lines.collect::<Option<_>>().unwrap_or_else(|| body.into()))
}

fn is_blank(character: char) -> bool {
    character == ' ' || character == '\t'
}
