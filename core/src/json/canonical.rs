//! Rewrites any JSON text in canonical form.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};

use super::Writer;
use super::check::is_canonical_object;
use super::members::Text;

/// Writes the one value in `json` to `writer`. An error names a position, never a value.
pub fn canonicalize(json: &str, writer: &mut Writer) -> Result<(), serde_json::Error> {
    let mut parser = serde_json::Deserializer::from_str(json);
    CopyValue(writer).deserialize(&mut parser)?;
    parser.end()
}

/// The canonical form of a text that must be an object with none of the `reserved` keys: the text
/// itself if it can be, and else a rewrite in `scratch`.
pub(crate) fn canonicalize_object<'a>(
    json: &'a str,
    reserved: &[&str],
    scratch: &'a mut Writer,
) -> Result<&'a str, serde_json::Error> {
    if is_canonical_object(json, reserved) {
        return Ok(json);
    }
    // Checked here because serde's message for a wrong type quotes the value.
    if !json.trim_ascii_start().starts_with('{') {
        return Err(Error::custom("expected an object"));
    }
    scratch.clear();
    let mut parser = serde_json::Deserializer::from_str(json);
    parser.deserialize_map(CopyObject { writer: scratch, reserved })?;
    parser.end().map(|()| scratch.as_str())
}

struct CopyValue<'w>(&'w mut Writer);

impl<'de> DeserializeSeed<'de> for CopyValue<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<(), D::Error> {
        parser.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for CopyValue<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        self.0.raw("null");
        Ok(())
    }

    fn visit_bool<E>(self, value: bool) -> Result<(), E> {
        self.0.raw(if value { "true" } else { "false" });
        Ok(())
    }

    fn visit_i64<E>(self, value: i64) -> Result<(), E> {
        self.0.integer(value);
        Ok(())
    }

    fn visit_u64<E>(self, value: u64) -> Result<(), E> {
        self.0.integer(value);
        Ok(())
    }

    fn visit_f64<E>(self, value: f64) -> Result<(), E> {
        self.0.float(value);
        Ok(())
    }

    fn visit_str<E>(self, value: &str) -> Result<(), E> {
        self.0.string(value);
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        self.0.begin_array().map_err(Error::custom)?;
        while items.next_element_seed(CopyValue(self.0))?.is_some() {}
        self.0.end_array();
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, members: A) -> Result<(), A::Error> {
        CopyObject { writer: self.0, reserved: &[] }.visit_map(members)
    }
}

struct CopyObject<'w> {
    writer: &'w mut Writer,
    reserved: &'w [&'w str],
}

impl<'de> Visitor<'de> for CopyObject<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        self.writer.begin_object().map_err(Error::custom)?;
        while let Some(Text(key)) = members.next_key()? {
            if self.reserved.contains(&&*key) {
                return Err(Error::custom(format_args!("the key `{key}` is reserved")));
            }
            self.writer.key(&key);
            members.next_value_seed(CopyValue(self.writer))?;
        }
        self.writer.end_object();
        Ok(())
    }
}
