//! Errors from calls that a host makes. What goes wrong later is a [`Fault`].

use std::fmt::Display;
use std::path::PathBuf;
use std::time::Duration;

use itertools::Itertools;

use crate::{Fault, Key, KeyBuf};

/// How many entries of a list a message spells out.
const SHOWN: usize = 10;

/// Why a call failed. Each message is one line, and holds no secret.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum Error {
    #[error("no backend for {scheme}://; the known schemes are: {}", known.join(", "))]
    UnknownScheme { scheme: String, known: Vec<String> },

    #[error("cannot load {}: {cause}", path.display())]
    Plugin { path: PathBuf, cause: String },

    #[error("cannot read the credential {name} from {}: {cause}", path.display())]
    Credential { name: String, path: PathBuf, cause: std::io::Error },

    #[error("cannot open {url}: {cause}")]
    Open { url: String, cause: String },

    #[error(
        "{url} did not sync within {timeout:?}: still waiting for {}{}{}",
        summary(waiting, ", "),
        if faults.is_empty() { "" } else { "; " },
        summary(faults, "; ")
    )]
    Timeout { url: String, timeout: Duration, waiting: Vec<String>, faults: Vec<Fault> },

    #[error("the first load of {url} is incomplete: {}", summary(faults, "; "))]
    Incomplete { url: String, faults: Vec<Fault> },

    #[error("the store is stopped")]
    Stopped,

    #[error("the action {action} failed: {cause}")]
    Call { action: String, cause: String },

    #[error("bad label selector {selector:?}: expected {expected} at column {column}")]
    LabelSelector { selector: String, column: usize, expected: &'static str },

    #[error("{key} is ambiguous; it could be {}", candidates.iter().map(spell_out).join(" or "))]
    AmbiguousKey { key: String, candidates: Vec<KeyBuf> },
}

fn summary(entries: &[impl Display], separator: &str) -> String {
    let shown = entries.iter().take(SHOWN).join(separator);
    match entries.len().saturating_sub(SHOWN) {
        0 => shown,
        more => format!("{shown}{separator}and {more} more"),
    }
}

fn spell_out(key: &KeyBuf) -> String {
    match key.as_key() {
        Key { kind, namespace: "", name } => format!("the {kind} {name:?}"),
        Key { kind, namespace, name } => format!("the {kind} {name:?} in {namespace:?}"),
    }
}
