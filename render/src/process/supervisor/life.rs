//! Splay, reload and the kill sequence, for one child.

use std::time::Instant;

use crossbeam_channel::{Receiver, at, never, select_biased};

use super::{Child, ChildReads, ChildSettings, Request};

pub(super) struct Outcome {
    pub code: u8,
    /// Whether it was ended only to be started again.
    pub restart: bool,
}

/// Serves requests until the child and its whole group have ended.
pub(super) fn follow(
    child: Child,
    settings: &ChildSettings,
    reads: &ChildReads,
    inbox: &Receiver<Request>,
) -> Outcome {
    let mut life =
        Life { child, settings, reads, plan: None, phase: Phase::Running, is_dismissed: false };
    life.serve(inbox);
    let (sent, deadline) = match life.phase {
        Phase::Ending(deadline) => (settings.kill_signal, deadline),
        Phase::Killed => (None, Some(Instant::now())),
        _ => (None, Instant::now().checked_add(settings.kill_timeout)),
    };
    let restart = life.plan == Some(Plan::Restart) && life.phase.is_ending();
    let was_asked = life.is_dismissed || life.phase.is_ending();
    Outcome { code: life.child.finish(was_asked, sent, deadline), restart }
}

/// What is to become of the child. Of two plans, the later in this list holds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Plan {
    Reload,
    Restart,
    End,
}

/// How far the plan has got. A time of `None` is too far away to come.
#[derive(Clone, Copy)]
enum Phase {
    Running,
    Splay(Option<Instant>),
    Ending(Option<Instant>),
    Killed,
}

impl Phase {
    fn is_ending(self) -> bool {
        matches!(self, Self::Ending(_) | Self::Killed)
    }
}

struct Life<'a> {
    child: Child,
    settings: &'a ChildSettings,
    reads: &'a ChildReads,
    plan: Option<Plan>,
    phase: Phase,
    /// Whether a signal to end has come for it.
    is_dismissed: bool,
}

impl Life<'_> {
    fn serve(&mut self, inbox: &Receiver<Request>) {
        loop {
            let timer = match self.phase {
                Phase::Splay(Some(due)) | Phase::Ending(Some(due)) => at(due),
                _ => never(),
            };
            select_biased! {
                recv(self.child.ended) -> _ => return,
                recv(inbox) -> request => self.take(request.unwrap_or(Request::Stop)),
                recv(timer) -> _ => self.advance(),
            }
        }
    }

    fn take(&mut self, request: Request) {
        let ChildSettings { reload_signal, kill_signal, .. } = *self.settings;
        self.is_dismissed |= matches!(request, Request::Signal(it) if self.settings.ends_child(it));
        match request {
            Request::FilesChanged => match reload_signal {
                None => self.intend(Plan::Restart),
                Some(Some(_)) => self.intend(Plan::Reload),
                Some(None) => {}
            },
            Request::Signal(it) if reload_signal == Some(Some(it)) => self.intend(Plan::Reload),
            Request::Signal(it) if kill_signal == Some(it) => self.intend(Plan::End),
            Request::Signal(signal) => {
                // Or an order to stop that came during a restart would be lost with the old child.
                if self.phase.is_ending() && self.settings.ends_child(signal) {
                    self.plan = Some(Plan::End);
                }
                self.child.signal(signal);
            }
            Request::Stop => {
                self.plan = Some(Plan::End);
                if !self.phase.is_ending() {
                    self.advance();
                }
            }
        }
    }

    /// Requests that come during a splay or a kill sequence merge with it.
    fn intend(&mut self, plan: Plan) {
        self.plan = self.plan.max(Some(plan));
        if let Phase::Running = self.phase {
            let splay = self.settings.splay.mul_f64(fastrand::f64());
            self.phase = Phase::Splay(Instant::now().checked_add(splay));
        }
    }

    fn advance(&mut self) {
        let ChildSettings { reload_signal, kill_signal, kill_timeout, .. } = *self.settings;
        if self.phase.is_ending() {
            log::warn!(target: "child", "still running after {kill_timeout:?}; killing it");
            self.child.kill();
            self.phase = Phase::Killed;
        } else if self.plan == Some(Plan::Reload) {
            if let Some(Some(signal)) = reload_signal {
                self.reads.begin(|| self.child.signal(signal));
            }
            (self.plan, self.phase) = (None, Phase::Running);
        } else {
            if let Some(signal) = kill_signal {
                self.child.signal(signal);
                self.child.wake();
            }
            self.phase = Phase::Ending(Instant::now().checked_add(kill_timeout));
        }
    }
}
