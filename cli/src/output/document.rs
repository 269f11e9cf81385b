//! A resource as a tree, for the formats that need one.

use liveconf_core::Resource;
use serde_yaml::Value;

use super::HIDDEN;

/// This `Value` keeps the order of keys, so `apiVersion`, `kind` and `metadata` stay first.
pub fn tree(resource: &Resource) -> serde_json::Result<Value> {
    serde_json::from_str(&resource.to_json())
}

/// Hides every value but those that say which resource this is.
pub fn hide_values(document: &mut Value) {
    for (field, value) in members(document) {
        match field {
            "apiVersion" | "kind" => {}
            "metadata" => members(value)
                .filter(|(field, _)| !matches!(*field, "name" | "namespace" | "revision"))
                .for_each(|(_, value)| hide(value)),
            _ => hide(value),
        }
    }
}

fn members(object: &mut Value) -> impl Iterator<Item = (&str, &mut Value)> {
    let members = object.as_mapping_mut().into_iter().flatten();
    members.map(|(key, value)| (key.as_str().unwrap_or_default(), value))
}

fn hide(value: &mut Value) {
    match value {
        Value::Mapping(members) => members.values_mut().for_each(hide),
        Value::Sequence(elements) => elements.iter_mut().for_each(hide),
        scalar => *scalar = HIDDEN.into(),
    }
}
