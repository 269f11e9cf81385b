//! Health, worked out from a state's subscriptions and faults.

use std::fmt;

use super::SubscriptionId;
use super::faults::Subject;
use super::state::{Set, State};
use crate::{Fault, FaultCode};

/// How far the data of a store, or of one subscription, can be trusted. Later is worse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Status {
    /// The data is the source's, even if it is empty.
    Live,
    /// The source does not define the kind. A store is never absent, only a subscription.
    Absent,
    /// The source is failing, and the last good data is served.
    Stale,
    /// The first load had faults, so some data is missing and has no last good version.
    Incomplete,
    /// The first load is not over.
    Syncing,
    /// The store was stopped, and its data no longer changes.
    Stopped,
}

impl Status {
    /// Whether there has been a whole first load, so that the data is fit to serve.
    pub fn is_synced(self) -> bool {
        matches!(self, Self::Live | Self::Stale)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Live => "live",
            Self::Absent => "absent",
            Self::Stale => "stale",
            Self::Incomplete => "incomplete",
            Self::Syncing => "syncing",
            Self::Stopped => "stopped",
        })
    }
}

/// How a store is doing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Health {
    /// That of the worst subscription. An absent kind counts only if it is critical, as syncing.
    pub status: Status,
    /// Everything that is wrong, sorted by place.
    pub faults: Vec<Fault>,
    /// The subscriptions that hold back sync.
    pub waiting: Vec<String>,
}

impl State {
    pub(super) fn status_of(&self, id: SubscriptionId, set: &Set) -> Status {
        let own = if set.synced_at.is_some() { Status::Live } else { Status::Syncing };
        let mut worst = None;
        for (subject, group) in self.faults.affecting(id) {
            let from_first_load = set.synced_at.is_none_or(|synced_at| group.since <= synced_at);
            let from_backend = matches!(subject, Subject::Place(_));
            let effects = group.faults.iter().filter_map(|fault| match (fault.code, own) {
                (code, _) if !code.affects_status() => None,
                _ if !from_first_load => Some(Status::Stale),
                (FaultCode::Absent, _) if from_backend => Some(Status::Absent),
                // The backend refuses the subscription, so waiting is pointless.
                (FaultCode::Invalid, _) if from_backend => Some(Status::Incomplete),
                (_, Status::Syncing) => None,
                (FaultCode::Stale, _) => Some(Status::Stale),
                _ => Some(Status::Incomplete),
            });
            worst = worst.max(effects.max());
        }
        worst.unwrap_or(own)
    }

    /// Each subscription, with what it makes of the whole store's status.
    fn contributions(&self) -> impl Iterator<Item = (&Set, Status)> {
        self.sets.iter().map(|(&id, set)| match self.status_of(id, &set.0) {
            Status::Absent if set.0.selector.critical => (&*set.0, Status::Syncing),
            Status::Absent => (&*set.0, Status::Live),
            status => (&*set.0, status),
        })
    }

    pub(super) fn is_waiting(&self) -> bool {
        !self.stopped && self.contributions().any(|(_, status)| status == Status::Syncing)
    }

    pub(super) fn health(&self) -> Health {
        let mut status = if self.stopped { Status::Stopped } else { Status::Live };
        let mut waiting = Vec::new();
        for (set, contribution) in self.contributions() {
            status = status.max(contribution);
            if contribution == Status::Syncing {
                waiting.push(set.selector.to_string());
            }
        }
        Health { status, faults: self.faults.all(), waiting }
    }
}
