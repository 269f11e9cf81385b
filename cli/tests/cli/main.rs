//! Runs the real binary in scratch folders.

mod check_and_diff;
mod get;
mod list;
mod support;
mod terminal;
mod tooling;
mod watch;
