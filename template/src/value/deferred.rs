//! Items that are made when they are first looked at.

use std::cell::{Cell, OnceCell};

use super::{List, Value, lending};
use crate::{Error, Result};

thread_local! {
    /// Reading a list cannot fail, so the run that read it does, at its end.
    static FAILURE: Cell<Option<Error>> = const { Cell::new(None) };
}

pub(super) struct Deferred {
    made: OnceCell<List>,
    make: Box<dyn Fn() -> Result<List>>,
}

impl Deferred {
    pub fn new(make: impl Fn() -> Result<List> + 'static) -> Self {
        Self { made: OnceCell::new(), make: Box::new(make) }
    }

    #[inline(never)]
    pub fn values(&self) -> &[Value] {
        if let Some(made) = self.made.get() {
            return made;
        }
        match lending(&self.make) {
            Ok(list) => self.made.get_or_init(|| list),
            Err(error) => {
                FAILURE.set(Some(error));
                &[]
            }
        }
    }
}

/// Fails if a list could not be made since the last call.
pub fn take_failure() -> Result<()> {
    FAILURE.take().map_or(Ok(()), Err)
}
