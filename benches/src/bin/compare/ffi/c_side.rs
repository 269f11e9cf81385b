//! Compiles `driver.c` against the shared library, and gives it its tasks.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use liveconf_benches::workload::Folder;

use super::rust_side::shuffled_keys;
use super::{Side, Task, Turn};
use crate::c_program::CProgram;

/// The driver ends when its input does, so dropping this ends it too.
pub struct CSide {
    driver: Child,
    tasks: ChildStdin,
    turns: BufReader<ChildStdout>,
    _build: CProgram,
}

impl CSide {
    pub fn start(library: &Path, folder: &Folder) -> Result<Self> {
        let build = CProgram::compile(include_str!("driver.c"), library)?;
        let mut command = Command::new(build.path());
        // Cargo's library path would come before the driver's own.
        command.env_remove("LD_LIBRARY_PATH").stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut driver = command.arg(folder.path()).spawn()?;
        let mut tasks = driver.stdin.take().context("the driver has no input")?;
        let turns = BufReader::new(driver.stdout.take().context("the driver has no output")?);
        for key in shuffled_keys(folder.workload()) {
            writeln!(tasks, "{}", key.join(" "))?;
        }
        let mut side = Self { driver, tasks, turns, _build: build };
        // Its answer shows that the driver has loaded, and is out of the other side's way.
        side.run(Task::Poll, 1)?;
        Ok(side)
    }

    /// Checks that no body is copied, which takes one waiting update, and ends the driver.
    pub fn finish(mut self) -> Result<()> {
        self.ask("CheckAddresses 1")?;
        drop(self.tasks);
        ensure!(self.driver.wait()?.success(), "the C driver failed");
        Ok(())
    }

    fn ask(&mut self, request: &str) -> Result<Turn> {
        writeln!(self.tasks, "{request}")?;
        let mut line = String::new();
        self.turns.read_line(&mut line)?;
        let (nanoseconds, sum) = line.trim_end().split_once(' ').context("the C driver ended")?;
        Ok(Turn { elapsed: Duration::from_nanos(nanoseconds.parse()?), sum: sum.parse()? })
    }
}

impl Side for CSide {
    fn run(&mut self, task: Task, times: usize) -> Result<Turn> {
        self.ask(&format!("{task:?} {times}"))
    }
}
