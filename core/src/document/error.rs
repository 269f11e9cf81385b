//! Why a document cannot be read.

use std::borrow::Cow;

use super::lines::Lines;
use crate::json::TooDeep;

/// A fault in a file. It never quotes a value, which may be a secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct Error {
    /// The line in the file, from 1.
    pub line: u32,
    /// What is wrong, in plain words.
    pub cause: String,
    /// The document's kind, if it parsed and has one.
    pub kind: Option<String>,
}

/// An [`Error`] that is still placed by a byte offset, so that lines are counted only on demand.
pub(super) struct Flaw {
    pub offset: usize,
    pub cause: Cow<'static, str>,
}

/// Boxed, to keep the results on the hot path small.
pub(super) type Fallible<T = ()> = Result<T, Box<Flaw>>;

impl Flaw {
    #[cold]
    pub fn new(offset: usize, cause: impl Into<Cow<'static, str>>) -> Box<Self> {
        Box::new(Self { offset, cause: cause.into() })
    }

    pub fn too_deep(offset: usize) -> Box<Self> {
        Self::new(offset, TooDeep.to_string())
    }

    pub fn locate(self, lines: &Lines) -> Error {
        Error { line: lines.number_at(self.offset), cause: self.cause.into_owned(), kind: None }
    }
}
