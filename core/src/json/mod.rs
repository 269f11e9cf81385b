//! Canonical JSON, the form in which bodies are compared and stored.
//!
//! It is compact, keys are sorted and unique, and each string and number has one spelling. Two
//! texts with the same meaning therefore have the same bytes.

mod canonical;
mod check;
mod members;
mod path;
mod trail;
mod writer;

pub use canonical::canonicalize;
pub(crate) use canonical::canonicalize_object;
pub use members::{as_text, for_each_member};
pub use path::{at_path, elements, join_paths};
pub use trail::Trail;
pub(crate) use writer::push_quoted;
pub use writer::{MAX_DEPTH, TooDeep, Writer};
