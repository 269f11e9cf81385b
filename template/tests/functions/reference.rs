//! The function reference in `docs/` is true and complete.
//!
//! An example is a table cell of code that holds an action. If the next cell is code too, it is the
//! output; otherwise the output varies, and the example has only to run.

use std::collections::HashSet;
use std::fs;

use liveconf_template::Functions;

use crate::render;

fn pages() -> String {
    let read = |page| fs::read_to_string(format!("{}/../docs/{page}", env!("CARGO_MANIFEST_DIR")));
    read("functions.md").unwrap() + &read("sprig.md").unwrap()
}

fn cells(row: &str) -> Vec<String> {
    row.replace("\\|", "\0").split('|').map(|cell| cell.trim().replace('\0', "|")).collect()
}

/// The text of a cell that is one span of code.
fn code(cell: &str) -> Option<&str> {
    match cell.strip_prefix("`` ") {
        Some(rest) => rest.strip_suffix(" ``"),
        None => cell.strip_prefix('`')?.strip_suffix('`').filter(|code| !code.contains('`')),
    }
}

#[test]
fn every_example_gives_its_result() {
    let mut checked = 0;
    for row in pages().lines().filter(|line| line.starts_with('|')) {
        for pair in cells(row).windows(2) {
            let Some(example) = code(&pair[0]).filter(|code| code.contains("{{")) else { continue };
            let output = render(example).unwrap_or_else(|error| panic!("{}", error.revealed()));
            if let Some(result) = code(&pair[1]) {
                assert_eq!(output, result.replace('⏎', "\n"), "{example}");
                checked += 1;
            }
        }
    }
    assert!(checked > 60, "only {checked} examples were found");
}

#[test]
fn every_function_is_named() {
    let pages = pages();
    let code = pages.split('`').skip(1).step_by(2);
    let words: HashSet<_> =
        code.flat_map(|code| code.split(|c: char| !c.is_alphanumeric() && c != '_')).collect();
    let missing: Vec<_> =
        Functions::standard().names().filter(|name| !words.contains(name)).collect();
    assert!(missing.is_empty(), "the reference lacks {missing:?}");
}
