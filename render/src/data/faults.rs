//! What is said of a source's faults, without repeating a query that may hold a secret.

use std::time::Instant;

use foldhash::HashSet;
use liveconf_core::{Fault, FaultCode, Snapshot, SubscriptionId, Update};
use log::{info, warn};

/// Why a watch gets no answer, or no new one.
pub struct Trouble {
    pub since: Instant,
    pub code: FaultCode,
    pub cause: String,
}

/// Logs the faults that began or ended. Only those of `public` subscriptions are quoted, and
/// that one of the `guesses` was wrong is no news.
pub(super) fn log_changes(
    source: &str,
    update: &Update,
    public: &[SubscriptionId],
    guesses: &[SubscriptionId],
) {
    let (raised, cleared) = (update.raised(), update.cleared());
    if raised.is_empty() && cleared.is_empty() {
        return;
    }
    let faults_in = |snapshot: &Snapshot, ids: &[SubscriptionId]| -> HashSet<Fault> {
        let views = ids.iter().filter_map(|&id| snapshot.subscription(id));
        views.flat_map(|view| view.faults()).collect()
    };
    let (before, after) =
        (faults_in(update.previous(), public), faults_in(update.snapshot(), public));
    let guessed = faults_in(update.snapshot(), guesses);
    for fault in cleared.iter().filter(|fault| before.contains(fault)) {
        info!(target: "view", "{source}: cleared: {fault}");
    }
    for fault in raised.iter().filter(|it| it.code != FaultCode::Absent || !guessed.contains(it)) {
        warn!(target: "view", "{source}: {}", describe(fault, !after.contains(fault)));
    }
}

pub(super) fn describe(fault: &Fault, private: bool) -> String {
    if private {
        format!("{}; the rest is withheld, as the query may hold a secret", fault.code.as_str())
    } else {
        fault.to_string()
    }
}
