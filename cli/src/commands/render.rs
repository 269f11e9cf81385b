//! `liveconf render`, which has consul-template's flags and parses them itself.

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

/// Render templates to files, as consul-template does
#[derive(clap::Args)]
#[command(disable_help_flag = true, help_template = "{after-help}", after_help = liveconf_render::help())]
pub struct Render {
    #[arg(hide = true)]
    flags: Vec<OsString>,
}

impl Render {
    pub fn run(self) -> ExitCode {
        liveconf_render::run(self.flags, &liveconf_bundled::registry())
    }
}

/// Hides the flags of `render` and `lint` from clap behind `--`. A program named `consul-template` means
/// `render`.
pub fn shield_flags(mut arguments: Vec<OsString>) -> Vec<OsString> {
    let program = arguments.first().and_then(|program| Path::new(program).file_name());
    if program.is_some_and(|name| name == "consul-template") {
        arguments.insert(1, "render".into());
    }
    if arguments.get(1).is_some_and(|command| command == "render" || command == "lint") {
        arguments.insert(2, "--".into());
    }
    arguments
}
