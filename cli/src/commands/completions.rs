//! `liveconf completions`

use std::io::Write;
use std::process::ExitCode;

use clap::CommandFactory;
use clap_complete::Shell;

use super::Cli;
use crate::output::Output;

const EXAMPLES: &str = "\
Examples:
  source <(liveconf completions bash)
  liveconf completions fish > ~/.config/fish/completions/liveconf.fish";

/// Print a script that completes commands and options in a shell
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Completions {
    /// The shell to write it for
    shell: Shell,
}

impl Completions {
    pub fn run(self, out: &mut Output) -> anyhow::Result<ExitCode> {
        // The generator panics if a write fails, so it gets a buffer.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "liveconf", &mut script);
        out.write_all(&script)?;
        Ok(ExitCode::SUCCESS)
    }
}
