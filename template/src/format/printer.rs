//! Prints one value under one verb, walking into lists, maps and structs.

use super::spec::Spec;
use super::text::push_char;
use crate::{Depth, Limits, List, Map, Result, Type, Value, types};

pub(super) struct Printer<'a> {
    out: &'a mut Vec<u8>,
    limits: &'a Limits,
    spec: Spec,
    /// Off while a value is shown in the complaint about a wrong verb.
    uses_methods: bool,
}

impl<'a> Printer<'a> {
    pub fn new(out: &'a mut Vec<u8>, limits: &'a Limits, spec: Spec) -> Self {
        Self { out, limits, spec, uses_methods: true }
    }

    /// A printer for `%v`.
    pub fn plain(out: &'a mut Vec<u8>, limits: &'a Limits) -> Self {
        Self::new(out, limits, Spec::of('v'))
    }

    pub fn argument(&mut self, value: &Value) -> Result<()> {
        let spec = self.spec;
        match (spec.verb, value) {
            ('T' | 'v', Value::Nil) => spec.write_padded(self.out, b"<nil>"),
            (_, Value::Nil) => self.wrong_verb(value, Depth::TOP)?,
            ('T', _) => spec.write_padded(self.out, spec.truncated(value.type_name().as_bytes())),
            ('p', Value::List(_) | Value::Map(_) | Value::Chan(_)) => {
                self.address(value, Depth::TOP)?
            }
            ('p', _) if value.ty().is_pointer() => self.address(value, Depth::TOP)?,
            ('w', Value::List(list)) if *list.ty() == types::BYTE_LIST => {
                self.list(list, Depth::TOP)?
            }
            ('p' | 'w', _) => self.wrong_verb(value, Depth::TOP)?,
            _ => self.value(value, Depth::TOP, true)?,
        }
        Ok(())
    }

    /// Prints a struct without showing that it was reached through a pointer.
    pub fn pointee(&mut self, value: &Value) -> Result<()> {
        if self.own_text(value) { Ok(()) } else { self.fields(value, Depth::TOP) }
    }

    fn push(&mut self, text: &str) {
        self.out.extend_from_slice(text.as_bytes());
    }

    /// Only the `outermost` pointer is followed; those inside print as addresses.
    fn value(&mut self, value: &Value, depth: Depth, outermost: bool) -> Result<()> {
        self.limits.check_bytes(self.out.len())?;
        if self.own_text(value) {
            return Ok(());
        }
        let (spec, out) = (&self.spec, &mut *self.out);
        let verb_fits = match value {
            Value::Nil => {
                out.extend(if spec.go_syntax { "interface {}(nil)" } else { "<nil>" }.as_bytes());
                true
            }
            Value::Bool(truth) if matches!(spec.verb, 't' | 'v') => {
                spec.write_padded(out, if *truth { b"true" } else { b"false" });
                true
            }
            Value::Bool(_) => false,
            Value::Uint(number, _) if spec.go_syntax && spec.verb == 'v' => {
                spec.write_address(out, *number, true);
                true
            }
            Value::Uint(number, _) => spec.write_integer(out, (*number).into()),
            Value::Int(number, _) => spec.write_integer(out, (*number).into()),
            Value::Float(number) => spec.write_float(out, *number),
            Value::Complex(real, imaginary) => spec.write_complex(out, *real, *imaginary),
            Value::Str(text) => spec.write_text(out, text),
            Value::NamedStr(text, _) => spec.write_text(out, text),
            Value::List(list) => return self.list(list, depth),
            Value::Map(map) => return self.map(map, depth),
            Value::Chan(_) => return self.address(value, depth),
            Value::Struct(_) | Value::Object(_) => {
                if value.ty().is_pointer() {
                    if !outermost || value.address() == 0 {
                        return self.address(value, depth);
                    }
                    out.push(b'&');
                }
                return self.fields(value, depth);
            }
        };
        if verb_fits { Ok(()) } else { self.wrong_verb(value, depth) }
    }

