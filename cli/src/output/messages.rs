//! Lines on stderr. A failure to write one is ignored, as there is nowhere to report it.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use anstream::{AutoStream, ColorChoice};
use anstyle::Style;
use liveconf_status::json_log;
use log::{Level, LevelFilter, Record};
use unicode_width::UnicodeWidthChar;

use super::style;
use super::text::printable;

const ERASE_LINE: &str = "\r\x1b[K";
const DEFAULT_COLUMNS: usize = 80;

/// Whether the cursor is at the end of a status line, which the next line must erase.
static STATUS_SHOWN: AtomicBool = AtomicBool::new(false);

pub fn plain(message: impl Display) {
    let message = message.to_string();
    let json = json_log::line(Level::Info, "cli", &message);
    replace_status(&json.unwrap_or_else(|| format!("{}\n", printable(&message))), false);
}

pub fn error(message: impl Display) {
    labelled(Level::Error, "cli", message);
}

pub fn warning(message: impl Display) {
    labelled(Level::Warn, "cli", message);
}

/// Prints a store's log record. Faults are left to the commands, which report them as results.
pub fn log(record: &Record, level: LevelFilter) {
    if record.level() > level || record.target() == "liveconf::fault" {
        return;
    }
    // An error is what ends a command, and a store carries on.
    labelled(record.level().max(Level::Warn), record.target(), record.args());
}

/// Whether a line can be shown and taken back.
pub fn can_rewrite() -> bool {
    !json_log::is_on()
        && io::stderr().is_terminal()
        && std::env::var_os("TERM").is_none_or(|term| term != "dumb")
}

/// Shows a line until the next is printed. It is cut to fit, as a wrapped line cannot be erased.
pub fn show_status(line: &str) {
    let columns = rustix::termios::tcgetwinsize(io::stderr()).map_or(0, |size| size.ws_col.into());
    let columns = if columns == 0 { DEFAULT_COLUMNS } else { columns };
    let mut used = 0;
    let fits = |c: &char| {
        used += c.width().unwrap_or(0);
        used < columns
    };
    replace_status(&printable(line).chars().take_while(fits).collect::<String>(), true);
}

pub fn clear_status() {
    replace_status("", false);
}

fn labelled(level: Level, component: &str, message: impl Display) {
    let message = message.to_string();
    if let Some(line) = json_log::line(level, component, &message) {
        return replace_status(&line, false);
    }
    let (style, label) = match level {
        Level::Error => (style::ERROR, "error"),
        Level::Warn => (style::WARNING, "warning"),
        Level::Info => (style::ASIDE, "info"),
        Level::Debug => (style::ASIDE, "debug"),
        Level::Trace => (style::ASIDE, "trace"),
    };
    let coloured = AutoStream::choice(&io::stderr()) != ColorChoice::Never;
    let style = if coloured { style } else { Style::new() };
    let line = format!("{style}{label}:{style:#} {}\n", printable(&message));
    replace_status(&line, false);
}

fn replace_status(text: &str, is_status: bool) {
    let mut stderr = io::stderr().lock();
    let erase = if STATUS_SHOWN.swap(is_status, Ordering::Relaxed) { ERASE_LINE } else { "" };
    let _ = stderr.write_all([erase, text].concat().as_bytes());
}
