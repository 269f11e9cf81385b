//! The duty of process 1 in a container: reaping orphans.

#![allow(unsafe_code, reason = "`fork` and its companions have no safe wrapper")]

use std::io;

use libc::pid_t;

use super::signals::Mask;

/// As process 1, forks and returns in the child. The parent stays behind to forward signals and
/// reap, so it can never take an exit code that other code waits for. Call it before starting
/// threads.
pub fn adopt_orphans() {
    if std::process::id() != 1 {
        return;
    }
    // Blocked before the fork, so that none is lost.
    let all = Mask::of(&Vec::from_iter(1..=libc::SIGRTMAX()));
    all.while_blocked(|| {
        // SAFETY: this is the only thread, so the child has all of the process's state. An
        // inherited "ignore" would discard the child's exit code.
        let forked = unsafe {
            libc::signal(libc::SIGCHLD, libc::SIG_DFL);
            libc::fork()
        };
        match forked {
            0 => {}
            -1 => {
                let error = io::Error::last_os_error();
                let problem = format!("orphans will not be reaped: cannot fork: {error}");
                crate::logging::announce(log::Level::Warn, &problem);
            }
            program => std::process::exit(stand_in_for(program, &all)),
        }
    });
}

/// Returns the exit code of `program`.
fn stand_in_for(program: pid_t, signals: &Mask) -> i32 {
    loop {
        let Some(info) = signals.next() else { continue };
        // The terminal signals the whole group, except for a hang-up.
        let has_it = info.si_code == libc::SI_KERNEL && info.si_signo != libc::SIGHUP;
        if info.si_signo == libc::SIGCHLD {
            if let Some(code) = reap(program) {
                return code;
            }
        } else if !has_it {
            // SAFETY: it takes only numbers.
            unsafe { libc::kill(program, info.si_signo) };
        }
    }
}

/// Reaps all that have ended, and returns the exit code of `program` if it is among them.
fn reap(program: pid_t) -> Option<i32> {
    let mut status = 0;
    loop {
        // SAFETY: `status` is live.
        match unsafe { libc::waitpid(-1, &mut status, libc::WNOHANG) } {
            ..=0 => return None,
            pid if pid != program => {}
            _ if libc::WIFEXITED(status) => return Some(libc::WEXITSTATUS(status)),
            _ => return Some(128 + libc::WTERMSIG(status)),
        }
    }
}
