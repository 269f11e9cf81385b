//! What the config says about other programs.

use std::ffi::OsString;
use std::time::Duration;

use super::Command;
use crate::config::Variables;

/// A signal's number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Signal(i32);

impl Signal {
    pub const HUP: Self = Self(1);
    pub const INT: Self = Self(2);
    pub const TERM: Self = Self(15);
}

/// The `exec.env` block.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Environment {
    pub pristine: bool,
    /// `NAME=VALUE`.
    pub custom: Vec<String>,
    pub allowlist: Vec<String>,
    pub denylist: Vec<String>,
}

/// A variable that tells other programs how a server is reached.
#[derive(Clone, PartialEq)]
pub struct Generated {
    pub name: &'static str,
    pub value: OsString,
    pub secret: bool,
}

/// The child of exec mode.
#[derive(Clone, Debug, PartialEq)]
pub struct ChildSettings {
    pub command: Command,
    /// `None` restarts it on a change, and `Some(None)`, from an empty name, leaves it alone.
    pub reload_signal: Option<Option<Signal>>,
    /// `None` sends nothing before the timeout.
    pub kill_signal: Option<Signal>,
    pub kill_timeout: Duration,
    pub splay: Duration,
    pub environment: Environment,
}

impl Environment {
    /// The whole environment of a program.
    pub fn variables(&self, generated: &[Generated]) -> Variables {
        let generated = generated.iter().map(|it| (it.name.into(), it.value.clone()));
        std::env::vars_os().chain(generated).collect()
    }
}
