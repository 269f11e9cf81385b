//! The functions that a template may name.

use std::rc::Rc;

use foldhash::HashMap;

use super::{Arguments, Function};
use crate::{Context, Error, Result, Value};

const DISABLED: &str = "function is disabled";

pub(crate) type Callable = Rc<dyn Fn(&mut Context, &Arguments) -> Result<Value>>;

/// Functions by name. Go's builtins are always there; one added under the same name hides it.
#[derive(Clone, Default)]
pub struct Functions {
    by_name: HashMap<&'static str, Entry>,
}

#[derive(Clone)]
struct Entry {
    callable: Callable,
    /// Whether its result follows from its arguments, and it changes nothing but them.
    is_pure: bool,
    /// [`Function::VARIADIC`], or `None` if it is disabled.
    parameters: Option<&'static [bool]>,
}

impl Functions {
    /// Go's builtins alone.
    pub fn new() -> Self {
        Self::default()
    }

    /// Those, and every function of consul-template and sprig that does no I/O.
    pub fn standard() -> Self {
        let mut functions = Self::new();
        crate::functions::register(&mut functions);
        for (name, entry) in &mut functions.by_name {
            entry.is_pure = crate::functions::is_pure(name);
        }
        functions
    }

    /// Adds a [function](crate::call), in place of any of that name.
    pub fn add<Signature, F: Function<Signature>>(&mut self, name: &'static str, function: F) {
        let callable: Callable = Rc::new(move |context, args| function.invoke(context, args));
        self.by_name
            .insert(name, Entry { callable, is_pure: false, parameters: Some(F::VARIADIC) });
    }

    /// Makes the added functions whose names `denied` picks fail when called. Templates that name
    /// them still compile.
    pub fn disable(&mut self, mut denied: impl FnMut(&str) -> bool) {
        for (_, entry) in self.by_name.iter_mut().filter(|(name, _)| denied(name)) {
            entry.callable = Rc::new(|_, _| Err(Error::new(DISABLED)));
            entry.parameters = None;
        }
    }

    /// The names of the added functions, in no order.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.by_name.keys().copied()
    }

    pub(crate) fn get(&self, name: &str) -> Option<(&'static str, &Callable)> {
        self.by_name.get_key_value(name).map(|(name, entry)| (*name, &entry.callable))
    }

    /// Fails as any call with so many arguments would.
    pub(crate) fn check_call(&self, name: &str, given: usize) -> Result<()> {
        let parameters = self.by_name.get(name).and_then(|entry| entry.parameters);
        super::check_count(parameters.ok_or_else(|| Error::new(DISABLED))?, given, false)
    }

    pub(crate) fn is_pure(&self, name: &str) -> bool {
        self.by_name.get(name).is_some_and(|entry| entry.is_pure)
    }
}
