//! From arguments to an exit code.

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

use liveconf_core::Registry;
use liveconf_status::json_log;

use crate::daemon::Daemon;
use crate::exit::Exit;
use crate::flags::{self, Flags, Request};
use crate::{logging, process, runner};

/// Scripts parse consul-template's line, so this keeps its form and names the release it matches.
const VERSION: &str =
    concat!("consul-template v0.42.1 (liveconf ", env!("CARGO_PKG_VERSION"), ")\n");

/// Runs `liveconf render` with the arguments that follow its name, on the backends of `registry`.
/// It installs the process's logger.
pub fn run(arguments: impl IntoIterator<Item = OsString>, registry: &Registry) -> ExitCode {
    let arguments = Vec::from_iter(arguments);
    json_log::turn(flags::ask_for_json(&arguments));
    process::init::adopt_orphans();
    ExitCode::from(match flags::parse(arguments) {
        Ok(Request::Help) => print(&flags::help()) as u8,
        Ok(Request::Version(flags)) => match flags.load() {
            Err((problem, exit)) if exit != Exit::RunFailed => refuse(&problem, exit) as u8,
            _ => print(VERSION) as u8,
        },
        Ok(Request::Render(flags)) => render(&flags, registry).unwrap_or_else(|exit| exit as u8),
        Err(problem) => refuse(&problem, Exit::BadUsage) as u8,
    })
}

fn render(flags: &Flags, registry: &Registry) -> Result<u8, Exit> {
    let config = flags.load().map_err(|(problem, exit)| refuse(&problem, exit))?;
    logging::configure(&config.log).map_err(|problem| refuse(&problem, Exit::BadConfig))?;
    let outcome = if config.parse_only {
        runner::check(&config).map(|()| Exit::Success as u8).map_err(|it| it.to_string())
    } else {
        if config.templates.is_empty() && config.exec.is_none() && !config.once {
            log::warn!(target: "cli", "there is no template to render; give -template or -config");
        }
        Daemon::start(flags, config, registry).map(Daemon::run)
    };
    outcome.inspect_err(|problem| log::error!(target: "cli", "{problem}")).or(Err(Exit::RunFailed))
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
    logging::announce(log::Level::Error, problem);
    exit
}
