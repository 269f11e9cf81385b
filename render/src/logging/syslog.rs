//! The local syslog daemon.

use std::io::{self, Write};
use std::os::unix::net::{UnixDatagram, UnixStream};
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Zoned;
use log::Level;

use crate::config::SyslogConfig;

/// By code. The codes from 12 to 15 have no name here.
const FACILITIES: [&str; 24] = [
    "KERN", "USER", "MAIL", "DAEMON", "AUTH", "SYSLOG", "LPR", "NEWS", "UUCP", "CRON", "AUTHPRIV",
    "FTP", "", "", "", "", "LOCAL0", "LOCAL1", "LOCAL2", "LOCAL3", "LOCAL4", "LOCAL5", "LOCAL6",
    "LOCAL7",
];

/// How long a daemon that has stopped reading may hold up one line.
const PATIENCE: Duration = Duration::from_millis(20);

pub(super) struct Syslog {
    facility: usize,
    name: String,
    path: PathBuf,
    socket: Option<Socket>,
    /// After a line is lost, none is waited for until one gets through.
    stalled: bool,
}

enum Socket {
    Datagram(UnixDatagram),
    Stream(UnixStream),
}

impl Syslog {
    /// Connects to the first of `sockets` that answers.
    pub fn connect(config: &SyslogConfig, sockets: &[&Path]) -> Result<Self, String> {
        let is_named =
            |name: &&str| !name.is_empty() && name.eq_ignore_ascii_case(&config.facility);
        let facility = FACILITIES.iter().position(is_named).ok_or_else(|| {
            format!("invalid syslog facility {:?}; try DAEMON or LOCAL0", config.facility)
        })?;
        let mut causes = Vec::new();
        for path in sockets {
            match Socket::connect(path) {
                Ok(socket) => {
                    let (name, path) = (config.name.clone(), path.into());
                    return Ok(Self { facility, name, path, socket: Some(socket), stalled: false });
                }
                Err(cause) => causes.push(format!("{}: {cause}", path.display())),
            }
        }
        Err(format!("cannot reach syslog: {}", causes.join("; ")))
    }

    /// A line that cannot be delivered is dropped; stderr has it too.
    pub fn send(&mut self, time: &Zoned, level: Level, text: &str) {
        // consul-template's mapping, which filters and alerts rely on.
        let severity = match level {
            Level::Error => 3,
            Level::Warn => 4,
            Level::Info | Level::Trace => 5,
            Level::Debug => 6,
        };
        let (priority, time) = (self.facility * 8 + severity, time.strftime("%b %e %H:%M:%S"));
        // On a stream, a line break would start another message.
        let (process, text) = (std::process::id(), text.replace('\n', " "));
        let message = format!("<{priority}>{time} {}[{process}]: {text}\n", self.name);
        // The second try reaches a daemon that has restarted.
        self.stalled = self.try_send(&message).or_else(|_| self.try_send(&message)).is_err();
    }

    fn try_send(&mut self, message: &str) -> io::Result<()> {
        let mut socket = self.socket.take().map_or_else(|| Socket::connect(&self.path), Ok)?;
        socket.send(message.as_bytes(), self.stalled).map(|()| self.socket = Some(socket))
    }
}

impl Socket {
    fn connect(path: &Path) -> io::Result<Self> {
        let datagram = UnixDatagram::unbound()?;
        if datagram.connect(path).is_ok() {
            datagram.set_write_timeout(Some(PATIENCE))?;
            return Ok(Self::Datagram(datagram));
        }
        let stream = UnixStream::connect(path)?;
        stream.set_write_timeout(Some(PATIENCE))?;
        Ok(Self::Stream(stream))
    }

    fn send(&mut self, message: &[u8], hurried: bool) -> io::Result<()> {
        match self {
            Self::Datagram(socket) => {
                socket.set_nonblocking(hurried)?;
                socket.send(message).map(drop)
            }
            Self::Stream(socket) => {
                socket.set_nonblocking(hurried)?;
                socket.write_all(message)
            }
        }
    }
}
