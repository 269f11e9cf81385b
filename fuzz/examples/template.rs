//! Any bytes compile and run within the limits, the same way twice, or fail on a line that exists.

#![no_main]

#[path = "../../template/tests/language/fixture.rs"]
mod fixture;

use libfuzzer_sys::fuzz_target;
use liveconf_template::{Limits, Options, Template};

/// What is left without long numbers, which may be addresses that `printf` has shown.
fn around_numbers(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    let runs = output.chunk_by(|left, right| left.is_ascii_hexdigit() == right.is_ascii_hexdigit());
    runs.filter(|run| run.len() < 8 || !run[0].is_ascii_hexdigit())
}

fuzz_target!(|source: &[u8]| {
    let limits = Limits { bytes: 1 << 16, memory: 1 << 20, steps: 2_000, depth: 500 };
    let options = Options { limits, ..Options::default() };
    let data = fixture::data();
    let outcome =
        Template::compile("t", source, &fixture::functions(), &options).and_then(|template| {
            let first = template.render(&data)?;
            // The second run takes the paths that the first one cached.
            let second = template.render(&data).unwrap();
            assert!(around_numbers(&first).eq(around_numbers(&second)));
            Ok(first)
        });
    match outcome {
        Ok(output) => assert!(output.len() <= limits.bytes),
        Err(error) => {
            assert!(error.place().unwrap().line <= source.split(|&byte| byte == b'\n').count())
        }
    }
});
