//! Messages for the service manager.

use std::env;
use std::ffi::{OsStr, OsString};
use std::io;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::time::{Duration, Instant};

/// The least time between two looks at the status.
const STATUS_GAP: Duration = Duration::from_secs(1);
const MOST_STATUS_BYTES: usize = 500;

/// Does nothing unless systemd has set `NOTIFY_SOCKET`.
pub struct Systemd {
    socket: Option<OsString>,
    warn: fn(&str),
    /// Only the first of a run of failures is reported, or waited for.
    is_failing: bool,
    is_ready: bool,
    status: String,
    next_status: Instant,
    /// The time between signs of life, and when the next is due.
    watchdog: Option<(Duration, Instant)>,
}

impl Systemd {
    /// `warn` hears of a message that could not be sent.
    pub fn from_environment(warn: fn(&str)) -> Self {
        let number = |name| env::var(name).ok()?.parse::<u64>().ok();
        let is_ours = number("WATCHDOG_PID").is_none_or(|id| id == u64::from(std::process::id()));
        let limit = number("WATCHDOG_USEC").filter(|limit| is_ours && *limit > 0);
        let gap = limit.map(|limit| Duration::from_micros(limit / 2).min(Duration::from_hours(1)));
        Self {
            socket: env::var_os("NOTIFY_SOCKET").filter(|socket| !socket.is_empty()),
            warn,
            is_failing: false,
            is_ready: false,
            status: String::new(),
            next_status: Instant::now(),
            watchdog: gap.map(|gap| (gap.max(Duration::from_millis(1)), Instant::now())),
        }
    }

    /// Says that the start is over, unless that has been said.
    pub fn ready(&mut self) {
        if !std::mem::replace(&mut self.is_ready, true) {
            self.notify("READY=1");
        }
    }

    /// Says that a reload begins. One during the start is a part of the start.
    pub fn reloading(&mut self) {
        if self.is_ready {
            self.notify(&format!("RELOADING=1\nMONOTONIC_USEC={}", monotonic().as_micros()));
        }
    }

    /// Says that it is over, whether or not it was refused.
    pub fn reloaded(&mut self) {
        if self.is_ready {
            self.notify("READY=1");
        }
    }

    /// Says that the end has begun.
    pub fn stopping(&mut self) {
        self.notify("STOPPING=1");
    }

    /// Feeds the watchdog and sends a status that has changed, as each is due. Call it on every
    /// turn of the loop, and no later than the time that it returns. A status of `None` says that
    /// the program is stuck, and leaves the watchdog hungry.
    pub fn tend(&mut self, status: impl FnOnce() -> Option<String>) -> Option<Instant> {
        self.socket.as_ref()?;
        let now = Instant::now();
        let meal = self.watchdog.filter(|(_, due)| *due <= now);
        let is_due = meal.is_some() || self.next_status <= now;
        if is_due {
            self.next_status = now + STATUS_GAP;
            self.watchdog = meal.map(|(gap, _)| (gap, now + gap)).or(self.watchdog);
            if let Some(status) = status() {
                meal.inspect(|_| self.notify("WATCHDOG=1"));
                self.show(&status);
            }
        }
        let next_meal = self.watchdog.map(|(_, due)| due);
        next_meal.into_iter().chain((!is_due).then_some(self.next_status)).min()
    }

    fn show(&mut self, status: &str) {
        // A line break would begin another message.
        let status = &status[..status.floor_char_boundary(MOST_STATUS_BYTES)];
        let status = status.replace(char::is_control, " ");
        if status != self.status {
            self.notify(&format!("STATUS={status}"));
            self.status = status;
        }
    }

    fn notify(&mut self, state: &str) {
        let Some(socket) = &self.socket else { return };
        let outcome = send(socket, state, self.is_failing);
        if let (false, Err(error)) = (self.is_failing, &outcome) {
            (self.warn)(&format!("cannot notify systemd at NOTIFY_SOCKET: {error}"));
        }
        self.is_failing = outcome.is_err();
    }
}

/// systemd compares it with the time at which it asked for the reload.
#[allow(unsafe_code, reason = "`Instant` does not give its value")]
fn monotonic() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a whole `timespec`, which is all that the call writes.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &raw mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

fn send(socket: &OsStr, state: &str, is_hurried: bool) -> io::Result<()> {
    let address = match socket.as_bytes().strip_prefix(b"@") {
        Some(name) => SocketAddr::from_abstract_name(name)?,
        None => SocketAddr::from_pathname(socket)?,
    };
    let sender = UnixDatagram::unbound()?;
    // A listener that has stopped reading must not stop the work.
    sender.set_write_timeout(Some(Duration::from_secs(1)))?;
    sender.set_nonblocking(is_hurried)?;
    sender.send_to_addr(state.as_bytes(), &address).map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_forms_of_address_are_reached() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("notify");
        let name = path.to_str().unwrap();
        let addresses = [
            (name.to_owned(), SocketAddr::from_pathname(name)),
            (format!("@{name}"), SocketAddr::from_abstract_name(name)),
        ];
        for (text, address) in addresses {
            let listener = UnixDatagram::bind_addr(&address.unwrap()).unwrap();
            send(text.as_ref(), "READY=1", false).unwrap();
            let mut message = [0; 16];
            let length = listener.recv(&mut message).unwrap();
            assert_eq!(&message[..length], b"READY=1");
        }
    }
}
