//! Go's `text/template`, byte for byte, with the pure functions of consul-template.
//!
//! A [`Template`] is compiled once against a set of [`Functions`] and run many times. The crate
//! does no I/O: the program that embeds it adds the functions that do.
//!
//! ```
//! use liveconf_template::{Functions, List, Options, Template};
//!
//! let mut functions = Functions::standard();
//! functions.add("shout", |text: &[u8]| text.to_ascii_uppercase());
//! let source = "{{ range $i, $name := . }}{{ printf `%d=%s;` $i (shout $name) }}{{ end }}";
//! let template = Template::compile("hosts.tpl", source, &functions, &Options::default())?;
//! assert_eq!(template.render(&List::strings(["a", "b"]).into())?, b"0=A;1=B;");
//! # Ok::<(), liveconf_template::Error>(())
//! ```
//!
//! | Module | Job |
//! |---|---|
//! | [`value`] | Go's values, and the descriptors of their [`types`] |
//! | [`call`] | Declaring functions and methods |
//! | [`mod@format`] | Go's `fmt` and `strconv` output |

mod builtins;
pub mod call;
mod error;
mod flow;
pub mod format;
mod functions;
mod limits;
mod lint;
mod run;
mod syntax;
mod template;
pub mod value;

pub use call::Functions;
pub use error::{Error, Place, Result, nearest};
pub use flow::CallSite;
pub use functions::{Regex, spew, time, trim_space};
pub use limits::{Depth, Limits};
pub use lint::{Usage, lint};
pub use run::Context;
pub use template::{MissingKey, Options, Template};
pub use value::{Kind, List, Map, Object, Str, Struct, Type, Value, types};
