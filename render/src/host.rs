//! What functions know of the run that calls them, and what the runner learns from it.

use std::ffi::{OsStr, OsString};

use liveconf_template::Error;

use crate::config::Variables;
use crate::sandbox::Sandbox;

/// The state of one run of one template.
#[derive(Default)]
pub struct Host {
    /// Whether files must be left as they are.
    pub dry: bool,
    pub sandbox: Sandbox,
    pub variables: Variables,
    /// Set by every function that hands the template something that may be secret.
    pub may_hold_secrets: bool,
}

impl Host {
    /// A generated variable, or else one of the process.
    pub fn variable(&self, name: &OsStr) -> Option<OsString> {
        let generated = self.variables.iter().find(|(generated, _)| generated == name);
        generated.map(|(_, value)| value.clone()).or_else(|| std::env::var_os(name))
    }

    /// As much of the run's error as a log may hold.
    pub fn describe(&self, error: &Error) -> String {
        if self.may_hold_secrets && error.detail().is_some() {
            error.clone().with_detail("[withheld, as it may be secret]").revealed().to_string()
        } else {
            error.revealed().to_string()
        }
    }
}
