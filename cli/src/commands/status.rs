//! `liveconf status`

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, anyhow};
use liveconf_core::duration;
use liveconf_status::{Command, Report, Source, Template, TemplateState, Time};

use super::success_if;
use crate::output::text::{counted, printable};
use crate::output::{Output, style};

const MOST_LISTED: usize = 10;

/// Show what a running render or serve is doing
///
/// It asks the program's --status-addr, and exits 1 if that is not ready or does not answer.
#[derive(clap::Args)]
pub struct Status {
    /// The program's --status-addr
    #[arg(default_value = "127.0.0.1:9902", value_parser = host_and_port)]
    address: String,
    /// How to print it
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
    /// How long to wait for the answer
    #[arg(long, value_name = "DURATION", default_value = "10s", value_parser = duration::parse)]
    timeout: Duration,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

impl Status {
    pub fn run(self, out: &mut Output) -> anyhow::Result<ExitCode> {
        let Self { address, output, timeout } = self;
        let json = liveconf_status::fetch(&address, timeout)
            .map_err(|cause| anyhow!("cannot get the status from {address}: {cause}"))?;
        let report: Report = serde_json::from_str(&json)
            .with_context(|| format!("what {address} gave is not liveconf's status"))?;
        match output {
            Format::Text => Page { out, now: report.time }.write(&report)?,
            Format::Json => out.write_json_line(json.trim())?,
        }
        Ok(success_if(report.ready))
    }
}

fn host_and_port(text: &str) -> Result<String, &'static str> {
    let address = text.strip_prefix("http://").unwrap_or(text);
    let address = address.strip_suffix("/status").unwrap_or(address).trim_end_matches('/');
    match address.rsplit_once(':') {
        Some((host, port)) if !host.is_empty() && port.parse::<u16>().is_ok() => Ok(address.into()),
        _ => Err("expected HOST:PORT"),
    }
}

/// Everything from the report goes through `heading` or `row`, which make it printable.
struct Page<'a> {
    out: &'a mut Output,
    /// By the program's clock, which may not be ours.
    now: Time,
}

impl Page<'_> {
    fn write(&mut self, report: &Report) -> io::Result<()> {
        let name = format!("liveconf {} {}", report.program, report.version);
        self.heading(&name, if report.ready { "ready" } else { "not ready" }, report.ready)?;
        self.rows("reason", report.reason.as_slice())?;
        if let Some(serving) = report.serving {
            self.row("resources", serving.resources)?;
            self.row("clients", serving.clients)?;
            let largest = counted(serving.largest_response_bytes as usize, "byte");
            self.row("responses", format!("{}, the largest of {largest}", serving.responses))?;
        }
        report.templates.iter().try_for_each(|template| self.template(template))?;
        report.sources.iter().try_for_each(|source| self.source(source))
    }

    fn template(&mut self, it: &Template) -> io::Result<()> {
        let source = it.source.as_deref().unwrap_or("(inline)");
        let name = format!("template {source} => {}", it.destination);
        writeln!(self.out)?;
        self.heading(&name, it.state.as_str(), it.state == TemplateState::Rendered)?;
        self.rows("bundle", it.bundle.as_slice())?;
        self.rows("reads", &it.reads)?;
        let waits = it.waits_for.iter().map(|wait| format!("{}: {}", wait.query, wait.cause));
        self.rows("waits for", &Vec::from_iter(waits))?;
        self.row("last render", self.when(it.last_render))?;
        self.row("last change", self.when(it.last_change))?;
        for (label, failure) in [("held", &it.hold), ("last error", &it.last_error)] {
            if let Some(failure) = failure {
                let text = format!("{}: {}", self.when(Some(failure.time)), failure.message);
                self.rows(label, &Vec::from_iter(text.lines()))?;
            }
        }
        self.rows("command", it.command.as_ref().map(|it| self.outcome(it)).as_slice())
    }

    fn outcome(&self, command: &Command) -> String {
        let last = match (command.last_run, &command.error) {
            (None, _) => "has not run".into(),
            (time, None) => format!("succeeded {}", self.when(time)),
            (time, Some(error)) => format!("failed {}: it {error}", self.when(time)),
        };
        match (command.running, command.owed) {
            (true, _) => last + "; running now",
            (false, true) => last + "; due to run",
            (false, false) => last,
        }
    }

    fn source(&mut self, it: &Source) -> io::Result<()> {
        writeln!(self.out)?;
        self.heading(&format!("source {}", it.name), &it.health, it.health == "live")?;
        self.row("age", it.age_seconds.map_or_else(|| "no data yet".into(), span))?;
        self.row("last change", self.when(it.last_change))?;
        self.row("watches", it.watches)?;
        self.rows("next expiry", it.next_expiry.map(|time| self.when(Some(time))).as_slice())?;
        self.some_rows("faults", &it.faults, it.fault_count)
    }

    fn when(&self, time: Option<Time>) -> String {
        match time.map(|time| self.now.seconds() - time.seconds()) {
            None => "never".into(),
            Some(seconds) if seconds <= -1.0 => format!("in {}", span(-seconds)),
            Some(seconds) => format!("{} ago", span(seconds)),
        }
    }

    fn heading(&mut self, name: &str, state: &str, is_good: bool) -> io::Result<()> {
        let bold = self.out.style(style::HEADING);
        let colour = self.out.style(if is_good { style::ADDED } else { style::WARNING });
        let [name, state] = [name, state].map(printable);
        writeln!(self.out, "{bold}{name}{bold:#}: {colour}{state}{colour:#}")
    }

    fn row(&mut self, label: &str, value: impl Display) -> io::Result<()> {
        writeln!(self.out, "  {label:12} {}", printable(&value.to_string()))
    }

    fn rows(&mut self, label: &str, values: &[impl Display]) -> io::Result<()> {
        self.some_rows(label, values, values.len())
    }

    fn some_rows(
        &mut self,
        mut label: &str,
        values: &[impl Display],
        all: usize,
    ) -> io::Result<()> {
        for value in values.iter().take(MOST_LISTED) {
            self.row(std::mem::take(&mut label), value)?;
        }
        match all.saturating_sub(values.len().min(MOST_LISTED)) {
            0 => Ok(()),
            more => self.row(label, format!("and {more} more")),
        }
    }
}

/// In its two largest units.
fn span(seconds: f64) -> String {
    match seconds as u64 {
        whole @ ..60 => format!("{whole}s"),
        whole @ ..3600 => format!("{}m{}s", whole / 60, whole % 60),
        whole @ ..86_400 => format!("{}h{}m", whole / 3600, whole % 3600 / 60),
        whole => format!("{}d{}h", whole / 86_400, whole % 86_400 / 3600),
    }
}
