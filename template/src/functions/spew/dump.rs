//! go-spew's `Sdump`: a line for each member.

use super::{fields, is_any_nil, is_opened, write_leaf};
use crate::format::quote;
use crate::{Depth, Limits, Result, Str, Value};

const BYTES_PER_ROW: usize = 16;

/// What `spew_sdump` returns and `spew_dump` prints.
pub fn sdump(values: &[Value], limits: &Limits) -> Result<Str> {
    let mut dumper = Dumper { out: Vec::new(), level: 0, limits };
    for value in values {
        dumper.typed(value, Depth::TOP)?;
        dumper.raw("\n");
    }
    Ok(dumper.out.into())
}

struct Dumper<'a> {
    out: Vec<u8>,
    level: usize,
    limits: &'a Limits,
}

impl Dumper<'_> {
    fn typed(&mut self, value: &Value, depth: Depth) -> Result<()> {
        self.raw(&format!("({})", value.ty().name()));
        if value.ty().is_pointer() {
            if !is_any_nil(value) {
                self.raw(&format!("({:#x})", value.address()));
            }
            self.raw("(");
            return self.contents(value, depth).map(|()| self.raw(")"));
        }
        let size = match (value, value.as_str()) {
            _ if !value.is_true() => String::new(),
            (Value::List(list), _) => format!(" (len={0} cap={0})", list.len()),
            (Value::Map(map), _) => format!(" (len={})", map.len()),
            (_, text) => text.map(|text| format!(" (len={})", text.len())).unwrap_or_default(),
        };
        self.raw(&(size + " "));
        self.contents(value, depth)
    }

    fn contents(&mut self, value: &Value, depth: Depth) -> Result<()> {
        if let Some(text) = value.as_str().filter(|_| value.ty().stringer().is_none()) {
            quote(&mut self.out, text);
            return self.limits.check_bytes(self.out.len());
        }
        if !is_opened(value) {
            return write_leaf(&mut self.out, value, self.limits);
        }
        let depth = depth.descend()?;
        match value {
            Value::List(list) => match list.bytes() {
                Some(bytes) => {
                    self.lines("", bytes.chunks(BYTES_PER_ROW).enumerate(), Self::hex_row)
                }
                None => self.lines(",", list.iter(), |dumper, item| dumper.typed(item, depth)),
            },
            Value::Map(map) => self.lines(",", map.entries().iter(), |dumper, (key, value)| {
                dumper.typed(key, depth)?;
                dumper.raw(": ");
                dumper.typed(value, depth)
            }),
            _ => self.lines(",", fields(value), |dumper, (name, value)| {
                dumper.raw(&format!("{name}: "));
                dumper.typed(value, depth)
            }),
        }
    }

    fn lines<T>(
        &mut self,
        separator: &str,
        members: impl Iterator<Item = T>,
        write: impl Fn(&mut Self, T) -> Result<()>,
    ) -> Result<()> {
        self.raw("{");
        self.level += 1;
        for (index, member) in members.enumerate() {
            self.raw(if index == 0 { "" } else { separator });
            self.new_line();
            write(self, member)?;
            self.limits.check_bytes(self.out.len())?;
        }
        self.level -= 1;
        self.new_line();
        self.raw("}");
        Ok(())
    }

    fn hex_row(&mut self, (row, bytes): (usize, &[u8])) -> Result<()> {
        let half =
            |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x} ")).collect::<String>();
        let (left, right) = bytes.split_at(bytes.len().min(BYTES_PER_ROW / 2));
        let shown = |&byte: &u8| if matches!(byte, b' '..=b'~') { char::from(byte) } else { '.' };
        let (offset, shown) = (row * BYTES_PER_ROW, bytes.iter().map(shown).collect::<String>());
        self.raw(&format!("{offset:08x}  {:24} {:24} |{shown}|", half(left), half(right)));
        Ok(())
    }

    fn new_line(&mut self) {
        self.raw("\n");
        self.out.resize(self.out.len() + self.level, b' ');
    }

    fn raw(&mut self, text: &str) {
        self.out.extend_from_slice(text.as_bytes());
    }
}
