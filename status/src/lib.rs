//! What a running `liveconf render` or `liveconf serve` says of itself.
//!
//! ```text
//! HTTP client → server (its own thread) ─ question → the program's loop ─ report → JSON, metrics
//! ```
//!
//! Nothing is built until someone asks, and the answer comes from the loop that does the work, so
//! a loop that is stuck fails its health check. Whoever fills a [`Report`] keeps secrets out of it.

mod client;
pub mod json_log;
mod metrics;
mod report;
mod routes;
mod server;
mod systemd;

pub use client::fetch;
pub use report::{
    Command, Counts, Failure, Report, Serving, Source, Template, TemplateState, Time, Wait,
};
pub use server::{Depth, Question, Server};
pub use systemd::Systemd;
