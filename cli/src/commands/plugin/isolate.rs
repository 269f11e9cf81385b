//! Runs the conformance suite in a child process, so that a crash is a verdict like any other.
//!
//! The child sends one JSON line for each check, in order, over a socket that it gets as stdin.
//! Its stdout will not do, since a plugin may print there.

use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::net::Shutdown;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::process::{Child, Command};
use std::time::Duration;

use anyhow::Context;
use liveconf_core::conformance::{Outcome, Suite};

pub const WORKER_FLAG: &str = "as-worker";

/// A process that the plugin started may hold the socket open, so its end is not enough to go by.
const PULSE_INTERVAL: Duration = Duration::from_millis(100);

/// The child's side.
pub fn serve(suite: Suite) -> anyhow::Result<()> {
    let mut parent = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    // The parent has each verdict. If it is gone, finishing leaves the source running.
    let _ = suite.run_with(|verdict| {
        let _ = writeln!(parent, "{}", encode(&verdict.outcome));
    });
    Ok(())
}

/// The parent's side. Dropping it kills the child, whose exit a plugin could hold up.
pub struct Worker {
    child: Child,
    socket: BufReader<UnixStream>,
}

impl Worker {
    /// Runs this program again, with the same arguments.
    pub fn start() -> anyhow::Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        // A plugin that reads its stdin gets an end of file.
        ours.shutdown(Shutdown::Write)?;
        ours.set_read_timeout(Some(PULSE_INTERVAL))?;
        let child = Command::new(std::env::current_exe()?)
            .args(["plugin", "test", &format!("--{WORKER_FLAG}")])
            .args(std::env::args_os().skip_while(|argument| argument != "test").skip(1))
            .stdin(OwnedFd::from(theirs))
            .stdout(io::stderr())
            .spawn()
            .context("cannot start a process for the plugin")?;
        Ok(Self { child, socket: BufReader::new(ours) })
    }

    /// The next check's outcome, or else how the child died in it.
    pub fn next_outcome(&mut self) -> Result<Outcome, String> {
        if let Some(outcome) = decode(&self.next_line()) {
            return Ok(outcome);
        }
        // This leaves the status of a child that is dying already as it is.
        let _ = self.child.kill();
        let end = self.child.wait().map_or_else(|error| error.to_string(), |end| end.to_string());
        Err(format!(
            "the plugin took its process down ({end}); run it under valgrind or a debugger"
        ))
    }

    /// It is empty or cut short if the child is gone.
    fn next_line(&mut self) -> Vec<u8> {
        let mut line = Vec::new();
        loop {
            // Asked before reading, so that a last line is not missed.
            let alive = matches!(self.child.try_wait(), Ok(None));
            match self.socket.read_until(b'\n', &mut line) {
                Err(error) if error.kind() == ErrorKind::WouldBlock && alive => {}
                _ => return line,
            }
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn encode(outcome: &Outcome) -> serde_json::Value {
    match outcome {
        Outcome::Passed => ["passed", ""].into(),
        Outcome::Failed(why) => ["failed", why].into(),
        Outcome::Skipped(why) => ["skipped", why].into(),
    }
}

fn decode(line: &[u8]) -> Option<Outcome> {
    let [sort, why]: [String; 2] = serde_json::from_slice(line).ok()?;
    match sort.as_str() {
        "passed" => Some(Outcome::Passed),
        "failed" => Some(Outcome::Failed(why)),
        "skipped" => Some(Outcome::Skipped(why)),
        _ => None,
    }
}
