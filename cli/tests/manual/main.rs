//! The README, the pages under `docs/` and the shipped deployment files are true.

mod architecture;
mod deployment;
mod links;
mod pages;
mod shell;
mod snippets;

use std::path::Path;
use std::process::{Command, Stdio};

use liveconf_testkit::{in_repository, outcome};

const LIVECONF: &str = env!("CARGO_BIN_EXE_liveconf");

/// A run in `folder` that knows nothing of the developer's servers or state.
fn isolated(program: &str, folder: &Path) -> Command {
    let mut command = Command::new(program);
    command.current_dir(folder).stdin(Stdio::null()).env_clear();
    command.env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", folder);
    command
}
