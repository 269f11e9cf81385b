//! From the wire format to canonical protobuf JSON.

mod scalar;
mod special;
mod wire;

use std::fmt;
use std::ops::Range;

use liveconf_core::json::{Trail, Writer};
use prost::encoding::WireType;
use prost_reflect::{FieldDescriptor, Kind, MessageDescriptor};

use self::wire::{MALFORMED, Payload, Record};
use crate::Error;
use crate::well_known::WellKnown;

/// A message as JSON.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Decoded {
    /// Protobuf JSON in the store's canonical form: camel case, no defaults, sorted keys.
    pub json: String,
    /// The fields that the descriptor lacks. They are not in `json`.
    pub unknown_fields: Vec<UnknownField>,
}

/// A field on the wire that the descriptor lacks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownField {
    /// The path of the message that holds it. It is empty for the outermost.
    pub path: String,
    /// The field's number.
    pub number: u32,
}

impl fmt::Display for UnknownField {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.path.as_str() {
            "" => write!(f, "field {}", self.number),
            path => write!(f, "field {} of {path}", self.number),
        }
    }
}

/// Converts the wire format to canonical protobuf JSON.
pub fn decode(bytes: &[u8], message: &MessageDescriptor) -> Result<Decoded, Error> {
    let mut out = Writer::default();
    let unknown_fields = decode_into(bytes, message, &mut out)?;
    Ok(Decoded { json: out.as_str().to_owned(), unknown_fields })
}

/// Like [`decode`], but writes the message as the next value of `out`, whose buffers can be reused.
///
/// After an error, `out` must be cleared.
pub fn decode_into(
    bytes: &[u8],
    message: &MessageDescriptor,
    out: &mut Writer,
) -> Result<Vec<UnknownField>, Error> {
    let mut records = Vec::with_capacity(24);
    records.push(Record { number: 0, order: 0, payload: Payload::Bytes(bytes) });
    let mut decoder = Decoder { out, records, unknown_fields: Vec::new() };
    decoder.message(0..1, message, &Trail::Root)?;
    Ok(decoder.unknown_fields)
}

/// A stretch of [`Decoder::records`].
type Span = Range<usize>;

/// Every recursion opens a JSON container, so the writer's limit on nesting bounds it.
struct Decoder<'a, 'w> {
    out: &'w mut Writer,
    /// The records of every open message, innermost last, each message's sorted by number.
    records: Vec<Record<'a>>,
    unknown_fields: Vec<UnknownField>,
}

