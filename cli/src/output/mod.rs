//! What the commands print, and where.

mod document;
pub mod messages;
pub mod resources;
pub mod table;
pub mod text;
mod yaml;

use std::io::{self, BufWriter, IsTerminal, Write};

use anstream::{AutoStream, ColorChoice};
use anstyle::Style;
use liveconf_core::Resource;

/// Stands for a value of a sensitive resource.
pub const HIDDEN: &str = "<hidden>";

const BUFFER_SIZE: usize = 256 << 10;

pub mod style {
    use anstyle::{AnsiColor, Style};

    pub const ADDED: Style = AnsiColor::Green.on_default();
    pub const REMOVED: Style = AnsiColor::Red.on_default();
    pub const CHANGED: Style = AnsiColor::Yellow.on_default();
    pub const ERROR: Style = AnsiColor::Red.on_default().bold();
    pub const WARNING: Style = AnsiColor::Yellow.on_default().bold();
    pub const HEADING: Style = Style::new().bold();
    pub const ASIDE: Style = Style::new().dimmed();
}

/// What becomes of the values of sensitive resources.
#[derive(Clone, Copy, PartialEq)]
pub enum Secrecy {
    Hide,
    Show,
}

impl Secrecy {
    pub fn hides(self, resource: &Resource) -> bool {
        self == Self::Hide && resource.is_sensitive()
    }
}

/// Buffered stdout.
///
/// Styles are left out at the start and not stripped afterwards, so data is never scanned for them.
pub struct Output {
    writer: BufWriter<Pipe>,
    terminal: bool,
    coloured: bool,
}

impl Output {
    pub fn stdout() -> Self {
        let stdout = io::stdout();
        Self {
            terminal: stdout.is_terminal(),
            coloured: AutoStream::choice(&stdout) != ColorChoice::Never,
            writer: BufWriter::with_capacity(BUFFER_SIZE, Pipe { is_closed: false }),
        }
    }

    /// Whether the reader has left, as `head` does. All output is then dropped.
    pub fn is_closed(&self) -> bool {
        self.writer.get_ref().is_closed
    }

    /// The style, or one that prints as nothing when colour is off.
    pub fn style(&self, style: Style) -> Style {
        if self.coloured { style } else { Style::new() }
    }

    /// JSON allows DEL and the C1 controls in strings, so a terminal gets those as escapes.
    pub fn write_json_line(&mut self, json: &str) -> io::Result<()> {
        let line = if self.terminal { text::printable(json) } else { json.into() };
        self.write_all(line.as_bytes())?;
        self.write_all(b"\n")
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes)
    }

    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.writer.write_all(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

/// A reader that has left is no error, so that a command still gives its verdict.
struct Pipe {
    is_closed: bool,
}

impl Pipe {
    fn unless_closed(&mut self, outcome: io::Result<()>) -> io::Result<()> {
        self.is_closed |= outcome.as_ref().is_err_and(|it| it.kind() == io::ErrorKind::BrokenPipe);
        if self.is_closed { Ok(()) } else { outcome }
    }
}

impl Write for Pipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.unless_closed(io::stdout().write_all(bytes)).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.unless_closed(io::stdout().flush())
    }
}
