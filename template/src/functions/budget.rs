//! Stops a function that builds many small values before they fill the memory.

use crate::value::heap;
use crate::{Error, Limits, Result};

/// The memory that one call may fill with values.
pub(crate) struct Budget {
    pub limits: Limits,
    ceiling: usize,
}

impl Budget {
    pub fn new(limits: &Limits) -> Self {
        Self { limits: *limits, ceiling: heap::in_use().saturating_add(limits.memory) }
    }

    /// Fails once the values made since the start hold too much.
    #[inline]
    pub fn check(&self) -> Result<()> {
        if heap::in_use() <= self.ceiling {
            return Ok(());
        }
        let most = self.limits.memory;
        Err(Error::limit(format!("the result needs more memory than the limit of {most} bytes")))
    }
}
