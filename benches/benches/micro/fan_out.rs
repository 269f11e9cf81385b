//! One put, until every watcher has read its change.
//!
//! The watchers are read on the writer's thread, which measures the store and not the scheduler.

use std::cell::LazyCell;

use criterion::measurement::WallTime;
use criterion::{BenchmarkGroup, Criterion};

use crate::fixture::{Fixture, take_changes};

pub fn bench(criterion: &mut Criterion, fixture: &Fixture) {
    let mut group = criterion.benchmark_group("fan_out");
    for watchers in [1, 10, 100] {
        bench_put(&mut group, fixture, &format!("watchers_{watchers}"), watchers);
    }
}

pub fn bench_put(
    group: &mut BenchmarkGroup<WallTime>,
    fixture: &Fixture,
    name: &str,
    watchers: usize,
) {
    let mut state = LazyCell::new(|| {
        let fed = fixture.loaded();
        let watchers: Vec<_> = (0..watchers).map(|_| fed.store.watch().1).collect();
        (fed, watchers, fixture.edits())
    });
    group.bench_function(fixture.id(name), |bencher| {
        let (fed, watchers, edits) = &mut *state;
        bencher.iter(|| {
            fed.put(edits.next().expect("edits never end"));
            assert!(watchers.iter().all(|watcher| take_changes(watcher) == 1));
        });
    });
}
