//! One compiled template, and how far it has got.

use std::borrow::Cow;
use std::rc::Rc;
use std::time::Instant;
use std::{fs, io};

use foldhash::HashMap;
use glob::Pattern;
use liveconf_core::catch_panic;
use liveconf_template::{Functions, MissingKey, Options, Template, Value};

use super::Failure;
use super::report::History;
use super::safeguards::Hold;
use crate::config::{Config, TemplateConfig, Text};
use crate::data::ReaderId;
use crate::functions::vault::CertificateUse;
use crate::functions::{Overwritten, functions};
use crate::host::{Host, Run};
use crate::rollout::Output;
use crate::sandbox::Sandbox;
use crate::stamp::Stamp;
use crate::state::Key;

pub struct Job {
    pub config: TemplateConfig,
    /// As consul-template's logs name it.
    pub name: String,
    pub key: Key,
    /// Its `destination_dir`.
    pub folder: Option<Key>,
    /// The jobs that go in together with it, in order and itself included.
    pub members: Rc<[ReaderId]>,
    pub text: Rc<[u8]>,
    /// An error here is one that is not fatal.
    template: Result<Rc<Template>, String>,
    sandbox: Sandbox,
    pub progress: Progress,
    /// Whether it has rendered under this config or, in a single run, failed.
    pub is_finished: bool,
    /// Whether its destination has been right at some time.
    pub has_rendered: bool,
    /// A template that a reload brought cannot end the run until it has rendered.
    pub is_on_trial: bool,
    /// When the first change came that is not rendered yet.
    pub changed_at: Option<Instant>,
    pub failed_tries: u32,
    /// Whether its next write only puts back a file that its failed command took away.
    pub is_restoring: bool,
    /// As its last run [left them](crate::host::Run::overwritten), until its output is in place.
    pub overwritten: Vec<Overwritten>,
    pub hold: Option<Hold>,
    pub history: History,
    /// What it was last said to wait for.
    pub reported: String,
    /// The files that its last run read.
    pub files: Vec<Stamp>,
    /// As its last run [found](crate::host::Run::has_local_secret).
    pub has_local_secret: bool,
    /// Their stamps at the last poll, if that found a difference.
    changing_files: Vec<Stamp>,
}

#[derive(PartialEq)]
pub enum Progress {
    Waiting,
    Rendered,
    Failed(Box<str>),
}

pub enum Outcome {
    Complete(Output),
    Incomplete,
    Failed(Failure),
}

pub enum Files {
    Same,
    Changing,
    Changed,
}

impl Job {
    pub fn load_all(config: &Config) -> Result<Vec<Self>, Failure> {
        let functions = functions();
        let load =
            |(id, template): (_, &TemplateConfig)| Self::load(id, template.clone(), &functions);
        let mut jobs =
            config.templates.iter().enumerate().map(load).collect::<Result<Vec<_>, _>>()?;
        for members in groups(&jobs, |job| job.config.rollout.bundle.clone()) {
            members.iter().for_each(|&id| jobs[id].members = members.clone());
        }
        for &id in groups(&jobs, |job| Some(job.key.clone())).iter().flat_map(|sharers| &**sharers)
        {
            jobs[id].share_target(config.dry)?;
        }
        Ok(jobs)
    }

    /// For a job whose destination is also another's.
    fn share_target(&mut self, dry: bool) -> Result<(), Failure> {
        if self.config.main_destination().is_none() {
            self.key = self.key.among(self.config.identity());
        } else if !dry && (self.may_wait() || self.config.rollout.destination_dir.is_some()) {
            return Err(Failure::SharedDestination(self.name.clone()));
        }
        Ok(())
    }

    /// Whether its candidates may have to outlast the round that made them.
    pub fn may_wait(&self) -> bool {
        self.config.rollout.bundle.is_some() || self.config.rollout.check_command.is_some()
    }

