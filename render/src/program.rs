//! From arguments to an exit code.

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

use crossbeam_channel::Select;
use liveconf_core::Registry;

use crate::flags::{self, Flags, Request};
use crate::logging;
use crate::runner::Runner;

/// Scripts parse consul-template's line, so this keeps its form and names the release it matches.
const VERSION: &str =
    concat!("consul-template v0.42.1 (liveconf ", env!("CARGO_PKG_VERSION"), ")\n");

/// consul-template's exit codes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exit {
    Success = 0,
    BadUsage = 13,
    RunFailed = 14,
    BadConfig = 15,
}

/// Runs `liveconf render` with the arguments that follow its name, on the backends of `registry`.
/// It installs the process's logger.
pub fn run(arguments: impl IntoIterator<Item = OsString>, registry: Registry) -> ExitCode {
    let exit = match flags::parse(arguments) {
        Ok(Request::Help) => print(&flags::help()),
        Ok(Request::Version(flags)) => match flags.load() {
            Err((problem, exit)) if exit != Exit::RunFailed => refuse(&problem, exit),
            _ => print(VERSION),
        },
        Ok(Request::Render(flags)) => render(&flags, registry),
        Err(problem) => refuse(&problem, Exit::BadUsage),
    };
    ExitCode::from(exit as u8)
}

fn render(flags: &Flags, registry: Registry) -> Exit {
    let config = match flags.load() {
        Ok(config) => config,
        Err((problem, exit)) => return refuse(&problem, exit),
    };
    if let Err(problem) = logging::configure(&config.log) {
        return refuse(&problem, Exit::BadConfig);
    }
    let failures = match Runner::new(config, registry) {
        Ok(runner) if runner.config().parse_only => Vec::new(),
        Ok(mut runner) => loop {
            runner.step();
            let failures = runner.take_failures();
            if !failures.is_empty() || runner.config().once && runner.is_ready() {
                break failures;
            }
            let mut select = Select::new();
            match runner.prepare_wait(&mut select) {
                Some(deadline) => drop(select.ready_deadline(deadline)),
                None => drop(select.ready()),
            }
        },
        Err(failure) => vec![failure],
    };
    for failure in &failures {
        log::error!(target: "cli", "{failure}");
    }
    if failures.is_empty() { Exit::Success } else { Exit::RunFailed }
}

fn print(text: &str) -> Exit {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            refuse(&format!("cannot print: {error}"), Exit::RunFailed)
        }
        _ => Exit::Success,
    }
}

/// Reports a problem that comes before there is a log.
fn refuse(problem: &str, exit: Exit) -> Exit {
    let _ = writeln!(io::stderr(), "{problem}");
    exit
}
