//! Signals by the names that consul-template accepts.

use std::fmt;

use libc::*;

/// A signal's number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Signal(c_int);

/// Of two names for one signal, the first is shown.
const NAMES: [(&str, c_int); 28] = [
    ("SIGABRT", SIGABRT),
    ("SIGALRM", SIGALRM),
    ("SIGBUS", SIGBUS),
    ("SIGCONT", SIGCONT),
    ("SIGFPE", SIGFPE),
    ("SIGHUP", SIGHUP),
    ("SIGILL", SIGILL),
    ("SIGINT", SIGINT),
    ("SIGIO", SIGIO),
    ("SIGIOT", SIGIOT),
    ("SIGKILL", SIGKILL),
    ("SIGNULL", 0),
    ("SIGPIPE", SIGPIPE),
    ("SIGPROF", SIGPROF),
    ("SIGQUIT", SIGQUIT),
    ("SIGSEGV", SIGSEGV),
    ("SIGSTOP", SIGSTOP),
    ("SIGSYS", SIGSYS),
    ("SIGTERM", SIGTERM),
    ("SIGTRAP", SIGTRAP),
    ("SIGTSTP", SIGTSTP),
    ("SIGTTIN", SIGTTIN),
    ("SIGTTOU", SIGTTOU),
    ("SIGUSR1", SIGUSR1),
    ("SIGUSR2", SIGUSR2),
    ("SIGWINCH", SIGWINCH),
    ("SIGXCPU", SIGXCPU),
    ("SIGXFSZ", SIGXFSZ),
];

impl Signal {
    pub const HUP: Self = Self(SIGHUP);
    pub const INT: Self = Self(SIGINT);
    pub const TERM: Self = Self(SIGTERM);

    /// Reads a name in any case. `SIGNULL` is never received, and sending it does nothing.
    pub fn parse(name: &str) -> Option<Self> {
        NAMES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|it| Self(it.1))
    }

    pub(super) fn number(self) -> c_int {
        self.0
    }

    /// Leaves out those that report a fault of the program, which must not run on after one.
    pub(super) fn catchable() -> impl Iterator<Item = Self> {
        let uncaught = [0, SIGKILL, SIGSTOP, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS];
        let is_named = |number: &c_int| NAMES.iter().any(|(_, named)| named == number);
        (0..SIGRTMIN()).filter(is_named).filter(move |it| !uncaught.contains(it)).map(Self)
    }
}

impl fmt::Display for Signal {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(NAMES.iter().find(|(_, number)| *number == self.0).map_or("", |it| it.0))
    }
}

#[cfg(test)]
mod tests {
    use super::Signal;

    #[test]
    fn names_are_consul_templates() {
        assert_eq!(Signal::parse("sigTerm"), Some(Signal::TERM));
        assert_eq!(Signal::parse("SIGIOT").unwrap().to_string(), "SIGABRT");
        for name in ["TERM", "15", "SIGCHLD", "SIGURG"] {
            assert_eq!(Signal::parse(name), None, "{name}");
        }
    }
}
