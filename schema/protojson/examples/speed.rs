//! Times both directions for one spec.
//!
//! ```text
//! cargo run --release -p liveconf-protojson --example speed -- FILE full.Message SPEC.json
//! ```

use std::hint::black_box;
use std::time::{Duration, Instant};

use liveconf_core::json::Writer;
use liveconf_protojson::{decode_into, encode, load};

const ROUNDS: usize = 200;
const CALLS: u32 = 50;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [file, name, spec] = &arguments[..] else {
        return Err("usage: speed FILE full.Message SPEC.json".into());
    };
    let message = load(file)?.get_message_by_name(name).ok_or("there is no such message")?;
    let json = std::fs::read_to_string(spec)?;
    let bytes = encode(&json, &message)?.bytes;
    let mut writer = Writer::default();

    println!("{} bytes of JSON, {} on the wire", json.len(), bytes.len());
    println!("encode: {:.1?}", median(|| encode(&json, &message)));
    let decode = || {
        writer.clear();
        decode_into(&bytes, &message, &mut writer)
    };
    println!("decode: {:.1?}", median(decode));
    Ok(())
}

fn median<T>(mut call: impl FnMut() -> T) -> Duration {
    let round = |_| {
        let start = Instant::now();
        (0..CALLS).for_each(|_| drop(black_box(call())));
        start.elapsed() / CALLS
    };
    let mut rounds: Vec<_> = (0..ROUNDS).map(round).collect();
    rounds.sort();
    rounds[ROUNDS / 2]
}
