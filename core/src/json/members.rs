//! Looks one level into a JSON object, leaving the values as text.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

/// Calls `visit` with each key of `object` and the JSON text of its value.
///
/// Returns `None` if `object` is not a JSON object.
pub fn for_each_member<'a>(
    object: &'a str,
    visit: impl FnMut(Cow<'a, str>, &'a str),
) -> Option<()> {
    serde_json::Deserializer::from_str(object).deserialize_map(Members(visit)).ok()
}

/// A string that is borrowed unless it holds an escape.
#[derive(Deserialize)]
pub(super) struct Text<'a>(#[serde(borrow)] pub Cow<'a, str>);

/// The text of a JSON string, or `None` for any other value.
pub fn as_text(json: &str) -> Option<Cow<'_, str>> {
    serde_json::from_str::<Text>(json).ok().map(|text| text.0)
}

struct Members<F>(F);

impl<'a, F: FnMut(Cow<'a, str>, &'a str)> Visitor<'a> for Members<F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut members: A) -> Result<(), A::Error> {
        while let Some((key, value)) = members.next_entry::<Text, &RawValue>()? {
            (self.0)(key.0, value.get());
        }
        Ok(())
    }
}
