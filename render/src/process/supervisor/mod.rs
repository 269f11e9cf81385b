//! Exec mode: a child that is told of changes, and whose end is ours.

mod life;
#[cfg(test)]
mod tests;

use std::io;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender, bounded, unbounded};

use self::life::Outcome;
use super::child::Child;
use super::{ChildReads, Command, Environment, Signal, Variables};
use crate::exit::Exit;

/// The child of exec mode.
#[derive(Clone, Debug, PartialEq)]
pub struct ChildSettings {
    pub command: Command,
    /// `None` restarts it on a change, and `Some(None)`, from an empty name, leaves it alone.
    pub reload_signal: Option<Option<Signal>>,
    /// `None` sends nothing before the timeout.
    pub kill_signal: Option<Signal>,
    pub kill_timeout: Duration,
    pub splay: Duration,
    pub environment: Environment,
}

/// Looks after the child on a thread of its own. Dropping it ends the child, and waits for that.
pub struct Supervisor {
    requests: Sender<Request>,
    exited: Receiver<u8>,
    /// Keeps `exited` connected, so that it is ready only once.
    _exit: Sender<u8>,
    thread: Option<JoinHandle<()>>,
}

enum Request {
    FilesChanged,
    Signal(Signal),
    Stop,
}

impl Supervisor {
    pub fn start(
        settings: ChildSettings,
        variables: Variables,
        reads: ChildReads,
    ) -> io::Result<Self> {
        let ((requests, inbox), (exit, exited)) = (unbounded(), bounded(1));
        let (refuse, refusal) = bounded(1);
        let _exit = exit.clone();
        let thread = thread::Builder::new().name("supervisor".into()).spawn(move || match reads
            .begin(|| Child::spawn(&settings, &variables))
        {
            Ok(child) => {
                drop(refuse);
                let _ = exit.send(supervise(child, &settings, &variables, &reads, &inbox));
            }
            Err(error) => drop(refuse.send(error)),
        })?;
        match refusal.recv() {
            Ok(error) => Err(error),
            Err(_) => Ok(Self { requests, exited, _exit, thread: Some(thread) }),
        }
    }

    /// Reloads or restarts the child, after a splay.
    pub fn files_changed(&self) {
        let _ = self.requests.send(Request::FilesChanged);
    }

    /// Forwards a signal. The child's reload and kill signals wait for a splay, and the kill
    /// signal is followed by the timeout.
    pub fn signal(&self, signal: Signal) {
        let _ = self.requests.send(Request::Signal(signal));
    }

    /// Gives the exit code of a child that ends for good, or 255 if a signal killed it.
    pub fn exited(&self) -> &Receiver<u8> {
        &self.exited
    }
}

impl Drop for Supervisor {
    fn drop(&mut self) {
        let _ = self.requests.send(Request::Stop);
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

/// Returns the exit code of the last child.
fn supervise(
    mut child: Child,
    settings: &ChildSettings,
    variables: &Variables,
    reads: &ChildReads,
    inbox: &Receiver<Request>,
) -> u8 {
    loop {
        let Outcome { code, restart } = life::follow(child, settings, reads, inbox);
        // The next child reads the newest files anyway, but a request to end still counts.
        let ends = |request| match request {
            Request::FilesChanged => false,
            Request::Signal(signal) => settings.ends_child(signal),
            Request::Stop => true,
        };
        if !restart || inbox.try_iter().any(ends) {
            log::info!(target: "child", "exited with code {code}");
            return code;
        }
        child = match reads.begin(|| Child::spawn(settings, variables)) {
            Ok(child) => child,
            Err(error) => {
                log::error!(target: "child", "cannot start the child again: {error}");
                return Exit::RunFailed as u8;
            }
        };
    }
}

impl ChildSettings {
    /// Whether a forwarded signal means that no new child is wanted.
    fn ends_child(&self, signal: Signal) -> bool {
        self.reload_signal != Some(Some(signal))
            && (self.kill_signal == Some(signal) || signal == Signal::TERM)
    }
}
