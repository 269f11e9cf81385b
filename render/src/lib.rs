//! `liveconf render`: consul-template's command line, and all that templates do to the outside.
//!
//! | Module | Job |
//! |---|---|
//! | `program` | From arguments to an exit code |
//! | `flags`, `config` | The command line, and the settings that it fills |
//! | `runner` | A pass: run the templates, write their files, run their commands |
//! | `functions`, `host` | Template functions that do I/O, and what they know of the run |
//! | `write` | Atomic, durable replacement of a file |
//! | `command`, `process` | A template's command; running any program under a timeout |

mod command;
mod config;
mod flags;
mod functions;
mod host;
mod logging;
mod process;
mod program;
mod runner;
mod sandbox;
mod write;

pub use flags::help;
pub use functions::functions;
pub use program::run;
