//! Waiting for a child that leads a process group, and lending it the terminal meanwhile.
//!
//! A group in the background is stopped when it reads the terminal. It gets the terminal only
//! then, so with every other child Ctrl-C still reaches us.

use std::fs::File;
use std::time::Duration;
use std::{io, thread};

use rustix::io::retry_on_intr;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, getpgrp, kill_process_group, waitid};
use rustix::termios::{tcgetpgrp, tcsetpgrp};

use super::signals::Mask;

/// How often a child tries again for a terminal that is not ours to lend.
const RETRY: Duration = Duration::from_millis(250);

/// Blocks until the child has ended. It is left unreaped, so its id cannot pass to a stranger.
pub fn until_ended(child: Pid) -> io::Result<()> {
    let wait = |options| retry_on_intr(|| waitid(WaitId::Pid(child), options));
    let mut loan = None;
    loop {
        let status = wait(WaitIdOptions::EXITED | WaitIdOptions::STOPPED | WaitIdOptions::NOWAIT)?;
        let Some(signal) = status.and_then(|status| status.stopping_signal()) else {
            return Ok(());
        };
        // Takes the report, which would otherwise come again.
        let _ = wait(WaitIdOptions::STOPPED | WaitIdOptions::NOHANG);
        let resume = match signal {
            libc::SIGTTIN | libc::SIGTTOU => {
                loan = loan.or_else(|| Loan::open(child));
                loan.as_ref().map(Loan::grant).is_some()
            }
            // After Ctrl-Z, no shell would take the terminal from the stopped child.
            libc::SIGTSTP => loan.is_some(),
            _ => false,
        };
        if resume {
            let _ = kill_process_group(child, Signal::CONT);
        }
    }
}

/// Our terminal, which comes back when this is dropped.
struct Loan {
    terminal: File,
    borrower: Pid,
}

impl Loan {
    fn open(borrower: Pid) -> Option<Self> {
        Some(Self { terminal: File::open("/dev/tty").ok()?, borrower })
    }

    fn grant(&self) {
        if !self.pass(getpgrp(), self.borrower) {
            thread::sleep(RETRY);
        }
    }

    fn pass(&self, from: Pid, to: Pid) -> bool {
        // From the background, the call is refused unless this signal is blocked.
        let pass = || tcsetpgrp(&self.terminal, to).is_ok();
        tcgetpgrp(&self.terminal) == Ok(from) && Mask::of(&[libc::SIGTTOU]).while_blocked(pass)
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        self.pass(self.borrower, getpgrp());
    }
}
