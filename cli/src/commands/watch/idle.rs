//! Sleeps until there is an update or a reason to stop, with no periodic wake-up.

use std::io::{self, PipeReader};
use std::thread;
use std::time::Duration;

use liveconf_core::Watcher;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

/// How long a signal waits for an update to be written out, in case the reader is stuck.
const GRACE: Duration = Duration::from_secs(2);

#[derive(PartialEq)]
pub enum Wake {
    /// An update is ready, or the time is up.
    Continue,
    /// A signal came, or the reader of stdout is gone.
    Stop,
}

pub struct Idle {
    /// Its other end is closed on SIGINT or SIGTERM.
    signalled: PipeReader,
}

impl Idle {
    pub fn new() -> io::Result<Self> {
        let mut signals = Signals::new([SIGINT, SIGTERM])?;
        let (signalled, bell) = io::pipe()?;
        thread::Builder::new().name("signals".into()).spawn(move || {
            signals.forever().next();
            drop(bell);
            thread::sleep(GRACE);
            signal_hook::low_level::exit(0);
        })?;
        Ok(Self { signalled })
    }

    pub fn wait(&self, watcher: &Watcher, limit: Option<Duration>) -> io::Result<Wake> {
        let (updates, stdout) = (watcher.descriptor()?, io::stdout());
        let mut descriptors = [
            PollFd::new(&updates, PollFlags::IN),
            PollFd::new(&self.signalled, PollFlags::IN),
            // With no flags, only an error or a hang-up is reported.
            PollFd::new(&stdout, PollFlags::empty()),
        ];
        let limit = limit.and_then(|limit| Timespec::try_from(limit).ok());
        match poll(&mut descriptors, limit.as_ref()) {
            Ok(_) | Err(Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
        let stop = descriptors[1..].iter().any(|descriptor| !descriptor.revents().is_empty());
        Ok(if stop { Wake::Stop } else { Wake::Continue })
    }
}
