//! Every reading of a written key is written the same way, and they all differ.

#![no_main]

use std::collections::BTreeSet;

use libfuzzer_sys::fuzz_target;
use liveconf_core::Key;

fuzz_target!(|text: &str| {
    let readings = Key::all_readings(text);
    for key in &readings {
        assert!(!key.kind.is_empty() && !key.name.is_empty());
        assert_eq!(key.to_string(), text);
    }
    assert_eq!(BTreeSet::from_iter(&readings).len(), readings.len());
    if let [name, kind, namespace] = text.split('.').collect::<Vec<_>>()[..]
        && ![name, kind, namespace].contains(&"")
    {
        assert_eq!(readings[0], Key::new(kind, namespace, name));
    }
});
