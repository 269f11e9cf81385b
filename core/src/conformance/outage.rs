//! The checks of an outage and of the recovery from it.

use std::thread;

use super::rig::{QUIET, Rig, Trial};
use super::source::{Action, Source};
use crate::{Change, Snapshot, Status, Watcher};

/// A synced backend, and a watcher of everything that it does from then on.
pub(super) struct Scene<'a> {
    trial: Trial<'a>,
    before: Snapshot,
    watcher: Watcher,
}

impl<'a> Scene<'a> {
    pub fn set(rig: &'a Rig) -> Result<Self, String> {
        let trial = rig.open_synced()?;
        let (before, watcher) = trial.store.watch();
        Ok(Self { trial, before, watcher })
    }

    /// Gives the events that came meanwhile, which recovery has to answer for.
    pub fn endure(&self, stop: Action) -> Result<Vec<Change>, String> {
        stop().map_err(|error| format!("the stop command failed: {error}"))?;
        let noticed = self
            .trial
            .wait_until(|now| now.health().status != Status::Live || now.len() < self.before.len());
        let events = self.events();
        let advice = "when the source fails, raise an unavailable fault and leave the data alone";
        if let Some(delete) = events.iter().find(|event| event.after().is_none()) {
            return Err(format!("it deleted {}; {advice}", delete.key()));
        }
        noticed.map_err(|timeout| format!("it raised no fault within {timeout:?}; {advice}"))?;
        Ok(events)
    }

    pub fn recover(self, mut events: Vec<Change>, source: &mut Source) -> Result<(), String> {
        let trial = &self.trial;
        if let Err(timeout) = trial.wait_until(|now| now.health().status == Status::Live) {
            let faults = trial.store.health().faults;
            let fault = faults.first().map(|fault| format!(" ({fault})")).unwrap_or_default();
            return Err(format!(
                "a fault still stands {timeout:?} after the start command{fault}; keep retrying, \
                 and clear it with the id and the place that it was raised with"
            ));
        }
        events.extend(self.events());
        if let Some(event) = events.first() {
            return Err(format!(
                "it sent a false event for {}; send a reload as one batch, and have the start \
                 command bring back the same data",
                event.key()
            ));
        }
        source.send_change(trial, &trial.ids, "after the outage; renew the watch on recovery")?;
        trial.close()
    }

    /// Listens a little longer, then gives the events since the last call.
    fn events(&self) -> Vec<Change> {
        thread::sleep(QUIET);
        let updates = std::iter::from_fn(|| self.watcher.try_recv().ok());
        updates.flat_map(|update| update.changes().to_vec()).collect()
    }
}

pub(super) fn restart(start: Action) -> Result<(), String> {
    start().map_err(|error| format!("the start command failed: {error}"))
}
