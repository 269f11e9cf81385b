//! Choosing among values. Sprig calls empty just what `if` takes for false.

use crate::{Error, Functions, Result, Value};

pub(super) fn register(functions: &mut Functions) {
    declare! { functions:
        "default" => |fallback: &Value, given: &[Value]| {
            given.first().filter(|given| given.is_true()).unwrap_or(fallback).clone()
        },
        "empty" => |value: &Value| !value.is_true(),
        "coalesce" => |values: &[Value]| values.iter().find(|value| value.is_true()).cloned(),
        "all" => |values: &[Value]| values.iter().all(Value::is_true),
        "any" => |values: &[Value]| values.iter().any(Value::is_true),
        "ternary" => |yes: &Value, no: &Value, test: bool| if test { yes } else { no }.clone(),
        "fail" => fail,
    }
}

fn fail(reason: &[u8]) -> Result<Value> {
    Err(Error::new("the template gave up").with_detail(String::from_utf8_lossy(reason)))
}
