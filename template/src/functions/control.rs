//! Functions that steer the run.

use super::parse;
use crate::{Context, Error, Functions, Result, Str, Value};

pub(super) fn register(functions: &mut Functions) {
    functions.add("executeTemplate", execute_template);
    functions.add("loop", count);
}

fn execute_template(context: &mut Context, name: &[u8], dot: &[Value]) -> Result<Str> {
    match dot {
        [] => context.execute(name, &Value::Nil),
        [dot] => context.execute(name, dot),
        _ => Err(Error::new("takes a name and at most one value")),
    }
}

fn count(bounds: &[Value]) -> Result<Value> {
    match bounds {
        [end] => Ok(Value::chan(0..bound(end)?)),
        [start, end] => Ok(Value::chan(bound(start)?..bound(end)?)),
        _ => Err(Error::new(format!("takes 1 or 2 arguments, but was given {}", bounds.len()))),
    }
}

fn bound(value: &Value) -> Result<i64> {
    match (value, value.as_str()) {
        (Value::Int(number, _), _) => Ok(*number),
        (Value::Uint(number, _), _) => Ok(*number as i64),
        (_, Some(digits)) => parse::int(digits),
        _ => Err(Error::new(format!("expected an integer, but was given {}", value.type_name()))),
    }
}
