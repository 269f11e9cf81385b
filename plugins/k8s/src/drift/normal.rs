//! Rewrites a document so that two which the server takes to mean the same are equal.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Map, Value};

use super::document::{Document, elements};
use super::schema::{Schema, Schemas, Type};
use super::{builtin, quantity};

const SERVER_METADATA: [&str; 7] = [
    "creationTimestamp",
    "generation",
    "managedFields",
    "resourceVersion",
    "revision",
    "selfLink",
    "uid",
];

const SERVER_FINALIZERS: [&str; 6] = [
    "batch.kubernetes.io/job-tracking",
    "external-provisioner.volume.kubernetes.io/finalizer",
    "kubernetes.io/pv-controller",
    "kubernetes.io/pv-protection",
    "kubernetes.io/pvc-protection",
    "service.kubernetes.io/load-balancer-cleanup",
];

/// With no schema, only what is common to all kinds can be done.
pub fn rewrite(document: &mut Document, schemas: Option<&Schemas>) {
    remove_bookkeeping(document);
    if document.builtin_kind() == Some("Secret") {
        encode_string_data(document);
    }
    match schemas.and_then(|schemas| Some((schemas, schemas.of_kind(document.kind())?))) {
        Some((schemas, root)) => rewrite_value(&mut document.0, root, schemas),
        None => remove_nulls(&mut document.0),
    }
    if let Some(Value::Object(metadata)) = document.0.get_mut("metadata") {
        metadata.retain(|_, value| !is_empty(value));
    }
    // Last, since a default may have put it there.
    document.take("", "status");
}

fn remove_bookkeeping(document: &mut Document) {
    for name in SERVER_METADATA {
        document.take("/metadata", name);
    }
    document.take("/metadata/annotations", "kubectl.kubernetes.io/last-applied-configuration");
    document.remove_elements("/metadata/finalizers", |finalizer| {
        SERVER_FINALIZERS.iter().any(|name| finalizer == name)
    });
    for index in 0..elements(&document.0["metadata"]["ownerReferences"]).len() {
        document.take(&format!("/metadata/ownerReferences/{index}"), "uid");
    }
}

/// The server moves `stringData` into `data`, where it wins.
fn encode_string_data(secret: &mut Document) {
    let Some(Value::Object(texts)) = secret.take("", "stringData") else { return };
    if !secret.0["data"].is_object() {
        secret.set("", "data", Map::new());
    }
    for (name, value) in texts {
        let encoded = value.as_str().map(|text| BASE64_STANDARD.encode(text).into());
        secret.set("/data", &name, encoded.unwrap_or(value));
    }
}

fn rewrite_value(value: &mut Value, of: Type, schemas: &Schemas) {
    match (&mut *value, &of.schema.items) {
        _ if of.builtin == Some("Quantity") => quantity::rewrite(value),
        (Value::Object(members), _) => rewrite_object(members, of, schemas),
        (Value::Array(elements), Some(items)) => {
            let items = schemas.resolve(items);
            elements.iter_mut().for_each(|element| rewrite_value(element, items, schemas));
        }
        // The decoder skips line breaks.
        (Value::String(text), _) if of.schema.format == "byte" => {
            text.retain(|c| !matches!(c, '\r' | '\n'));
        }
        _ => remove_nulls(value),
    }
}

fn rewrite_object(members: &mut Map<String, Value>, of: Type, schemas: &Schemas) {
    let Type { schema, builtin } = of;
    let schema_of = |name: &str| schema.properties.get(name).or(schema.entries());
    let is_omitted = |name: &str, value: &Value| match schema_of(name) {
        field if value.is_null() => !field.is_some_and(|field| field.nullable),
        Some(field) => builtin.is_some() && is_omitted_by_go(name, value, field),
        None => false,
    };
    members.retain(|name, value| !is_omitted(name, value));

    let mut defaults = Map::new();
    if let Some(name) = builtin {
        builtin::complete_entries(name, members);
        defaults = builtin::defaults(name, members);
    }
    for (name, field) in &schema.properties {
        if let Some(default) = &field.default {
            defaults.entry(name).or_insert_with(|| default.clone());
        }
    }
    for (name, default) in &defaults {
        members.entry(name).or_insert_with(|| default.clone());
    }

    members.retain(|name, value| {
        match schema_of(name) {
            Some(field) => rewrite_value(value, schemas.resolve(field), schemas),
            None => remove_nulls(value),
        }
        // Go's zero values are left out, as the server leaves them out.
        let is_zero_default =
            builtin.is_some() && is_zero(value) && defaults.get(name) == Some(value);
        !is_zero_default && !is_omitted(name, value)
    });
}

/// An empty string, list or map is the same as none. An empty struct, `false` and 0 often are not:
/// think of `emptyDir: {}` or `runAsUser: 0`.
fn is_omitted_by_go(name: &str, value: &Value, field: &Schema) -> bool {
    let is_collection = matches!(&*field.r#type, "string" | "array") || field.entries().is_some();
    is_collection && is_empty(value) && !builtin::MEANINGFUL_WHEN_EMPTY.contains(&name)
}

/// Whether the server keeps a null that no schema covers depends on how it was applied.
fn remove_nulls(value: &mut Value) {
    match value {
        Value::Object(members) => {
            members.retain(|_, member| !member.is_null());
            members.values_mut().for_each(remove_nulls);
        }
        Value::Array(elements) => elements.iter_mut().for_each(remove_nulls),
        _ => {}
    }
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::String(text) => text.is_empty(),
        Value::Array(elements) => elements.is_empty(),
        Value::Object(members) => members.is_empty(),
        _ => false,
    }
}

fn is_zero(value: &Value) -> bool {
    is_empty(value) || *value == false || *value == 0
}
