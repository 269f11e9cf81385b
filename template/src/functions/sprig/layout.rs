//! Cutting, repeating, indenting and wrapping. Widths count bytes.

use crate::functions::text;
use crate::{Context, Error, Functions, Result, Str};

pub(super) fn register(functions: &mut Functions) {
    declare! { functions:
        "trunc" => truncate,
        "substr" => substring,
        "abbrev" => |width: isize, text: &[u8]| abbreviate(0, width, text),
        "abbrevboth" => abbreviate,
        "repeat" => repeat,
        "indent" => |run: &mut Context, width: isize, text: &[u8]| indent(run, b"", width, text),
        "nindent" => |run: &mut Context, width: isize, text: &[u8]| indent(run, b"\n", width, text),
        "wrap" => |run: &mut Context, width: isize, text: &[u8]| {
            text::join(lines(text, width, LongWords::Keep), b"\n", run.limits())
        },
        "wrapWith" => wrap_with,
    }
}

fn truncate(length: isize, text: &[u8]) -> &[u8] {
    let kept = length.unsigned_abs().min(text.len());
    if length < 0 { &text[text.len() - kept..] } else { &text[..kept] }
}

/// A negative bound stands for that end of the text. Only one bound is ever forgiven.
fn substring(start: isize, end: isize, text: &[u8]) -> Result<&[u8]> {
    let part = match usize::try_from(start) {
        Ok(start) => text.get(start..super::at_most(end).min(text.len())),
        Err(_) => text.get(..super::at_most(end)),
    };
    part.ok_or_else(|| Error::new("the bounds are out of range"))
}

/// At most `width` bytes that include the one at `offset`, with dots for what is left out.
fn abbreviate(offset: isize, width: isize, text: &[u8]) -> Vec<u8> {
    const DOTS: &[u8] = b"...";
    let narrowest = if offset > 0 { 7 } else { 4 };
    if width < narrowest || text.len() <= width as usize {
        return text.to_vec();
    }
    let room = width as usize - DOTS.len();
    match (offset.max(0) as usize).min(text.len() - room) {
        ..=4 => [&text[..room], DOTS].concat(),
        start => [DOTS, &abbreviate(0, room as isize, &text[start..])].concat(),
    }
}

fn count(number: isize) -> Result<usize> {
    usize::try_from(number).map_err(|_| Error::new("the count is negative"))
}

fn repeat(run: &mut Context, times: isize, text: &[u8]) -> Result<Vec<u8>> {
    let times = count(times)?;
    run.limits().check_bytes(text.len().saturating_mul(times))?;
    Ok(text.repeat(times))
}

fn indent(run: &Context, start: &[u8], width: isize, text: &[u8]) -> Result<Vec<u8>> {
    let (width, lines) = (count(width)?, 1 + memchr::memchr_iter(b'\n', text).count());
    let length = width.saturating_mul(lines).saturating_add(start.len() + text.len());
    run.limits().check_bytes(length)?;
    let mut out = Vec::with_capacity(length + 1);
    out.extend_from_slice(start);
    for line in text.split(|&byte| byte == b'\n') {
        out.resize(out.len() + width, b' ');
        out.extend_from_slice(line);
        out.push(b'\n');
    }
    out.pop();
    Ok(out)
}

fn wrap_with(run: &mut Context, width: isize, line_end: &[u8], text: &[u8]) -> Result<Str> {
    let line_end = if line_end.is_empty() { b"\n" } else { line_end };
    text::join(lines(text, width, LongWords::Cut), line_end, run.limits())
}

#[derive(PartialEq)]
enum LongWords {
    Keep,
    Cut,
}

/// Breaks at spaces only: a newline in the text is a character like any other.
fn lines(text: &[u8], width: isize, long_words: LongWords) -> impl Iterator<Item = &[u8]> {
    let width = width.max(1) as usize;
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let mut text = rest.take()?;
        while text.len() > width && text[0] == b' ' {
            text = &text[1..];
        }
        let Some(window) = text.get(..=width) else { return Some(text) };
        let (end, next) = match memchr::memrchr(b' ', window) {
            Some(space) => (space, Some(space + 1)),
            None if long_words == LongWords::Cut => (width, Some(width)),
            None => memchr::memchr(b' ', text).map_or((text.len(), None), |at| (at, Some(at + 1))),
        };
        rest = next.map(|next| &text[next..]);
        Some(&text[..end])
    })
}
