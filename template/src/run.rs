//! The state of one run.

use std::any::Any;

use crate::{Error, Limits, Result, Str, Value};

/// The run that a function is called from.
pub struct Context<'run> {
    limits: Limits,
    host: &'run mut dyn Any,
    locals: Vec<Box<dyn Any>>,
}

impl Context<'_> {
    /// The limits of the run.
    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    /// The embedder's state, as given to [`Template::run`](crate::Template::run).
    pub fn host<T: Any>(&mut self) -> Result<&mut T> {
        self.host.downcast_mut().ok_or_else(|| Error::new("not available in this program"))
    }

    /// The run's one `T`, made on first use and dropped when the run ends.
    pub fn local<T: Any + Default>(&mut self) -> &mut T {
        let position = self.locals.iter().position(|local| local.is::<T>()).unwrap_or_else(|| {
            self.locals.push(Box::new(T::default()));
            self.locals.len() - 1
        });
        self.locals[position].downcast_mut().expect("it was found by its type")
    }

    /// Counts work that the size of a function's arguments and result does not show.
    pub fn spend(&mut self, _steps: u64) -> Result<()> {
        Ok(())
    }

    /// Runs the template defined as `name`, and returns its output.
    pub fn execute(&mut self, _name: &[u8], _dot: &Value) -> Result<Str> {
        Err(Error::new("running is not available yet"))
    }
}