    fn load(id: ReaderId, config: TemplateConfig, functions: &Functions) -> Result<Self, Failure> {
        let destination = config.target();
        let (source, text): (String, Rc<[u8]>) = match &config.text {
            Text::File(path) => {
                let text = fs::read(path).map_err(|error| Failure::Text(path.clone(), error))?;
                (path.to_string_lossy().into(), text.into())
            }
            Text::Inline(text) if text.is_empty() => {
                return Err(Failure::NoText(format!("the template for {destination:?}")));
            }
            Text::Inline(text) => ("(dynamic)".into(), text[..].into()),
        };
        let sandbox = match &config.sandbox_path {
            Some(root) => Sandbox::within(root).map_err(|e| Failure::Sandbox(root.clone(), e))?,
            None => Sandbox::default(),
        };
        let name = format!("{source:?} => {destination:?}");
        let template = compile(&source, &text, &config, functions).map(Rc::new);
        let job = Self {
            name,
            key: Key::of(destination),
            folder: config.rollout.destination_dir.as_deref().map(Key::of_folder),
            members: [id].into(),
            config,
            text,
            template,
            sandbox,
            progress: Progress::Waiting,
            is_finished: false,
            has_rendered: false,
            is_on_trial: false,
            changed_at: None,
            failed_tries: 0,
            is_restoring: false,
            overwritten: Vec::new(),
            hold: None,
            history: History::default(),
            reported: String::new(),
            files: Vec::new(),
            has_local_secret: false,
            changing_files: Vec::new(),
        };
        job.compile_failure().filter(|_| job.config.error_fatal).map_or(Ok(job), Err)
    }

    pub fn compile_failure(&self) -> Option<Failure> {
        self.template.as_ref().err().map(|error| self.failure(error))
    }

    /// Takes over, at a reload, from the job that had the same destination.
    pub fn succeed(&mut self, old: Option<&Self>) {
        self.has_rendered = old.is_some_and(|old| old.has_rendered);
        self.history = old.map(|old| old.history.clone()).unwrap_or_default();
        self.hold =
            old.and_then(|old| old.hold).filter(|_| self.config.rollout.max_shrink.is_some());
        self.is_on_trial = old.is_none_or(|old| {
            old.is_on_trial || old.text != self.text || old.config != self.config
        });
    }

    /// Runs it to no effect on the data at hand, to find a fault before it is adopted.
    pub fn try_out(&mut self, host: &mut Host) -> Result<(), Failure> {
        match self.run(host, true, Vec::new()) {
            Outcome::Failed(failure) => Err(failure),
            _ => Ok(()),
        }
    }

    /// Errors count only if all the data was there. `output` is a buffer to reuse.
    pub fn run(&mut self, host: &mut Host, dry: bool, mut output: Vec<u8>) -> Outcome {
        self.changed_at = None;
        output.clear();
        host.data.begin_run();
        let template = match &self.template {
            Ok(template) => template,
            Err(error) => return Outcome::Failed(self.failure(error)),
        };
        let (sandbox, text) = (self.sandbox.clone(), self.text.clone());
        host.run = Run {
            dry,
            sandbox,
            text,
            template: Some(template.clone()),
            destination: Some(self.key.clone()),
            ..Run::default()
        };
        host.run.emitted = self.config.rollout.destination_dir.as_ref().map(|_| Default::default());
        let has_safeguard = self.may_wait() || self.config.rollout.max_shrink.is_some();
        host.run.held_files = has_safeguard.then(Default::default);
        host.run.is_confined =
            self.config.sandbox_path.is_some() || !self.config.function_denylist.is_empty();
        // It also keeps the YAML parser quiet, which gives up on some texts by panicking.
        let result = catch_panic(|| template.run(&Value::Nil, host, &mut output));
        let result = result.unwrap_or_else(|panic| Err(liveconf_template::Error::new(panic)));
        let run = &mut host.run;
        self.files = std::mem::take(&mut run.files);
        self.overwritten = std::mem::take(&mut run.overwritten);
        self.has_local_secret = run.has_local_secret;
        self.changing_files.clear();
        run.incomplete |= run.certificates.iter().any(CertificateUse::lacked_a_part);
        match result {
            _ if run.incomplete => Outcome::Incomplete,
            Ok(()) => {
                let emitted = run.emitted.take().unwrap_or_default();
                let sensitive = run.sensitive || run.expects_secrets;
                let may_hold_secrets = sensitive || run.may_hold_secrets;
                let (text, side_files) = (output, run.held_files.take().unwrap_or_default());
                let has_secret_names = run.has_secret_names;
                Outcome::Complete(Output {
                    text,
                    emitted,
                    side_files,
                    sensitive,
                    is_withheld: sensitive || run.has_local_secret,
                    may_hold_secrets,
                    has_secret_names,
                })
            }
            Err(error) if run.is_out_of_room => {
                let cause = io::Error::new(io::ErrorKind::StorageFull, run.describe(&error));
                Outcome::Failed(Failure::Write(self.name.clone(), cause))
            }
            Err(error) => Outcome::Failed(self.failure(&run.describe(&error))),
        }
    }

