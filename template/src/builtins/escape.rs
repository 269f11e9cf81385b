//! `html`, `js` and `urlquery`.

use std::io::Write;

use super::write_spaced;
use crate::format::{is_printable, needs_space, runes, write_result, write_value};
use crate::{Context, Result, Str, Value};

pub(super) fn html(context: &mut Context, values: &[Value]) -> Result<Str> {
    escaped(context, values, |out, character, bytes| {
        out.extend_from_slice(match character {
            '<' => b"&lt;",
            '>' => b"&gt;",
            '&' => b"&amp;",
            '\'' => b"&#39;",
            '"' => b"&#34;",
            '\0' => "\u{fffd}".as_bytes(),
            _ => bytes,
        });
    })
}

pub(super) fn js(context: &mut Context, values: &[Value]) -> Result<Str> {
    escaped(context, values, |out, character, bytes| match character {
        '\\' | '\'' | '"' => out.extend([b'\\', bytes[0]]),
        _ if !"<>&=".contains(character) && (is_printable(character) || character == '\x7f') => {
            out.extend_from_slice(bytes);
        }
        _ => _ = write!(out, "\\u{:04X}", u32::from(character)),
    })
}

pub(super) fn urlquery(context: &mut Context, values: &[Value]) -> Result<Str> {
    escaped(context, values, |out, character, bytes| match character {
        'a'..='z' | 'A'..='Z' | '0'..='9' | '-' | '_' | '.' | '~' => out.push(bytes[0]),
        ' ' => out.push(b'+'),
        _ => bytes.iter().for_each(|byte| _ = write!(out, "%{byte:02X}")),
    })
}

/// Prints `values` as actions would, spaced as `print` would, and passes each character to `escape`.
fn escaped(
    context: &Context,
    values: &[Value],
    escape: impl Fn(&mut Vec<u8>, char, &[u8]),
) -> Result<Str> {
    let limits = context.limits();
    let spaced =
        |left: &Value, right: &Value| needs_space(left, right) && !left.is_nil() && !right.is_nil();
    let text = Str::build(|out| {
        write_spaced(out, values, spaced, |out, value| match value {
            Value::Chan(_) => write_value(out, value, limits),
            _ => write_result(out, value, limits),
        })
    })?;
    Str::build(|out| {
        runes(&text).try_for_each(|(character, bytes)| {
            escape(out, character, bytes);
            limits.check_bytes(out.len())
        })
    })
}
