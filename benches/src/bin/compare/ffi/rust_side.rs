//! The tasks through the Rust API, step for step as `driver.c` does them.

use std::hint::black_box;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use liveconf_benches::workload::{Folder, Workload};
use liveconf_core::{Resource, Store, Watcher};

use super::{Side, Task, Turn};

const PATIENCE: Duration = Duration::from_secs(120);

/// Each key's kind, namespace and name, in a random order.
pub fn shuffled_keys(workload: Workload) -> Vec<[Box<str>; 3]> {
    let resources = workload.shuffled_indexes().into_iter().map(|index| workload.resource(index));
    resources.map(|found| [found.kind(), found.namespace, &found.name].map(Box::from)).collect()
}

pub struct RustSide {
    store: Store,
    measured: Watcher,
    pacing: Watcher,
    keys: Vec<[Box<str>; 3]>,
}

fn touch(resource: &Resource) -> u64 {
    let body = resource.body().as_bytes();
    body.len() as u64 + u64::from(body[body.len() - 1])
}

impl RustSide {
    pub fn open(folder: &Folder) -> Result<Self> {
        let path = folder.path();
        let url = path.to_str().context("TMPDIR is not UTF-8")?;
        let store = Store::builder(url).open(&liveconf_bundled::registry())?;
        store.wait_for_sync(PATIENCE)?;
        let (measured, pacing) = (store.watch().1, store.watch().1);
        Ok(Self { store, measured, pacing, keys: shuffled_keys(folder.workload()) })
    }

    fn get(&self) -> Result<u64> {
        let snapshot = self.store.snapshot();
        let found =
            self.keys.iter().map(|[kind, ns, name]| snapshot.get(kind, ns, name).map(touch));
        found.sum::<Option<u64>>().context("a resource is missing")
    }

    fn deliver(&self) -> Result<u64> {
        let update = self.measured.try_recv()?;
        Ok(update.changes().iter().map(|change| touch(change.resource())).sum())
    }
}

fn repeat(times: usize, work: impl Fn() -> Result<u64>) -> Result<Turn> {
    let started = Instant::now();
    let sum = (0..times).map(|_| black_box(&work)()).sum::<Result<u64>>()?;
    Ok(Turn { elapsed: started.elapsed(), sum })
}

impl Side for RustSide {
    fn run(&mut self, task: Task, times: usize) -> Result<Turn> {
        match task {
            Task::Get | Task::GetTerminated => repeat(times, || self.get()),
            Task::Iterate | Task::IterateSingly => {
                repeat(times, || Ok(self.store.snapshot().iter().map(touch).sum()))
            }
            Task::Deliver => repeat(times, || self.deliver()),
            Task::Await => repeat(times, || Ok(self.pacing.recv_timeout(PATIENCE)?.revision())),
            Task::Poll => repeat(times, || Ok(self.measured.try_recv().is_err().into())),
        }
    }
}
