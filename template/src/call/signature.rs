//! Turns a Rust function's signature into the counting and conversion of its arguments.

use super::{Argument, Arguments, Parameter};
use crate::{Context, Error, Result, Value};

/// A Rust function that templates can call. The compiler infers `Signature`.
pub trait Function<Signature>: 'static {
    /// For each parameter, whether it takes all the remaining arguments.
    const VARIADIC: &'static [bool];

    /// Converts the arguments and calls it.
    fn invoke(&self, context: &mut Context, arguments: &Arguments) -> Result<Value>;
}

/// What a function may return.
pub trait Outcome {
    /// The value, or the function's error.
    fn into_result(self) -> Result<Value>;
}

impl<T: Into<Value>> Outcome for T {
    #[inline]
    fn into_result(self) -> Result<Value> {
        Ok(self.into())
    }
}

impl<T: Into<Value>> Outcome for Result<T> {
    #[inline]
    fn into_result(self) -> Result<Value> {
        self.map(Into::into)
    }
}

/// `Fn` without a named result, so that the result may borrow for any lifetime.
pub trait Apply<Tuple> {
    fn apply(&self, arguments: Tuple) -> Result<Value>;
}

/// Marks the signature of a function that takes the context.
pub struct WithContext;

impl Arguments<'_> {
    /// Checks their number against parameters, of which the last may be variadic.
    #[inline]
    fn count(&self, variadic: &[bool]) -> Result<()> {
        check_count(variadic, self.values.len(), self.site.has_receiver)
    }
}

#[inline]
pub(crate) fn check_count(variadic: &[bool], given: usize, has_receiver: bool) -> Result<()> {
    let open = variadic.last() == Some(&true);
    let fixed = variadic.len() - usize::from(open);
    if given == fixed || (open && given > fixed) {
        return Ok(());
    }
    let receiver = usize::from(has_receiver);
    let bound = if open { "at least " } else { "" };
    Err(wrong_count(bound, fixed.saturating_sub(receiver), given - receiver))
}

#[cold]
pub(crate) fn wrong_count(bound: &str, wanted: usize, given: usize) -> Error {
    let plural = if wanted == 1 { "" } else { "s" };
    Error::new(format!("takes {bound}{wanted} argument{plural}, but was given {given}"))
}

macro_rules! apply {
    ($($P:ident $index:tt)*) => {
        impl<F: Fn($($P),*) -> R, R: Outcome, $($P),*> Apply<($($P,)*)> for F {
            #[inline]
            fn apply(&self, _arguments: ($($P,)*)) -> Result<Value> {
                self($(_arguments.$index),*).into_result()
            }
        }
    };
}

// In each impl the `Fn` bound lets the compiler infer the parameters, and the `Apply` bound
// makes the call with the lifetime of the arguments.
macro_rules! function {
    ($($P:ident $index:tt)*) => {
        apply!($($P $index)*);

        impl<F, R, $($P: Parameter),*> Function<fn($($P),*) -> R> for F
        where
            F: Fn($($P),*) -> R + for<'a> Apply<($($P::At<'a>,)*)> + 'static,
        {
            const VARIADIC: &'static [bool] = &[$($P::VARIADIC),*];

            #[inline]
            fn invoke(&self, _: &mut Context, arguments: &Arguments) -> Result<Value> {
                arguments.count(&[$($P::VARIADIC),*])?;
                self.apply(($($P::take(Argument { arguments, index: $index })?,)*))
            }
        }

        impl<'c, 'r: 'c, F, R, $($P: Parameter),*> Function<(WithContext, fn($($P),*) -> R)> for F
        where
            F: Fn(&'c mut Context<'r>, $($P),*) -> R + 'static,
            F: for<'a, 'b, 'run> Apply<(&'b mut Context<'run>, $($P::At<'a>,)*)>,
        {
            const VARIADIC: &'static [bool] = &[$($P::VARIADIC),*];

            #[inline]
            fn invoke(&self, context: &mut Context, arguments: &Arguments) -> Result<Value> {
                arguments.count(&[$($P::VARIADIC),*])?;
                self.apply((context, $($P::take(Argument { arguments, index: $index })?,)*))
            }
        }
    };
}

function!();
function!(A 0);
function!(A 0 B 1);
function!(A 0 B 1 C 2);
function!(A 0 B 1 C 2 D 3);
function!(A 0 B 1 C 2 D 3 E 4);
function!(A 0 B 1 C 2 D 3 E 4 G 5);
function!(A 0 B 1 C 2 D 3 E 4 G 5 H 6);
apply!(A 0 B 1 C 2 D 3 E 4 G 5 H 6 I 7);
