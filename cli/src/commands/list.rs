//! `liveconf list`

use std::io::Write;
use std::process::ExitCode;

use super::success_if;
use crate::flags::{SecretFlags, SourceArgs, Span};
use crate::output::Output;
use crate::output::resources::{self, Format};

const EXAMPLES: &str = "\
Examples:
  liveconf list ./config
  liveconf list ./config -k Gateway,VirtualService -n shop
  liveconf list ./config -l 'app in (web,cart)' -o jsonl";

/// Print resources, sorted by key
///
/// If the source has faults, this prints what is good, reports each fault on stderr and exits 1.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct List {
    /// How to print the resources
    #[arg(short, long, value_name = "FORMAT", default_value = "table")]
    output: Format,
    #[command(flatten)]
    secrets: SecretFlags,
    #[command(flatten)]
    pub source: SourceArgs,
}

impl List {
    pub fn run(self, out: &mut Output) -> anyhow::Result<ExitCode> {
        let loaded = self.source.open(Span::FirstLoad)?.load();
        let secrecy = self.secrets.secrecy(Some(self.output));
        resources::write_all(out, loaded.snapshot.iter(), self.output, secrecy)?;
        out.flush()?;
        loaded.report();
        Ok(success_if(loaded.is_sound()))
    }
}
