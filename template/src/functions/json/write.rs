//! Go's `json.Marshal`.

use crate::format::{runes, write_float};
use crate::functions::{base64, text};
use crate::{Depth, Error, Kind, Limits, List, Map, Result, Struct, Value, types};

/// The layout of the text. None ends in a newline.
#[derive(Clone, Copy)]
pub(crate) struct Style {
    indented: bool,
    escapes_html: bool,
}

impl Style {
    /// What `json.Marshal` writes.
    pub const COMPACT: Self = Self { indented: false, escapes_html: true };
    /// What `json.MarshalIndent` writes with an indent of two spaces.
    pub const PRETTY: Self = Self { indented: true, escapes_html: true };

    /// The same, leaving `<`, `>` and `&` alone.
    pub const fn unescaped(self) -> Self {
        Self { escapes_html: false, ..self }
    }
}

/// The bytes that a string cannot simply copy.
static SPECIAL: [bool; 256] = special_with(b"\"\\");
static SPECIAL_IN_HTML: [bool; 256] = special_with(b"\"\\<>&");

const fn special_with(mut printable: &[u8]) -> [bool; 256] {
    let (mut special, mut byte) = ([true; 256], b' ' as usize);
    while byte < 0x80 {
        special[byte] = false;
        byte += 1;
    }
    while let [byte, rest @ ..] = printable {
        (special[*byte as usize], printable) = (true, rest);
    }
    special
}

/// The JSON text of `value`.
pub(crate) fn marshal(value: &Value, style: Style, limits: &Limits) -> Result<Vec<u8>> {
    let mut writer = Writer { out: Vec::with_capacity(128), style, limits, level: 0 };
    writer.value(value, Depth::TOP)?;
    Ok(writer.out)
}

struct Writer<'a> {
    out: Vec<u8>,
    style: Style,
    limits: &'a Limits,
    level: usize,
}

