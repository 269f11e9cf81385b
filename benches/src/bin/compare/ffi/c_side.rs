//! Compiles `driver.c` against the shared library, and gives it its tasks.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use liveconf_benches::workload::Folder;
use tempfile::TempDir;

use super::rust_side::shuffled_keys;
use super::{Side, Task, Turn};

/// The driver ends when its input does, so dropping this ends it too.
pub struct CSide {
    driver: Child,
    tasks: ChildStdin,
    turns: BufReader<ChildStdout>,
    _build: TempDir,
}

impl CSide {
    pub fn start(library: &Path, folder: &Folder) -> Result<Self> {
        let build = compile(library).context("cannot build the C driver")?;
        let mut command = Command::new(build.path().join("driver"));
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

fn compile(library: &Path) -> Result<TempDir> {
    let build = TempDir::with_prefix("liveconf-bench-")?;
    fs::copy(library, build.path().join("libliveconf.so.1"))?;
    fs::write(build.path().join("driver.c"), include_str!("driver.c"))?;
    fs::write(build.path().join("liveconf.h"), include_str!("../../../../../include/liveconf.h"))?;
    let arguments = "-O2 -Wall -Wextra -I. driver.c libliveconf.so.1 -Wl,-rpath,$ORIGIN -o driver";
    let status = Command::new("cc").args(arguments.split(' ')).current_dir(&build).status()?;
    ensure!(status.success(), "cc ended with {status}");
    Ok(build)
}

impl Side for CSide {
    fn run(&mut self, task: Task, times: usize) -> Result<Turn> {
        self.ask(&format!("{task:?} {times}"))
    }
}
