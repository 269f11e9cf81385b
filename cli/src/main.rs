//! The `liveconf` command.

mod changes;
mod commands;
mod flags;
mod output;
mod progress;
mod source;

use std::io::Write;
use std::process::ExitCode;

use crate::commands::Cli;
use crate::output::{Output, messages};

fn main() -> ExitCode {
    let cli = Cli::from_arguments();
    let mut out = Output::stdout();
    let outcome = cli.run(&mut out).and_then(|code| Ok(out.flush().map(|()| code)?));
    match outcome {
        Ok(code) => code,
        Err(error) => {
            messages::error(format_args!("{error:#}"));
            ExitCode::FAILURE
        }
    }
}
