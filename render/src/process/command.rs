//! The command that follows a change to a template's file.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::time::Duration;

use crate::config::Variables;
use crate::process;

/// A program and its arguments. It has no `Display`, since arguments may hold secrets.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Command {
    program: OsString,
    arguments: Vec<OsString>,
}

impl Command {
    /// One word is a program, and more are a line for the shell. A blank line is no command.
    pub fn from_line(line: &[u8]) -> Option<Self> {
        let trimmed = line.trim_ascii();
        if trimmed.iter().any(u8::is_ascii_whitespace) {
            let arguments = vec!["-c".into(), OsStr::from_bytes(line).into()];
            return Some(Self { program: "sh".into(), arguments });
        }
        let program = OsStr::from_bytes(trimmed).into();
        (!trimmed.is_empty()).then(|| Self { program, arguments: Vec::new() })
    }

    /// Runs it with our streams, folder and no other environment than `variables`.
    pub fn run(&self, variables: &Variables, timeout: Duration) -> Result<(), process::Failure> {
        let mut command = std::process::Command::new(&self.program);
        command.args(&self.arguments).env_clear().envs(variables.iter().cloned());
        process::run(&mut command, timeout)
    }
}
