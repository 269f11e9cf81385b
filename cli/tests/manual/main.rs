//! The README, the pages under `docs/` and the shipped deployment files are true.

mod deployment;
mod links;
mod pages;
mod shell;
mod snippets;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

const LIVECONF: &str = env!("CARGO_BIN_EXE_liveconf");

fn in_repository(path: impl AsRef<Path>) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// A run in `folder` that knows nothing of the developer's servers or state.
fn isolated(program: &str, folder: &Path) -> Command {
    let mut command = Command::new(program);
    command.current_dir(folder).stdin(Stdio::null()).env_clear();
    command.env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", folder);
    command
}

/// Its stdout, or all that it printed if it failed.
fn outcome(command: &mut Command) -> Result<String, String> {
    let output = command.output().unwrap();
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    if output.status.success() {
        Ok(stdout.into())
    } else {
        Err(format!("{}: {stdout}{stderr}", output.status))
    }
}
