//! The signals that this process receives.

#![allow(unsafe_code, reason = "no safe wrapper reads dispositions or a signal's sender")]

use std::{io, mem, ptr, thread};

use crossbeam_channel::Receiver;
use libc::c_int;
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;

use super::Signal;

/// Catches every signal that has a name and can be caught safely. Call it before starting threads,
/// since they inherit the mask that it clears.
pub fn listen() -> io::Result<Receiver<Signal>> {
    let mut caught = SignalsInfo::<WithRawSiginfo>::new(Signal::catchable().map(Signal::number))?;
    forget_inherited_handling();
    let (sender, receiver) = crossbeam_channel::unbounded();
    thread::Builder::new().name("signals".into()).spawn(move || {
        for info in caught.forever().filter(|info| !is_side_effect(info)) {
            let signal = Signal::catchable().find(|signal| signal.number() == info.si_signo);
            let _ = signal.map(|signal| sender.send(signal));
        }
    })?;
    Ok(receiver)
}

/// Whether the signal only tells of something that this process did, such as a write to a closed
/// socket. The child must not get those.
fn is_side_effect(info: &libc::siginfo_t) -> bool {
    let own_doing = [libc::SIGPIPE, libc::SIGXFSZ, libc::SIGXCPU, libc::SIGTTIN, libc::SIGTTOU];
    // SAFETY: a code of zero or less means that a process sent it, so the sender is filled in.
    let from_another = info.si_code <= 0 && unsafe { info.si_pid() } as u32 != std::process::id();
    own_doing.contains(&info.si_signo) && !from_another
}

/// Blocked and ignored signals pass through `exec` to every child, and an ignored `SIGCHLD` loses
/// exit codes. A handler does not pass, so one that does nothing takes the place of "ignore".
pub(super) fn forget_inherited_handling() {
    extern "C" fn nothing(_: c_int) {}
    for number in 1..=libc::SIGRTMAX() {
        // SAFETY: zeroes are a valid `sigaction`, and the handler does nothing.
        unsafe {
            let mut action: libc::sigaction = mem::zeroed();
            libc::sigaction(number, ptr::null(), &mut action);
            if action.sa_sigaction == libc::SIG_IGN {
                action.sa_sigaction = nothing as extern "C" fn(c_int) as usize;
                action.sa_flags = libc::SA_RESTART;
                libc::sigaction(number, &action, ptr::null_mut());
            }
        }
    }
    Mask::of(&[]).apply(libc::SIG_SETMASK);
}

/// A set of signals to block.
pub(super) struct Mask(libc::sigset_t);

impl Mask {
    pub fn of(numbers: &[c_int]) -> Self {
        // SAFETY: the set is initialised by `sigemptyset`, and a bad number is only refused.
        unsafe {
            let mut set = mem::zeroed();
            libc::sigemptyset(&mut set);
            for &number in numbers {
                libc::sigaddset(&mut set, number);
            }
            Self(set)
        }
    }

    /// Runs `work` with these signals blocked on this thread.
    pub fn while_blocked<T>(&self, work: impl FnOnce() -> T) -> T {
        let before = self.apply(libc::SIG_BLOCK);
        let outcome = work();
        before.apply(libc::SIG_SETMASK);
        outcome
    }

    /// Waits for one of these signals, which must be blocked.
    pub fn next(&self) -> Option<libc::siginfo_t> {
        // SAFETY: zeroes are a valid `siginfo_t`, and both pointers are live.
        unsafe {
            let mut info = mem::zeroed();
            (libc::sigwaitinfo(&self.0, &mut info) > 0).then_some(info)
        }
    }

    /// Changes this thread's mask, and returns what it was.
    fn apply(&self, how: c_int) -> Self {
        let mut before = Self::of(&[]);
        // SAFETY: both sets are initialised.
        unsafe { libc::pthread_sigmask(how, &self.0, &mut before.0) };
        before
    }
}
