//! Any text fails at a column that exists, or is a label selector that survives being written.

#![no_main]

use libfuzzer_sys::fuzz_target;
use liveconf_core::{Error, LabelSelector};

fuzz_target!(|text: &str| {
    match text.parse::<LabelSelector>() {
        Ok(selector) => assert!(selector.to_string().parse::<LabelSelector>().unwrap() == selector),
        Err(Error::LabelSelector { column, .. }) => {
            assert!((1..=text.chars().count() + 1).contains(&column));
        }
        Err(other) => panic!("{other}"),
    }
});
