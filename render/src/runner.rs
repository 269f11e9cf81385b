//! A pass over the templates: run each, write its file, and then run the commands.

use std::fs;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use liveconf_template::{Functions, Options, Template, Value};
use log::{debug, error, info};

use crate::config::{Config, TemplateConfig, Variables};
use crate::host::Host;
use crate::sandbox::Sandbox;
use crate::{functions, process, write};

/// What makes a run fail. None holds a secret.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("cannot read the template {0:?}: {1}")]
    Source(PathBuf, io::Error),
    #[error("cannot use the sandbox {0:?}: {1}")]
    Sandbox(PathBuf, io::Error),
    #[error("{0}")]
    Template(String),
    #[error("cannot render {0}: {1}")]
    Write(String, io::Error),
    #[error("the command of {0} {1}")]
    Command(String, process::Failure),
}

pub struct Runner<'c> {
    config: &'c Config,
    variables: Variables,
    jobs: Vec<Job<'c>>,
}

/// A template that is ready to run.
struct Job<'c> {
    config: &'c TemplateConfig,
    template: Template,
    sandbox: Sandbox,
}

impl<'c> Runner<'c> {
    /// Reads and compiles every template, so that a slip in the last comes before any write.
    pub fn new(config: &'c Config) -> Result<Self, Failure> {
        let functions = functions();
        let options = Options {
            left_delimiter: config.left_delimiter.clone(),
            right_delimiter: config.right_delimiter.clone(),
            ..Options::default()
        };
        let mut runner = Self { config, variables: config.generated_variables(), jobs: Vec::new() };
        for template in &config.templates {
            match Job::load(template, &functions, &options) {
                Ok(job) => runner.jobs.push(job),
                Err(failure) => runner.tolerate(failure)?,
            }
        }
        Ok(runner)
    }

    /// Renders the templates in order, up to a fatal error. The commands of the files that changed
    /// run even then, since the next run would find those files current and never run them.
    pub fn pass(&self) -> Vec<Failure> {
        let mut changed = Vec::new();
        let rendered = self.jobs.iter().try_for_each(|job| match self.render(job) {
            Ok(was_written) => {
                changed.extend(was_written.then_some(job));
                Ok(())
            }
            Err(failure) => self.tolerate(failure),
        });
        rendered.err().into_iter().chain(self.run_commands(&changed)).collect()
    }

    /// Logs a failure that only skips its template, and returns any other.
    fn tolerate(&self, failure: Failure) -> Result<(), Failure> {
        match failure {
            Failure::Template(_) | Failure::Write(..) if !self.config.template_error_fatal => {
                error!(target: "runner", "{failure}");
                Ok(())
            }
            _ => Err(failure),
        }
    }

    /// Returns whether the destination was written.
    fn render(&self, job: &Job) -> Result<bool, Failure> {
        let (destination, dry) = (&job.config.destination, self.config.dry);
        if !dry {
            write::remove_litter(destination);
        }
        let contents = self.evaluate(job)?;
        let failed = |error| Failure::Write(job.name(), error);
        // A dry run writes nothing, so any destination will do, such as /dev/null.
        let is_current = write::is_current(destination, &contents);
        if is_current.or_else(|error| if dry { Ok(false) } else { Err(failed(error)) })? {
            debug!(target: "runner", "{} is unchanged", job.name());
            return Ok(false);
        }
        let deliver = if dry { print } else { write::replace };
        deliver(destination, &contents).map_err(failed)?;
        info!(target: "runner", "rendered {}", job.name());
        Ok(!dry)
    }

    fn evaluate(&self, job: &Job) -> Result<Vec<u8>, Failure> {
        let mut host = Host {
            dry: self.config.dry,
            sandbox: job.sandbox.clone(),
            variables: self.variables.clone(),
            may_hold_secrets: false,
        };
        let mut contents = Vec::new();
        match job.template.run(&Value::Nil, &mut host, &mut contents) {
            Ok(()) => Ok(contents),
            Err(error) => Err(Failure::Template(host.describe(&error))),
        }
    }

    /// Runs each distinct command once. One that fails does not hold back the rest.
    fn run_commands(&self, changed: &[&Job]) -> Vec<Failure> {
        let (mut done, mut failures) = (Vec::new(), Vec::new());
        for job in changed {
            let command = job.config.command.as_ref();
            let Some(command) = command.filter(|command| !done.contains(command)) else { continue };
            done.push(command);
            info!(target: "runner", "executing the command of {}", job.name());
            let outcome = command.run(&self.variables, job.config.command_timeout);
            failures.extend(outcome.err().map(|failure| Failure::Command(job.name(), failure)));
        }
        failures
    }
}

impl<'c> Job<'c> {
    fn load(
        config: &'c TemplateConfig,
        functions: &Functions,
        options: &Options,
    ) -> Result<Self, Failure> {
        let path = &config.source;
        let source = fs::read(path).map_err(|error| Failure::Source(path.clone(), error))?;
        let sandbox = match &config.sandbox_path {
            Some(root) => Sandbox::within(root).map_err(|e| Failure::Sandbox(root.clone(), e))?,
            None => Sandbox::default(),
        };
        let template = Template::compile(&path.to_string_lossy(), source, functions, options)
            .map_err(|error| Failure::Template(functions::describe_compile_error(&error)))?;
        Ok(Self { config, template, sandbox })
    }

    /// As consul-template's logs name it.
    fn name(&self) -> String {
        format!("{:?} => {:?}", self.config.source, self.config.destination)
    }
}

/// What a dry run does in place of writing.
fn print(destination: &Path, contents: &[u8]) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    let parts = [b"> ", destination.as_os_str().as_bytes(), b"\n", contents];
    let printed = parts.iter().try_for_each(|part| stdout.write_all(part));
    match printed.and_then(|()| stdout.flush()) {
        // The reader has all that it wants, as with `| head`.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome,
    }
}
