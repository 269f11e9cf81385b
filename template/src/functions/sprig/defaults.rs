//! Choosing among values. Sprig calls empty just what `if` takes for false.

use crate::call::{Argument, Parameter};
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
        "fail" => |failure: Failure| Result::<Value>::Err(failure.0),
    }
}

/// The error for a reason. A literal one is the author's own words, and any other may be secret.
struct Failure(Error);

impl Parameter for Failure {
    type At<'a> = Self;

    fn take(argument: Argument<'_>) -> Result<Self> {
        const MESSAGE: &str = "the template gave up";
        let reason = String::from_utf8_lossy(<&[u8]>::take(argument)?);
        Ok(Self(if argument.is_literal() {
            Error::new(format!("{MESSAGE}: {reason}"))
        } else {
            Error::new(MESSAGE).with_detail(reason)
        }))
    }
}
