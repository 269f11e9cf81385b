//! What one run of a command costs.
//!
//! A child's peak memory starts at its parent's, so a fresh copy of this program is the parent.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use liveconf_benches::process::Process;
use liveconf_benches::table::{Bytes, Figure, growth};
use nix::sys::resource::{UsageWho, getrusage};

pub const SUBCOMMAND: &str = "meter";
const PATIENCE: Duration = Duration::from_mins(10);

#[derive(Clone, Copy, serde::Deserialize)]
pub struct Cost {
    pub wall: Duration,
    pub cpu: Duration,
    pub memory: u64,
}

pub const HEADINGS: [&str; 6] =
    ["Time", "Time, 10x", "CPU", "CPU, 10x", "Peak memory", "Peak memory, 10x"];

/// The cells under [`HEADINGS`].
pub fn cells([usual, large]: [Cost; 2]) -> impl Iterator<Item = String> {
    let memory = (Bytes(usual.memory), Bytes(large.memory));
    let times = [(usual.wall, large.wall), (usual.cpu, large.cpu)];
    let times =
        times.into_iter().flat_map(|(usual, large)| [usual.written(), growth(usual, large)]);
    times.chain([memory.0.written(), growth(memory.0, memory.1)])
}

/// Runs `program` in `folder`, with `arguments` split at spaces.
pub fn cost_of(program: &Path, arguments: &str, folder: &Path) -> Result<Cost> {
    let mut meter = Command::new(std::env::current_exe()?);
    meter.args([SUBCOMMAND, "--"]).arg(program.canonicalize()?).args(arguments.split(' '));
    let output = meter.current_dir(folder).env_clear().env("HOME", folder).output()?;
    ensure!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
    Ok(serde_json::from_slice(&output.stdout)?)
}

/// The other end of [`cost_of`].
pub fn run(words: &[OsString]) -> Result<()> {
    let (program, arguments) = words.split_first().context("no program")?;
    let process = Process::spawn(Command::new(program).args(arguments).stdout(Stdio::null()))?;
    let (wall, cpu) = process.finish(PATIENCE)?;
    let memory = getrusage(UsageWho::RUSAGE_CHILDREN)?.max_rss() * 1024;
    println!("{}", serde_json::json!({"wall": wall, "cpu": cpu, "memory": memory}));
    Ok(())
}