    /// A file that vanishes is an outage like any other, once there is an output to keep.
    pub fn is_failure_fatal(&self) -> bool {
        let lost_a_file = self.has_rendered && self.files.iter().any(Stamp::is_missing);
        self.config.error_fatal && !self.is_on_trial && !lost_a_file
    }

    pub fn poll_files(&mut self) -> Files {
        let now: Vec<_> = self.files.iter().map(Stamp::again).collect();
        if now == self.files {
            self.changing_files.clear();
            Files::Same
        } else if now == self.changing_files {
            self.files = now;
            Files::Changed
        } else {
            self.changing_files = now;
            Files::Changing
        }
    }

    /// An error names its file, but inline templates have none to tell them apart.
    fn failure(&self, error: &str) -> Failure {
        Failure::Template(match self.config.text {
            Text::File(_) => error.into(),
            Text::Inline(_) => {
                format!("the template for {:?}: {error}", self.config.target())
            }
        })
    }
}

/// The sets of two or more jobs that have the same value.
fn groups<K: Eq + std::hash::Hash>(
    jobs: &[Job],
    value: impl Fn(&Job) -> Option<K>,
) -> Vec<Rc<[ReaderId]>> {
    let mut groups = HashMap::<K, Vec<_>>::default();
    for (id, value) in jobs.iter().enumerate().filter_map(|(id, job)| Some((id, value(job)?))) {
        groups.entry(value).or_default().push(id);
    }
    groups.into_values().filter(|members| members.len() > 1).map(Rc::from).collect()
}

fn compile(
    name: &str,
    text: &[u8],
    config: &TemplateConfig,
    functions: &Functions,
) -> Result<Template, String> {
    let (functions, options) = compiling(config, functions);
    // Compiling reads no data, so nothing is withheld.
    Template::compile(name, text, &functions, &options)
        .map_err(|error| error.revealed().to_string())
}

/// What a template with these settings is compiled with.
pub fn compiling<'f>(
    config: &TemplateConfig,
    functions: &'f Functions,
) -> (Cow<'f, Functions>, Options) {
    let options = Options {
        left_delimiter: config.left_delimiter.clone(),
        right_delimiter: config.right_delimiter.clone(),
        missing_key: if config.error_on_missing_key { MissingKey::Error } else { MissingKey::Zero },
        remember_loops: true,
        ..Options::default()
    };
    let restricted = (!config.function_denylist.is_empty()).then(|| {
        let patterns = config.function_denylist.iter().map(|text| star_pattern(text));
        let patterns: Vec<_> = patterns.collect();
        let mut functions = functions.clone();
        functions.disable(|name| patterns.iter().any(|pattern| pattern.matches(name)));
        functions
    });
    (restricted.map_or(Cow::Borrowed(functions), Cow::Owned), options)
}

/// A pattern in which only `*` is special.
fn star_pattern(text: &str) -> Pattern {
    let mut pattern = text.trim().split('*').map(Pattern::escape).collect::<Vec<_>>().join("*");
    while pattern.contains("**") {
        pattern = pattern.replace("**", "*");
    }
    Pattern::new(&pattern).unwrap_or_default()
}
