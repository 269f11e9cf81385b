//! Any bytes read as a config or fail on a line that exists, and the same as Windows saves them.

#![no_main]

#[expect(dead_code, reason = "flags and messages need the rest")]
#[path = "../../render/src/config/syntax/mod.rs"]
mod syntax;

use libfuzzer_sys::fuzz_target;

fuzz_target!(|bytes: &[u8]| {
    let outcome = syntax::read(bytes);
    if let Err(error) = &outcome {
        let lines = bytes.split(|byte| b"\r\n".contains(byte)).count();
        assert!((1..=lines).contains(&(error.line as usize)));
    }
    if let Ok(text) = str::from_utf8(bytes)
        && !text.contains(['\r', '\u{feff}'])
    {
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        assert_eq!(syntax::read(windows.as_bytes()), outcome);
    }
});