impl Writer<'_> {
    fn value(&mut self, value: &Value, depth: Depth) -> Result<()> {
        let is_nil_pointer = matches!(value, Value::Struct(record) if record.is_nil());
        if let Some(own_form) = value.ty().marshaler().filter(|_| !is_nil_pointer) {
            return self.value(&own_form(value), depth.descend()?);
        }
        match value {
            Value::Nil => self.raw("null"),
            Value::Bool(truth) => self.raw(if *truth { "true" } else { "false" }),
            Value::Int(number, _) => self.raw(itoa::Buffer::new().format(*number)),
            Value::Uint(number, _) => self.raw(itoa::Buffer::new().format(*number)),
            Value::Float(number) => self.float(*number)?,
            Value::Str(text) => self.string(text)?,
            Value::NamedStr(digits, ty) if **ty == types::JSON_NUMBER => {
                self.raw(if digits.is_empty() { b"0" } else { digits.as_bytes() });
            }
            Value::NamedStr(text, _) => self.string(text)?,
            Value::List(list) => self.list(list, depth.descend()?)?,
            Value::Map(map) => self.map(map, depth.descend()?)?,
            Value::Struct(record) => self.record(record, depth.descend()?)?,
            Value::Object(_) => self.raw("{}"),
            Value::Complex(..) | Value::Chan(_) => return Err(unsupported(value.type_name())),
        }
        self.limits.check_bytes(self.out.len())
    }

    #[inline]
    fn raw(&mut self, text: impl AsRef<[u8]>) {
        self.out.extend_from_slice(text.as_ref());
    }

    fn float(&mut self, number: f64) -> Result<()> {
        if !number.is_finite() {
            return Err(Error::new("JSON has no infinity or NaN"));
        }
        let plain = number == 0.0 || (1e-6..1e21).contains(&number.abs());
        write_float(&mut self.out, number, if plain { b'f' } else { b'e' }, None);
        if !plain && matches!(self.out[..], [.., b'e', b'-', b'0', _]) {
            self.out.remove(self.out.len() - 2);
        }
        Ok(())
    }

    fn string(&mut self, mut text: &[u8]) -> Result<()> {
        let special = if self.style.escapes_html { &SPECIAL_IN_HTML } else { &SPECIAL };
        let needs_care = |byte: &u8| special[usize::from(*byte)];
        self.out.push(b'"');
        loop {
            self.limits.check_bytes(self.out.len() + text.len())?;
            let (plain, rest) =
                text.split_at(text.iter().position(needs_care).unwrap_or(text.len()));
            self.raw(plain);
            if rest.is_empty() {
                break;
            }
            // The decoder is shown one character's worth, so that it never reads far ahead.
            let Some((rune, bytes)) = runes(&rest[..rest.len().min(4)]).next() else { break };
            match text::short_escape(bytes[0]) {
                Some(letter) => self.raw([b'\\', letter]),
                _ if bytes.len() == 1 || matches!(rune, '\u{2028}' | '\u{2029}') => {
                    self.raw("\\u");
                    self.raw(text::hex(&(rune as u16).to_be_bytes()));
                }
                _ => self.raw(bytes),
            }
            text = &rest[bytes.len()..];
        }
        self.out.push(b'"');
        Ok(())
    }

    fn list(&mut self, list: &List, depth: Depth) -> Result<()> {
        if list.is_nil() {
            return self.value(&Value::Nil, depth);
        }
        if let Some(bytes) = list.bytes() {
            return self.string(base64::STANDARD.encode(&bytes, self.limits)?.as_bytes());
        }
        self.enclose(*b"[]", list.iter(), |writer, item| writer.value(item, depth))
    }

    fn map(&mut self, map: &Map, depth: Depth) -> Result<()> {
        let entries = map.entries();
        match map.ty().key().kind() {
            Kind::String | Kind::Int(_) if map.is_nil() => self.value(&Value::Nil, depth),
            Kind::String => self.enclose(*b"{}", entries.iter(), |writer, (key, value)| {
                writer.member(key.as_str().map_or(&[], |key| key), value, depth)
            }),
            // Numbers are ordered as the strings that they become.
            Kind::Int(_) => {
                let mut named = Vec::with_capacity(entries.len());
                for (key, value) in entries.iter() {
                    named.push((crate::format::display(key, self.limits)?, value));
                }
                named.sort_by(|(left, _), (right, _)| left.cmp(right));
                self.enclose(*b"{}", named, |writer, (key, value)| {
                    writer.member(&key, value, depth)
                })
            }
            _ => Err(unsupported(map.ty().name())),
        }
    }

    fn record(&mut self, record: &Struct, depth: Depth) -> Result<()> {
        if record.is_nil() {
            return self.value(&Value::Nil, depth);
        }
        let members =
            record.ty().fields().iter().zip(record.values()).filter_map(|(field, value)| {
                let is_any = matches!(field.ty.kind(), Kind::Any);
                let empty = if is_any { value.is_nil() } else { !value.is_true() };
                field.json.filter(|_| !(field.omit_empty && empty)).map(|name| (name, value))
            });
        self.enclose(*b"{}", members, |writer, (name, value)| {
            writer.member(name.as_bytes(), value, depth)
        })
    }

    fn member(&mut self, name: &[u8], value: &Value, depth: Depth) -> Result<()> {
        self.string(name)?;
        self.raw(if self.style.indented { ": " } else { ":" });
        self.value(value, depth)
    }

    fn enclose<T>(
        &mut self,
        [open, close]: [u8; 2],
        members: impl IntoIterator<Item = T>,
        write: impl Fn(&mut Self, T) -> Result<()>,
    ) -> Result<()> {
        self.out.push(open);
        self.level += 1;
        let mut any = false;
        for member in members {
            if std::mem::replace(&mut any, true) {
                self.out.push(b',');
            }
            self.new_line();
            write(self, member)?;
        }
        self.level -= 1;
        if any {
            self.new_line();
        }
        self.out.push(close);
        Ok(())
    }

    #[inline]
    fn new_line(&mut self) {
        if self.style.indented {
            self.out.push(b'\n');
            self.out.resize(self.out.len() + 2 * self.level, b' ');
        }
    }
}

fn unsupported(type_name: &str) -> Error {
    Error::new(format!("JSON cannot hold a {type_name}"))
}
