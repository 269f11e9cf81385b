//! go-spew's `Sprintf`: `%v` follows pointers, `%+v` adds addresses and `%#v` types.

use super::{fields, is_any_nil, is_opened, write_leaf};
use crate::functions::text::cut;
use crate::{Depth, Limits, Result, Str, Type, Value, format, types};

/// Go wraps each argument in this type, which shows in `%T` and in complaints.
const WRAPPER: &str = "*spew.formatState";

/// What `spew_sprintf` returns and `spew_printf` prints.
pub fn sprintf(mut format: &[u8], values: &[Value], limits: &Limits) -> Result<Str> {
    let mut printer = Printer { out: Vec::new(), addresses: false, types: false, limits };
    let (mut next, mut reordered) = (0, false);
    while let Some((before, after)) = cut(format, b"%") {
        printer.raw(before);
        let directive;
        (directive, format) = Directive::parse(after);
        reordered |= directive.index.is_some();
        next = directive.index.unwrap_or(next);
        let value = values.get(next).filter(|_| !matches!(directive.verb, b"" | b"%"));
        next += usize::from(value.is_some());
        printer.directive(&directive, value)?;
    }
    printer.raw(format);
    if next < values.len() && !reordered {
        (printer.addresses, printer.types) = (false, false);
        printer.raw("%!(EXTRA");
        for (index, value) in values[next..].iter().enumerate() {
            printer.raw(format!("{} {WRAPPER}=", if index == 0 { "" } else { "," }));
            printer.value(value, &types::ANY, Depth::TOP)?;
        }
        printer.raw(")");
    }
    Ok(printer.out.into())
}

struct Directive<'f> {
    /// The flags, width and precision.
    options: &'f [u8],
    index: Option<usize>,
    verb: &'f [u8],
}

impl<'f> Directive<'f> {
    /// Reads what follows a `%`, and returns the rest.
    fn parse(text: &'f [u8]) -> (Self, &'f [u8]) {
        let length = text.iter().take_while(|byte| b"+-# .0123456789".contains(byte)).count();
        let (options, rest) = text.split_at(length);
        let indexed = rest.strip_prefix(b"[").and_then(|rest| {
            let (digits, rest) =
                rest.split_at(rest.iter().position(|byte| !byte.is_ascii_digit())?);
            let index = str::from_utf8(digits).ok()?.parse::<usize>().ok()?.checked_sub(1)?;
            Some((Some(index), rest.strip_prefix(b"]")?))
        });
        let (index, rest) = indexed.unwrap_or((None, rest));
        let (verb, rest) = cut(rest, b"").unwrap_or((rest, &[]));
        (Self { options, index, verb }, rest)
    }
}

struct Printer<'a> {
    out: Vec<u8>,
    addresses: bool,
    types: bool,
    limits: &'a Limits,
}

impl Printer<'_> {
    fn directive(&mut self, directive: &Directive, value: Option<&Value>) -> Result<()> {
        let Directive { options, verb, index } = *directive;
        let (verb, value) = match (verb, value) {
            (b"v", Some(value)) => {
                (self.addresses, self.types) = (options.contains(&b'+'), options.contains(&b'#'));
                return self.value(value, &types::ANY, Depth::TOP);
            }
            (b"T", Some(_)) => (&b"s"[..], Some(WRAPPER.into())),
            (verb, value) => (verb, value.cloned()),
        };
        let bad_index: &[u8] = if index.is_some() && value.is_none() { b"[1]" } else { b"" };
        let alone = [b"%", options, bad_index, verb].concat();
        self.raw(format::sprintf(&alone, value.as_slice(), self.limits)?);
        self.limits.check_bytes(self.out.len())
    }

    /// The type is left out where the `declared` one of a list or map tells it.
    fn value(&mut self, value: &Value, declared: &Type, depth: Depth) -> Result<()> {
        let is_pointer = value.ty().is_pointer();
        if self.types && *declared == types::ANY {
            self.raw(format!("({})", value.ty().name()));
        } else if is_pointer && !is_any_nil(value) {
            self.raw("<*>");
        }
        if self.addresses && is_pointer && !is_any_nil(value) {
            self.raw(format!("({:#x})", value.address()));
        }
        if !is_opened(value) {
            return write_leaf(&mut self.out, value, self.limits);
        }
        let (ty, depth) = (value.ty(), depth.descend()?);
        match value {
            Value::List(list) => self.enclose(["[", "]"], list.iter(), |printer, item| {
                printer.value(item, ty.element(), depth)
            }),
            Value::Map(map) => {
                self.enclose(["map[", "]"], map.entries().iter(), |printer, entry| {
                    printer.value(&entry.0, ty.key(), depth)?;
                    printer.raw(":");
                    printer.value(&entry.1, ty.element(), depth)
                })
            }
            _ => self.enclose(["{", "}"], fields(value), |printer, (name, value)| {
                if printer.addresses || printer.types {
                    printer.raw(format!("{name}:"));
                }
                printer.value(value, &types::ANY, depth)
            }),
        }
    }

    fn enclose<T>(
        &mut self,
        [open, close]: [&str; 2],
        members: impl Iterator<Item = T>,
        write: impl Fn(&mut Self, T) -> Result<()>,
    ) -> Result<()> {
        self.raw(open);
        for (index, member) in members.enumerate() {
            self.raw(if index == 0 { "" } else { " " });
            write(self, member)?;
        }
        self.raw(close);
        self.limits.check_bytes(self.out.len())
    }

    fn raw(&mut self, text: impl AsRef<[u8]>) {
        self.out.extend_from_slice(text.as_ref());
    }
}
