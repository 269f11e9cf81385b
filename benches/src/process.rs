//! A child process and what it has used.

use std::collections::HashSet;
use std::net::SocketAddr;
use std::process::{Child, ChildStderr, ChildStdout, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use nix::time::ClockId;
use nix::unistd::Pid;
use procfs::process::FDTarget;
use rustix::event::{PollFd, PollFlags, poll};
use rustix::fd::AsFd;
use rustix::process::{PidfdFlags, pidfd_open};

/// A running child. Dropping it kills it.
///
/// The figures leave out its own children, so a wrapper script must `exec` its program.
pub struct Process {
    child: Child,
    started: Instant,
}

impl Process {
    /// Starts a command with no input.
    pub fn spawn(command: &mut Command) -> Result<Self> {
        let started = Instant::now();
        let child = command.stdin(Stdio::null()).spawn();
        let child = child.with_context(|| format!("cannot run {command:?}"))?;
        Ok(Self { child, started })
    }

    /// The moment just before it was started.
    pub fn started(&self) -> Instant {
        self.started
    }

    /// Its output, if the command piped it.
    pub fn take_stdout(&mut self) -> Option<ChildStdout> {
        self.child.stdout.take()
    }

    /// Its log, if the command piped it.
    pub fn take_stderr(&mut self) -> Option<ChildStderr> {
        self.child.stderr.take()
    }

    /// The user and system time of all its threads so far, in nanosecond steps.
    pub fn cpu_time(&self) -> Result<Duration> {
        cpu_time_of(self.child.id())
    }

    /// Waits for it to succeed, and gives its wall time and its CPU time. No other child may be
    /// waited for meanwhile.
    pub fn finish(mut self, timeout: Duration) -> Result<(Duration, Duration)> {
        let before = cpu_time_of_ended_children()?;
        let handle =
            pidfd_open(rustix::process::Pid::from_child(&self.child), PidfdFlags::empty())?;
        ensure!(becomes_readable(handle, timeout)?, "it did not end");
        let (elapsed, status) = (self.started.elapsed(), self.child.wait()?);
        ensure!(status.success(), "it ended with {status}");
        Ok((elapsed, cpu_time_of_ended_children()? - before))
    }

    /// How many TCP connections it has open to a server on IPv4.
    pub fn connections_to(&self, server: SocketAddr) -> Result<usize> {
        let process = procfs::process::Process::new(self.id()?)?;
        let sockets = process.fd()?.flatten().filter_map(|file| match file.target {
            FDTarget::Socket(inode) => Some(inode),
            _ => None,
        });
        let mut sockets: HashSet<_> = sockets.collect();
        let all = process.tcp()?.into_iter();
        Ok(all.filter(|it| it.remote_address == server && sockets.remove(&it.inode)).count())
    }

    /// Waits for `period`, and gives the CPU time that it used in each second of it.
    pub fn cpu_time_per_second(&self, period: Duration) -> Result<Duration> {
        let (before, started) = (self.cpu_time()?, Instant::now());
        thread::sleep(period);
        Ok((self.cpu_time()? - before).div_f64(started.elapsed().as_secs_f64()))
    }

    /// The most resident memory that it has had, in bytes.
    pub fn peak_memory(&self) -> Result<u64> {
        let status = procfs::process::Process::new(self.id()?)?.status()?;
        Ok(status.vmhwm.context("the process has exited")? * 1024)
    }

    fn id(&self) -> Result<i32> {
        Ok(self.child.id().try_into()?)
    }
}

/// As [`Process::cpu_time`], for any process.
pub fn cpu_time_of(pid: u32) -> Result<Duration> {
    // `/proc/PID/stat` counts in 10 ms ticks, and `schedstat` forgets threads that have ended.
    let clock = ClockId::pid_cpu_clock_id(Pid::from_raw(pid.try_into()?))?;
    Ok(clock.now().context("cannot read the process's CPU clock")?.into())
}

fn cpu_time_of_ended_children() -> Result<Duration> {
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN)?;
    let total = usage.user_time() + usage.system_time();
    Ok(Duration::from_micros(total.num_microseconds().try_into()?))
}

/// Waits until there is something to read; false if the time runs out.
pub fn becomes_readable(file: impl AsFd, timeout: Duration) -> Result<bool> {
    Ok(poll(&mut [PollFd::new(&file, PollFlags::IN)], Some(&timeout.try_into()?))? > 0)
}

impl Drop for Process {
    fn drop(&mut self) {
        // These fail only if it is already gone.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_busy_process_is_told_from_a_sleeping_one() {
        let sleeping = Process::spawn(Command::new("sleep").arg("30")).unwrap();
        let busy = Process::spawn(Command::new("sh").args(["-c", "while :; do :; done"])).unwrap();
        let period = Duration::from_millis(200);
        let busy_rate = busy.cpu_time_per_second(period).unwrap();
        assert!(busy_rate > 10 * sleeping.cpu_time_per_second(period).unwrap());
        assert!(sleeping.cpu_time().unwrap() > Duration::ZERO);
        assert!((64 << 10..64 << 20).contains(&sleeping.peak_memory().unwrap()));
    }
}
