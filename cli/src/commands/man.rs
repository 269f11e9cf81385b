//! `liveconf man`: one manual page that covers every command.

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Command, CommandFactory};
use clap_mangen::Man;

use super::Cli;
use crate::output::Output;

pub fn run(out: &mut Output) -> anyhow::Result<ExitCode> {
    let mut root = Cli::command().disable_help_subcommand(true);
    root.build();
    let page = Man::new(root.clone());
    page.render_title(out)?;
    page.render_name_section(out)?;
    page.render_synopsis_section(out)?;
    page.render_options_section(out)?;
    writeln!(out, ".SH DESCRIPTION")?;
    write_after_help(out, &root)?;
    write_commands(out, &root)?;
    Ok(ExitCode::SUCCESS)
}

/// Gives each command a section, in which its own sections become subsections.
fn write_commands(out: &mut Output, parent: &Command) -> io::Result<()> {
    for command in parent.get_subcommands().filter(|command| !command.is_hide_set()) {
        if command.has_subcommands() {
            write_commands(out, command)?;
            continue;
        }
        let (page, mut roff) = (Man::new(command.clone()), Vec::new());
        page.render_synopsis_section(&mut roff)?;
        page.render_description_section(&mut roff)?;
        page.render_options_section(&mut roff)?;
        let title = command.get_bin_name().unwrap_or(command.get_name()).to_uppercase();
        writeln!(out, ".SH \"{title}\"")?;
        write!(out, "{}", String::from_utf8_lossy(&roff).replace("\n.SH ", "\n.SS "))?;
        write_after_help(out, command)?;
    }
    Ok(())
}

/// Examples keep their line breaks, which clap_mangen would let the formatter fill.
fn write_after_help(out: &mut Output, command: &Command) -> io::Result<()> {
    let Some(text) = command.get_after_help() else { return Ok(()) };
    let text = text.to_string().replace('\\', r"\e").replace('-', r"\-").replace('\'', r"\(aq");
    writeln!(out, ".PP\n.nf\n{text}\n.fi")
}
