//! The thread that keeps one session, and gives each seat its turn when something is due.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Select};
use foldhash::HashMap;
use liveconf_core::{Error, Snapshot, Store, SubscriptionId, Watcher};
use log::{debug, info, warn};

use super::consul::{self, Lock, Session};
use super::seat::Seat;
use super::{Plan, Post};
use crate::backoff::backoff;

/// A session is renewed this many times in each TTL.
const RENEWALS: u32 = 3;

pub struct Elections {
    store: Arc<Store>,
    post: Arc<Post>,
    ttl: Duration,
    watcher: Watcher,
    snapshot: Snapshot,
    seats: Vec<(SubscriptionId, Seat)>,
    by_subscription: HashMap<SubscriptionId, usize>,
    /// Where the next search for a due seat starts, so that a busy one starves no other.
    turn: usize,
    session: Option<Session>,
    /// One that has failed. It may still hold keys, with data that has stopped.
    abandoned: Option<Session>,
    /// When the session is next renewed, or created.
    session_due: Instant,
    /// How many sessions in a row have not lasted until their first renewal.
    failures: u32,
    /// How many knocks in a row the runner has not answered.
    unanswered: u32,
}

impl Elections {
    pub fn new(plan: &Plan, store: Arc<Store>, post: Arc<Post>) -> Result<Self, Error> {
        let (snapshot, watcher) = store.watch();
        let keys =
            store.subscribe_all(plan.seats.iter().map(|seat| consul::selector(&seat.key)))?;
        let seats = plan.seats.iter().enumerate().map(|(id, it)| Seat::new(id, it, post.clone()));
        Ok(Self {
            by_subscription: keys.iter().copied().zip(0..).collect(),
            seats: keys.into_iter().zip(seats).collect(),
            store,
            post,
            // Consul allows no more than a day.
            ttl: plan.ttl.min(Duration::from_hours(24)),
            watcher,
            snapshot,
            turn: 0,
            session: None,
            abandoned: None,
            session_due: Instant::now(),
            failures: 0,
            unanswered: 0,
        })
    }

    pub fn subscriptions(&self) -> Vec<SubscriptionId> {
        self.seats.iter().map(|(subscription, _)| *subscription).collect()
    }

    /// Each round makes few calls, so that neither a stop nor a renewal waits for many seats.
    pub fn run(mut self, stop: &Receiver<()>) {
        while stop.is_empty() {
            let now = Instant::now();
            self.take_news(now);
            let next = self.next_seat();
            let outcome = match (next, &self.session) {
                _ if self.session_due <= now => self.keep_session(now),
                (Some((due, id)), Some(session)) if due <= now => {
                    self.turn = id + 1;
                    let (subscription, seat) = &mut self.seats[id];
                    seat.act(&Lock::of(self.snapshot.subscription(*subscription)), session, now)
                }
                _ => {
                    let mut select = Select::new();
                    for bell in [stop, self.watcher.ready(), self.post.publications.bell()] {
                        select.recv(bell);
                    }
                    let due = next.map_or(self.session_due, |(due, _)| due.min(self.session_due));
                    let _ = select.ready_deadline(due);
                    Ok(())
                }
            };
            if let Err(cause) = outcome {
                self.lose_session(&cause);
            }
        }
        if let Some(Err(cause)) = self.session.or(self.abandoned).map(|it| it.destroy()) {
            debug!(target: "dedup", "the session is left to expire: {cause}");
        }
        self.seats.iter().for_each(|(subscription, _)| self.store.unsubscribe(*subscription));
    }

    fn take_news(&mut self, now: Instant) {
        if let Some(update) = self.watcher.try_recv_all() {
            self.snapshot = update.snapshot().clone();
            let troubled =
                update.health_changed().then(|| update.subscriptions_with_changed_faults());
            for subscription in update.changed_subscriptions().chain(troubled.unwrap_or_default()) {
                if let Some(&id) = self.by_subscription.get(&subscription) {
                    self.seats[id].1.note_key_changed(now);
                }
            }
        }
        for (id, publication) in self.post.publications.take() {
            self.seats[id].1.offer(publication, now);
        }
    }

    /// The first seat in turn that is due, or else the one that will be due soonest.
    fn next_seat(&self) -> Option<(Instant, usize)> {
        self.session.as_ref()?;
        let now = Instant::now();
        let ids = (self.turn..self.seats.len()).chain(0..self.turn);
        let dues = ids.filter_map(|id| Some((self.seats[id].1.due()?, id)));
        dues.min_by_key(|(due, _)| now.max(*due))
    }

    fn keep_session(&mut self, now: Instant) -> Result<(), String> {
        self.session_due = now + self.ttl / RENEWALS;
        if let Some(abandoned) = &self.abandoned {
            abandoned.destroy()?;
            self.abandoned = None;
        }
        // This thread alone could hold the seats for ever, while nothing is published.
        self.unanswered = if self.post.roles.knock() { 0 } else { self.unanswered + 1 };
        if self.unanswered >= RENEWALS {
            return Err("rendering is stuck".into());
        }
        if let Some(session) = &self.session {
            session.renew()?;
            if std::mem::take(&mut self.failures) > 1 {
                info!(target: "dedup", "de-duplication works again");
            }
        } else {
            self.session = Some(Session::create(self.store.clone(), self.ttl)?);
            self.seats.iter_mut().for_each(|(_, seat)| seat.start(now));
        }
        Ok(())
    }

    fn lose_session(&mut self, cause: &str) {
        self.abandoned = self.session.take().or(self.abandoned.take());
        self.failures = self.failures.saturating_add(1);
        if self.failures == 1 {
            // Most often it has only expired, and a new one spares everyone their own queries.
            debug!(target: "dedup", "making a new session: {cause}");
            self.session_due = Instant::now();
        } else {
            if self.failures == 2 {
                warn!(target: "dedup", "using own queries, as no session can be held: {cause}");
            }
            self.seats.iter_mut().for_each(|(_, seat)| seat.withdraw());
            // While it may hold keys, followers depend on the next try.
            let longest =
                if self.abandoned.is_some() { self.ttl / RENEWALS } else { Duration::MAX };
            self.session_due = Instant::now() + backoff(self.failures - 1).min(longest);
        }
    }
}
