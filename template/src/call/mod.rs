//! Declaring functions and methods.
//!
//! A function is a Rust `fn`, or a closure with annotated parameters. Arguments are counted and
//! converted by Go's rules before it is called: a literal adapts to its parameter, and a computed
//! value must have the parameter's type.
//!
//! ```
//! use liveconf_template::call::Rest;
//! use liveconf_template::{Context, Error, Functions, Result};
//!
//! fn repeat(context: &mut Context, count: isize, text: &[u8]) -> Result<Vec<u8>> {
//!     let count = usize::try_from(count).map_err(|_| Error::new("the count is negative"))?;
//!     context.limits().check_bytes(text.len().saturating_mul(count))?;
//!     Ok(text.repeat(count))
//! }
//!
//! let mut functions = Functions::standard();
//! functions.add("repeat", repeat);
//! functions.add("sum", |numbers: Rest<f64>| numbers.iter().sum::<f64>());
//! ```
//!
//! | Parameter | Go type |
//! |---|---|
//! | `&mut Context`, first | none: see [`Context`] |
//! | `&[u8]`, `&Str` | `string` |
//! | `bool`, `f64` | `bool`, `float64` |
//! | `isize`, `i32`, `i64`, `u32`, `u64` | `int`, `int32`, `int64`, `uint32`, `uint64` |
//! | `&Value` | `interface {}` |
//! | [`Strings`], [`Values`] | `[]string`, `[]interface {}`; nil gives the nil list |
//! | [`Dict`], [`StringMap`] | `map[string]interface {}`, `map[string]string`; nil gives the nil map |
//! | a type declared with [`parameter!`](crate::parameter) | any other list, map or pointer type |
//! | `&T`, for an [`Object`](crate::Object) | the object's type |
//! | `&List`, `&Map`, `&Struct` | any type of that kind; for receivers |
//! | [`Cached<T>`] | `string`, compiled once for the call site |
//! | `&[Value]`, last | `...interface {}` |
//! | [`Rest<T>`], last | `...T` |
//!
//! The result is anything that converts into a [`Value`], or a [`Result`] of that. That of a `fn`
//! may borrow from the arguments. A function must not panic, whatever its arguments.

mod cache;
mod parameters;
mod registry;
mod signature;

pub(crate) use cache::SiteCache;
pub use cache::{Cached, Compile};
pub use parameters::{Argument, Dict, Parameter, Rest, StringMap, Strings, Values};
pub(crate) use registry::Callable;
pub use registry::Functions;
pub use signature::{Function, Outcome};
pub(crate) use signature::{check_count, wrong_count};

use crate::{Context, Result, Value};

/// The evaluated arguments of one call.
pub struct Arguments<'a> {
    pub(crate) values: &'a [Value],
    pub(crate) site: &'a Site,
}

/// What is known of a call from its place in the template.
#[derive(Default)]
pub(crate) struct Site {
    /// A bit for each of the first 64 arguments that is a literal.
    pub literals: u64,
    /// Whether the first argument is a method's receiver.
    pub has_receiver: bool,
    pub cache: SiteCache,
}

/// A method of a [`Type`](crate::Type). Make one with [`method!`](crate::method).
pub struct Method {
    #[doc(hidden)]
    pub name: &'static str,
    #[doc(hidden)]
    pub call: fn(&mut Context, &Arguments) -> Result<Value>,
}

/// Declares a method: a [function](crate::call) whose first argument is the receiver, which is
/// never a nil pointer.
#[macro_export]
macro_rules! method {
    ($name:literal, $function:expr) => {
        $crate::call::Method {
            name: $name,
            call: |context, arguments| {
                $crate::call::Function::invoke(&$function, context, arguments)
            },
        }
    };
}

impl Method {
    /// The `String` method of every type that has the hook.
    pub(crate) fn string() -> &'static Self {
        &method!("String", |receiver: &Value| {
            let mut text = Vec::new();
            if let Some(write) = receiver.ty().stringer() {
                write(receiver, &mut text);
            }
            text
        })
    }
}
