//! Reads a config file, YAML or JSON, into resources as `kubectl` does.
//!
//! The three steps are separate, so that a caller can skip the documents whose text it has seen
//! and read the others on several threads.
//!
//! ```
//! use liveconf_core::document::{Budget, decode, split};
//!
//! let text = decode(b"kind: rule\nmetadata: {name: a}\nspec: {mode: 0644, debug: yes}\n")?;
//! let budget = Budget::default();
//! let first = split(&text).flat_map(|source| source.read(&budget)).next().unwrap()?;
//! assert_eq!(first.item().body, r#"{"spec":{"debug":true,"mode":420}}"#);
//! # Ok::<(), liveconf_core::document::Error>(())
//! ```

mod budget;
mod cursor;
mod draft;
mod encoding;
mod error;
mod json;
mod lines;
mod list;
mod packed;
mod source;
mod yaml;

pub use budget::Budget;
pub use encoding::decode;
pub use error::Error;
pub use packed::Document;
pub use source::{Source, split};
pub(crate) use yaml::Outline;

/// No more errors than this are listed, since the text is then plainly not config.
pub const MAX_ERRORS: usize = 1000;

/// The size of the largest file, in bytes. The caller checks it before reading one.
pub const MAX_FILE_SIZE: u64 = 128 << 20;
