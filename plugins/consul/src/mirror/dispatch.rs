//! Starting requests.

use std::collections::VecDeque;
use std::time::Duration;

use futures_util::FutureExt;
use tokio::time::Instant;

use super::Mirror;
use super::feed::{Doubt, Feed, FeedId, Role, Tick, Urgency, Watch};
use crate::api::{Answer, Ask, Failure, KEYS_PER_TRANSACTION, Known};
use crate::query::What;

/// How far down the queue keys are sought for a transaction.
const LOOK_AHEAD: usize = 512;
/// Fewer keys than this are read one by one.
const SMALLEST_TRANSACTION: usize = 8;

/// The feeds that wait for a read that does not block.
#[derive(Default)]
pub struct Reads {
    /// By urgency. An entry counts only while its feed says that it is queued.
    queues: [VecDeque<FeedId>; 2],
    in_flight: [usize; 2],
    /// The agent, or a proxy before it, does not allow transactions.
    pub no_transactions: bool,
    pub throttled_until: Option<Instant>,
}

/// The circumstances in which a request for a feed began.
#[derive(Clone, Copy)]
pub struct Ticket {
    pub feed: FeedId,
    pub started: Tick,
    /// The highest index that the feed's family had shown.
    pub floor: u64,
}

pub enum Landing {
    Read(Urgency, Ticket, Result<Answer, Failure>),
    Keys(Urgency, Vec<Ticket>, Result<Vec<Option<Answer>>, Failure>),
    /// With whether its whole wait passed.
    Watch(Ticket, bool, Result<Answer, Failure>),
}

impl Reads {
    pub fn end(&mut self, urgency: Urgency) {
        self.in_flight[urgency as usize] -= 1;
    }
}

impl Mirror {
    pub(super) fn request_read(&mut self, id: FeedId, urgency: Urgency) {
        let Some(feed) = self.feeds.get_mut(&id) else { return };
        if feed.queued < Some(urgency) {
            feed.queued = Some(urgency);
            // One that is being read is queued when that ends.
            if !feed.is_reading {
                self.reads.queues[urgency as usize].push_back(id);
            }
        }
    }

    /// Notes that a feed's read is over, and queues the next if one was requested meanwhile.
    pub(super) fn end_read(&mut self, id: FeedId) {
        let Some(feed) = self.feeds.get_mut(&id) else { return };
        feed.is_reading = false;
        if let Some(urgency) = feed.queued {
            self.reads.queues[urgency as usize].push_back(id);
        }
    }

    /// Takes a feed's next step: a watch if it can, or else a read.
    pub(super) fn resume(&mut self, id: FeedId) {
        self.set_alarm(id, None);
        let Some(feed) = self.feeds.get(&id) else { return };
        match feed.cursor.index() {
            Some(_) if feed.watch.is_some() => {}
            Some(index) if feed.is_seated && self.outage.is_none() => self.start_watch(id, index),
            _ if feed.is_seated && !feed.is_failing() => self.request_read(id, Urgency::Now),
            _ if feed.is_seated || feed.role == Role::Data => self.request_read(id, Urgency::Later),
            _ => {}
        }
    }

    fn start_watch(&mut self, id: FeedId, index: u64) {
        let wait = self.wait_of(&self.feeds[&id]);
        let (ticket, ask) = self.prepare(id, Some((index, wait)));
        if let Some(feed) = self.feeds.get_mut(&id) {
            feed.watch = Some(Watch { started: ticket.started, index });
        }
        let (api, end) = (self.api.clone(), Instant::now() + wait);
        let flight = async move {
            let result = api.read(ask).await;
            Landing::Watch(ticket, Instant::now() >= end, result)
        };
        self.flights.push(flight.boxed());
    }

