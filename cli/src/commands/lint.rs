//! `liveconf lint`, which takes the flags of `render`.

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

use crate::output::Output;

const HELP: &str = "\
Usage: liveconf lint [FLAGS] [FILE]...

Finds the mistakes in every branch of templates, without connecting or running anything,
and prints each as file:line:column: cause.

Flags, as for render; its others are accepted too:
  -config PATH                   Lint the templates of this config. May be repeated
  -template SOURCE[:DESTINATION] Lint this template. May be repeated
  -default-left-delimiter TEXT   What opens an action, in place of {{
  -default-right-delimiter TEXT  What closes an action, in place of }}

Exit status:
  0  Nothing was found
  1  Something was found
  2  Wrong usage";

/// Find mistakes in templates without running them
#[derive(clap::Args)]
#[command(disable_help_flag = true, help_template = "{after-help}", after_help = HELP)]
pub struct Lint {
    #[arg(hide = true)]
    arguments: Vec<OsString>,
}

impl Lint {
    pub fn run(self, out: &mut Output) -> anyhow::Result<ExitCode> {
        match liveconf_render::lint(self.arguments) {
            Ok(Some(findings)) => {
                findings.iter().try_for_each(|finding| writeln!(out, "{finding}"))?;
                Ok(super::success_if(findings.is_empty()))
            }
            Ok(None) => {
                writeln!(out, "{HELP}")?;
                Ok(ExitCode::SUCCESS)
            }
            Err(problem) => {
                let _ = writeln!(io::stderr(), "{problem}");
                Ok(ExitCode::from(2))
            }
        }
    }
}
