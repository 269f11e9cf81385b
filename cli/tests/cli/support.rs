//! Scratch folders, and runs of the binary in them.

use std::ffi::OsStr;
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};

use liveconf_testkit::PATIENCE;
pub use liveconf_testkit::in_repository;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, PidfdFlags, Signal, kill_process, pidfd_open};
use serde_json::Value;
use tempfile::TempDir;

pub const BROKEN: &str = "kind: rule\nmetadata: {name: broken}\nspec: \"open\n";

pub fn rule(name: &str, spec: &str) -> String {
    format!("kind: rule\nmetadata: {{name: {name}}}\nspec: {spec}\n")
}

/// Each of its values holds `secret`.
pub fn sensitive(secret: &str) -> String {
    format!(
        "apiVersion: v1\nkind: Secret\nstringData: {{password: {secret}}}\n\
         metadata: {{name: db, labels: {{l: {secret}}}, annotations: {{note: {secret}}}}}\n"
    )
}

/// The working directory of the runs.
pub struct Scratch(TempDir, TempDir);

pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Scratch {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let scratch = Self(TempDir::new().unwrap(), TempDir::new().unwrap());
        files.iter().for_each(|(path, text)| scratch.write(path, text));
        scratch
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(path)
    }

    /// A path of its own that is not in the working directory.
    pub fn outside(&self, path: &str) -> PathBuf {
        self.1.path().join(path)
    }

    /// In one step, since a daemon may read the file at any moment.
    pub fn write(&self, path: impl AsRef<Path>, text: &str) {
        let (path, staged) = (self.path(path), self.outside("staged"));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&staged, text).unwrap();
        fs::rename(staged, path).unwrap();
    }

    /// `args` is split at spaces.
    pub fn command(&self, args: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_liveconf"));
        command.args(args.split_whitespace()).current_dir(&self.0).env_clear().stdin(Stdio::null());
        command
    }

    pub fn run(&self, args: &str) -> Run {
        Run::of(&mut self.command(args))
    }

    pub fn run_on(&self, args: &str, path: impl AsRef<OsStr>) -> Run {
        Run::of(self.command(args).arg(path))
    }

    pub fn watch(&self, args: &str) -> Watch {
        let mut process = Process::spawn(self.command(args).stdout(Stdio::piped()));
        let stdout = BufReader::new(process.0.stdout.take().unwrap());
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            stdout.lines().map_while(Result::ok).all(|line| sender.send(line).is_ok())
        });
        Watch { process, lines }
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        // Any load says this once it has taken a second.
        let stderr = stderr.split_inclusive('\n').filter(|it| !it.starts_with("waiting for "));
        let stderr = stderr.collect();
        Self { code: output.status.code().unwrap(), stdout, stderr }
    }

    /// The stdout of a run that must have had nothing to complain of, but for slow answers.
    #[track_caller]
    pub fn success(self) -> String {
        let is_quiet = self.stderr.lines().all(is_about_slow_answers);
        assert!(self.code == 0 && is_quiet, "{} {}", self.code, self.stderr);
        self.stdout
    }
}

/// Whether it is the warning that `render` gives when a first answer takes over a second.
pub fn is_about_slow_answers(line: &str) -> bool {
    line.contains("[WARN] (runner)") && line.contains("(no answer yet)")
}

/// Killed when dropped.
pub struct Process(pub Child);

impl Process {
    pub fn spawn(command: &mut Command) -> Self {
        Self(command.spawn().unwrap())
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.0), signal).unwrap();
    }

    #[track_caller]
    pub fn exit_code(&mut self) -> Option<i32> {
        let handle = pidfd_open(Pid::from_child(&self.0), PidfdFlags::empty()).unwrap();
        let limit = Timespec::try_from(PATIENCE).unwrap();
        let ended = poll(&mut [PollFd::new(&handle, PollFlags::IN)], Some(&limit));
        assert_eq!(ended, Ok(1), "it is still running");
        self.0.wait().unwrap().code()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub struct Watch {
    pub process: Process,
    lines: Receiver<String>,
}

impl Watch {
    #[track_caller]
    pub fn line(&self) -> String {
        self.lines.recv_timeout(PATIENCE).unwrap()
    }

    /// The next line, which must be an event of this type.
    #[track_caller]
    pub fn event(&self, expected_type: &str) -> Value {
        let event: Value = serde_json::from_str(&self.line()).unwrap();
        assert_eq!(event["type"], expected_type, "{event}");
        event
    }
}
