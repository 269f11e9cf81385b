//! The channel that `loop` returns.

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;

use super::Value;

/// A channel of consecutive `int64`s. Each is received once, whoever asks.
pub struct Chan {
    next: Cell<i64>,
    end: i64,
}

impl Chan {
    /// Takes the next number.
    pub fn receive(&self) -> Option<i64> {
        let next = self.next.get();
        (next < self.end).then(|| self.next.replace(next + 1))
    }
}

impl Value {
    /// A channel that yields `numbers`.
    pub fn chan(numbers: Range<i64>) -> Self {
        Self::Chan(Rc::new(Chan { next: Cell::new(numbers.start), end: numbers.end }))
    }
}
