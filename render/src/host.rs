//! What functions know of the run that calls them, and what the runner learns from it.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use liveconf_template::{CallSite, Error, Result, Template, Value};

use crate::data::{Data, Lookup};
use crate::functions::Overwritten;
use crate::functions::vault::{CertificateUse, Certificates};
use crate::process::Generated;
use crate::rollout::SideFiles;
use crate::sandbox::Sandbox;
use crate::stamp::Stamp;
use crate::state::Key;

/// What every template's functions reach.
#[derive(Default)]
pub struct Host {
    pub data: Data,
    pub certificates: Certificates,
    pub generated: Vec<Generated>,
    /// Those of `source` blocks.
    pub named_sources: BTreeSet<String>,
    /// What `file` has read from pipes.
    pub pipes: HashMap<PathBuf, Vec<u8>>,
    pub run: Run,
}

/// One run of one template.
#[derive(Default)]
pub struct Run {
    /// Whether files must be left as they are.
    pub dry: bool,
    pub sandbox: Sandbox,
    /// Whether it has a sandbox or a denylist.
    pub is_confined: bool,
    /// The template's text.
    pub text: Rc<[u8]>,
    pub template: Option<Rc<Template>>,
    pub destination: Option<Key>,
    /// The calls that have given a placeholder.
    pub placeholders: HashSet<CallSite>,
    /// Whether it has been given a placeholder, so that its output is worthless.
    pub incomplete: bool,
    /// Whether that was for lack of an answer, other than a certificate.
    pub awaits_data: bool,
    /// Whether it has read something that its source calls sensitive.
    pub sensitive: bool,
    /// Whether it has read a file that only its owner may read, as one rendered from a secret is,
    /// or a variable that is named like a secret.
    pub has_local_secret: bool,
    /// Whether it has asked for a secret that may come to exist later.
    pub expects_secrets: bool,
    /// Set by every function that hands the template something that may be secret.
    pub may_hold_secrets: bool,
    /// Whether the text itself may hold a secret.
    pub has_secret_arguments: bool,
    /// The files that it read, or found missing.
    pub files: Vec<Stamp>,
    /// The files that it would have written, had it been complete.
    pub side_files: Vec<PathBuf>,
    /// What `writeToFile` has replaced at once.
    pub overwritten: Vec<Overwritten>,
    /// Whether `writeToFile` has met a full disk.
    pub is_out_of_room: bool,
    /// What it has given to `writeToFile`, if that must wait for a safeguard.
    pub held_files: Option<SideFiles>,
    pub certificates: Vec<CertificateUse>,
    /// What it has emitted, by name, if it has somewhere to emit to.
    pub emitted: Option<BTreeMap<String, Vec<u8>>>,
    pub emitted_bytes: usize,
    /// Whether one of those names may have come from a secret.
    pub has_secret_names: bool,
}

impl Host {
    /// The result of a data function, or `None` if the function must return its placeholder.
    pub fn look_up(
        &mut self,
        lookup: &'static Lookup,
        arguments: &[&[u8]],
    ) -> Result<Option<Value>> {
        let found = self.find(lookup, arguments)?;
        Ok(self.run.await_unless(found))
    }

    fn find(&mut self, lookup: &'static Lookup, arguments: &[&[u8]]) -> Result<Option<Value>> {
        let run = &mut self.run;
        let private_place = || {
            let place = |it: &Template| it.place_of(it.calling());
            let is_private = arguments.iter().any(|text| run.may_be_secret(text));
            is_private.then(|| run.template.as_deref().map(place).unwrap_or_default())
        };
        let found = self.data.read(lookup, arguments, private_place)?;
        run.sensitive |= found.sensitive;
        run.may_hold_secrets |= found.sensitive;
        Ok(found.value)
    }

    /// The result so far of a call that changes its server. It is not started on a placeholder's
    /// word. The caller notes any placeholder that it gives.
    pub fn try_write(
        &mut self,
        lookup: &'static Lookup,
        arguments: &[&[u8]],
    ) -> Result<Option<Value>> {
        if !self.data.knows(lookup, arguments) && self.run.may_be_misled() {
            return Ok(None);
        }
        self.find(lookup, arguments)
    }

    /// A generated variable, or else one of the process.
    pub fn variable(&self, name: &OsStr) -> Option<OsString> {
        let generated = self.generated.iter().find(|generated| generated.name == name);
        generated.map(|generated| generated.value.clone()).or_else(|| std::env::var_os(name))
    }
}

impl Run {
    /// Notes that the present call gives a placeholder.
    pub fn note_placeholder(&mut self) {
        self.incomplete = true;
        self.placeholders.extend(self.template.as_deref().map(Template::calling));
    }

    /// Passes on an answer, and notes a placeholder if there is none.
    pub fn await_unless(&mut self, answer: Option<Value>) -> Option<Value> {
        if answer.is_none() {
            self.awaits_data = true;
            self.note_placeholder();
        }
        answer
    }

    /// What stands in the template did not come from a secret.
    pub fn may_be_secret(&self, argument: &[u8]) -> bool {
        (self.sensitive || self.has_local_secret)
            && memchr::memmem::find(&self.text, argument).is_none()
    }

    pub fn note_secret_arguments(&mut self) {
        (self.has_secret_arguments, self.may_hold_secrets) = (true, true);
    }

    /// Whether a placeholder may have led to the present call, or be in its arguments.
    pub fn may_be_misled(&self) -> bool {
        self.incomplete
            && self.template.as_ref().is_none_or(|template| {
                template.may_depend(template.calling(), |call| self.placeholders.contains(&call))
            })
    }

    /// As much of the run's error as a log may hold.
    pub fn describe(&self, error: &Error) -> String {
        let mut error = error.clone();
        if self.may_hold_secrets && error.detail().is_some() {
            error = error.with_detail("[withheld, as it may be secret]");
        }
        if self.has_secret_arguments {
            error = error.without_excerpt();
        }
        error.revealed().to_string()
    }
}
