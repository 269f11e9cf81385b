//! A change as people read it: one line, then the fields that differ.

mod fields;

use std::io::{self, Write};

use anstyle::Style;
use liveconf_core::Change;
use liveconf_core::json::as_text;
use similar::{DiffTag, group_diff_ops};

use self::fields::{Field, MAX_INLINE};
use crate::output::text::{origin, printable};
use crate::output::{HIDDEN, Output, Secrecy, style};

/// Unchanged lines shown on each side of a change within a string.
const CONTEXT_LINES: usize = 2;

pub fn write(out: &mut Output, change: &Change, secrecy: Secrecy) -> io::Result<()> {
    let (verb, colour) = match change {
        Change::Added(_) => ("added", style::ADDED),
        Change::Updated { .. } => ("updated", style::CHANGED),
        Change::Deleted(_) => ("deleted", style::REMOVED),
    };
    let (colour, aside) = (out.style(colour.bold()), out.style(style::ASIDE));
    write!(out, "{colour}{verb}{colour:#} {}", printable(&change.key().to_string()))?;
    match &*origin(change.resource()) {
        "" => writeln!(out)?,
        origin => writeln!(out, " {aside}({}){aside:#}", printable(origin))?,
    }

    let Change::Updated { old, new } = change else { return Ok(()) };
    let hidden = secrecy.hides(old) || secrecy.hides(new);
    for mut field in fields::differences(&old.to_json(), &new.to_json()) {
        if hidden {
            (field.old, field.new) = (field.old.and(Some(HIDDEN)), field.new.and(Some(HIDDEN)));
        }
        write_field(out, &field)?;
    }
    Ok(())
}

fn write_field(out: &mut Output, field: &Field) -> io::Result<()> {
    let path = printable(&field.path);
    let (removed, added) = (out.style(style::REMOVED), out.style(style::ADDED));
    let (sign, colour) = match (field.old, field.new) {
        (None, _) => ("+ ", added),
        (_, None) => ("- ", removed),
        _ => ("", Style::new()),
    };
    write!(out, "  {colour}{sign}{path}:{colour:#}")?;
    if let Some([old, new]) = long_texts(field) {
        writeln!(out)?;
        return write_line_diff(out, old.as_deref(), new.as_deref());
    }
    match (field.old.map(printable), field.new.map(printable)) {
        (Some(old), Some(new)) => {
            writeln!(out, " {removed}{old}{removed:#} -> {added}{new}{added:#}")
        }
        (old, new) => writeln!(out, " {colour}{}{colour:#}", old.or(new).unwrap_or_default()),
    }
}

/// The field's values, if they are strings and one is too much for a line.
fn long_texts(field: &Field) -> Option<[Option<String>; 2]> {
    let text = |json: Option<&str>| match json {
        Some(json) => as_text(json).map(|text| Some(text.into_owned())),
        None => Some(None),
    };
    let texts = [text(field.old)?, text(field.new)?];
    let is_long = |text: &String| text.len() > MAX_INLINE || text.contains('\n');
    texts.iter().flatten().any(is_long).then_some(texts)
}

fn write_line_diff(out: &mut Output, old: Option<&str>, new: Option<&str>) -> io::Result<()> {
    // A final newline that only one side has is a difference, and shows as an empty line.
    let all_end_lines = old.iter().chain(&new).all(|text| text.ends_with('\n'));
    let [old, new] = [old, new].map(|text| {
        let text = text.map(|text| &text[..text.len() - usize::from(all_end_lines)]);
        text.into_iter().flat_map(|text| text.split('\n')).collect::<Vec<_>>()
    });
    for hunk in group_diff_ops(fields::edits(&old, &new), CONTEXT_LINES) {
        if let Some(start) = hunk.first().map(|edit| edit.new_range().start).filter(|&at| at > 0) {
            write_lines(out, style::ASIDE, '@', &[&format!("line {}", start + 1)])?;
        }
        for (tag, old_run, new_run) in hunk.iter().map(|edit| edit.as_tag_tuple()) {
            if tag == DiffTag::Equal {
                write_lines(out, Style::new(), ' ', &new[new_run])?;
            } else {
                write_lines(out, style::REMOVED, '-', &old[old_run])?;
                write_lines(out, style::ADDED, '+', &new[new_run])?;
            }
        }
    }
    Ok(())
}

fn write_lines(out: &mut Output, style: Style, sign: char, lines: &[&str]) -> io::Result<()> {
    let style = out.style(style);
    lines
        .iter()
        .try_for_each(|line| writeln!(out, "    {style}{sign} {}{style:#}", printable(line)))
}
