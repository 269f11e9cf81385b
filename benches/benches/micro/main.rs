//! The reader and the store, each operation alone, at three sizes; and templates.
//!
//! ```text
//! cargo bench -p liveconf-benches             # everything, in about three minutes
//! cargo bench -p liveconf-benches -- get/     # one group
//! ```

mod diff;
mod fan_out;
mod fixture;
mod parse;
mod read;
mod template;

use std::time::Duration;

use criterion::Criterion;

fn main() {
    let mut criterion = Criterion::default()
        .warm_up_time(Duration::from_millis(500))
        .measurement_time(Duration::from_secs(2))
        .sample_size(20)
        .nresamples(10_000)
        .configure_from_args();
    for &resources in fixture::SIZES {
        let fixture = fixture::Fixture::new(resources);
        for group in [parse::bench, diff::bench, read::bench, fan_out::bench] {
            group(&mut criterion, &fixture);
        }
    }
    template::bench(&mut criterion);
    criterion.final_summary();
}
