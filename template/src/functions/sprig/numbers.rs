//! Arithmetic and sequences. Integers wrap around, as Go's do.

use bigdecimal::{BigDecimal, RoundingMode, Zero};

use super::convert::{to_float, to_integer};
use crate::call::Rest;
use crate::functions::text;
use crate::{Context, Error, Functions, List, Result, Str, Value, types};

pub(super) fn register(functions: &mut Functions) {
    declare! { functions:
        "add1" => |number: &Value| to_integer(number).wrapping_add(1),
        "add" => |terms: &[Value]| terms.iter().map(to_integer).fold(0, i64::wrapping_add),
        "sub" => |left: &Value, right: &Value| to_integer(left).wrapping_sub(to_integer(right)),
        "mul" => |first: &Value, rest: &[Value]| fold(first, rest, to_integer, i64::wrapping_mul),
        "div" => |left: &Value, right: &Value| divide(left, right, i64::wrapping_div),
        "mod" => |left: &Value, right: &Value| divide(left, right, i64::wrapping_rem),
        "max" | "biggest" => |first: &Value, rest: &[Value]| {
            fold(first, rest, to_integer, i64::max)
        },
        "min" => |first: &Value, rest: &[Value]| fold(first, rest, to_integer, i64::min),
        "randInt" => random_integer,
        "add1f" => |number: &Value| in_decimal(number, &[Value::int(1)], |a, b| Ok(a + b)),
        "addf" => |terms: &[Value]| in_decimal(&Value::int(0), terms, |a, b| Ok(a + b)),
        "subf" => |first: &Value, rest: &[Value]| in_decimal(first, rest, |a, b| Ok(a - b)),
        "mulf" => |first: &Value, rest: &[Value]| in_decimal(first, rest, |a, b| Ok(a * b)),
        "divf" => |first: &Value, rest: &[Value]| in_decimal(first, rest, decimal_quotient),
        "maxf" => |first: &Value, rest: &[Value]| fold(first, rest, to_float, larger),
        "minf" => |first: &Value, rest: &[Value]| fold(first, rest, to_float, smaller),
        "ceil" => |number: &Value| to_float(number).ceil(),
        "floor" => |number: &Value| to_float(number).floor(),
        "round" => round,
        "until" => |run: &mut Context, end: isize| until_step(run, 0, end, end.signum()),
        "untilStep" => until_step,
        "seq" => sequence,
    }
}

fn fold<T>(first: &Value, rest: &[Value], read: fn(&Value) -> T, combine: fn(T, T) -> T) -> T {
    rest.iter().map(read).fold(read(first), combine)
}

fn division_by_zero() -> Error {
    Error::new("division by zero")
}

fn divide(left: &Value, right: &Value, operation: fn(i64, i64) -> i64) -> Result<i64> {
    match to_integer(right) {
        0 => Err(division_by_zero()),
        divisor => Ok(operation(to_integer(left), divisor)),
    }
}

fn random_integer(least: isize, end: isize) -> Result<isize> {
    if least < end {
        Ok(fastrand::isize(least..end))
    } else {
        Err(Error::new("the range is empty"))
    }
}

/// Works on the shortest decimal that stands for each float, so that 0.1 and 0.2 make 0.3.
fn in_decimal(
    first: &Value,
    rest: &[Value],
    combine: fn(BigDecimal, BigDecimal) -> Result<BigDecimal>,
) -> Result<f64> {
    let decimal = |value| {
        let digits = format!("{:e}", to_float(value));
        digits.parse::<BigDecimal>().map_err(|_| Error::new("the number is not finite"))
    };
    let result =
        rest.iter().try_fold(decimal(first)?, |so_far, next| combine(so_far, decimal(next)?));
    let (digits, scale) = result?.into_bigint_and_scale();
    format!("{digits}e{}", -scale).parse().map_err(|_| Error::new("the result is out of range"))
}

fn decimal_quotient(dividend: BigDecimal, divisor: BigDecimal) -> Result<BigDecimal> {
    const DECIMALS: i64 = 16;
    if divisor.is_zero() {
        return Err(division_by_zero());
    }
    Ok((dividend / divisor).with_scale_round(DECIMALS, RoundingMode::HalfUp))
}

/// Go's `math.Max`: infinity beats NaN, which beats the rest, and 0 beats -0.
fn larger(left: f64, right: f64) -> f64 {
    if (left.is_nan() || right.is_nan()) && left.max(right) != f64::INFINITY {
        return f64::NAN;
    }
    if left == right { std::cmp::max_by(left, right, f64::total_cmp) } else { left.max(right) }
}

fn smaller(left: f64, right: f64) -> f64 {
    -larger(-left, -right)
}

/// The fraction of a negative number is negative, so by default such a number is rounded down.
fn round(number: &Value, places: isize, threshold: Rest<f64>) -> f64 {
    // `powi` rounds as Go's `Pow` does, but gives zero for what would be subnormal.
    let places = places.clamp(-400, 400) as i32;
    let scale =
        if places < -f64::MAX_10_EXP { 10_f64.powf(places.into()) } else { 10_f64.powi(places) };
    let scaled = to_float(number) * scale;
    let up = scaled.fract() >= threshold.first().copied().unwrap_or(0.5);
    (if up { scaled.ceil() } else { scaled.floor() }) / scale
}

/// The numbers from `start` that come before `end`; none if `step` leads away from it.
fn steps(
    run: &Context,
    start: isize,
    end: isize,
    step: isize,
) -> Result<impl Iterator<Item = isize> + use<>> {
    let leads_there = step != 0 && (start < end) == (step > 0);
    let count = if leads_there { start.abs_diff(end).div_ceil(step.unsigned_abs()) } else { 0 };
    run.limits().check_items(count)?;
    Ok((0..count as isize).map(move |index| start.wrapping_add(index.wrapping_mul(step))))
}

fn until_step(run: &mut Context, start: isize, end: isize, step: isize) -> Result<List> {
    Ok(List::new(&types::INT_LIST, steps(run, start, end, step)?.map(Value::from).collect()))
}

fn sequence(run: &mut Context, bounds: Rest<isize>) -> Result<Str> {
    let (first, step, last) = match *bounds {
        [last] => (1, None, last),
        [first, last] => (first, None, last),
        [first, step, last] => (first, Some(step), last),
        _ => return Ok(Str::EMPTY),
    };
    let direction = if last < first { -1 } else { 1 };
    let numbers = steps(run, first, last.wrapping_add(direction), step.unwrap_or(direction))?;
    text::join(
        numbers.map(|number| Str::from(itoa::Buffer::new().format(number))),
        b" ",
        run.limits(),
    )
}
