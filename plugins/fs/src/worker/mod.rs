//! The worker thread: it sleeps until something happens, then runs one round.
//!
//! A round finds the files that were signalled (`scan`) and reads them (`visit`), deletes what has stayed away (`deletes`), and
//! commits the result (`publish`).

mod deletes;
mod doubts;
mod failures;
mod publish;
mod scan;
mod visit;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use crossbeam_channel::Receiver;
use doubts::Doubts;
use failures::Failures;
use liveconf_core::backend::{Host, Level};
use publish::Outbox;
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use crate::catalog::Catalog;
use crate::place::Place;
use crate::read::{self, Evidence, Stamp};
use crate::reports::Reports;
use crate::settings::{GRACE, RETRY, Settings};
use crate::timers::Timers;
use crate::tree::{Notifier, Signal, Tree};
use crate::wanted::Wanted;
use crate::{Command, Control};

pub struct Worker {
    settings: Settings,
    host: Host,
    control: Arc<Control>,
    wanted: Wanted,
    tree: Tree,
    catalog: Catalog,
    reports: Reports,
    doubts: Doubts,
    outbox: Outbox,

    /// What the next round must look at.
    signals: BTreeMap<Place, Signal>,
    /// Where writes were seen since the round began, which spoils what it has read there.
    spoiled: BTreeSet<Place>,
    /// Files that are being written.
    waiting: BTreeMap<Place, Wait>,
    /// Places that cannot be read. What they last held stays in the store.
    failures: Failures,

    /// When to look again at a file that is being written, or a place that is failing.
    revisits: Timers,
    /// When to correct the line numbers of documents that an edit above them has moved.
    renumbering: Timers,
    /// When a file's departed keys are due to be deleted.
    expiries: Timers,
    /// Files whose deletes are held until something else changes.
    parked: BTreeSet<Place>,
    last_removal: Option<Instant>,
    last_poll: Instant,
    next_poll: Option<Instant>,
}

struct Wait {
    since: Instant,
    evidence: Evidence,
    /// What the file was like at the last look.
    stamp: Option<Stamp>,
}

impl Worker {
    pub fn new(mut settings: Settings, host: Host, control: Arc<Control>) -> Self {
        // Closing an inotify instance takes the kernel some 10 ms, far more than a small load.
        let notified = settings.poll.is_none() && !settings.once;
        let notifier = if notified { Notifier::start() } else { Notifier::default() };
        // Notification covers only the writes that this machine makes.
        if notified && std::fs::File::open(&settings.absolute_root).is_ok_and(read::is_remote) {
            let root = settings.shown_root.display();
            host.log(
                Level::Info,
                format_args!("{root} is on a network file system, so it is polled too"),
            );
            settings.poll = Some(RETRY);
        }
        Self {
            tree: Tree::new(settings.absolute_root.clone(), notifier),
            settings,
            host,
            control,
            wanted: Wanted::default(),
            catalog: Catalog::default(),
            reports: Reports::default(),
            doubts: Doubts::default(),
            outbox: Outbox::default(),
            signals: BTreeMap::new(),
            spoiled: BTreeSet::new(),
            waiting: BTreeMap::new(),
            failures: Failures::default(),
            revisits: Timers::default(),
            renumbering: Timers::default(),
            expiries: Timers::default(),
            parked: BTreeSet::new(),
            last_removal: None,
            last_poll: Instant::now(),
            next_poll: None,
        }
    }

    pub fn run(mut self, commands: &Receiver<Command>) {
        loop {
            self.sleep();
            commands.try_iter().for_each(|command| self.obey(command));
            // However long the round takes, it knows only what had happened by now.
            let began = Instant::now();
            self.collect_events();
            self.collect_timers(began);
            self.scan();
            if self.is_stopping() {
                return;
            }
            self.delete_departed(began);
            self.publish(began);
            self.plan_polling();
        }
    }

    fn is_stopping(&self) -> bool {
        self.control.stopping.load(Ordering::Relaxed)
    }

