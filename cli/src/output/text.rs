//! Small pieces of text for people.

use std::borrow::Cow;

use liveconf_core::Resource;

/// Whether a terminal would act on the character: a control, a line separator, or a change of
/// writing direction.
pub fn is_unprintable(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Writes unprintable characters as JSON escapes, so that a JSON text keeps its meaning.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unprintable) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        match c {
            '\n' => escaped.push_str(r"\n"),
            '\r' => escaped.push_str(r"\r"),
            '\t' => escaped.push_str(r"\t"),
            c if is_unprintable(c) => escaped.push_str(&format!(r"\u{:04x}", u32::from(c))),
            c => escaped.push(c),
        }
    }
    escaped.into()
}

/// `1 fault`, `2 faults`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// `file:line`, an address, or nothing.
pub fn origin(resource: &Resource) -> Cow<'_, str> {
    match resource.line() {
        0 => resource.origin().into(),
        line => format!("{}:{line}", resource.origin()).into(),
    }
}
