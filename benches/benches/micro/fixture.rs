//! Parsed workloads, and a store that a benchmark feeds as its backend would.

use std::cell::OnceCell;

use criterion::measurement::WallTime;
use criterion::{BenchmarkGroup, BenchmarkId, Criterion, SamplingMode, Throughput};
use liveconf_benches::workload::{DEFAULT_SEED, Workload};
use liveconf_core::backend::{Backend, Host, Subscription};
use liveconf_core::document::{self, Budget, Document};
use liveconf_core::{Registry, Selector, Store, SubscriptionId, Watcher};

/// An unoptimised build only checks that the benchmarks run.
pub const SIZES: &[usize] =
    if cfg!(debug_assertions) { &[1_000] } else { &[1_000, 10_000, 100_000] };

/// A workload of one size. Its parts are made on first use, so a filtered run starts at once.
pub struct Fixture {
    pub workload: Workload,
    editions: OnceCell<[Vec<Document>; 2]>,
    unchanging: OnceCell<Store>,
}

impl Fixture {
    pub fn new(resources: usize) -> Self {
        let workload = Workload { seed: DEFAULT_SEED, resources };
        Self { workload, editions: OnceCell::new(), unchanging: OnceCell::new() }
    }

    pub fn id(&self, name: &str) -> BenchmarkId {
        BenchmarkId::new(name, self.workload.resources)
    }

    /// Every resource, twice over with different specs.
    pub fn editions(&self) -> &[Vec<Document>; 2] {
        let parsed = |edition| read(&self.workload.yaml(edition), &Budget::default()).collect();
        self.editions.get_or_init(|| [0, 1].map(parsed))
    }

    /// A store that holds the first edition.
    pub fn loaded(&self) -> FedStore {
        let fed = FedStore::empty();
        fed.replace(&self.editions()[0]);
        assert_eq!(fed.store.snapshot().len(), self.workload.resources);
        fed
    }

    /// A [`loaded`](Self::loaded) store that the benchmarks which only read can share.
    pub fn unchanging(&self) -> &Store {
        self.unchanging.get_or_init(|| self.loaded().store)
    }

    /// Endless changes to a [`loaded`](Self::loaded) store, to one random resource after another.
    pub fn edits(&self) -> impl Iterator<Item = &Document> {
        let (order, editions) = (self.workload.shuffled_indexes(), self.editions());
        let passes = editions.iter().rev().map(|edition| order.iter().map(|&at| &edition[at]));
        let edits: Vec<_> = passes.flatten().collect();
        edits.into_iter().cycle()
    }
}

/// A group whose every iteration covers a whole workload, and so may take a second.
pub fn slow_group<'a>(
    criterion: &'a mut Criterion,
    name: &str,
    fixture: &Fixture,
) -> BenchmarkGroup<'a, WallTime> {
    let mut group = criterion.benchmark_group(name);
    group.sampling_mode(SamplingMode::Flat).sample_size(10);
    group.throughput(Throughput::Elements(fixture.workload.resources as u64));
    group
}

pub fn read(text: &str, budget: &Budget) -> impl Iterator<Item = Document> {
    let results = document::split(text).flat_map(|source| source.read(budget));
    results.map(|result| result.expect("the workload is valid"))
}

/// Takes a watcher's next update and counts its changes. The store lists them only when asked.
pub fn take_changes(watcher: &Watcher) -> usize {
    watcher.try_recv().map_or(0, |update| update.changes().len())
}

/// A store and its backend's end. Unlike `memory::Source`, it puts no parsing on the clock.
pub struct FedStore {
    pub store: Store,
    host: Host,
    id: SubscriptionId,
}

struct Passive;

impl Backend for Passive {
    fn subscribe(&self, _: Vec<Subscription>) {}

    fn unsubscribe(&self, _: SubscriptionId) {}
}

impl FedStore {
    pub fn empty() -> Self {
        let (sender, hosts) = crossbeam_channel::bounded(1);
        let registry = Registry::new().register("fed", move |_, host| {
            sender.send(host).expect("the receiver outlives the opening");
            Ok(Passive)
        });
        let store = Store::builder("fed://").select([]).open(&registry).expect("it is registered");
        let id = store.subscribe(Selector::all()).expect("the store is running");
        Self { store, host: hosts.recv().expect("the backend was opened"), id }
    }

    pub fn replace<'a>(&self, documents: impl IntoIterator<Item = &'a Document>) {
        let batch = self.host.batch();
        batch.replace(self.id);
        documents.into_iter().for_each(|document| batch.put(self.id, &document.item()));
        batch.synced(self.id);
        batch.commit();
    }

    pub fn put(&self, document: &Document) {
        let batch = self.host.batch();
        batch.put(self.id, &document.item());
        batch.commit();
    }
}
