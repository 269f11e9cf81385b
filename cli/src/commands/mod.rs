//! The commands, one a file.

mod accept;
mod check;
mod completions;
mod diff;
mod get;
mod lint;
mod list;
mod man;
mod plugin;
mod render;
mod serve;
mod status;
mod watch;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::output::Output;

const EXAMPLES: &str = "\
Examples:
  liveconf list ./config
  liveconf get ./config web.VirtualService.shop
  liveconf watch ./config
  liveconf diff ./staging ./production
  liveconf render -once -template in.tpl:out.conf

Exit status:
  0  Success
  1  A fault, an absent resource, a difference, or a failure to open or sync
  2  Wrong usage

Environment:
  LIVECONF_PLUGIN_PATH  Folders of plugins, separated by colons
  NO_COLOR              Turns colour off";

/// List, watch, check and compare live configuration
#[derive(Parser)]
#[command(name = "liveconf", version, after_help = EXAMPLES, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    List(list::List),
    Get(get::Get),
    Watch(watch::Watch),
    Check(check::Check),
    Diff(diff::Diff),
    Render(render::Render),
    Lint(lint::Lint),
    Accept(accept::Accept),
    Serve(Box<serve::Serve>),
    Status(status::Status),
    /// Inspect and test the plugins that provide sources
    #[command(subcommand)]
    Plugin(plugin::Plugin),
    Completions(completions::Completions),
    /// Print the manual page
    #[command(hide = true)]
    Man,
}

impl Cli {
    pub fn from_arguments() -> Self {
        Self::parse_from(serve::add_dashes(render::shield_flags(std::env::args_os().collect())))
    }

    pub fn run(self, out: &mut Output) -> anyhow::Result<ExitCode> {
        match self.command {
            Command::List(command) => command.run(out),
            Command::Get(command) => command.run(out),
            Command::Watch(command) => command.run(out),
            Command::Check(command) => command.run(out),
            Command::Diff(command) => command.run(out),
            Command::Render(command) => Ok(command.run()),
            Command::Lint(command) => command.run(out),
            Command::Accept(command) => command.run(),
            Command::Serve(command) => command.run(),
            Command::Status(command) => command.run(out),
            Command::Plugin(command) => command.run(out),
            Command::Completions(command) => command.run(out),
            Command::Man => man::run(out),
        }
    }
}

fn success_if(all_is_well: bool) -> ExitCode {
    if all_is_well { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn flags_do_not_clash() {
        Cli::command().debug_assert();
    }

    #[test]
    fn no_url_means_kubernetes() {
        let parse = |args: &[&str]| Cli::try_parse_from(args).unwrap().command;
        let Command::List(list) = parse(&["liveconf", "list"]) else { panic!("not list") };
        assert_eq!(list.source.url.expose(), "k8s://");
        let Command::Get(get) = parse(&["liveconf", "get", "a.b"]) else { panic!("not get") };
        assert_eq!(get.target().unwrap().0.expose(), "k8s://");
    }
}
