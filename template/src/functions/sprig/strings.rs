//! Searching, trimming, quoting, splitting and joining strings.

use super::at_most;
use super::convert::{to_string, to_string_list, to_strings};
use crate::format::{self, runes};
use crate::functions::text;
use crate::{Context, Functions, Limits, List, Map, Result, Str, Value, types};

pub(super) fn register(functions: &mut Functions) {
    declare! { functions:
        "hello" => || "Hello!",
        "trim" => text::trim_space,
        "trimAll" | "trimall" => text::trim,
        "trimPrefix" => text::trim_prefix,
        "trimSuffix" => text::trim_suffix,
        "nospace" => without_spaces,
        "initials" => initials,
        "shuffle" => shuffle,
        "contains" => |part: &[u8], text: &[u8]| memchr::memmem::find(text, part).is_some(),
        "hasPrefix" => |prefix: &[u8], text: &[u8]| text.starts_with(prefix),
        "hasSuffix" => |suffix: &[u8], text: &[u8]| text.ends_with(suffix),
        "plural" => |one: &Str, many: &Str, count: isize| {
            if count == 1 { one } else { many }.clone()
        },
        "replace" => |run: &mut Context, old: &[u8], new: &[u8], text: &[u8]| {
            text::replace(text, old, new, run.limits())
        },
        "cat" => |run: &mut Context, values: &[Value]| spaced(values, run, format::write_value),
        "quote" => |run: &mut Context, values: &[Value]| spaced(values, run, double_quote),
        "squote" => |run: &mut Context, values: &[Value]| spaced(values, run, single_quote),
        "split" => |run: &mut Context, separator: &[u8], text: &[u8]| {
            split_into_map(run, separator, -1, text)
        },
        "splitn" => split_into_map,
        "splitList" => |run: &mut Context, separator: &[u8], text: &[u8]| {
            text::string_list(text::pieces(text, separator, usize::MAX), run.limits())
        },
        "join" => |run: &mut Context, separator: &[u8], items: &Value| {
            text::join(to_strings(items, run.limits())?, separator, run.limits())
        },
        "sortAlpha" => sort_alphabetically,
    }
}

/// Sprig reads bytes as Latin-1 here and in `initials`, which garbles other text.
fn is_latin1_space(byte: &u8) -> bool {
    char::from(*byte).is_whitespace()
}

fn without_spaces(text: &Str) -> Str {
    if !text.iter().any(is_latin1_space) {
        return text.clone();
    }
    let kept = text.iter().filter(|byte| !is_latin1_space(byte));
    kept.map(|&byte| char::from(byte)).collect::<String>().into()
}

fn initials(text: &[u8]) -> String {
    text.split(is_latin1_space).filter_map(|word| word.first().copied().map(char::from)).collect()
}

fn shuffle(text: &[u8]) -> String {
    let mut characters: Vec<char> = runes(text).map(|(rune, _)| rune).collect();
    fastrand::shuffle(&mut characters);
    characters.into_iter().collect()
}

/// Writes the values that are not nil, with spaces between.
fn spaced(
    values: &[Value],
    run: &Context,
    write: fn(&mut Vec<u8>, &Value, &Limits) -> Result<()>,
) -> Result<Vec<u8>> {
    let mut out = Vec::new();
    for value in values.iter().filter(|value| !value.is_nil()) {
        write(&mut out, value, run.limits())?;
        run.limits().check_bytes(out.len())?;
        out.push(b' ');
    }
    out.pop();
    Ok(out)
}

fn double_quote(out: &mut Vec<u8>, value: &Value, limits: &Limits) -> Result<()> {
    to_string(value, limits).map(|text| format::quote(out, &text))
}

fn single_quote(out: &mut Vec<u8>, value: &Value, limits: &Limits) -> Result<()> {
    out.push(b'\'');
    format::write_value(out, value, limits).map(|()| out.push(b'\''))
}

fn split_into_map(run: &mut Context, separator: &[u8], most: isize, text: &[u8]) -> Result<Map> {
    let pieces = text::string_list(text::pieces(text, separator, at_most(most)), run.limits())?;
    let entries = pieces.iter().enumerate().map(|(index, piece)| (format!("_{index}"), piece));
    Ok(Map::from_entries(&types::STRING_MAP, entries))
}

fn sort_alphabetically(run: &mut Context, items: &Value) -> Result<List> {
    match items {
        Value::Nil => Ok(List::strings(["<nil>"])),
        Value::List(list) if list.is_empty() => to_string_list(items, run.limits()),
        _ => {
            let mut texts = to_strings(items, run.limits())?;
            texts.sort_unstable();
            Ok(List::strings(texts))
        }
    }
}
