//! The document reader, through its public API.

mod envelope;
mod errors;
mod kubectl;
mod limits;
mod round_trip;
mod splitting;
#[path = "../values/mod.rs"]
mod values;

use liveconf_core::document::{Budget, Document, Error, decode, split};
use serde_json::{Value, json};

/// Four lines that make a resource of whatever follows.
const HEAD: &str = "apiVersion: v1\nkind: rule\nmetadata:\n  name: a\n";

fn read(file: impl AsRef<[u8]>) -> Vec<Result<Document, Error>> {
    let budget = Budget::default();
    match decode(file.as_ref()) {
        Ok(text) => split(&text).flat_map(|source| source.read(&budget)).collect(),
        Err(error) => vec![Err(error)],
    }
}

#[track_caller]
fn read_one(file: impl AsRef<[u8]>) -> Result<Document, Error> {
    let [result] = read(file).try_into().expect("exactly one result");
    result
}

/// The name and line of each resource, and the line of each error.
fn outline(file: &str) -> Vec<String> {
    let describe = |result: Result<Document, Error>| match result {
        Ok(document) => format!("{}@{}", document.item().name, document.item().line),
        Err(error) => format!("error@{}", error.line),
    };
    read(file).into_iter().map(describe).collect()
}

/// The resources put together again, as kubectl prints them.
fn read_values(file: impl AsRef<[u8]>) -> Result<Vec<Value>, Error> {
    let assemble = |document: Document| {
        let item = document.item();
        let mut value: Value = serde_json::from_str(item.body).unwrap();
        value["apiVersion"] = item.api_version.into();
        value["kind"] = item.kind.into();
        value["metadata"] = serde_json::from_str(item.metadata).unwrap_or(json!({}));
        value["metadata"]["name"] = item.name.into();
        if !item.namespace.is_empty() {
            value["metadata"]["namespace"] = item.namespace.into();
        }
        value
    };
    read(file).into_iter().map(|result| result.map(assemble)).collect()
}
