//! A `printf` format, parsed once and applied many times.

use super::directive::{Directive, LARGEST_NUMBER, Move};
use super::printer::Printer;
use super::spec::Spec;
use super::text::push_char;
use super::write_value;
use crate::call::Compile;
use crate::{Limits, Result, Str, Value, types};

/// A parsed format. As in Go, a mistake in one is no error: it shows in the output.
pub struct Format {
    pieces: Vec<Piece>,
    tail: Str,
    /// With an explicit index anywhere, unused arguments are not reported.
    reorders: bool,
}

struct Piece {
    before: Str,
    directive: Directive,
    /// Whether it is a verb alone.
    is_bare: bool,
}

impl Compile for Format {
    fn compile(source: &[u8]) -> Result<Self> {
        Ok(Self::parse(source))
    }
}

impl Format {
    /// Reads a format.
    pub fn parse(mut rest: &[u8]) -> Self {
        let mut pieces = Vec::new();
        while let Some(percent) = memchr::memchr(b'%', rest) {
            let before = rest[..percent].into();
            rest = &rest[percent + 1..];
            let directive = Directive::parse(&mut rest);
            let is_bare =
                directive.moves.is_empty() && directive.spec == Spec::of(directive.spec.verb);
            pieces.push(Piece { before, directive, is_bare });
        }
        let mut moves = pieces.iter().flat_map(|piece| &piece.directive.moves);
        let reorders = moves.any(|step| matches!(step, Move::Select(_) | Move::BadIndex));
        Self { pieces, tail: rest.into(), reorders }
    }

    /// Appends the formatted `arguments`.
    pub fn write(&self, out: &mut Vec<u8>, arguments: &[Value], limits: &Limits) -> Result<()> {
        let mut next = 0;
        for Piece { before, directive, is_bare } in &self.pieces {
            before.append_to(out);
            let like_plain_output = match (directive.spec.verb, arguments.get(next)) {
                ('s' | 'v', Some(Value::Str(_))) => *is_bare,
                ('d' | 'v', Some(Value::Int(_, ty))) => {
                    *is_bare && (**ty == types::INT || **ty == types::INT64)
                }
                _ => false,
            };
            if like_plain_output {
                write_value(out, &arguments[next], limits)?;
                next += 1;
            } else {
                apply(directive, out, arguments, &mut next, limits)?;
            }
        }
        self.tail.append_to(out);
        if !self.reorders && next < arguments.len() {
            report_unused(out, &arguments[next..], limits)?;
        }
        limits.check_bytes(out.len())
    }
}

fn apply(
    directive: &Directive,
    out: &mut Vec<u8>,
    arguments: &[Value],
    next: &mut usize,
    limits: &Limits,
) -> Result<()> {
    let mut spec = directive.spec;
    let mut bad_index = false;
    for &step in &directive.moves {
        match step {
            Move::Select(index) if index < arguments.len() => *next = index,
            Move::Select(_) | Move::BadIndex => bad_index = true,
            Move::TakeWidth => match take_number(arguments, next) {
                Some(width) => {
                    spec.width = width.unsigned_abs();
                    spec.minus |= width < 0;
                }
                None => out.extend(b"%!(BADWIDTH)"),
            },
            Move::TakePrecision => {
                spec.precision = take_number(arguments, next).and_then(|n| n.try_into().ok());
                if spec.precision.is_none() {
                    out.extend(b"%!(BADPREC)");
                }
            }
        }
    }
    match arguments.get(*next) {
        _ if directive.unfinished => out.extend(b"%!(NOVERB)"),
        _ if spec.verb == '%' => out.push(b'%'),
        Some(argument) if !bad_index => {
            *next += 1;
            Printer::new(out, limits, spec).argument(argument)?;
        }
        _ => {
            out.extend(b"%!");
            push_char(out, spec.verb);
            out.extend(if bad_index { "(BADINDEX)" } else { "(MISSING)" }.as_bytes());
        }
    }
    limits.check_bytes(out.len())
}

fn take_number(arguments: &[Value], next: &mut usize) -> Option<isize> {
    let argument = arguments.get(*next)?;
    *next += 1;
    let number = isize::try_from(argument.as_integer()?).ok()?;
    (number.unsigned_abs() <= LARGEST_NUMBER).then_some(number)
}

fn report_unused(out: &mut Vec<u8>, unused: &[Value], limits: &Limits) -> Result<()> {
    for (index, argument) in unused.iter().enumerate() {
        out.extend(if index == 0 { "%!(EXTRA " } else { ", " }.as_bytes());
        if !argument.is_nil() {
            out.extend(argument.type_name().as_bytes());
            out.push(b'=');
        }
        write_value(out, argument, limits)?;
    }
    out.push(b')');
    Ok(())
}
