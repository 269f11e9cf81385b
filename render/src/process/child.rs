//! One life of the child of exec mode.

#![allow(unsafe_code, reason = "one system call between `fork` and `exec`")]

use std::os::unix::process::CommandExt;
use std::time::Instant;
use std::{io, process, thread};

use crossbeam_channel::Receiver;
use rustix::process::{self as system, Pid, kill_process, kill_process_group};

use super::{ChildSettings, Signal, Variables, group, wait};

/// It leads a process group, and is reaped only by `finish`, so its id is safe to signal.
pub struct Child {
    process: process::Child,
    /// Whether signals go to the whole group. A program that is run directly tells its own workers.
    is_shell: bool,
    /// Disconnects when the child has ended.
    pub ended: Receiver<()>,
}

impl Child {
    /// The calling thread must outlive the child, which is signalled when that thread is gone.
    pub fn spawn(settings: &ChildSettings, variables: &Variables) -> io::Result<Self> {
        let mut command = settings.command.clone().without_idle_shell().prepare(variables);
        let farewell = settings.kill_signal.and_then(sendable).unwrap_or(system::Signal::KILL);
        // Covers a crash and `kill -9`. A refusal is no reason not to start.
        let end_with_us =
            move || system::set_parent_process_death_signal(Some(farewell)).or(Ok(()));
        // SAFETY: the closure makes one system call, and neither allocates nor locks.
        let mut process = unsafe { command.pre_exec(end_with_us) }.process_group(0).spawn()?;
        let (pid, (alive, ended)) = (Pid::from_child(&process), crossbeam_channel::bounded(0));
        let watch = move || drop((wait::until_ended(pid), alive));
        if let Err(error) = thread::Builder::new().name("child".into()).spawn(watch) {
            let _ = process.kill().and_then(|()| process.wait());
            return Err(error);
        }
        log::info!(target: "child", "started process {}", process.id());
        Ok(Self { process, is_shell: settings.command.is_shell_line(), ended })
    }

    pub fn signal(&self, signal: Signal) {
        log::debug!(target: "child", "sending {signal}");
        if let Some(signal) = sendable(signal) {
            self.send(signal);
        }
    }

    /// A stopped child acts on no signal until it continues. One that runs is spared this signal,
    /// which it may trap.
    pub fn wake(&self) {
        if group::may_be_stopped(self.pid()) {
            self.send(system::Signal::CONT);
        }
    }

    pub fn kill(&self) {
        // It may have left the group, hence both.
        let _ = kill_process_group(self.pid(), system::Signal::KILL);
        let _ = kill_process(self.pid(), system::Signal::KILL);
    }

    /// Reaps a child that has ended, after the signal `sent` if any, and returns its exit code.
    /// What it left in its group has until `deadline` to follow, unless it has succeeded unasked,
    /// as a script does that starts a daemon.
    pub fn finish(
        mut self,
        was_asked: bool,
        sent: Option<Signal>,
        deadline: Option<Instant>,
    ) -> u8 {
        let code = self.process.wait().ok().and_then(|status| status.code());
        if was_asked || code != Some(0) {
            group::end(self.pid(), sent.filter(|_| self.is_shell).map(Signal::number), deadline);
        }
        code.map_or(255, |code| code as u8)
    }

    fn send(&self, signal: system::Signal) {
        let send = if self.is_shell { kill_process_group } else { kill_process };
        if let Err(error) = send(self.pid(), signal) {
            log::warn!(target: "child", "cannot signal process {}: {error}", self.process.id());
        }
    }

    fn pid(&self) -> Pid {
        Pid::from_child(&self.process)
    }
}

fn sendable(signal: Signal) -> Option<system::Signal> {
    system::Signal::from_named_raw(signal.number())
}
