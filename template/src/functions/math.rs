//! Arithmetic. The operands are reversed, so that the piped value is on the left.

use std::cmp::Ordering;

use crate::{Error, Functions, Result, Value};

pub(super) fn register(functions: &mut Functions) {
    macro_rules! wrapping {
        ($whole:ident, $float:tt) => {
            |right: &Value, left: &Value| {
                Operands::new(left, right).map(|operands| match operands {
                    Operands::Signed(left, right) => Value::from(left.$whole(right)),
                    Operands::Unsigned(left, right) => Value::from(left.$whole(right)),
                    Operands::Float(left, right) => Value::from(left $float right),
                })
            }
        };
    }
    functions.add("add", wrapping!(wrapping_add, +));
    functions.add("subtract", wrapping!(wrapping_sub, -));
    functions.add("multiply", wrapping!(wrapping_mul, *));
    functions.add("divide", divide);
    functions.add("modulo", modulo);
    functions.add("minimum", |first: &Value, second: &Value| pick(first, second, Ordering::Less));
    functions
        .add("maximum", |first: &Value, second: &Value| pick(first, second, Ordering::Greater));
}

/// Two numbers brought to one kind.
enum Operands {
    Signed(i64, i64),
    Unsigned(u64, u64),
    Float(f64, f64),
}

impl Operands {
    #[inline]
    fn new(left: &Value, right: &Value) -> Result<Self> {
        Ok(match (left, right) {
            (&Value::Int(left, _), &Value::Int(right, _)) => Self::Signed(left, right),
            (&Value::Int(left, _), &Value::Uint(right, _)) => Self::Signed(left, right as i64),
            (&Value::Uint(left, _), &Value::Int(right, _)) => Self::Signed(left as i64, right),
            (&Value::Uint(left, _), &Value::Uint(right, _)) => Self::Unsigned(left, right),
            _ => Self::Float(float(left)?, float(right)?),
        })
    }
}

fn float(value: &Value) -> Result<f64> {
    match *value {
        Value::Int(number, _) => Ok(number as f64),
        Value::Uint(number, _) => Ok(number as f64),
        Value::Float(number) => Ok(number),
        _ => Err(Error::new(format!("expected a number, but was given {}", value.type_name()))),
    }
}

fn divide(divisor: &Value, dividend: &Value) -> Result<Value> {
    match Operands::new(dividend, divisor)? {
        Operands::Signed(_, 0) | Operands::Unsigned(_, 0) => Err(division_by_zero()),
        Operands::Signed(left, right) => Ok(left.wrapping_div(right).into()),
        Operands::Unsigned(left, right) => Ok((left / right).into()),
        Operands::Float(left, right) => Ok((left / right).into()),
    }
}

fn modulo(divisor: &Value, dividend: &Value) -> Result<Value> {
    match Operands::new(dividend, divisor)? {
        Operands::Signed(_, 0) | Operands::Unsigned(_, 0) => Err(division_by_zero()),
        Operands::Signed(left, right) => Ok(left.wrapping_rem(right).into()),
        Operands::Unsigned(left, right) => Ok((left % right).into()),
        Operands::Float(..) => Err(Error::new("expected integers, but was given a float64")),
    }
}

fn division_by_zero() -> Error {
    Error::new("integer division by zero")
}

/// `second` if it is `beyond` the `first`, and otherwise that, widened within its own kind.
fn pick(first: &Value, second: &Value, beyond: Ordering) -> Result<Value> {
    let order = match Operands::new(second, first)? {
        Operands::Signed(second, first) => second.partial_cmp(&first),
        Operands::Unsigned(second, first) => second.partial_cmp(&first),
        Operands::Float(second, first) => second.partial_cmp(&first),
    };
    Ok(match if order == Some(beyond) { second } else { first } {
        &Value::Int(number, _) => number.into(),
        &Value::Uint(number, _) => number.into(),
        float => float.clone(),
    })
}