    /// Prints the result of the value's `String` method, if it has one and the verb wants text.
    fn own_text(&mut self, value: &Value) -> bool {
        let Some(stringer) = value.ty().stringer() else { return false };
        let wants_text = matches!(self.spec.verb, 'v' | 's' | 'q' | 'x' | 'X');
        if !self.uses_methods || !wants_text || self.spec.go_syntax {
            return false;
        }
        if value.is_nil_pointer() {
            self.spec.write_padded(self.out, self.spec.truncated(b"<nil>"));
        } else if self.spec == Spec::of('v') {
            stringer(value, self.out);
        } else {
            let mut text = Vec::new();
            stringer(value, &mut text);
            self.spec.write_text(self.out, &text);
        }
        true
    }

    fn wrong_verb(&mut self, value: &Value, depth: Depth) -> Result<()> {
        self.push("%!");
        push_char(self.out, self.spec.verb);
        self.push("(");
        self.push(value.type_name());
        if !value.is_nil() {
            self.push("=");
            let spec = Spec { verb: 'v', ..self.spec };
            let mut inner =
                Printer { uses_methods: false, ..Printer::new(self.out, self.limits, spec) };
            inner.value(value, depth, true)?;
        }
        self.push(")");
        Ok(())
    }

    fn list(&mut self, list: &List, depth: Depth) -> Result<()> {
        if matches!(self.spec.verb, 's' | 'q' | 'x' | 'X')
            && let Some(bytes) = list.bytes()
        {
            self.spec.write_text(self.out, &bytes);
            return Ok(());
        }
        let is_alias =
            *list.ty() == types::BYTE_LIST && depth == Depth::TOP && self.spec.verb == 'v';
        let name = if is_alias { "[]byte" } else { list.ty().name() };
        let depth = depth.descend()?;
        self.sequence(name, list.is_nil(), ["[", "]"], list.iter(), |printer, item| {
            printer.value(item, depth, false)
        })
    }

    fn map(&mut self, map: &Map, depth: Depth) -> Result<()> {
        let (depth, entries) = (depth.descend()?, map.entries());
        self.sequence(
            map.ty().name(),
            map.is_nil(),
            ["map[", "]"],
            entries.iter(),
            |printer, entry| {
                printer.value(&entry.0, depth, false)?;
                printer.push(":");
                printer.value(&entry.1, depth, false)
            },
        )
    }

    fn fields(&mut self, value: &Value, depth: Depth) -> Result<()> {
        let members = if let Value::Object(object) = value { object.members() } else { Vec::new() };
        let values = if let Value::Struct(record) = value { record.values() } else { &members };
        let (depth, ty): (_, &Type) = (depth.descend()?, value.ty().target());
        let named = self.spec.field_names || self.spec.go_syntax;
        self.sequence(
            ty.name(),
            false,
            ["{", "}"],
            values.iter().enumerate(),
            |printer, (index, value)| {
                if let Some(field) = ty.fields().get(index).filter(|_| named) {
                    printer.push(field.name);
                    printer.push(":");
                }
                printer.value(value, depth, false)
            },
        )
    }

    /// Prints members between `brackets`, or as a composite literal in Go syntax.
    fn sequence<T>(
        &mut self,
        type_name: &str,
        is_nil: bool,
        brackets: [&str; 2],
        members: impl Iterator<Item = T>,
        mut print: impl FnMut(&mut Self, T) -> Result<()>,
    ) -> Result<()> {
        let ([open, close], separator) = match (self.spec.go_syntax, is_nil) {
            (false, _) => (brackets, " "),
            (true, false) => (["{", "}"], ", "),
            (true, true) => (["(nil", ")"], ""),
        };
        if self.spec.go_syntax {
            self.push(type_name);
        }
        self.push(open);
        for (index, member) in members.enumerate() {
            if index > 0 {
                self.push(separator);
            }
            print(self, member)?;
        }
        self.push(close);
        Ok(())
    }

    fn address(&mut self, value: &Value, depth: Depth) -> Result<()> {
        let (spec, address) = (self.spec, value.address() as u64);
        match spec.verb {
            'v' if spec.go_syntax => {
                ["(", value.type_name(), ")("].into_iter().for_each(|text| self.push(text));
                match address {
                    0 => self.push("nil"),
                    _ => spec.write_address(self.out, address, true),
                }
                self.push(")");
            }
            'v' if address == 0 => spec.write_padded(self.out, b"<nil>"),
            'v' | 'p' => spec.write_address(self.out, address, !spec.sharp),
            'b' | 'o' | 'd' | 'x' | 'X' => _ = spec.write_integer(self.out, address.into()),
            _ => return self.wrong_verb(value, depth),
        }
        Ok(())
    }
}
