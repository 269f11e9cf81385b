//! Taking a snapshot, and getting and listing from one.

use std::cell::LazyCell;
use std::hint::black_box;

use criterion::Criterion;
use liveconf_benches::workload::{self, NAMESPACES, TIERS};
use liveconf_core::{Key, KeyBuf, LabelSelector, Selector};

use crate::fixture::Fixture;

pub fn bench(criterion: &mut Criterion, fixture: &Fixture) {
    criterion.benchmark_group("snapshot").bench_function(fixture.id("take"), |bencher| {
        let store = fixture.unchanging();
        bencher.iter(|| store.snapshot());
    });
    get(criterion, fixture);
    list(criterion, fixture);
}

/// Goes through as many keys as the store has, in random order, so that a large store pays for
/// its cache misses.
fn get(criterion: &mut Criterion, fixture: &Fixture) {
    let mut group = criterion.benchmark_group("get");
    let workload = fixture.workload;
    for (name, present) in [("hit", true), ("miss", false)] {
        let key_of = |index| {
            let resource = workload.resource(index + if present { 0 } else { workload.resources });
            KeyBuf::from(Key::new(resource.kind(), resource.namespace, &resource.name))
        };
        let keys: LazyCell<Vec<_>, _> =
            LazyCell::new(|| workload.shuffled_indexes().into_iter().map(key_of).collect());
        // Outlives a sample, or a short one would only ever see the first keys.
        let mut cycle = LazyCell::new(|| keys.iter().map(KeyBuf::as_key).cycle());
        group.bench_function(fixture.id(name), |bencher| {
            let (snapshot, keys) = (fixture.unchanging().snapshot(), &mut *cycle);
            bencher.iter(|| {
                let Key { kind, namespace, name } = keys.next().expect("a cycle never ends");
                assert_eq!(black_box(snapshot.get(kind, namespace, name)).is_some(), present);
            });
        });
    }
}

fn list(criterion: &mut Criterion, fixture: &Fixture) {
    let mut group = criterion.benchmark_group("list");
    let kind = workload::kinds().next().expect("the workload has kinds");
    let labels: LabelSelector =
        format!("tier={},version in (v1,v2)", TIERS[0]).parse().expect("the selector is valid");
    for (name, selector) in [
        ("kind", Selector::kind(kind)),
        ("kind_and_namespace", Selector::kind(kind).namespace(NAMESPACES[0])),
        ("namespace", Selector::all().namespace(NAMESPACES[0])),
        ("labels", Selector::all().labels(labels)),
    ] {
        group.bench_function(fixture.id(name), |bencher| {
            let snapshot = fixture.unchanging().snapshot();
            bencher.iter(|| assert_ne!(snapshot.list(&selector).map(black_box).count(), 0));
        });
    }
}
