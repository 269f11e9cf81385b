//! Any text, as the query of each data function, is taken or refused with one line that has a place.

#![no_main]

use std::path::PathBuf;
use std::sync::LazyLock;
use std::{env, fs, process};

use libfuzzer_sys::fuzz_target;
use liveconf_template::format::quote;

const CALLS: [&str; 20] = [
    "key",
    "keyExists",
    "ls",
    "service",
    "connect",
    "services",
    "nodes",
    "node",
    "peerings",
    "exportedServices",
    "importedServices",
    "caLeaf",
    "secret",
    "secret `path`",
    "secrets",
    "nomadService",
    "nomadService 2 `key`",
    "nomadServices",
    "nomadVar",
    "nomadVarList",
];

static FILE: LazyLock<PathBuf> =
    LazyLock::new(|| env::temp_dir().join(format!("liveconf-fuzz-{}.tpl", process::id())));

fuzz_target!(|query: &[u8]| {
    let mut literal = Vec::new();
    quote(&mut literal, query);
    let lines = CALLS.map(|call| [b"{{ ", call.as_bytes(), b" ", &literal, b" }}\n"].concat());
    fs::write(&*FILE, lines.concat()).unwrap();
    // Lint reads each literal query, and connects to nothing.
    let findings = liveconf_render::lint(vec![FILE.clone().into()]).unwrap().unwrap();
    assert!(findings.len() <= CALLS.len());
    for finding in findings {
        assert!(finding.starts_with(&format!("{}:", FILE.display())), "{finding}");
        assert!(!finding.contains(char::is_control), "{finding:?}");
    }
});
