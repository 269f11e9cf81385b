//! From arguments to an exit code.

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

use crate::config::{self, Config};
use crate::flags::{self, Request};
use crate::logging;
use crate::runner::Runner;

/// Scripts parse consul-template's line, so this keeps its form and names the release it matches.
const VERSION: &str =
    concat!("consul-template v0.42.1 (liveconf ", env!("CARGO_PKG_VERSION"), ")\n");

/// consul-template's exit codes.
enum Exit {
    Success = 0,
    BadUsage = 13,
    RunFailed = 14,
    BadConfig = 15,
}

/// Runs `liveconf render` with the arguments that follow its name. It installs the process's
/// logger.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let exit = match flags::parse(arguments) {
        Ok(Request::Help) => print(&flags::help()),
        Ok(Request::Version) => print(VERSION),
        Ok(Request::Render(config)) => render(config),
        Err(problem) => refuse(&problem, Exit::BadUsage),
    };
    ExitCode::from(exit as u8)
}

fn render(mut config: Config) -> Exit {
    config.fill_from_environment();
    if let Err(problem) = logging::start(config.log_level.as_deref()) {
        return refuse(&problem, Exit::BadConfig);
    }
    if config::setting("CT_LOCAL_CONFIG").is_some() {
        return refuse("CT_LOCAL_CONFIG: config files are not supported yet", Exit::BadUsage);
    }
    if !(config.once || config.dry || config.parse_only) {
        let problem = "watching for changes is not supported yet; add -once, -dry or -parse-only";
        return refuse(problem, Exit::BadUsage);
    }
    let failures = match Runner::new(&config) {
        Ok(_) if config.parse_only => Vec::new(),
        Ok(runner) => runner.pass(),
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
