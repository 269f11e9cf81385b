//! TOML as Go's BurntSushi/toml lays it out.

use super::encodable::{simplified, timestamp};
use super::text;
use crate::format::{write_float, write_value};
use crate::{Context, Depth, Error, Functions, Kind, Limits, Result, Str, Value};

pub(super) fn register(functions: &mut Functions) {
    functions.add("toTOML", to_toml);
}

fn to_toml(context: &mut Context, value: &Value) -> Result<Str> {
    let mut writer = Writer { out: Vec::new(), path: Vec::new(), limits: context.limits() };
    match Shape::of(value) {
        Shape::Absent if matches!(value, Value::Map(_) | Value::Struct(_)) => {}
        Shape::Absent | Shape::Inline => writer.inline(value, Depth::TOP)?,
        Shape::Table => writer.table_body(value, Depth::TOP)?,
        Shape::Tables => return Err(Error::new("a TOML document cannot be a list of maps")),
    }
    Ok(text::trim_space(&writer.out).into())
}

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    /// A nil of any type, which is left out.
    Absent,
    Inline,
    Table,
    Tables,
}

impl Shape {
    fn of(value: &Value) -> Self {
        let is_table =
            |item: &Value| !matches!(item, Value::List(_)) && Self::of(item) == Self::Table;
        match &*simplified(value) {
            Value::Nil => Self::Absent,
            Value::Map(map) if map.is_nil() => Self::Absent,
            Value::List(list) if list.is_nil() => Self::Absent,
            Value::Map(_) | Value::Struct(_) => Self::Table,
            Value::List(list) if !list.is_empty() && list.iter().all(is_table) => Self::Tables,
            _ => Self::Inline,
        }
    }
}

struct Member {
    key: Str,
    value: Value,
    shape: Shape,
}

/// The members of a map or struct, with those that make tables last.
fn members(table: &Value) -> Result<Vec<Member>> {
    let member = |key, value: &Value| Member { key, value: value.clone(), shape: Shape::of(value) };
    let mut members: Vec<_> = match &*simplified(table) {
        Value::Struct(record) => {
            let fields = record.ty().fields().iter().zip(record.values());
            fields.map(|(field, value)| member(field.name.into(), value)).collect()
        }
        Value::Map(map) if matches!(map.ty().key().kind(), Kind::String) => {
            let name = |key: &Value| key.as_str().cloned().unwrap_or_default();
            map.entries().iter().map(|(key, value)| member(name(key), value)).collect()
        }
        other => return Err(unsupported(other)),
    };
    members.sort_by_key(|member| matches!(member.shape, Shape::Table | Shape::Tables));
    Ok(members)
}

struct Writer<'a> {
    out: Vec<u8>,
    /// The keys that lead to the table being written.
    path: Vec<Str>,
    limits: &'a Limits,
}

impl Writer<'_> {
    fn table_body(&mut self, table: &Value, depth: Depth) -> Result<()> {
        let depth = depth.descend()?;
        for Member { key, value, shape } in members(table)? {
            self.path.push(key.clone());
            match (shape, &value) {
                (Shape::Absent, _) => {}
                (Shape::Inline, _) => {
                    self.indent();
                    self.assignment(&key, &value, depth)?;
                    self.raw("\n");
                }
                (Shape::Tables, Value::List(tables)) => {
                    for table in tables.iter() {
                        self.raw("\n");
                        self.header("[[", "]]\n")?;
                        self.table_body(table, depth)?;
                    }
                }
                _ => {
                    self.raw(if self.path.len() == 1 { "\n" } else { "" });
                    self.header("[", "]\n")?;
                    self.table_body(&value, depth)?;
                }
            }
            self.path.pop();
        }
        Ok(())
    }

    fn header(&mut self, open: &str, close: &str) -> Result<()> {
        self.indent();
        for (index, key) in self.path.clone().iter().enumerate() {
            self.raw(if index == 0 { open } else { "." });
            self.key(key)?;
        }
        self.raw(close);
        Ok(())
    }

    fn indent(&mut self) {
        self.out.resize(self.out.len() + 2 * (self.path.len() - 1), b' ');
    }

    fn assignment(&mut self, key: &[u8], value: &Value, depth: Depth) -> Result<()> {
        self.key(key)?;
        self.raw(" = ");
        self.inline(value, depth)
    }

    fn inline(&mut self, value: &Value, depth: Depth) -> Result<()> {
        let value = simplified(value);
        match &*value {
            Value::Nil => return Err(Error::new("TOML has no null")),
            Value::Bool(_) => write_value(&mut self.out, &value, self.limits)?,
            Value::Int(number, _) => self.raw(itoa::Buffer::new().format(*number)),
            Value::Uint(number, _) => self.raw(itoa::Buffer::new().format(*number)),
            Value::Float(number) => self.float(*number),
            Value::Str(text) => self.string(text)?,
            Value::NamedStr(text, _) => self.string(text)?,
            Value::List(items) => {
                self.raw("[");
                for (index, item) in items.iter().enumerate() {
                    self.raw(if index == 0 { "" } else { ", " });
                    self.inline(item, depth.descend()?)?;
                }
                self.raw("]");
            }
            Value::Map(_) | Value::Struct(_) => self.inline_table(&value, depth.descend()?)?,
            other => self.raw(timestamp(other).ok_or_else(|| unsupported(other))?),
        }
        self.limits.check_bytes(self.out.len())
    }

    fn inline_table(&mut self, table: &Value, depth: Depth) -> Result<()> {
        let members = members(table)?;
        self.raw("{");
        for (index, member) in members.iter().enumerate() {
            if member.shape != Shape::Absent {
                self.assignment(&member.key, &member.value, depth)?;
                // Go writes the comma even if only nils follow.
                self.raw(if index + 1 < members.len() { ", " } else { "" });
            }
        }
        self.raw("}");
        Ok(())
    }

    fn float(&mut self, number: f64) {
        if !number.is_finite() {
            self.raw(if number.is_sign_negative() { "-" } else { "" });
            return self.raw(if number.is_nan() { "nan" } else { "inf" });
        }
        write_float(&mut self.out, number, b'f', None);
        self.raw(if number.fract() == 0.0 { ".0" } else { "" });
    }

    fn key(&mut self, key: &[u8]) -> Result<()> {
        let is_bare = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
        if key.is_empty() || !key.iter().all(is_bare) {
            return self.string(key);
        }
        self.limits.check_bytes(self.out.len() + key.len()).map(|()| self.raw(key))
    }

    fn string(&mut self, text: &[u8]) -> Result<()> {
        self.raw("\"");
        for &byte in text {
            match text::short_escape(byte) {
                Some(letter) => self.raw([b'\\', letter]),
                None if byte.is_ascii_control() => {
                    self.raw([b"\\u00", &text::hex(&[byte])[..]].concat())
                }
                None => self.out.push(byte),
            }
            self.limits.check_bytes(self.out.len())?;
        }
        self.raw("\"");
        self.limits.check_bytes(self.out.len())
    }

    fn raw(&mut self, text: impl AsRef<[u8]>) {
        self.out.extend_from_slice(text.as_ref());
    }
}

fn unsupported(value: &Value) -> Error {
    Error::new(format!("TOML cannot hold a {}", value.type_name()))
}
