//! What the API server does with a structural schema besides validating: it prunes unknown
//! fields, drops nulls, fills in defaults, and keeps the entries of sets and maps unique.

use std::collections::HashSet;

use liveconf_core::json::Trail;
use serde_json::{Map, Value};

use crate::report::Report;
use crate::validation::elements;

pub(super) const PRESERVE: &str = "x-kubernetes-preserve-unknown-fields";

/// The fields of `ObjectMeta`, which no CRD lists.
const METADATA: &str = "annotations creationTimestamp deletionGracePeriodSeconds \
    deletionTimestamp finalizers generateName generation labels managedFields name namespace \
    ownerReferences resourceVersion selfLink uid";

/// Makes a copy of a document what the API server would validate.
pub(super) fn prepare(document: &mut Value, schema: &Value, prunes: bool, report: &mut Report) {
    Walk { prunes, report }.value(document, schema, false, &Trail::Root);
}

struct Walk<'r, 'a, 'b> {
    prunes: bool,
    report: &'r mut Report<'a, 'b>,
}

impl Walk<'_, '_, '_> {
    /// A list that preserves unknown fields passes that on to its elements.
    fn value(&mut self, value: &mut Value, schema: &Value, list_preserves: bool, at: &Trail) {
        let preserves = list_preserves || schema[PRESERVE] == true;
        let is_of_type = |name: &str| schema.get("type").is_none_or(|given| given == name);
        match value {
            Value::Object(members) if is_of_type("object") => {
                self.object(members, schema, preserves, at);
            }
            Value::Array(items) if is_of_type("array") => {
                for (index, item) in items.iter_mut().enumerate() {
                    self.value(item, &schema["items"], preserves, &at.index(index));
                }
                self.check_unique(items, schema, at);
            }
            _ => {}
        }
    }

    fn object(
        &mut self,
        members: &mut Map<String, Value>,
        schema: &Value,
        preserves: bool,
        at: &Trail,
    ) {
        let is_resource =
            matches!(at, Trail::Root) || schema["x-kubernetes-embedded-resource"] == true;
        let (properties, additional) = (&schema["properties"], schema.get("additionalProperties"));
        members.retain(|key, value| {
            if is_resource && matches!(key.as_str(), "apiVersion" | "kind" | "metadata") {
                let fields = value.as_object().into_iter().flat_map(Map::keys);
                for field in fields.filter(|field| METADATA.split(' ').all(|it| it != *field)) {
                    self.report.unknown(at.key(key).key(field));
                }
                return true;
            }
            match properties.get(key).or(additional) {
                Some(Value::Bool(_)) => true,
                Some(known) if value.is_null() => known["nullable"] == true,
                Some(known) => {
                    self.value(value, known, false, &at.key(key));
                    true
                }
                None if preserves || !self.prunes => true,
                None => {
                    self.report.unknown(at.key(key));
                    false
                }
            }
        });
        for (key, property) in properties.as_object().into_iter().flatten() {
            if let Some(default) = property.get("default")
                && !members.contains_key(key)
            {
                let filled = members.entry(key).or_insert(default.clone());
                self.value(filled, property, false, &at.key(key));
            }
        }
    }

    fn check_unique(&mut self, items: &[Value], schema: &Value, at: &Trail) {
        let keys = match schema["x-kubernetes-list-type"].as_str() {
            Some("set") => None,
            Some("map") => Some(elements(&schema["x-kubernetes-list-map-keys"])),
            _ => return,
        };
        let mut seen = HashSet::new();
        for (index, item) in items.iter().enumerate() {
            let identity: Vec<_> = match keys {
                None => vec![item],
                Some(keys) => keys.iter().filter_map(Value::as_str).map(|key| &item[key]).collect(),
            };
            if !seen.insert(identity) {
                self.report.invalid(at.index(index), "duplicates an earlier entry");
            }
        }
    }
}
