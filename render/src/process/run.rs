//! Runs a program in a process group of its own, and ends the group if it overstays.

use std::io::{self, PipeReader, Read};
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use parking_lot::Mutex;
use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::{ioctl_fionread, retry_on_intr};
use rustix::process::{Pid, Signal, kill_process_group};

use super::wait;

const MOST_RECORDED: usize = 8 << 10;

/// The groups that are being waited for, or `None` once this process is about to exit.
static RUNNING: Mutex<Option<Vec<Pid>>> = Mutex::new(Some(Vec::new()));

/// Why a program did not succeed. It holds nothing that the program was given or printed.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("could not be run: {0}")]
    Io(#[from] io::Error),
    #[error("ended with {0}")]
    Status(ExitStatus),
    #[error("was killed after {0:?}")]
    TimedOut(Duration),
    #[error("printed more than the limit of {0} bytes")]
    TooMuchOutput(usize),
}

/// Runs `command` to its end.
pub fn run(command: &mut Command, timeout: Duration) -> Result<(), Failure> {
    supervise(command, timeout, 0).map(drop)
}

/// Runs `command` to its end, and returns its stdout, which may be `limit` bytes long.
pub fn capture(command: &mut Command, timeout: Duration, limit: usize) -> Result<Vec<u8>, Failure> {
    supervise(command.stdout(Stdio::piped()), timeout, limit)
}

/// Runs `command` to its end, and returns the start of its stdout and stderr, whatever the outcome.
pub fn record(mut command: Command, timeout: Duration) -> (Result<(), Failure>, Vec<u8>) {
    /// Something that it left behind may hold the pipe open.
    const LAST_WORDS: Duration = Duration::from_millis(500);
    let (pipe, writer) = match io::pipe() {
        Ok(ends) => ends,
        Err(error) => return (Err(error.into()), Vec::new()),
    };
    let recording = Arc::new(Recording { pipe, kept: Mutex::default() });
    let (shared, (alive, ended)) = (recording.clone(), mpsc::channel::<()>());
    let outcome = writer.try_clone().map_err(Failure::from).and_then(|twin| {
        command.stdin(Stdio::null()).stdout(twin).stderr(writer);
        thread::Builder::new().spawn(move || drop((shared.follow(), alive)))?;
        run(&mut command, timeout)
    });
    drop(command);
    let _ = ended.recv_timeout(LAST_WORDS);
    (outcome, recording.so_far())
}

/// Keeps the start of what is written to a pipe.
struct Recording {
    pipe: PipeReader,
    /// Locked while the pipe is read, so that every byte is in the one or the other.
    kept: Mutex<Vec<u8>>,
}

impl Recording {
    /// Keeps the pipe from filling up, until its last writer has gone.
    fn follow(&self) -> io::Result<()> {
        let mut watched = [PollFd::new(&self.pipe, PollFlags::IN)];
        while !watched[0].revents().contains(PollFlags::HUP) {
            retry_on_intr(|| poll(&mut watched, None))?;
            self.take_waiting()?;
        }
        Ok(())
    }

    /// It does not depend on the thread that follows, which a busy machine may not have run.
    fn so_far(&self) -> Vec<u8> {
        let _ = self.take_waiting();
        self.kept.lock().clone()
    }

    fn take_waiting(&self) -> io::Result<()> {
        let mut kept = self.kept.lock();
        let waiting = ioctl_fionread(&self.pipe)?;
        (&self.pipe).take(waiting).read_to_end(&mut kept)?;
        kept.truncate(MOST_RECORDED);
        Ok(())
    }
}

/// Starts `command`, and only reaps it.
pub fn detach(command: &mut Command) -> Result<(), Failure> {
    let mut child = command.process_group(0).spawn()?;
    thread::Builder::new().spawn(move || drop(child.wait()))?;
    Ok(())
}

/// Kills the programs that are being waited for, and lets no more start. After an exit, nothing
/// would enforce their timeouts.
pub fn end_commands() {
    let mut running = RUNNING.lock();
    for group in running.take().unwrap_or_default() {
        let _ = kill_process_group(group, Signal::KILL);
    }
}

fn start(command: &mut Command) -> io::Result<Child> {
    let mut running = RUNNING.lock();
    let running = running.as_mut().ok_or_else(|| io::Error::other("liveconf is stopping"))?;
    command.process_group(0).spawn().inspect(|child| running.push(Pid::from_child(child)))
}