    pub(super) fn dispatch_reads(&mut self) {
        let readers = match &self.outage {
            _ if self.reads.throttled_until.is_some() => 0,
            Some(outage) => usize::from(outage.quiet_until.is_none()),
            None => self.api.settings.readers(),
        };
        for (urgency, share) in [(Urgency::Now, readers), (Urgency::Later, readers.div_ceil(2))] {
            while self.reads.in_flight.iter().sum::<usize>() < readers
                && self.reads.in_flight[urgency as usize] < share
                && let Some(id) = self.reads.queues[urgency as usize].pop_front()
            {
                if self.feeds.get(&id).is_some_and(|feed| awaits_read(feed, urgency)) {
                    let ids = self.gather(id, urgency);
                    self.start_read(&ids, urgency);
                }
            }
        }
    }

    /// The feed, and any queued keys that can be read together with it.
    fn gather(&self, id: FeedId, urgency: Urgency) -> Vec<FeedId> {
        let (first, mut ids) = (&self.feeds[&id], vec![id]);
        if self.reads.no_transactions || !first.suits_transaction() {
            return ids;
        }
        for other in self.reads.queues[urgency as usize].iter().take(LOOK_AHEAD) {
            let fits = self.feeds.get(other).is_some_and(|feed| {
                awaits_read(feed, urgency)
                    && feed.suits_transaction()
                    && feed.query.scope == first.query.scope
            });
            if fits && !ids.contains(other) {
                ids.push(*other);
            }
            if ids.len() == KEYS_PER_TRANSACTION {
                break;
            }
        }
        if ids.len() < SMALLEST_TRANSACTION { vec![id] } else { ids }
    }

    fn start_read(&mut self, ids: &[FeedId], urgency: Urgency) {
        self.reads.in_flight[urgency as usize] += 1;
        for id in ids {
            if let Some(feed) = self.feeds.get_mut(id) {
                (feed.queued, feed.is_reading, feed.is_behind) = (None, true, false);
            }
        }
        let api = self.api.clone();
        if let [id] = ids {
            let (ticket, ask) = self.prepare(*id, None);
            let flight = async move { Landing::Read(urgency, ticket, api.read(ask).await) };
            return self.flights.push(flight.boxed());
        }
        let tickets = ids.iter().map(|&id| self.ticket(id)).collect();
        let queries: Vec<_> = ids.iter().map(|id| self.feeds[id].query.clone()).collect();
        let flight = async move {
            let keys = queries.iter().filter_map(|query| match &query.what {
                What::Key(key) => Some(key.as_str()),
                _ => None,
            });
            let keys: Vec<_> = keys.collect();
            Landing::Keys(urgency, tickets, api.read_keys(&queries[0].scope, &keys).await)
        };
        self.flights.push(flight.boxed());
    }

    fn ticket(&mut self, id: FeedId) -> Ticket {
        let query = self.feeds[&id].query.clone();
        Ticket { feed: id, started: self.tick(), floor: self.history(&query).highest }
    }

    fn prepare(&mut self, id: FeedId, block: Option<(u64, Duration)>) -> (Ticket, Ask) {
        let ticket = self.ticket(id);
        let feed = &self.feeds[&id];
        let is_doubted = feed.doubt == Some(Doubt::StateLost) && feed.query.what.lists_servers();
        let known = Known {
            doubted: is_doubted.then(|| feed.holdings.names().map(String::from).collect()),
            index: feed.index,
            floor: ticket.floor,
            interrupted: feed.answered.is_some_and(|answered| answered < self.interrupted),
            last_interruption: self.interrupted,
            sample: feed.holdings.names().next().filter(|_| feed.doubt.is_none()).map(String::from),
        };
        let query = feed.query.clone();
        let mut ask = Ask { query, block, max_size: None, max_names_size: None, known };
        if feed.role == Role::Share {
            self.bound_share(feed, &mut ask);
        }
        (ticket, ask)
    }
}

fn awaits_read(feed: &Feed, urgency: Urgency) -> bool {
    feed.queued == Some(urgency) && !feed.is_reading
}
