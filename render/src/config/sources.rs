//! `source` blocks: stores that templates name.

use std::collections::BTreeMap;

use super::resolve::text;
use super::schema::Source;
use super::{Credential, Retry, SourceConfig};

/// The one source that a block or a flag describes.
pub(super) fn source(name: &str, given: &Source) -> Result<SourceConfig, String> {
    let refuse = |why| format!("source {:?}: {why}", name.split("://").next().unwrap_or_default());
    if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)) {
        return Err(refuse("a name is made of letters, digits, - and _"));
    }
    let values = set(&given.credentials).map(|(name, it)| (name, Credential::Value(it.into())));
    let files = set(&given.credential_files).map(|(name, it)| (name, Credential::File(it)));
    Ok(SourceConfig {
        url: text(&given.url).ok_or_else(|| refuse("it needs a url"))?,
        options: set(&given.options).collect(),
        credentials: values.chain(files).collect(),
        retry: Retry::of(&given.retry),
    })
}

fn set<T: Clone>(given: &BTreeMap<String, Option<T>>) -> impl Iterator<Item = (String, T)> {
    given.iter().filter_map(|(name, value)| Some((name.clone(), value.clone()?)))
}
