//! Reading YAML on one thread: the document reader, beside `serde_yaml`.

use std::cell::LazyCell;
use std::hint::black_box;

use criterion::Criterion;
use liveconf_core::document::{self, Budget};
use serde_yaml::Value;

use crate::fixture::{Fixture, read, slow_group};

pub fn bench(criterion: &mut Criterion, fixture: &Fixture) {
    let text = LazyCell::new(|| fixture.workload.yaml(0));
    let mut group = slow_group(criterion, "parse", fixture);
    for (name, parse) in [("reader", with_reader as fn(&str) -> _), ("serde_yaml", with_serde_yaml)]
    {
        group.bench_function(fixture.id(name), |bencher| {
            let text = text.as_str();
            bencher.iter(|| assert_eq!(parse(text), fixture.workload.resources));
        });
    }
}

fn with_reader(text: &str) -> usize {
    read(text, &Budget::default()).map(black_box).count()
}

fn with_serde_yaml(text: &str) -> usize {
    let values = document::split(text).map(|source| serde_yaml::from_str::<Value>(source.text));
    values.filter_map(Result::ok).map(black_box).count()
}