fn supervise(command: &mut Command, timeout: Duration, limit: usize) -> Result<Vec<u8>, Failure> {
    let mut child = start(command)?;
    let output = await_end(&mut child, timeout, limit);
    if output.is_err() {
        // The child is not reaped yet, so its id cannot have passed to a stranger. It may have
        // left the group, hence both.
        let _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
        let _ = child.kill();
    }
    if let Some(running) = RUNNING.lock().as_mut() {
        running.retain(|&group| group != Pid::from_child(&child));
    }
    let status = child.wait()?;
    let output = output?;
    if status.success() { Ok(output) } else { Err(Failure::Status(status)) }
}

/// Waits on a thread, as neither a read nor `waitid` takes a timeout. It leaves the child unreaped.
fn await_end(child: &mut Child, timeout: Duration, limit: usize) -> Result<Vec<u8>, Failure> {
    let (pid, stdout) = (Pid::from_child(child), child.stdout.take());
    let finish = move || {
        let output = stdout.map_or(Ok(Vec::new()), |stdout| read_output(stdout, limit))?;
        wait::until_ended(pid)?;
        Ok(output)
    };
    let (sender, ended) = mpsc::channel();
    thread::Builder::new().spawn(move || drop(sender.send(finish())))?;
    ended.recv_timeout(timeout).unwrap_or(Err(Failure::TimedOut(timeout)))
}

fn read_output(stdout: ChildStdout, limit: usize) -> Result<Vec<u8>, Failure> {
    let mut output = Vec::new();
    stdout.take(limit as u64 + 1).read_to_end(&mut output)?;
    if output.len() > limit { Err(Failure::TooMuchOutput(limit)) } else { Ok(output) }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PATIENCE: Duration = Duration::from_secs(30);

    fn shell(line: &str) -> Command {
        let mut command = Command::new("sh");
        command.args(["-c", line]);
        command
    }

    #[test]
    fn a_timeout_ends_the_whole_group() {
        let (mut reader, writer) = io::pipe().unwrap();
        let line = "trap '' TERM; sleep 60 && echo survived & wait";
        let outcome = run(shell(line).stdout(writer), Duration::from_millis(200));
        assert_eq!(outcome.unwrap_err().to_string(), "was killed after 200ms");
        // The pipe closes when the last process that holds it is gone.
        let mut printed = String::new();
        reader.read_to_string(&mut printed).unwrap();
        assert_eq!(printed, "");
    }

    #[test]
    fn output_that_is_held_open_times_out() {
        let outcome = capture(&mut shell("sleep 60 &"), Duration::from_millis(200), 10);
        assert!(matches!(outcome, Err(Failure::TimedOut(_))), "{outcome:?}");
    }

    #[test]
    fn output_is_bounded() {
        assert_eq!(capture(&mut shell("printf 1234"), PATIENCE, 4).unwrap(), b"1234");
        let outcome = capture(&mut Command::new("yes"), PATIENCE, 4);
        assert!(matches!(outcome, Err(Failure::TooMuchOutput(4))), "{outcome:?}");
    }

    #[test]
    fn a_recording_has_the_first_8_kib() {
        for (printed, kept) in [(8191, 8191), (8192, 8192), (8193, 8192), (10_000_000, 8192)] {
            let (outcome, output) = record(shell(&format!("yes | head -c {printed}")), PATIENCE);
            assert_eq!((outcome.is_ok(), &output[..]), (true, &b"y\n".repeat(4096)[..kept]));
        }
    }

    #[test]
    fn a_recording_does_not_wait_for_what_the_program_left_behind() {
        let folder = tempfile::tempdir().unwrap();
        let mut command = shell("printf last; while test -d $D; do sleep 0.02; done &");
        command.env("D", folder.path());
        assert_eq!(record(command, PATIENCE).1, b"last");
    }

    #[test]
    fn a_recording_has_what_its_thread_has_yet_to_read() {
        let (pipe, writer) = io::pipe().unwrap();
        run(shell("printf last").stdout(writer.try_clone().unwrap()), PATIENCE).unwrap();
        assert_eq!(Recording { pipe, kept: Mutex::default() }.so_far(), b"last");
    }

    #[test]
    fn a_failure_gives_the_status() {
        let failure = run(&mut shell("exit 3"), PATIENCE).unwrap_err();
        assert_eq!(failure.to_string(), "ended with exit status: 3");
    }
}
