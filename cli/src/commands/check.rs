//! `liveconf check`

use std::io::Write;
use std::process::ExitCode;

use super::success_if;
use crate::flags::{SourceArgs, Span};
use crate::output::text::{counted, printable};
use crate::output::{Output, messages};

const EXAMPLES: &str = "\
Examples:
  liveconf check ./config
  liveconf check gateway.yaml";

/// Print every fault as `file:line: cause`
///
/// The faults go to stdout, sorted, and a summary to stderr. Exits 1 if there is any.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Check {
    #[command(flatten)]
    source: SourceArgs,
}

impl Check {
    pub fn run(self, out: &mut Output) -> anyhow::Result<ExitCode> {
        let loaded = self.source.open(Span::FirstLoad)?.load();
        for fault in &loaded.faults {
            writeln!(out, "{}", printable(&fault.to_string()))?;
        }
        out.flush()?;
        if let Some(timeout) = loaded.timeout {
            return Err(timeout.into());
        }
        let resources = counted(loaded.snapshot.len(), "resource");
        messages::plain(format_args!("{resources}, {}", counted(loaded.faults.len(), "fault")));
        Ok(success_if(loaded.is_sound()))
    }
}
