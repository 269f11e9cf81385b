//! yaml.v2's `Marshal`. Its emitter is libyaml's, so only the events are made here.

use std::borrow::Cow;
use std::io;

use libyaml_safer::{Emitter, Encoding, Event, MappingStyle, ScalarStyle, SequenceStyle};
use liveconf_yaml::MISTAKEN_FOR_BOM;

use super::{key_order, quoting};
use crate::format::write_float;
use crate::functions::encodable::{simplified, timestamp};
use crate::functions::{base64, text};
use crate::{Context, Depth, Error, Limits, Result, Str, Value};

// Go escapes every character beyond U+FFFF, which this emitter does not. That frees them to stand
// in, a column for a column, for what the emitter must leave alone.
const BACKSLASH_STAND_IN: &str = "\u{10000}";
const MISTAKEN_STAND_IN: &str = "\u{10001}";
const BASE64_LINE: usize = 70;

pub(super) fn to_yaml(context: &mut Context, value: &Value) -> Result<Str> {
    let limits = context.limits();
    let mut output = Bounded { bytes: Vec::new(), limits };
    let mut writer = Writer { emitter: Emitter::new(), limits };
    writer.emitter.set_output(&mut output);
    writer.emitter.set_unicode(true);
    writer.emit(Event::stream_start(Encoding::Utf8))?;
    writer.emit(Event::document_start(None, &[], true))?;
    writer.value(value, Depth::TOP)?;
    writer.emit(Event::document_end(true))?;
    let document = String::from_utf8_lossy(&output.bytes);
    let document = document.trim().replace(BACKSLASH_STAND_IN, "\\");
    Ok(document.replace(MISTAKEN_STAND_IN, MISTAKEN_FOR_BOM).into())
}

struct Bounded<'a> {
    bytes: Vec<u8>,
    limits: &'a Limits,
}

impl io::Write for Bounded<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.limits.check_bytes(self.bytes.len() + bytes.len()).map_err(io::Error::other)?;
        self.bytes.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

struct Writer<'a> {
    emitter: Emitter<'a>,
    limits: &'a Limits,
}

impl Writer<'_> {
    fn value(&mut self, value: &Value, depth: Depth) -> Result<()> {
        match &*simplified(value) {
            Value::Nil => self.plain("null"),
            Value::Bool(truth) => self.plain(truth.to_string()),
            Value::Int(number, _) => self.plain(itoa::Buffer::new().format(*number)),
            Value::Uint(number, _) => self.plain(itoa::Buffer::new().format(*number)),
            Value::Float(number) => self.float(*number),
            Value::Str(text) => self.string(text),
            Value::NamedStr(text, _) => self.string(text),
            Value::List(items) => {
                self.emit(Event::sequence_start(None, None, true, SequenceStyle::Block))?;
                items.iter().try_for_each(|item| self.value(item, depth.descend()?))?;
                self.emit(Event::sequence_end())
            }
            Value::Map(map) => {
                let entries = map.entries();
                let sorted = key_order::sorted(&entries).into_iter();
                self.mapping(sorted.map(|(key, value)| (key.clone(), value)), depth.descend()?)
            }
            Value::Struct(record) => {
                let names =
                    record.ty().fields().iter().map(|field| field.name.to_lowercase().into());
                self.mapping(names.zip(record.values()), depth.descend()?)
            }
            other => {
                let unsupported =
                    || Error::new(format!("YAML cannot hold a {}", other.type_name()));
                self.plain(timestamp(other).ok_or_else(unsupported)?)
            }
        }
    }

    fn mapping<'v>(
        &mut self,
        entries: impl Iterator<Item = (Value, &'v Value)>,
        depth: Depth,
    ) -> Result<()> {
        self.emit(Event::mapping_start(None, None, true, MappingStyle::Block))?;
        for (key, value) in entries {
            self.value(&key, depth)?;
            self.value(value, depth)?;
        }
        self.emit(Event::mapping_end())
    }

    fn float(&mut self, number: f64) -> Result<()> {
        let mut digits = Vec::new();
        write_float(&mut digits, number, b'g', None);
        self.plain(match &*text::mend(&digits) {
            "+Inf" => ".inf",
            "-Inf" => "-.inf",
            "NaN" => ".nan",
            finite => finite,
        })
    }

    fn string(&mut self, bytes: &[u8]) -> Result<()> {
        let Ok(text) = str::from_utf8(bytes) else { return self.binary(bytes) };
        let style = match text {
            _ if text.starts_with('\u{feff}') => ScalarStyle::DoubleQuoted,
            _ if text.chars().any(|rune| rune > '\u{ffff}') => ScalarStyle::DoubleQuoted,
            _ if text.contains('\n') => ScalarStyle::Literal,
            _ if quoting::reads_as_another_type(text) => ScalarStyle::DoubleQuoted,
            _ => ScalarStyle::Plain,
        };
        self.emit(Event::scalar(None, None, &with_stand_ins(text), true, true, style))
    }

    fn binary(&mut self, bytes: &[u8]) -> Result<()> {
        let mut encoded = base64::STANDARD.encode(bytes, self.limits)?;
        let mut style = ScalarStyle::Plain;
        if encoded.len() >= BASE64_LINE {
            let lines = encoded.as_bytes().chunks(BASE64_LINE);
            encoded = lines.map(|line| text::mend(line) + "\n").collect();
            style = ScalarStyle::Literal;
        }
        let tag = Some("tag:yaml.org,2002:binary");
        self.emit(Event::scalar(None, tag, &encoded, false, false, style))
    }

    fn plain(&mut self, text: impl AsRef<[u8]>) -> Result<()> {
        let text = text::mend(text.as_ref());
        self.emit(Event::scalar(None, None, &text, true, true, ScalarStyle::Plain))
    }

    /// The events are always in order, so only the output can fail.
    fn emit(&mut self, event: Event) -> Result<()> {
        self.emitter.emit(event).or_else(|_| self.limits.check_bytes(usize::MAX))
    }
}

fn with_stand_ins(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return text.into();
    }
    // After a byte order mark at the start, Go escapes even what is printable.
    let escapes_all = text.starts_with('\u{feff}');
    let mut out = String::with_capacity(text.len());
    for rune in text.chars() {
        let escape = match u32::from(rune) {
            code @ 0x10000.. => format!("U{code:08X}"),
            0xa0 if escapes_all => "_".into(),
            code @ (0x20..0x7f | 0xa1..=0xff) if escapes_all && !matches!(rune, '"' | '\\') => {
                format!("x{code:02X}")
            }
            code @ (0x100..0x2028 | 0x202a..) if escapes_all => format!("u{code:04X}"),
            _ => {
                out.push(rune);
                continue;
            }
        };
        out.extend([BACKSLASH_STAND_IN, &escape]);
    }
    out.replace(MISTAKEN_FOR_BOM, MISTAKEN_STAND_IN).into()
}
