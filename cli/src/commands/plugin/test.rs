//! `liveconf plugin test`

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{Command, ExitCode, Stdio};
use std::time::Duration;

use anstyle::Style;
use clap::ValueHint;
use clap::builder::NonEmptyStringValueParser;
use liveconf_core::backend::BoxError;
use liveconf_core::conformance::{Check, Outcome, Report, Suite, Verdict};
use liveconf_core::{Selector, SourceUrl, Store, duration};
use log::LevelFilter;

use super::isolate::{self, Worker};
use crate::commands::success_if;
use crate::flags::{credential_parser, url_parser};
use crate::output::text::printable;
use crate::output::{Output, messages, style};

const EXAMPLES: &str = "\
Examples:
  liveconf plugin test ./libliveconf_plugin_env.so env://HOME
  liveconf plugin test ./libliveconf_plugin_props.so props://app.properties \\
      --change 'echo key$LIVECONF_CHANGE=1 >> app.properties' \\
      --stop 'mv app.properties away' --start 'mv away app.properties'";

/// Check that a plugin keeps the contract
///
/// Prints a line for each check, and exits 1 if one fails. The source should be healthy, and hold
/// some data that nothing else changes. Commands run in /bin/sh.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Test {
    /// The plugin's file. Its name, or else the URL's scheme, gives the plugin's name
    #[arg(value_hint = ValueHint::FilePath)]
    library: PathBuf,

    /// The source to test it against
    #[arg(value_parser = url_parser())]
    url: SourceUrl,

    /// Subscribe to this kind; may be repeated or comma-separated [default: every kind]
    #[arg(short, long = "kind", value_name = "KIND", value_delimiter = ',')]
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    kinds: Vec<String>,

    /// Gives a resource new content each time it runs; $LIVECONF_CHANGE counts the runs
    #[arg(long, value_name = "CMD")]
    change: Option<OsString>,

    /// Takes the source down
    #[arg(long, value_name = "CMD", requires = "start")]
    stop: Option<OsString>,

    /// Brings the source back with the same data, and returns
    #[arg(long, value_name = "CMD", requires = "stop")]
    start: Option<OsString>,

    /// The longest wait for each answer from the plugin
    #[arg(long, value_name = "DURATION", default_value = "30s", value_parser = duration::parse)]
    timeout: Duration,

    /// Give the source the secret in a file; may be repeated
    #[arg(long = "credential", value_name = "NAME=FILE", value_parser = credential_parser())]
    credentials: Vec<(String, PathBuf)>,

    /// This is the child process, which loads the plugin
    #[arg(long = isolate::WORKER_FLAG, hide = true)]
    worker: bool,
}

impl Test {
    pub fn run(self, out: &mut Output) -> anyhow::Result<ExitCode> {
        if self.worker {
            isolate::serve(self.suite())?;
            return Ok(ExitCode::SUCCESS);
        }
        let mut worker = Worker::start()?;
        let mut report = Report::default();
        let mut died_in = None;
        while let Some(check) = report.next_check() {
            let verdict = died_in.and(report.skip_next()).unwrap_or_else(|| {
                let outcome = worker.next_outcome().unwrap_or_else(|death| {
                    died_in = Some(check);
                    Outcome::Failed(death)
                });
                Verdict { check, outcome }
            });
            print(out, &verdict)?;
            report.verdicts.push(verdict);
        }
        // The worker did not get as far as bringing the source back.
        if let (Some(Check::Outage), Some(start)) = (died_in, &self.start) {
            run(&mut shell(start))
                .map_err(|why| anyhow::anyhow!("the start command failed: {why}"))?;
        }
        Ok(success_if(report.passed()))
    }

    fn suite(&self) -> Suite<'_> {
        let mut store = Store::builder(self.url.clone())
            .logger(|record| messages::log(record, LevelFilter::Warn));
        if !self.kinds.is_empty() {
            store = store.select(self.kinds.iter().map(Selector::kind));
        }
        for (name, file) in &self.credentials {
            store = store.credential_file(name, file);
        }
        let mut suite = Suite::library(&self.library, store).timeout(self.timeout);
        if let Some(change) = &self.change {
            suite =
                suite.change(|count| run(shell(change).env("LIVECONF_CHANGE", count.to_string())));
        }
        if let (Some(stop), Some(start)) = (&self.stop, &self.start) {
            suite = suite.outage(|| run(&mut shell(stop)), || run(&mut shell(start)));
        }
        suite
    }
}

/// Its output goes to stderr, so that stdout is the report alone.
fn shell(script: &OsStr) -> Command {
    let mut command = Command::new("/bin/sh");
    command.arg("-c").arg(script).stdin(Stdio::null()).stdout(io::stderr());
    command
}

fn run(command: &mut Command) -> Result<(), BoxError> {
    let status = command.status()?;
    if status.success() { Ok(()) } else { Err(status.to_string().into()) }
}

fn print(out: &mut Output, verdict: &Verdict) -> io::Result<()> {
    let style = out.style(match verdict.outcome {
        Outcome::Passed => Style::new(),
        Outcome::Failed(_) => style::ERROR,
        Outcome::Skipped(_) => style::ASIDE,
    });
    writeln!(out, "{style}{}{style:#}", printable(&verdict.to_string()))?;
    out.flush()
}