impl<'a> Decoder<'a, '_> {
    /// Runs `read` on the records of the message that `parts` make up, as protobuf merges them.
    fn within(
        &mut self,
        parts: Span,
        at: &Trail,
        read: impl FnOnce(&mut Self, Span) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let start = self.records.len();
        for part in parts {
            let bytes = self.records[part].payload.bytes().map_err(|cause| Error::at(at, cause))?;
            wire::scan(bytes, &mut self.records).ok_or_else(|| Error::at(at, MALFORMED))?;
        }
        self.records[start..].sort_by_key(|record| record.number);
        read(self, start..self.records.len())?;
        self.records.truncate(start);
        Ok(())
    }

    /// Takes the leading records that share a field number.
    fn next_field(&self, rest: &mut Span) -> Option<(u32, Span)> {
        let records = &self.records[rest.clone()];
        let number = records.first()?.number;
        let start = rest.start;
        rest.start += records.iter().take_while(|record| record.number == number).count();
        Some((number, start..rest.start))
    }

    /// The records of fields 1 to `N`. Any other field is unknown.
    fn numbered<const N: usize>(&mut self, mut rest: Span, at: &Trail) -> [Span; N] {
        let mut fields = [const { 0..0 }; N];
        while let Some((number, span)) = self.next_field(&mut rest) {
            match fields.get_mut(number as usize - 1) {
                Some(field) => *field = span,
                None => self.unknown_fields.push(UnknownField { path: at.to_string(), number }),
            }
        }
        fields
    }

    /// The value of a scalar field: its last occurrence, or else its default.
    fn last(&self, span: Span, wire_type: WireType) -> Payload<'a> {
        self.records[span].last().map_or(Payload::default_of(wire_type), |record| record.payload)
    }

    fn object(
        &mut self,
        at: &Trail,
        members: impl FnOnce(&mut Self) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.out.begin_object().map_err(|cause| Error::at(at, cause))?;
        members(self).map(|()| self.out.end_object())
    }

    fn array(
        &mut self,
        at: &Trail,
        elements: impl FnOnce(&mut Self) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.out.begin_array().map_err(|cause| Error::at(at, cause))?;
        elements(self).map(|()| self.out.end_array())
    }

    fn message(
        &mut self,
        parts: Span,
        message: &MessageDescriptor,
        at: &Trail,
    ) -> Result<(), Error> {
        self.within(parts, at, |this, all| match WellKnown::of(message) {
            Some(which) => this.well_known(which, all, message, at),
            None => this.object(at, |this| this.fields(all, message, at)),
        })
    }

    fn fields(
        &mut self,
        all: Span,
        message: &MessageDescriptor,
        parent: &Trail,
    ) -> Result<(), Error> {
        let mut rest = all.clone();
        while let Some((number, span)) = self.next_field(&mut rest) {
            let Some(field) = message.get_field(number) else {
                self.unknown_fields.push(UnknownField { path: parent.to_string(), number });
                continue;
            };
            let (kind, at) = (field.kind(), parent.key(field.json_name()));
            if field.is_list() {
                self.list(span, &field, &kind, &at)?;
            } else if let Some(entry) = kind.as_message().filter(|entry| entry.is_map_entry()) {
                self.out.key(field.json_name());
                self.map(span, entry, &at)?;
            } else {
                let span = self.after_rivals(span, all.clone(), &field);
                let is_set = self.records[span.clone()]
                    .last()
                    .is_some_and(|last| !last.payload.is_default() || field.supports_presence());
                if is_set {
                    self.out.key(field.json_name());
                    self.single(span, &kind, &at)?;
                }
            }
        }
        Ok(())
    }

    /// Drops the occurrences of `field` that a later member of its oneof cleared.
    fn after_rivals(&self, span: Span, all: Span, field: &FieldDescriptor) -> Span {
        if span == all {
            return span;
        }
        let Some(oneof) = field.containing_oneof() else { return span };
        let is_rival = |number| {
            number != field.number()
                && (field.parent_message().get_field(number))
                    .is_some_and(|other| other.containing_oneof().as_ref() == Some(&oneof))
        };
        let lasts = self.records[all].chunk_by(|a, b| a.number == b.number).filter_map(<[_]>::last);
        let cleared_at = lasts.filter(|last| is_rival(last.number)).map(|last| last.order).max();
        let cleared = self.records[span.clone()].partition_point(|r| Some(r.order) < cleared_at);
        span.start + cleared..span.end
    }

    fn single(&mut self, span: Span, kind: &Kind, at: &Trail) -> Result<(), Error> {
        if let Kind::Message(message) = kind {
            return self.message(span, message, at);
        }
        let payload = self.last(span, kind.wire_type());
        scalar::write(self.out, kind, payload).map_err(|cause| Error::at(at, cause))
    }

    fn list(
        &mut self,
        span: Span,
        field: &FieldDescriptor,
        kind: &Kind,
        at: &Trail,
    ) -> Result<(), Error> {
        let wire_type = kind.wire_type();
        let packable = wire_type != WireType::LengthDelimited;
        let is_empty_pack = |record: &Record| matches!(record.payload, Payload::Bytes([]));
        if packable && self.records[span.clone()].iter().all(is_empty_pack) {
            return Ok(());
        }
        self.out.key(field.json_name());
        self.array(at, |this| {
            span.enumerate().try_for_each(|(index, i)| match this.records[i].payload {
                Payload::Bytes(mut pack) if packable => {
                    while !pack.is_empty() {
                        (Payload::take(&mut pack, wire_type).ok_or(MALFORMED))
                            .and_then(|payload| scalar::write(this.out, kind, payload))
                            .map_err(|cause| Error::at(at, cause))?;
                    }
                    Ok(())
                }
                _ => this.single(i..i + 1, kind, &at.index(index)),
            })
        })
    }

    fn map(&mut self, span: Span, entry: &MessageDescriptor, at: &Trail) -> Result<(), Error> {
        let value_kind = entry.map_entry_value_field().kind();
        let write = |this: &mut Self, value, at: &Trail| this.single(value, &value_kind, at);
        self.entries(span, &entry.map_entry_key_field().kind(), at, write)
    }

    /// Writes map entries as an object. Of equal keys the writer keeps the last, as protobuf does.
    fn entries(
        &mut self,
        mut span: Span,
        key_kind: &Kind,
        at: &Trail,
        write_value: impl Fn(&mut Self, Span, &Trail) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let entry = |this: &mut Self, all| {
            let [key, value] = this.numbered(all, at);
            let key = scalar::map_key(key_kind, this.last(key, key_kind.wire_type()))
                .map_err(|cause| Error::at(at, cause))?;
            this.out.key(&key);
            write_value(this, value, &at.key(&key))
        };
        self.object(at, |this| span.try_for_each(|i| this.within(i..i + 1, at, entry)))
    }
}
