//! Keeps, for each call site, what its arguments compiled to.

use std::any::Any;
use std::cell::RefCell;
use std::ops::Deref;
use std::rc::Rc;

use super::{Argument, Parameter};
use crate::{Result, Str};

/// How many different arguments a site remembers. One with a literal needs one.
const REMEMBERED: usize = 16;

/// Something costly to make from a string, such as a regular expression.
pub trait Compile: Sized + 'static {
    /// Makes it. An error fails the call.
    fn compile(source: &[u8]) -> Result<Self>;
}

/// A `string` parameter that arrives compiled. A call site compiles a string once, and keeps the
/// result from run to run.
pub struct Cached<T>(Rc<T>);

#[derive(Default)]
pub(crate) struct SiteCache(RefCell<Vec<(Str, Rc<dyn Any>)>>);

impl<T: Compile> Parameter for Cached<T> {
    type At<'a> = Self;

    fn take(argument: Argument<'_>) -> Result<Self> {
        let source = <&Str>::take(argument)?;
        let mut known = argument.arguments.site.cache.0.borrow_mut();
        let mut same_source = known.iter().filter(|(other, _)| other == source);
        if let Some(found) = same_source.find_map(|(_, made)| Rc::clone(made).downcast().ok()) {
            return Ok(Self(found));
        }
        let made = Rc::new(T::compile(source).map_err(|error| error.in_argument(argument.index))?);
        known.truncate(REMEMBERED - 1);
        known.insert(0, (source.clone(), made.clone()));
        Ok(Self(made))
    }
}

impl<T> Deref for Cached<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}
