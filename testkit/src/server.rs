//! One server process.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::thread;

use parking_lot::Mutex;

use crate::{Scratch, wait_for};

const LOG_LINES_SHOWN: usize = 25;

/// A program that can be started and killed any number of times. A panic shows the end of its log.
pub struct Server {
    program: PathBuf,
    arguments: Vec<OsString>,
    home: PathBuf,
    log: PathBuf,
    running: Mutex<Option<Running>>,
}

struct Running {
    child: Child,
    /// Keeps the thread that spawned it alive.
    _parent: mpsc::Sender<()>,
}

impl Server {
    /// Prepares it to run in `scratch`, with none of the caller's environment.
    pub fn new(
        program: &Path,
        arguments: impl IntoIterator<Item: Into<OsString>>,
        scratch: &Scratch,
    ) -> Self {
        Self {
            program: std::path::absolute(program).unwrap(),
            arguments: arguments.into_iter().map(Into::into).collect(),
            home: scratch.path(""),
            log: scratch.path(program.file_name().unwrap()).with_extension("log"),
            running: Mutex::default(),
        }
    }

    /// Starts it unless it is running, and waits until it `is_ready`.
    pub fn start(&self, mut is_ready: impl FnMut() -> bool) {
        let name = self.program.display().to_string();
        let mut running = self.running.lock();
        let child = &mut running.get_or_insert_with(|| self.spawn()).child;
        wait_for(&name, || match child.try_wait().unwrap() {
            Some(status) => panic!("{name} ended with {status}"),
            None => is_ready(),
        });
    }

    /// The running process's id.
    pub fn pid(&self) -> u32 {
        self.running.lock().as_ref().expect("the server is not running").child.id()
    }

    /// Kills it, and waits until its ports are free.
    pub fn kill(&self) {
        if let Some(mut running) = self.running.lock().take() {
            let _ = running.child.kill();
            let _ = running.child.wait();
        }
    }

    fn spawn(&self) -> Running {
        let log = File::options().create(true).append(true).open(&self.log).unwrap();
        let mut command = Command::new("setpriv");
        command.args(["--pdeathsig", "KILL"]).arg(&self.program).args(&self.arguments);
        command.env_clear().env("HOME", &self.home).current_dir(&self.home);
        command.stdin(Stdio::null()).stdout(log.try_clone().unwrap()).stderr(log);

        // The signal is sent when the spawning thread ends, and a server may outlive the test
        // that started it, so it gets a thread of its own.
        let (spawned, child) = mpsc::channel();
        let (parent, released) = mpsc::channel();
        thread::spawn(move || spawned.send(command.spawn()).map(|()| released.recv()));
        let child = child.recv().unwrap().expect("cannot run setpriv, which is in util-linux");
        Running { child, _parent: parent }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
        if thread::panicking() {
            let log = fs::read(&self.log).unwrap_or_default();
            let log = String::from_utf8_lossy(&log);
            let lines: Vec<_> = log.lines().collect();
            let end = lines[lines.len().saturating_sub(LOG_LINES_SHOWN)..].join("\n");
            eprintln!("--- the end of {}\n{end}", self.log.display());
        }
    }
}
