//! The checks of what subscriptions get, and of their end.

use std::thread;
use std::time::Instant;

use super::rig::{QUIET, Rig, Trial, contents};
use super::source::Source;
use crate::{Selector, Status};

/// Valid as a name in any source, and most unlikely to be taken.
const UNUSED_NAME: &str = "liveconf-no-such-name";

pub(super) fn changes(rig: &Rig, source: &mut Source) -> Result<(), String> {
    let trial = rig.open_synced()?;
    // Twice, since a watch that fires only once is a common flaw.
    for otherwise in [
        "of the change command; keep following the source after the first load",
        "of a second change; renew the watch, and have the command write new content each time",
    ] {
        source.send_change(&trial, &trial.ids, otherwise)?;
    }
    trial.close()
}

pub(super) fn second(rig: &Rig, source: &mut Source) -> Result<(), String> {
    let trial = rig.open_synced()?;
    let twins = trial.subscribe(trial.selectors.clone())?;
    trial.expect_sync(&twins)?;
    let expect_agreement = |when: &str| {
        let agreed = trial.wait_until(|now| contents(now, &trial.ids) == contents(now, &twins));
        let advice = "send each subscription its whole set, and every change";
        agreed.map_err(|_| format!("{when}, two like subscriptions hold different data; {advice}"))
    };
    expect_agreement("after the first load")?;

    let both = [trial.ids.as_slice(), &twins].concat();
    source.send_change(&trial, &both, "with two like subscriptions; serve each by its id")?;
    expect_agreement("after a change")?;

    trial.unsubscribe()?;
    let otherwise = "once a like subscription had ended; end only the id that is given";
    source.send_change(&trial, &twins, otherwise)?;
    trial.close()
}

pub(super) fn no_match(rig: &Rig) -> Result<(), String> {
    let trial = rig.open_synced()?;
    // The name stays near what was asked for, where the credentials may read.
    let narrowed = trial.selectors.iter().map(|selector| Selector {
        name: format!("{}{}{UNUSED_NAME}", selector.name_prefix, selector.name),
        name_prefix: String::new(),
        ..selector.clone()
    });
    let ids = trial.subscribe(narrowed.collect())?;
    trial.expect_answer(&ids, |status| matches!(status, Status::Live | Status::Absent))?;
    trial.close()
}

pub(super) fn unsubscribe(rig: &Rig, source: &mut Source) -> Result<(), String> {
    let (trial, witness) = (rig.open_synced()?, rig.open_synced()?);
    trial.unsubscribe()?;

    // What was on its way is allowed, however slowly it comes. So traffic is a flaw only if it
    // goes on round after round, for longer than any delay could explain.
    let (started, mut rounds) = (Instant::now(), 0);
    while !is_quiet_through_a_change(&trial, &witness, source)? {
        rounds += 1;
        if rounds > 1 && started.elapsed() > rig.prompt() {
            let advice = "implement unsubscribe, and stop the work for that id";
            let limit = rig.prompt();
            return Err(format!(
                "it still sends for a subscription {limit:?} after its end; {advice}"
            ));
        }
    }
    trial.close().and(witness.close())
}

fn is_quiet_through_a_change(
    trial: &Trial,
    witness: &Trial,
    source: &mut Source,
) -> Result<bool, String> {
    let before = trial.journal.calls_for(&trial.ids);
    let otherwise = "after another backend unsubscribed; keep each backend's state apart";
    source.send_change(witness, &witness.ids, otherwise)?;
    thread::sleep(QUIET);
    Ok(trial.journal.calls_for(&trial.ids) == before)
}
