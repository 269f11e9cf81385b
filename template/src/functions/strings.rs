//! Trimming, splitting, joining and changing the case of text.

use super::budget::Budget;
use super::{text, title};
use crate::call::Strings;
use crate::{Context, Error, Functions, List, Map, Result, Str, types};

pub(super) fn register(functions: &mut Functions) {
    functions.add("toLower", text::to_lower);
    functions.add("toUpper", text::to_upper);
    functions.add("toTitle", title::to_title);
    functions.add("trim", text::trim);
    functions.add("trimPrefix", text::trim_prefix);
    functions.add("trimSuffix", text::trim_suffix);
    functions.add("trimSpace", text::trim_space);
    functions.add("replaceAll", |context: &mut Context, old: &[u8], new: &[u8], text: &[u8]| {
        text::replace(text, old, new, context.limits())
    });
    functions.add("join", |context: &mut Context, separator: &[u8], items: Strings| {
        text::join(items.texts(), separator, context.limits())
    });
    functions.add("split", split);
    functions.add("splitToMap", split_to_map);
    functions.add("indent", indent);
}

/// The pieces of the trimmed text; none if it is blank.
fn trimmed_pieces<'t>(text: &'t [u8], separator: &[u8]) -> impl Iterator<Item = &'t [u8]> {
    let text = text::trim_space(text);
    text::pieces(text, separator, if text.is_empty() { 0 } else { usize::MAX })
}

fn split(context: &mut Context, separator: &[u8], text: &[u8]) -> Result<List> {
    text::string_list(trimmed_pieces(text, separator), context.limits())
}

fn split_to_map(context: &mut Context, between: &[u8], within: &[u8], text: &[u8]) -> Result<Map> {
    let (map, budget) = (Map::new(&types::STRING_MAP), Budget::new(context.limits()));
    for piece in trimmed_pieces(text, between) {
        let pair = if within.is_empty() { Some((within, piece)) } else { text::cut(piece, within) };
        if let Some((key, value)) = pair {
            map.insert(key, value)?;
            budget.check()?;
        }
    }
    Ok(map)
}

fn indent(context: &mut Context, width: isize, text: &[u8]) -> Result<Str> {
    let width = usize::try_from(width).map_err(|_| Error::new("the indent is negative"))?;
    let mut out = Vec::with_capacity(text.len());
    for line in text.split_inclusive(|&byte| byte == b'\n') {
        let start = out.len() + if line == b"\n" { 0 } else { width };
        context.limits().check_bytes(start.saturating_add(line.len()))?;
        out.resize(start, b' ');
        out.extend_from_slice(line);
    }
    Ok(out.into())
}