    fn sleep(&self) {
        let timers = [&self.revisits, &self.renumbering, &self.expiries, &self.reports.delayed];
        let deadlines =
            timers.map(Timers::next).into_iter().chain([self.next_poll, self.outbox.deadline()]);
        let timeout = if self.signals.is_empty() {
            deadlines.flatten().min().map(|due| due.saturating_duration_since(Instant::now()))
        } else {
            Some(Duration::ZERO)
        };
        let sources = std::iter::once(&self.control.wake).chain(self.tree.notifier.descriptor());
        let mut sources: Vec<_> =
            sources.map(|source| PollFd::new(source, PollFlags::IN)).collect();
        // An interrupted sleep only makes for an early round.
        let _ = poll(&mut sources, timeout.and_then(|left| Timespec::try_from(left).ok()).as_ref());
        if !sources[0].revents().is_empty() {
            let _ = rustix::io::read(&self.control.wake, &mut [0; 8]);
        }
    }

    fn obey(&mut self, command: Command) {
        match command {
            Command::Subscribe(subscriptions) => {
                self.outbox.begin_load(&subscriptions);
                subscriptions.into_iter().for_each(|subscription| self.wanted.add(subscription));
                self.read_again(&Place::default());
            }
            Command::Unsubscribe(id) => {
                self.wanted.remove(id);
                // Their faults may be about kinds that nobody wants now.
                self.reports.places().iter().for_each(|place| self.read_again(place));
            }
        }
    }

    fn read_again(&mut self, place: &Place) {
        self.catalog.forget(place);
        self.look_at(place.clone());
    }

    fn look_at(&mut self, place: Place) {
        self.signals.entry(place).or_insert(Signal::Unknown);
    }

    fn collect_events(&mut self) {
        let overflowed = self.tree.notifier.drain(|place, signal| {
            if signal == Signal::Written {
                self.spoiled.insert(place.clone());
            }
            let known = self.signals.entry(place).or_insert(signal);
            if signal != Signal::Unknown {
                *known = signal;
            }
        });
        if overflowed {
            self.host.log(Level::Info, "file events came too fast to keep; scanning everything");
            self.spoiled.insert(Place::default());
            self.forget_events();
        }
    }

    /// With events lost, nothing that was known about writers still holds.
    fn forget_events(&mut self) {
        let evidence = self.scan_evidence();
        self.waiting.values_mut().for_each(|wait| wait.evidence = evidence);
        self.signals = [(Place::default(), Signal::Unknown)].into();
    }

    fn scan_evidence(&self) -> Evidence {
        if self.settings.poll.is_some() { Evidence::Polled } else { Evidence::Found }
    }

    fn collect_timers(&mut self, now: Instant) {
        for place in self.renumbering.take_due(now) {
            self.catalog.forget_shifted(&place);
            self.look_at(place);
        }
        self.revisits.take_due(now).into_iter().for_each(|place| self.look_at(place));
        // When polling, only another look tells that what was missing has not come back.
        let is_due = |poll: Instant| poll <= now || self.has_grace_ended(self.last_poll, now);
        if self.next_poll.is_some_and(is_due) {
            (self.last_poll, self.next_poll) = (now, None);
            self.look_at(Place::default());
        }
    }

    /// Whether a delete or a delayed fault has come due between two times.
    fn has_grace_ended(&self, from: Instant, to: Instant) -> bool {
        let departed = |place| self.catalog.next_departure(place, from - GRACE);
        let deletes = self.expiries.places().filter_map(departed).map(|since| since + GRACE);
        deletes.chain(self.reports.delayed.next()).any(|due| due <= to)
    }

    fn plan_polling(&mut self) {
        if let Some(error) = self.tree.notifier.failure.take() {
            let root = self.settings.shown_root.display();
            let message = format_args!(
                "no more file watches are to be had ({error}), so {root} is polled every \
                 {RETRY:?}; raise fs.inotify.max_user_watches and max_user_instances"
            );
            self.host.log(Level::Warn, message);
            self.settings.poll.get_or_insert(RETRY);
            self.forget_events();
        }
        if let Some(interval) = self.settings.poll {
            self.next_poll.get_or_insert_with(|| Instant::now() + interval);
        }
    }
}
