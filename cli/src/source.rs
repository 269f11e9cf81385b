//! An open source, and the wait for its first load.

use std::time::{Duration, Instant};

use liveconf_core::{Error, Fault, FaultCode, Selector, Snapshot, Status, Store, View};

use crate::output::messages;
use crate::progress::Progress;

pub struct Source {
    /// Never dropped: the process is about to end, and freeing a large store takes time.
    pub store: &'static Store,
    opened: Instant,
    timeout: Duration,
}

/// What there is once the wait is over.
pub struct Loaded {
    pub snapshot: Snapshot,
    pub faults: Vec<Fault>,
    /// Names what is missing, if the wait ran out.
    pub timeout: Option<Error>,
}

impl Source {
    pub fn new(store: Store, timeout: Duration) -> Self {
        Self { store: Box::leak(Box::new(store)), opened: Instant::now(), timeout }
    }

    /// Runs one of the backend's actions, within the timeout.
    pub fn call(&self, action: &'static str, input: String) -> anyhow::Result<Vec<u8>> {
        let (store, (tell, hear)) = (self.store, std::sync::mpsc::channel());
        std::thread::Builder::new()
            .spawn(move || tell.send(store.call(action, input.as_bytes())))?;
        match hear.recv_timeout(self.timeout) {
            Ok(Err(Error::Call { cause, .. })) => anyhow::bail!("{}: {cause}", store.url()),
            Ok(answer) => Ok(answer?),
            Err(_) => anyhow::bail!("{} did not answer within {:?}", store.url(), self.timeout),
        }
    }

    pub fn progress(&self) -> Progress {
        Progress::new(self.store.url().to_string(), self.opened, self.timeout)
    }

    /// Waits until the first load is over, whole or not. A right that is missing will not come by
    /// waiting, so that ends it too.
    pub fn load(&self) -> Loaded {
        self.load_until(|snapshot| {
            let health = snapshot.health();
            let mut syncing =
                snapshot.subscriptions().filter(|view| view.status() == Status::Syncing).peekable();
            health.status != Status::Syncing || (syncing.peek().is_some() && syncing.all(is_denied))
        })
    }

    /// As [`load`](Self::load), after subscribing to `selectors` as well.
    pub fn load_more(&self, selectors: Vec<Selector>) -> Result<Loaded, Error> {
        self.store.subscribe_all(selectors)?;
        Ok(self.load())
    }

    /// Waits for a snapshot that is `enough`, which is asked whenever health changes.
    fn load_until(&self, enough: impl Fn(&Snapshot) -> bool) -> Loaded {
        let (_, health_changes) = self.store.watch_health();
        let mut progress = self.progress();
        loop {
            let snapshot = self.store.snapshot();
            let health = snapshot.health();
            match (!enough(&snapshot)).then(|| progress.tick(&health)).transpose() {
                Ok(Some(patience)) => drop(health_changes.recv_timeout(patience)),
                over => return Loaded { snapshot, faults: health.faults, timeout: over.err() },
            }
        }
    }
}

fn is_denied(view: View) -> bool {
    view.faults().iter().any(|fault| fault.code == FaultCode::Denied)
}

pub fn is_warning(fault: &Fault) -> bool {
    fault.code == FaultCode::Warning
}

impl Loaded {
    /// Whether the snapshot is all that was asked for.
    pub fn is_sound(&self) -> bool {
        self.faults.iter().all(is_warning) && self.timeout.is_none()
    }

    /// Says on stderr what is wrong, if anything.
    pub fn report(&self) {
        for fault in &self.faults {
            if is_warning(fault) { messages::warning(fault) } else { messages::error(fault) }
        }
        self.timeout.iter().for_each(messages::error);
    }
}

#[cfg(test)]
mod tests {
    use liveconf_core::{Registry, memory};

    use super::*;

    fn open(memory: &memory::Source, timeout: Duration) -> Source {
        let registry = Registry::new().register("memory", memory.opener());
        Source::new(Store::builder("memory://").kind("rule").open(&registry).unwrap(), timeout)
    }

    #[test]
    fn a_timeout_names_what_is_missing() {
        let memory = memory::Source::new();
        memory.fail("down");
        let loaded = open(&memory, Duration::from_millis(10)).load();
        assert!(!loaded.is_sound());
        assert_eq!(loaded.faults[0].cause, "down");
        assert_eq!(
            loaded.timeout.unwrap().to_string(),
            "memory:// did not sync within 10ms: still waiting for rule"
        );
    }

    #[test]
    fn the_wait_ends_when_the_source_recovers() {
        let memory = memory::Source::new();
        memory.fail("down");
        let loaded = open(&memory, Duration::MAX).load_until(|snapshot| {
            let synced = snapshot.health().status.is_synced();
            memory.recover();
            synced
        });
        assert!(loaded.is_sound());
    }
}
