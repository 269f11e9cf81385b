//! Explains YAML that does not parse.

use libyaml_safer::Mark;

use crate::document::error::Flaw;
use crate::document::lines;

pub(super) const UNKNOWN_ESCAPE: &str =
    "unknown `\\` escape; double the backslash, or use single quotes";
const TEMPLATE: &str = "this looks like a `{{ }}` template that was not rendered";

/// Words and places an error of the parser, whose messages are fixed and so quote nothing.
#[cold]
pub(super) fn describe(
    error: &libyaml_safer::Error,
    text: &str,
    offset_of: impl Fn(Mark) -> usize,
) -> Box<Flaw> {
    let Some(found) = error.problem_mark().map(&offset_of) else {
        let cause = "control characters are not allowed; is this a text file?";
        return Flaw::new(text.find(is_forbidden).unwrap_or(0), cause);
    };
    // What was left open is to blame, rather than the place where that shows.
    let opened = error.context_mark().map_or(found, &offset_of);
    let (offset, cause) = match error.problem() {
        "found unexpected end of stream" => (opened, "a quote is not closed"),
        "could not find expected ':'" => (opened, "expected `key: value`"),
        "did not find expected ',' or ']'" => (opened, "this `[` lacks a `,` or its `]`"),
        "did not find expected ',' or '}'" => (opened, "this `{` lacks a `,` or its `}`"),
        "did not find expected key" => (found, "expected a key; check indentation and quotes"),
        "did not find expected '-' indicator" => (found, "expected `- `; check the indentation"),
        "did not find expected node content" => (found, "expected a value"),
        "mapping values are not allowed in this context" => {
            (found, "unexpected `: `; check the indentation, or quote the value")
        }
        "block sequence entries are not allowed in this context" => {
            (found, "unexpected `- `; start the list on a new line, or quote the value")
        }
        "found character that cannot start any token" => {
            (found, "no key or unquoted value can start with this character")
        }
        "found unknown escape character" => (found, UNKNOWN_ESCAPE),
        "found unexpected ':'" => (found, "within brackets, quote a value that ends in `:`"),
        "found a tab character that violates indentation"
        | "found a tab character where an indentation space is expected" => {
            (found, "bad indentation")
        }
        other => {
            let context = error.context().unwrap_or_default();
            return Flaw::new(
                found,
                format!("invalid YAML: {other} {context}").trim_end().to_owned(),
            );
        }
    };
    Flaw::new(offset, cause)
}

/// The characters that YAML allows only as escapes.
fn is_forbidden(c: char) -> bool {
    (c.is_control() && !matches!(c, '\t' | '\n' | '\r' | '\u{85}'))
        || matches!(c, '\u{fffe}' | '\u{ffff}')
}

pub(super) fn broken_alias(recursive: bool, offset: usize) -> Box<Flaw> {
    let cause = if recursive {
        "an alias is inside the node that it names"
    } else {
        "an alias names no earlier anchor of its document; quote a value that starts with `*`"
    };
    Flaw::new(offset, cause)
}

/// `a: {{ x }}` is well-formed YAML, with a mapping for a key.
pub(super) fn collection_as_key(text: &str, offset: usize) -> Box<Flaw> {
    if text.as_bytes().get(offset.saturating_sub(1)..=offset) == Some(b"{{") {
        return Flaw::new(offset, format!("a mapping cannot be a key; {TEMPLATE}"));
    }
    Flaw::new(offset, "a mapping or a list cannot be a key")
}

/// Adds the likely cause of a flaw that ended the reading of `text`.
#[cold]
pub(super) fn add_hint(flaw: Box<Flaw>, text: &str) -> Box<Flaw> {
    let is_marker = |line: &str| line.starts_with("<<<<<<< ") || line.starts_with(">>>>>>> ");
    if let Some((offset, _)) = lines::with_offsets(text).find(|(_, line)| is_marker(line)) {
        return Flaw::new(offset, "a git conflict marker: the merge is not resolved");
    }
    let line = lines::with_offsets(text)
        .take_while(|&(start, _)| start <= flaw.offset)
        .last()
        .map_or("", |(_, line)| line);
    if line.trim_start_matches(' ').starts_with('\t') {
        Flaw::new(flaw.offset, format!("{}; YAML is indented with spaces, not tabs", flaw.cause))
    } else if line.contains("{{") && line.contains("}}") && !flaw.cause.ends_with(TEMPLATE) {
        Flaw::new(flaw.offset, format!("{}; {TEMPLATE}", flaw.cause))
    } else {
        flaw
    }
}
