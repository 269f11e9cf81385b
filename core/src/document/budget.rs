//! Bounds how much a file may grow by repeating parts of itself.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::error::{Fallible, Flaw};

/// What a document may repeat for each byte of its own, without drawing on the file's budget.
/// Ordinary documents stay within it, so a bomb does not take its neighbours with it.
const OWN_RATIO: usize = 8;

/// What the documents of a file may repeat beyond that, together.
const SHARED_BYTES: usize = 16 << 20;

/// The alias expansion allowed to one file, shared by its documents. Make one for each reading.
#[derive(Debug, Default)]
pub struct Budget {
    spent: AtomicUsize,
}

/// One document's access to a [`Budget`].
pub(super) struct Allowance<'a> {
    own: usize,
    shared: &'a Budget,
}

impl<'a> Allowance<'a> {
    pub fn new(text: &str, shared: &'a Budget) -> Self {
        // The ratio falls for a large document, or padding would buy a bomb its room.
        Self { own: (text.len() * OWN_RATIO).min(text.len() + SHARED_BYTES), shared }
    }

    /// Pays for `bytes` of repetition, asked for at `offset`.
    pub fn spend(&mut self, bytes: usize, offset: usize) -> Fallible {
        let excess = bytes.saturating_sub(self.own);
        self.own -= bytes - excess;
        let add = |spent: usize| Some(spent + excess).filter(|&total| total <= SHARED_BYTES);
        if excess > 0 && self.shared.spent.fetch_update(Relaxed, Relaxed, add).is_err() {
            return Err(Flaw::new(offset, "aliases or shared fields expand to too much data"));
        }
        Ok(())
    }

    /// Whether the document has used all of its own share.
    pub fn is_overdrawn(&self) -> bool {
        self.own == 0
    }
}
