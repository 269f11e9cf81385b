//! Reads documents that are JSON, which has escapes and spacing that YAML 1.1 refuses.

use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::budget::Allowance;
use super::cursor::{Cursor, Key, Shape};
use super::error::{Fallible, Flaw};
use super::lines;
use super::list::Collector;
use crate::json::{Writer, as_text, canonicalize, for_each_member};

const BAD_ESCAPE: &str = "a `\\u` escape is half of a surrogate pair";

/// Reads the object at `start` and returns its end. An `Err` means that the text is not JSON.
pub(super) fn read(
    text: &str,
    start: usize,
    allowance: &mut Allowance,
    collector: &mut Collector,
) -> Fallible<usize> {
    let mut values = serde_json::Deserializer::from_str(&text[start..]).into_iter::<IgnoredAny>();
    if let Some(Err(error)) = values.next() {
        return Err(describe(&error, &text[start..], start));
    }
    let end = start + values.byte_offset();
    let mut cursor = JsonCursor { text, value: &text[start..end], allowance, rejected: None };
    if let Err(flaw) = collector.collect(&mut cursor) {
        collector.report(*flaw, None);
    }
    Ok(end)
}

/// Places an error in `json`, which starts at `start`. Syntax errors quote no values.
fn describe(error: &serde_json::Error, json: &str, start: usize) -> Box<Flaw> {
    let line = lines::with_offsets(json).nth(error.line().saturating_sub(1));
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
    Flaw::new(start + line.map_or(json.len(), |(at, _)| at), format!("invalid JSON: {cause}"))
}

struct JsonCursor<'a, 'b> {
    text: &'a str,
    /// The part of `text` that comes next.
    value: &'a str,
    allowance: &'a mut Allowance<'b>,
    rejected: Option<Box<Flaw>>,
}

impl JsonCursor<'_, '_> {
    fn offset(&self) -> usize {
        self.value.as_ptr().addr() - self.text.as_ptr().addr()
    }
}

impl<'a> Cursor for JsonCursor<'a, '_> {
    type Deferred = &'a str;

    fn peek(&mut self) -> Fallible<(Shape, usize)> {
        let shape = match self.value.as_bytes() {
            [b'{', ..] => Shape::Mapping,
            [b'[', ..] => Shape::Sequence,
            b"null" => Shape::Null,
            _ => Shape::Scalar,
        };
        Ok((shape, self.offset()))
    }

    fn members(&mut self, visit: &mut impl FnMut(&mut Self, Key) -> Fallible) -> Fallible {
        let at = self.offset();
        let mut outcome = Ok(());
        for_each_member(self.value, |key, value| {
            if outcome.is_ok() {
                self.value = value;
                outcome = visit(self, Key { text: &key, offset: self.offset(), merged: false });
            }
        })
        .ok_or_else(|| Flaw::new(at, BAD_ESCAPE))?;
        outcome
    }

    fn text(&mut self) -> Fallible<String> {
        match self.value {
            "null" => Ok(String::new()),
            quoted if quoted.starts_with('"') => as_text(quoted)
                .map(String::from)
                .ok_or_else(|| Flaw::new(self.offset(), BAD_ESCAPE)),
            other => Ok(other.to_owned()),
        }
    }

    fn copy(&mut self, writer: &mut Writer) -> Fallible {
        canonicalize(self.value, writer)
            .map_err(|error| describe(&error, self.value, self.offset()))
    }

    fn defer(&mut self) -> Fallible<&'a str> {
        Ok(self.value)
    }

    fn resume<T>(&mut self, value: &'a str, read: impl FnOnce(&mut Self) -> T) -> T {
        self.value = value;
        read(self)
    }

    fn elements(&mut self) -> Fallible<Vec<&'a str>> {
        let elements: Vec<&RawValue> = serde_json::from_str(self.value)
            .map_err(|error| describe(&error, self.value, self.offset()))?;
        Ok(elements.into_iter().map(RawValue::get).collect())
    }

    fn spend(&mut self, bytes: usize, offset: usize) -> Fallible {
        self.allowance.spend(bytes, offset)
    }

    fn rejected(&mut self) -> &mut Option<Box<Flaw>> {
        &mut self.rejected
    }
}
