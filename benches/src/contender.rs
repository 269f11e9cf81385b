//! Runs a program that speaks the [protocol](crate::protocol), and notes when each line arrives.

use std::ffi::OsString;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use crossbeam_channel::{Receiver, RecvTimeoutError};

use crate::process::Process;
use crate::protocol::Line;

/// One side of a comparison.
pub struct Contender {
    /// Heads its column.
    pub name: String,
    /// What to run.
    pub program: OsString,
    /// All of its arguments.
    pub arguments: Vec<OsString>,
}

/// What a contender's first load took.
pub struct Load {
    /// From the start of the process to its `synced` line.
    pub elapsed: Duration,
    /// The CPU time that it had used by then.
    pub cpu_time: Duration,
    /// Whether it said how many resources it found. A wrong number is an error.
    pub counted: bool,
}

/// A contender that is running.
pub struct Running {
    /// For its CPU time and memory.
    pub process: Process,
    lines: Receiver<(Instant, std::io::Result<String>)>,
}

impl Contender {
    /// Starts it, and waits until it has loaded `expected` resources.
    pub fn start(&self, expected: usize, timeout: Duration) -> Result<(Running, Load)> {
        let running = self.spawn()?;
        let started = running.process.started();
        let (arrived, line) = running.next_line(started + timeout).context("it did not sync")?;
        let cpu_time = running.process.cpu_time()?;
        let Line::Synced { resources } = line else {
            bail!("it printed {line:?} before it synced")
        };
        if let Some(found) = resources {
            ensure!(found == expected, "it found {found} of {expected} resources");
        }
        Ok((running, Load { elapsed: arrived - started, cpu_time, counted: resources.is_some() }))
    }

    fn spawn(&self) -> Result<Running> {
        let mut command = Command::new(&self.program);
        let mut process = Process::spawn(command.args(&self.arguments).stdout(Stdio::piped()))?;
        let output = BufReader::new(process.take_stdout().context("its output is not piped")?);
        let (sender, lines) = crossbeam_channel::unbounded();
        // A thread of its own stamps each line at once, whatever the caller is busy with.
        thread::spawn(move || {
            output.lines().try_for_each(|line| sender.send((Instant::now(), line)))
        });
        Ok(Running { process, lines })
    }
}

impl Running {
    /// The next line and when it arrived. An `error` line, an exit or silence is an error.
    pub fn next_line(&self, deadline: Instant) -> Result<(Instant, Line)> {
        match self.next_line_or_error(deadline)? {
            (_, Line::Error { message }) => bail!("it reported: {message}"),
            line => Ok(line),
        }
    }

    /// As [`next_line`](Self::next_line), for a time when its source is meant to fail.
    pub fn next_line_or_error(&self, deadline: Instant) -> Result<(Instant, Line)> {
        let (arrived, text) = match self.lines.recv_deadline(deadline) {
            Ok((arrived, text)) => (arrived, text?),
            Err(RecvTimeoutError::Timeout) => bail!("timed out"),
            Err(RecvTimeoutError::Disconnected) => bail!("it exited"),
        };
        Ok((arrived, serde_json::from_str(&text).with_context(|| format!("it printed {text:?}"))?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load_of_ten(script: &str) -> Result<Load, String> {
        let arguments = vec!["-c".into(), script.into()];
        let contender = Contender { name: "script".into(), program: "sh".into(), arguments };
        let started = contender.start(10, Duration::from_secs(30));
        started.map(|(_, load)| load).map_err(|error| format!("{error:#}"))
    }

    #[test]
    fn the_count_is_optional() {
        assert!(load_of_ten(r#"echo '{"type":"synced","resources":10}'"#).unwrap().counted);
        assert!(!load_of_ten(r#"echo '{"type":"synced","revision":1}'"#).unwrap().counted);
    }

    #[test]
    fn a_broken_contender_gets_no_figure() {
        for (script, expected) in [
            (r#"echo '{"type":"synced","resources":9}'"#, "it found 9 of 10 resources"),
            (r#"echo '{"type":"error","message":"no"}'"#, "it did not sync: it reported: no"),
            ("true", "it did not sync: it exited"),
        ] {
            assert_eq!(load_of_ten(script).err().as_deref(), Some(expected));
        }
    }
}
