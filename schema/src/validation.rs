//! Runs a compiled JSON Schema, and words its errors as the store's.

use jsonschema::error::ValidationErrorKind::{AdditionalProperties, UnevaluatedProperties};
use jsonschema::{ValidationOptions, Validator};
use liveconf_core::Resource;
use liveconf_core::json::{Trail, join_paths};
use serde_json::Value;

use crate::report::Report;

/// References to other files or to the network are errors.
pub(crate) fn compile(options: ValidationOptions, schema: &Value) -> Result<Validator, String> {
    options.offline().should_validate_formats(true).build(schema).map_err(|error| {
        match error.instance_path().as_str() {
            "" => format!("not a valid schema: {error}"),
            place => format!("not a valid schema: {place}: {error}"),
        }
    })
}

/// The whole document as its author wrote it, so without the source's revision.
pub(crate) fn document_of(resource: &Resource) -> Value {
    let mut document: Value = resource.to_json().parse().unwrap_or_default();
    if let Some(Value::Object(metadata)) = document.get_mut("metadata") {
        metadata.remove("revision");
    }
    document
}

/// The group and the version in an `apiVersion`.
pub(crate) fn split_api_version(resource: &Resource) -> (&str, &str) {
    resource.api_version().split_once('/').unwrap_or(("", resource.api_version()))
}

/// `root` is the path of `instance` within its document.
pub(crate) fn validate(validator: &Validator, instance: &Value, root: &str, report: &mut Report) {
    if validator.is_valid(instance) {
        return;
    }
    for error in validator.iter_errors(instance) {
        let field = field_at(error.instance_path().as_str(), instance, root);
        match error.kind() {
            AdditionalProperties { unexpected } | UnevaluatedProperties { unexpected } => {
                for key in unexpected {
                    report.unknown(join_paths(&field, &Trail::Root.key(key).to_string()));
                }
            }
            _ => report.invalid(field, error.masked_with("the value")),
        }
    }
}

/// Rewrites a JSON pointer as a field path. Only the instance can tell an index from a key.
fn field_at(pointer: &str, mut instance: &Value, root: &str) -> String {
    pointer.split('/').skip(1).fold(root.into(), |path, token| {
        let key = token.replace("~1", "/").replace("~0", "~");
        let step;
        (step, instance) = match key.parse() {
            Ok(index) if instance.is_array() => (Trail::Root.index(index), &instance[index]),
            _ => (Trail::Root.key(&key), &instance[&key]),
        };
        join_paths(&path, &step.to_string())
    })
}

/// The elements of a list, or none for any other value.
pub(crate) fn elements(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}
