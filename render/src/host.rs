//! What functions know of the run that calls them, and what the runner learns from it.

use std::ffi::{OsStr, OsString};
use std::rc::Rc;

use liveconf_template::{Error, Result, Value};

use crate::data::{Data, Lookup};
use crate::process::Generated;
use crate::sandbox::Sandbox;
use crate::stamp::Stamp;

/// What every template's functions reach.
#[derive(Default)]
pub struct Host {
    pub data: Data,
    pub generated: Vec<Generated>,
    pub run: Run,
}

/// One run of one template.
#[derive(Default)]
pub struct Run {
    /// Whether files must be left as they are.
    pub dry: bool,
    pub sandbox: Sandbox,
    /// The template's text.
    pub text: Rc<[u8]>,
    /// Whether it has been given a placeholder, so that its output is worthless.
    pub incomplete: bool,
    /// Whether it has read something that its source calls sensitive.
    pub sensitive: bool,
    /// Set by every function that hands the template something that may be secret.
    pub may_hold_secrets: bool,
    /// The files that it read, or found missing.
    pub files: Vec<Stamp>,
}

impl Host {
    /// The result of a data function, or `None` if the function must return its placeholder.
    pub fn look_up(
        &mut self,
        lookup: &'static Lookup,
        arguments: &[&[u8]],
    ) -> Result<Option<Value>> {
        let run = &mut self.run;
        // What stands in the template did not come from a secret.
        let is_literal = |text: &&[u8]| memchr::memmem::find(&run.text, text).is_some();
        let is_private = || run.sensitive && !arguments.iter().all(is_literal);
        let found = self.data.read(lookup, arguments, is_private)?;
        run.incomplete |= found.value.is_none();
        run.sensitive |= found.sensitive;
        run.may_hold_secrets |= found.sensitive;
        Ok(found.value)
    }

    /// A generated variable, or else one of the process.
    pub fn variable(&self, name: &OsStr) -> Option<OsString> {
        let generated = self.generated.iter().find(|generated| generated.name == name);
        generated.map(|generated| generated.value.clone()).or_else(|| std::env::var_os(name))
    }
}

impl Run {
    /// As much of the run's error as a log may hold.
    pub fn describe(&self, error: &Error) -> String {
        if self.may_hold_secrets && error.detail().is_some() {
            error.clone().with_detail("[withheld, as it may be secret]").revealed().to_string()
        } else {
            error.revealed().to_string()
        }
    }
}
