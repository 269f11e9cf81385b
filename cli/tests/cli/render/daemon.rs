//! A `liveconf render` that keeps running.

use std::fs::{self, File};
use std::process::Command;

use liveconf_testkit::consul::{Consul, Options};
use liveconf_testkit::wait_for;
use rustix::process::Signal;
use tempfile::NamedTempFile;

use crate::support::{Process, Scratch};

/// Killed when dropped. A panic shows its output.
pub struct Daemon {
    pub process: Process,
    /// Both stdout and stderr.
    output: NamedTempFile,
}

impl Daemon {
    pub fn spawn(command: &mut Command) -> Self {
        let output = NamedTempFile::new().unwrap();
        let stream = || File::options().append(true).open(output.path()).unwrap();
        Self { process: Process::spawn(command.stdout(stream()).stderr(stream())), output }
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.output.path()).unwrap()).into()
    }

    /// Waits until it has printed `text` this many times.
    #[track_caller]
    pub fn logs_times(&self, text: &str, times: usize) {
        wait_for(&format!("{text:?} in the log"), || self.log().matches(text).count() >= times);
    }

    #[track_caller]
    pub fn logs(&self, text: &str) {
        self.logs_times(text, 1);
    }

    pub fn signal(&self, signal: Signal) {
        self.process.signal(signal);
    }

    pub fn is_running(&mut self) -> bool {
        self.process.0.try_wait().unwrap().is_none()
    }

    /// Waits for it to end. `None` is death by a signal.
    #[track_caller]
    pub fn exit_code(&mut self) -> Option<i32> {
        wait_for("it to end", || !self.is_running());
        self.process.0.wait().unwrap().code()
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("--- the output of liveconf render\n{}", self.log());
        }
    }
}

impl Scratch {
    /// As [`Scratch::render`], without waiting for its end.
    pub(super) fn daemon(&self, flags: &str, templates: &[&str]) -> Daemon {
        Daemon::spawn(&mut self.render_command(flags, templates))
    }

    /// Waits until a file has these contents.
    #[track_caller]
    pub(super) fn becomes(&self, path: &str, expected: &str) {
        wait_for(&format!("{path} to hold {expected:?}"), || {
            fs::read(self.path(path)).is_ok_and(|contents| contents == expected.as_bytes())
        });
    }
}

/// Templates on a Consul of their own.
pub struct Site {
    pub consul: Consul,
    pub scratch: Scratch,
}

impl Site {
    pub fn with(files: &[(&str, &str)]) -> Self {
        Self::on(Options::default(), files)
    }

    pub fn on(options: Options, files: &[(&str, &str)]) -> Self {
        Self { consul: Consul::start(options), scratch: Scratch::with(files) }
    }

    /// Retries are quick, and everything is logged.
    pub fn daemon(&self, flags: &str, templates: &[&str]) -> Daemon {
        let address = self.consul.address();
        let quick = "-consul-retry-backoff 20ms -consul-retry-max-backoff 200ms -log-level debug";
        self.scratch.daemon(&format!("-consul-addr {address} {quick} {flags}"), templates)
    }

    /// Sets a key, and waits until a file has these contents.
    #[track_caller]
    pub fn put(&self, key: &str, value: &str, (path, expected): (&str, &str)) {
        self.consul.put_key(key, value);
        self.scratch.becomes(path, expected);
    }
}
