//! Finds a value inside a JSON text, without building a tree.

use std::borrow::Cow;

use serde_json::value::RawValue;

use super::{as_text, for_each_member};

/// The JSON text of the value at a path such as `spec.hosts[0]` or `data["app.ini"]`.
///
/// The empty path is the whole text. A path that is malformed or leads nowhere gives `None`.
///
/// ```
/// let json = r#"{"data":{"app.ini":"x"},"spec":{"ports":[80,443]}}"#;
/// assert_eq!(liveconf_core::json::at_path(json, "spec.ports[1]"), Some("443"));
/// assert_eq!(liveconf_core::json::at_path(json, r#"data["app.ini"]"#), Some(r#""x""#));
/// ```
pub fn at_path<'a>(mut json: &'a str, mut path: &str) -> Option<&'a str> {
    while !path.is_empty() {
        json = match next_step(&mut path)? {
            Step::Index(index) => *elements(json)?.get(index)?,
            Step::Key(wanted) => {
                let mut found = None;
                for_each_member(json, |key, value| {
                    if key == wanted {
                        found = Some(value);
                    }
                })?;
                found?
            }
        };
    }
    Some(json)
}

/// The path that leads along `parent` and then along `child`.
pub fn join_paths(parent: &str, child: &str) -> String {
    let needs_dot = !(parent.is_empty() || child.is_empty() || child.starts_with('['));
    [parent, if needs_dot { "." } else { "" }, child].concat()
}

/// The JSON text of each element, or `None` if `array` is not an array.
pub fn elements(array: &str) -> Option<Vec<&str>> {
    let elements: Vec<&RawValue> = serde_json::from_str(array).ok()?;
    Some(elements.into_iter().map(RawValue::get).collect())
}

enum Step<'a> {
    Key(Cow<'a, str>),
    Index(usize),
}

fn next_step<'a>(path: &mut &'a str) -> Option<Step<'a>> {
    let Some(bracketed) = path.strip_prefix('[') else {
        let text = path.strip_prefix('.').unwrap_or(path);
        let (key, rest) = text.split_at(text.find(['.', '[']).unwrap_or(text.len()));
        *path = rest;
        return (!key.is_empty()).then_some(Step::Key(key.into()));
    };
    let mut values = serde_json::Deserializer::from_str(bracketed).into_iter::<&RawValue>();
    let inside = values.next()?.ok()?.get();
    *path = bracketed[values.byte_offset()..].strip_prefix(']')?;
    as_text(inside).map(Step::Key).or_else(|| inside.parse().ok().map(Step::Index))
}
