//! `liveconf render`: consul-template's command line, and all that templates do to the outside.
//!
//! | Module | Job |
//! |---|---|
//! | `program` | From arguments to an exit code |
//! | `flags`, `config` | The command line, and the settings that it fills |
//! | `daemon` | The life of a run: signals, reloads and the child |
//! | `runner` | Which templates to run and when; their files and commands |
//! | `data` | The stores, and what each template reads from them |
//! | `functions`, `host` | Template functions that do I/O, and what they know of the run |
//! | `rollout` | From an output to its files: emitted files, bundles, checks and the guard |
//! | `write`, `state` | Atomic, durable replacement of files; what is remembered across restarts |
//! | `secret_names` | What messages may say of the paths that templates choose |
//! | `fixtures`, `lint` | Standing in for the servers, and recording them; finding mistakes without a run |
//! | `dedup` | Electing one instance to ask Consul for all |
//! | `process` | Commands, the child of exec mode, and signals |

mod backoff;
mod config;
mod daemon;
mod data;
mod dedup;
mod digest;
mod exit;
mod fixtures;
mod flags;
mod functions;
mod host;
mod lint;
mod logging;
mod process;
mod program;
mod rollout;
mod runner;
mod sandbox;
mod secret_names;
mod stamp;
mod state;
mod write;

pub use flags::help;
pub use functions::functions;
pub use lint::lint;
pub use program::run;
pub use rollout::guard::accept;
