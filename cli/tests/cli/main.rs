//! Runs the real binary in scratch folders.

mod check_and_diff;
mod get;
mod list;
mod plugins;
mod render;
mod support;
mod terminal;
mod tooling;
mod watch;
