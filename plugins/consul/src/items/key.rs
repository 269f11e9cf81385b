//! Entries of the key-value store.

use std::borrow::Cow;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::de::Error;
use serde::{Deserialize, Serialize};

use super::Entry;

/// Enough of an entry to tell whether it has changed.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct KeyHead<'a> {
    #[serde(borrow)]
    pub key: Cow<'a, str>,
    #[serde(default)]
    pub modify_index: u64,
}

impl<'a> KeyHead<'a> {
    pub fn parse(entry: &'a str) -> serde_json::Result<Self> {
        serde_json::from_str(entry)
    }
}

/// A fixed set of fields, so that a key is the same whichever endpoint it came from.
#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all = "PascalCase")]
struct Pair {
    key: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<String>,
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    value_base64: Option<String>,
    flags: u64,
    lock_index: u64,
    create_index: u64,
    modify_index: u64,
    #[serde(skip_serializing_if = "is_blank")]
    session: Option<String>,
    #[serde(skip_serializing_if = "is_blank")]
    namespace: Option<String>,
    #[serde(skip_serializing_if = "is_blank")]
    partition: Option<String>,
}

fn is_blank(text: &Option<String>) -> bool {
    text.as_deref().is_none_or(str::is_empty)
}

pub(super) fn entry(raw: &str) -> serde_json::Result<Entry> {
    let mut pair: Pair = serde_json::from_str(raw)?;
    let encoded = pair.value.take().unwrap_or_default();
    match String::from_utf8(BASE64_STANDARD.decode(&encoded).map_err(Error::custom)?) {
        Ok(text) => pair.value = Some(text),
        Err(_) => pair.value_base64 = Some(encoded),
    }
    let spec = serde_json::to_string(&pair)?;
    Ok(Entry { revision: pair.modify_index.to_string(), ..Entry::new(pair.key, &spec) })
}
