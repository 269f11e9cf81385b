//! Decodes the well-known types.

use liveconf_core::json::Trail;
use prost::encoding::WireType;
use prost_reflect::{Kind, MessageDescriptor};

use super::wire::{Payload, WRONG_TYPE};
use super::{Decoder, Span, scalar};
use crate::Error;
use crate::time::Time;
use crate::well_known::{WellKnown, packed_type, value_field};

impl Decoder<'_, '_> {
    pub(super) fn well_known(
        &mut self,
        which: WellKnown,
        all: Span,
        message: &MessageDescriptor,
        at: &Trail,
    ) -> Result<(), Error> {
        let text = match which {
            WellKnown::Any => return self.object(at, |this| this.any(all, message, at)),
            WellKnown::Struct => return self.structure(all, at),
            WellKnown::ListValue => return self.list_value(all, at),
            WellKnown::Value => return self.value(all, at),
            WellKnown::Wrapper => {
                let [value] = self.numbered(all, at);
                let field = message.get_field(1).ok_or_else(|| Error::at(at, WRONG_TYPE))?;
                let payload = self.last(value, field.kind().wire_type());
                return scalar::write(self.out, &field.kind(), payload)
                    .map_err(|cause| Error::at(at, cause));
            }
            WellKnown::Duration => self.time(all, at, Time::format_duration),
            WellKnown::Timestamp => self.time(all, at, Time::format_timestamp),
            WellKnown::FieldMask => self.field_mask(all, at),
        };
        self.out.string(&text.map_err(|cause| Error::at(at, cause))?);
        Ok(())
    }

    fn time(
        &mut self,
        all: Span,
        at: &Trail,
        format: fn(Time) -> Option<String>,
    ) -> Result<String, &'static str> {
        let fields = self.numbered(all, at);
        let [seconds, nanos] = fields.map(|span| self.last(span, WireType::Varint).varint());
        format(Time { seconds: seconds? as i64, nanos: nanos? as i32 })
            .ok_or("the seconds or nanoseconds are out of range")
    }

    fn field_mask(&mut self, all: Span, at: &Trail) -> Result<String, &'static str> {
        let [paths] = self.numbered(all, at);
        let mut text = String::new();
        for (i, record) in self.records[paths].iter().enumerate() {
            text.extend((i > 0).then_some(','));
            let mut chars = record.payload.text()?.chars();
            while let Some(c) = chars.next() {
                let camel = match c {
                    '_' => chars
                        .next()
                        .filter(char::is_ascii_lowercase)
                        .map(|c| c.to_ascii_uppercase()),
                    'A'..='Z' | ',' => None,
                    _ => Some(c),
                };
                text.push(camel.ok_or("a path has no camel case form")?);
            }
        }
        Ok(text)
    }

    fn any(&mut self, all: Span, any: &MessageDescriptor, at: &Trail) -> Result<(), Error> {
        let bad_type = |cause| Error::at(&at.key("@type"), cause);
        let [url, value] = self.numbered(all, at);
        let url = self.last(url, WireType::LengthDelimited).text().map_err(bad_type)?;
        // The value is a bytes field, so its occurrences are not merged.
        let value = value.start.max(value.end.saturating_sub(1))..value.end;
        if url.is_empty() && self.last(value.clone(), WireType::LengthDelimited).is_default() {
            return Ok(());
        }
        let packed = packed_type(any, url).map_err(bad_type)?;
        self.out.key("@type");
        self.out.string(url);
        if WellKnown::of(&packed).is_none() {
            return self.within(value, at, |this, all| this.fields(all, &packed, at));
        }
        self.out.key("value");
        self.message(value, &packed, &at.key("value"))
    }

    fn structure(&mut self, all: Span, at: &Trail) -> Result<(), Error> {
        let [entries] = self.numbered(all, at);
        self.entries(entries, &Kind::String, at, Self::nested_value)
    }

    fn list_value(&mut self, all: Span, at: &Trail) -> Result<(), Error> {
        let [elements] = self.numbered(all, at);
        self.array(at, |this| {
            let mut numbered = elements.enumerate();
            numbered.try_for_each(|(index, i)| this.nested_value(i..i + 1, &at.index(index)))
        })
    }

    fn nested_value(&mut self, parts: Span, at: &Trail) -> Result<(), Error> {
        self.within(parts, at, |this, all| this.value(all, at))
    }

    fn value(&mut self, all: Span, at: &Trail) -> Result<(), Error> {
        use value_field::{BOOL, LIST, NULL, NUMBER, STRING, STRUCT};
        let members = self.numbered::<{ LIST as usize }>(all, at).into_iter();
        let chosen = members.filter(|span| !span.is_empty());
        let Some(span) = chosen.max_by_key(|span| self.records[span.end - 1].order) else {
            self.out.raw("null");
            return Ok(());
        };
        let last = self.records[span.end - 1];
        match (last.number, last.payload) {
            (NULL, _) => self.out.raw("null"),
            (NUMBER, Payload::Fixed64(bits)) => match f64::from_bits(bits) {
                number if number.is_finite() => scalar::float(self.out, number),
                _ => return Err(Error::at(at, "JSON cannot hold a number that is not finite")),
            },
            (STRING, _) => self.single(span, &Kind::String, at)?,
            (BOOL, _) => self.single(span, &Kind::Bool, at)?,
            (STRUCT, _) => self.within(span, at, |this, all| this.structure(all, at))?,
            (LIST, _) => self.within(span, at, |this, all| this.list_value(all, at))?,
            _ => return Err(Error::at(at, WRONG_TYPE)),
        }
        Ok(())
    }
}
