//! The functions that Go predefines. `and` and `or` are part of the evaluator, since they skip
//! their arguments.

mod collections;
mod compare;
mod escape;

pub use compare::Comparison;

use crate::call::{Cached, Method};
use crate::format::{Format, needs_space, write_value};
use crate::{Context, Error, Result, Str, Value, method};

static BUILTINS: &[Method] = &[
    method!("printf", printf),
    method!("eq", compare::equals_any),
    method!("index", collections::index),
    method!("len", collections::len),
    method!("not", |value: &Value| !value.is_true()),
    method!("ne", |left: &Value, right: &Value| Comparison::Ne.apply(left, right)),
    method!("lt", |left: &Value, right: &Value| Comparison::Lt.apply(left, right)),
    method!("le", |left: &Value, right: &Value| Comparison::Le.apply(left, right)),
    method!("gt", |left: &Value, right: &Value| Comparison::Gt.apply(left, right)),
    method!("ge", |left: &Value, right: &Value| Comparison::Ge.apply(left, right)),
    method!("print", print),
    method!("println", println),
    method!("slice", collections::slice),
    method!("html", escape::html),
    method!("js", escape::js),
    method!("urlquery", escape::urlquery),
    method!("call", call),
];

pub fn find(name: &str) -> Option<&'static Method> {
    BUILTINS.iter().find(|builtin| builtin.name == name)
}

/// As [`Function::VARIADIC`](crate::call::Function::VARIADIC), for the calls that can succeed.
pub fn parameters(name: &str) -> &'static [bool] {
    match name {
        "len" | "not" => &[false],
        "ne" | "lt" | "le" | "gt" | "ge" => &[false, false],
        "eq" => &[false, false, true],
        "printf" | "index" | "slice" | "call" => &[false, true],
        _ => &[true],
    }
}

pub fn names() -> impl Iterator<Item = &'static str> {
    BUILTINS.iter().map(|builtin| builtin.name).chain(["and", "or"])
}

fn printf(context: &mut Context, format: Cached<Format>, values: &[Value]) -> Result<Str> {
    Str::build(|out| format.write(out, values, context.limits()))
}

fn print(context: &mut Context, values: &[Value]) -> Result<Str> {
    Str::build(|out| {
        write_spaced(out, values, needs_space, |out, value| {
            write_value(out, value, context.limits())
        })
    })
}

fn println(context: &mut Context, values: &[Value]) -> Result<Str> {
    Str::build(|out| {
        write_spaced(
            out,
            values,
            |_, _| true,
            |out, value| write_value(out, value, context.limits()),
        )?;
        out.push(b'\n');
        Ok(())
    })
}

/// Writes `values`, with a space between the neighbours that `spaced` picks.
fn write_spaced(
    out: &mut Vec<u8>,
    values: &[Value],
    spaced: impl Fn(&Value, &Value) -> bool,
    write: impl Fn(&mut Vec<u8>, &Value) -> Result<()>,
) -> Result<()> {
    values.iter().enumerate().try_for_each(|(index, value)| {
        if index > 0 && spaced(&values[index - 1], value) {
            out.push(b' ');
        }
        write(out, value)
    })
}

/// No value is a function, so every `call` gets the error that Go gives it.
fn call(function: &Value, _: &[Value]) -> Result<Value> {
    Err(Error::new(format!("a value of type {} is not a function", function.type_name())))
}
