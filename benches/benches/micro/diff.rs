//! From a backend's batch to the changes in a watcher's hands.

use std::cell::LazyCell;

use criterion::{BatchSize, Criterion};

use crate::fan_out::bench_put;
use crate::fixture::{FedStore, Fixture, slow_group, take_changes};

pub fn bench(criterion: &mut Criterion, fixture: &Fixture) {
    first_load(criterion, fixture);
    replace(criterion, fixture);
    // With a watcher, this is the smallest fan-out.
    bench_put(&mut criterion.benchmark_group("diff"), fixture, "put_unwatched", 0);
}

fn first_load(criterion: &mut Criterion, fixture: &Fixture) {
    slow_group(criterion, "diff", fixture).bench_function(fixture.id("first_load"), |bencher| {
        let [documents, _] = fixture.editions();
        let load = |fed: &mut FedStore| fed.replace(documents);
        bencher.iter_batched_ref(FedStore::empty, load, BatchSize::PerIteration);
    });
}

fn replace(criterion: &mut Criterion, fixture: &Fixture) {
    let mut group = slow_group(criterion, "diff", fixture);
    let all = fixture.workload.resources;
    for (name, changed) in [("replace_same", 0), ("replace_one", 1), ("replace_all", all)] {
        let mut state = LazyCell::new(|| {
            let ([old, new], fed) = (fixture.editions(), fixture.loaded());
            let edited: Vec<_> = new[..changed].iter().chain(&old[changed..]).collect();
            let (_, watcher) = fed.store.watch();
            (fed, watcher, [old.iter().collect(), edited])
        });
        group.bench_function(fixture.id(name), |bencher| {
            let (fed, watcher, sets) = &mut *state;
            bencher.iter(|| {
                sets.swap(0, 1);
                fed.replace(sets[0].iter().copied());
                assert_eq!(take_changes(watcher), changed);
            });
        });
    }
}
