//! Runs the real binary in scratch folders.

mod check_and_diff;
mod get;
mod k8s_access;
mod list;
mod plugins;
mod render;
mod schemas;
mod serve;
mod support;
mod terminal;
mod tooling;
mod watch;
