//! What is said of a source's faults, without repeating a query that may hold a secret.

use std::time::Instant;

use foldhash::HashSet;
use liveconf_core::{Fault, FaultCode, Snapshot, SubscriptionId, Update};
use log::{info, warn};

/// Words of a cause that are the same for any query, and so may be repeated for a private one.
const REASONS: [&str; 10] = [
    "no secret exists at this path",
    "this version of the secret was deleted",
    "this version of the secret was destroyed",
    "nothing is mounted at this path",
    "the mount was replaced",
    "the path has a control character, or a part that is empty, . or ..",
    "access is forbidden",
    "the token is expired, revoked or unknown",
    "Vault is sealed",
    "cannot renew the lease",
];

/// Why a watch gets no answer, or no new one.
pub struct Trouble {
    pub since: Instant,
    pub code: FaultCode,
    pub cause: String,
}

/// Logs the faults that began or ended. Only those of `public` subscriptions are quoted, and
/// those that only say that a guess was wrong are no news.
pub(super) fn log_changes(
    source: &str,
    update: &Update,
    public: &[SubscriptionId],
    excused: &HashSet<Fault>,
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
    // A fault that is only reworded, as when its time runs down, has not ended.
    let going_on: HashSet<_> = raised.iter().map(|it| (&it.place, it.line, it.code)).collect();
    let has_ended = |it: &Fault| !going_on.contains(&(&it.place, it.line, it.code));
    let is_in =
        |public: &HashSet<Fault>, it: &Fault| public.contains(it) || names_no_query(source, it);
    for fault in cleared.iter().filter(|fault| is_in(&before, fault) && has_ended(fault)) {
        info!(target: "view", "{source}: cleared: {fault}");
    }
    for fault in raised.iter().filter(|it| !excused.contains(it)) {
        warn!(target: "view", "{source}: {}", describe(fault, !is_in(&after, fault)));
    }
}

/// The token is renewed even if there is no query to vouch for its faults.
pub(super) fn names_no_query(source: &str, fault: &Fault) -> bool {
    source == "vault" && fault.place == "Vault token"
}

pub(super) fn describe(fault: &Fault, private: bool) -> String {
    if !private {
        return fault.to_string();
    }
    let reason = REASONS.iter().find(|reason| fault.cause.contains(*reason));
    let reason = reason.map(|it| format!(": {it}")).unwrap_or_default();
    let (code, left) = (fault.code.as_str(), time_left(&fault.cause).unwrap_or_default());
    format!("{code}{reason}{left}; the rest is withheld, as the query may hold a secret")
}

/// The clause that ends a cause, if it says how long a credential lasts and nothing else.
fn time_left(cause: &str) -> Option<&str> {
    const LEAD: &str = "; the credential has ";
    let clause = &cause[cause.rfind(LEAD)?..];
    let rest = &clause[LEAD.len()..];
    let unit = rest.trim_start_matches(|it: char| it.is_ascii_digit());
    let is_time = matches!(rest, "expired" | "under 1s left")
        || matches!(unit, "s left" | "m left" | "h left");
    is_time.then_some(clause)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_private_fault_keeps_only_stock_words() {
        for (cause, kept) in [
            (
                "pw: Vault is sealed; the credential has 3m left",
                ": Vault is sealed; the credential has 3m left",
            ),
            ("pw; the credential has expired", "; the credential has expired"),
            ("pw; the credential has pw left", ""),
            ("; the credential has 3s left, pw", ""),
        ] {
            let said = describe(&Fault::new(FaultCode::Unavailable, "pw", cause), true);
            assert_eq!(said.split_once("; the rest").unwrap().0, format!("unavailable{kept}"));
        }
    }
}
