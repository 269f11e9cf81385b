//! The state of one query.

use std::sync::Arc;

use liveconf_core::SubscriptionId;
use liveconf_plugin_support::Backoff;
use liveconf_plugin_support::blocking::{Cursor, Pace};
use tokio::time::Instant;

use crate::items::Holdings;
use crate::query::{Query, What};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FeedId(pub u64);

/// Orders events, to tell whether a request began before something else happened.
pub type Tick = u64;

/// Why a query is asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// Subscriptions want its result.
    Data,
    /// It is a prefix read that serves key queries, its riders.
    Share,
    /// Its waking says that queries with no watch must be read again.
    Signal,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Urgency {
    /// Sweeps and retries, which must leave room for the rest.
    Later,
    Now,
}

/// Why an empty result is not believed. It lasts until there is data again.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Doubt {
    StateLost,
    Hidden,
}

pub struct Member {
    pub id: SubscriptionId,
    /// It has had no answer yet.
    pub is_new: bool,
    pub keeps_watching: bool,
}

/// A blocking request in flight.
#[derive(Clone, Copy)]
pub struct Watch {
    pub started: Tick,
    pub index: u64,
}

pub struct Feed {
    pub query: Arc<Query>,
    pub role: Role,
    pub members: Vec<Member>,

    pub holdings: Holdings,
    /// The index of the last answer, when that was taken in, and its size.
    pub index: u64,
    pub answered: Option<Tick>,
    pub size: usize,
    /// No write up to this index is missing from the holdings.
    pub as_of: u64,
    /// When its data last changed; 0 if it never has.
    pub changed: Tick,
    /// When it was last refused. A watch keeps the rights that it began with.
    pub denied: Tick,
    pub doubt: Option<Doubt>,
    /// Since when its first answer has had to wait for a [witness](super::kept).
    pub unjudged_since: Option<Tick>,
    /// It holds nothing, or only a node with no services of its own.
    pub is_hollow: bool,
    /// Where its fault is raised.
    pub fault_place: Option<String>,

    pub cursor: Cursor,
    pub pace: Pace,
    pub backoff: Backoff,
    pub alarm: Option<Instant>,
    pub queued: Option<Urgency>,
    pub is_reading: bool,
    /// Its next read must be its own, and not part of a transaction.
    pub reads_alone: bool,
    /// Its endpoint gives no index.
    pub is_polled: bool,

    /// Whether the plan gives it a watch, and whether it holds part of the budget for one.
    pub deserves_seat: bool,
    pub is_seated: bool,
    pub watch: Option<Watch>,
    pub share: Option<FeedId>,
    pub riders: Vec<FeedId>,
    /// Until then, a share may sleep through the deletion of a parent tree.
    pub wary_until: Option<Instant>,
    pub is_signalled: bool,
    /// A signal says that it may have changed.
    pub is_behind: bool,
}

impl Feed {
    pub fn new(query: Arc<Query>, role: Role, backoff: Backoff) -> Self {
        Self {
            is_polled: !query.what.can_block(),
            query,
            role,
            members: Vec::new(),
            holdings: Holdings::default(),
            index: 0,
            answered: None,
            size: 0,
            as_of: 0,
            changed: 0,
            denied: 0,
            doubt: None,
            unjudged_since: None,
            is_hollow: true,
            fault_place: None,
            cursor: Cursor::default(),
            pace: Pace::default(),
            backoff,
            alarm: None,
            queued: None,
            is_reading: false,
            reads_alone: false,
            deserves_seat: false,
            is_seated: false,
            watch: None,
            share: None,
            riders: Vec::new(),
            wary_until: None,
            is_signalled: false,
            is_behind: false,
        }
    }

    pub fn key(&self) -> Option<&str> {
        if let What::Key(key) = &self.query.what { Some(key) } else { None }
    }

    pub fn is_failing(&self) -> bool {
        self.backoff.failures() > 0
    }

    pub fn has_new_members(&self) -> bool {
        self.members.iter().any(|member| member.is_new)
    }

    /// Whether it must be kept current after its first answer.
    pub fn is_live(&self, once: bool) -> bool {
        // A watch that is abandoned at the exit counts against Consul's limit for a while.
        let is_settled = self.key().is_some() && !self.holdings.is_empty();
        !once
            || self.role != Role::Data
            || (!is_settled && self.members.iter().any(|it| it.keeps_watching))
    }

    /// Whether a transaction is likely to find it. Those cannot be given a namespace or a peer.
    pub fn suits_transaction(&self) -> bool {
        self.key().is_some()
            && !self.reads_alone
            && self.doubt.is_none()
            && (self.answered.is_none() || !self.holdings.is_empty())
            && self.query.scope.iter().all(|(name, _)| name == "dc")
    }
}
