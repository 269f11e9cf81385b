//! Decides which events each state of the store gives.

use itertools::Either;
use liveconf_core::{Change, Fault, Health, Snapshot, Status, Update};

use super::event::Event;

/// What the reader has been told. It holds no snapshot, so old data is freed.
pub struct Feed {
    changes_only: bool,
    health: Health,
    /// Whether the first load is over, whole or not. Until then resources are held back.
    loaded: bool,
    synced: bool,
}

impl Feed {
    pub fn new(changes_only: bool) -> Self {
        let health = Health { status: Status::Syncing, faults: Vec::new(), waiting: Vec::new() };
        Self { changes_only, health, loaded: false, synced: false }
    }

    /// The health of the last snapshot.
    pub fn health(&self) -> &Health {
        &self.health
    }

    /// The events that bring the reader up to `snapshot`. Only the first has no `update`.
    pub fn events<'a>(
        &mut self,
        snapshot: &'a Snapshot,
        update: Option<&'a Update>,
    ) -> impl Iterator<Item = Event> + use<'a> {
        let revision = snapshot.revision();
        let mut notices = Vec::new();
        if update.is_none_or(Update::health_changed) {
            let before = std::mem::replace(&mut self.health, snapshot.health()).faults;
            notices.extend(not_in(&before, &self.health.faults).map(Event::Recovered));
            notices.extend(not_in(&self.health.faults, &before).map(Event::Error));
        }
        if !self.synced && self.health.status.is_synced() {
            self.synced = true;
            notices.push(Event::Synced { revision, resources: snapshot.len() });
        }

        let changes = if self.loaded {
            Either::Left(update.into_iter().flat_map(Update::changes).cloned())
        } else {
            self.loaded = self.health.status != Status::Syncing;
            let initial = (self.loaded && !self.changes_only).then(|| snapshot.iter());
            Either::Right(initial.into_iter().flatten().cloned().map(Change::Added))
        };
        changes.map(move |change| Event::Change { change, revision }).chain(notices)
    }
}

fn not_in(faults: &[Fault], sorted: &[Fault]) -> impl Iterator<Item = Fault> {
    faults.iter().filter(|fault| sorted.binary_search(fault).is_err()).cloned()
}

#[cfg(test)]
mod tests {
    use liveconf_core::{Registry, Store, memory};

    use super::*;

    #[test]
    fn a_source_that_is_down_at_the_start_syncs_once() {
        let source = memory::Source::new();
        source.apply("{kind: rule, metadata: {name: a}}").unwrap();
        source.fail("down");
        let registry = Registry::new().register("memory", source.opener());
        let store = Store::builder("memory://").open(&registry).unwrap();
        let (first, watcher) = store.watch();
        source.recover();
        source.fail("down again");
        source.recover();

        let mut feed = Feed::new(false);
        let mut events: Vec<_> = feed.events(&first, None).collect();
        while let Ok(update) = watcher.try_recv() {
            events.extend(feed.events(update.snapshot(), Some(&update)));
        }
        let types: Vec<_> = events.iter().map(Event::name).collect();
        assert_eq!(types, ["error", "add", "recovered", "synced", "error", "recovered"]);
    }
}
