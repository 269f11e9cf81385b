//! Go's `text/template`, byte for byte, with the pure functions of consul-template.
//!
//! A [`Template`] is compiled once against a set of [`Functions`] and run many times. The crate
//! does no I/O: the program that embeds it adds the functions that do.
//!
//! | Module | Job |
//! |---|---|
//! | [`value`] | Go's values, and the descriptors of their [`types`] |
//! | [`call`] | Declaring functions and methods |
//! | [`mod@format`] | Go's `fmt` and `strconv` output |

pub mod call;
mod error;
pub mod format;
mod functions;
mod limits;
mod run;
mod template;
pub mod value;

pub use call::Functions;
pub use error::{Error, Place, Result};
pub use limits::{Depth, Limits};
pub use run::Context;
pub use template::{MissingKey, Options, Template};
pub use value::{Kind, List, Map, Object, Str, Struct, Type, Value, types};
