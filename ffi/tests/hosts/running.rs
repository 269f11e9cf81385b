//! A host while it runs. Every wait has a limit, so a hang is a failure.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

const PATIENCE: Duration = Duration::from_secs(180);

/// Dropping it kills it.
pub struct Running {
    child: Child,
    pub stdout: Lines,
    pub stderr: Lines,
}

/// An exit code, and the output that was not read before it.
#[derive(Debug)]
pub struct Ending {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ending {
    #[track_caller]
    pub fn assert_clean(self) {
        let Self { code, stdout, stderr } = self;
        assert!(
            code == Some(0) && stdout.is_empty() && stderr.is_empty(),
            "{code:?}\n{stdout}{stderr}"
        );
    }
}

impl Running {
    pub fn start(command: &mut Command) -> Self {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let stdout = Lines::of(child.stdout.take().unwrap());
        let stderr = Lines::of(child.stderr.take().unwrap());
        Self { child, stdout, stderr }
    }

    pub fn type_line(&mut self, line: &str) {
        writeln!(self.child.stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    pub fn interrupt(&self) {
        kill_process(Pid::from_child(&self.child), Signal::INT).unwrap();
    }

    /// Closes its input and waits for its end.
    pub fn finish(mut self) -> Ending {
        drop(self.child.stdin.take());
        let (stdout, stderr) = (self.stdout.rest(), self.stderr.rest());
        Ending { code: self.child.wait().unwrap().code(), stdout, stderr }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // Both are harmless once it has been waited for.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub struct Lines(Receiver<String>);

impl Lines {
    fn of(stream: impl Read + Send + 'static) -> Self {
        let (sender, lines) = channel();
        std::thread::spawn(move || {
            let mut lines = BufReader::new(stream).split(b'\n').map_while(Result::ok);
            lines.try_for_each(|line| sender.send(String::from_utf8_lossy(&line).into_owned()))
        });
        Self(lines)
    }

    #[track_caller]
    pub fn line(&self) -> String {
        self.line_or_end().expect("the output ended")
    }

    /// The next line must hold these words.
    #[track_caller]
    pub fn expect(&self, words: &str) {
        let line = self.line();
        assert!(line.contains(words), "expected {words:?} in {line:?}");
    }

    fn rest(&self) -> String {
        std::iter::from_fn(|| self.line_or_end()).map(|line| line + "\n").collect()
    }

    fn line_or_end(&self) -> Option<String> {
        let line = self.0.recv_timeout(PATIENCE);
        assert_ne!(line, Err(RecvTimeoutError::Timeout), "the host hangs");
        line.ok()
    }
}
