//! A JSON Schema, and what it applies to.

use jsonschema::Validator;
use liveconf_core::Resource;
use serde_json::{Map, Value};

use crate::report::Report;
use crate::validation::{compile, document_of, elements, split_api_version, validate};

const DESCRIBES: &str = "x-liveconf-describes";
const GROUP_VERSION_KIND: &str = "x-kubernetes-group-version-kind";
const DOCUMENT_FIELDS: [&str; 4] = ["apiVersion", "kind", "metadata", "spec"];

/// Schemas that are exported from Kubernetes name this, which means "the latest draft".
const UNVERSIONED_DRAFT: &str = "http://json-schema.org/schema#";

pub(crate) struct JsonSchema {
    validator: Validator,
    whole_document: bool,
    /// With none, it applies to every resource.
    targets: Vec<Target>,
}

struct Target {
    kind: String,
    group_and_version: Option<(String, String)>,
}

impl JsonSchema {
    /// Whether a document has any keyword that a schema for an object could start from.
    pub fn is_one(document: &Value) -> bool {
        const KEYWORDS: &str = "$schema $ref type properties required additionalProperties \
            patternProperties propertyNames minProperties maxProperties allOf anyOf oneOf not if";
        KEYWORDS.split(' ').any(|keyword| document.get(keyword).is_some())
            && !(document["kind"].is_string() && document["metadata"].is_object())
    }

    pub fn new(mut schema: Value) -> Result<Self, String> {
        if schema["$schema"] == UNVERSIONED_DRAFT {
            schema.as_object_mut().map(|schema| schema.remove("$schema"));
        }
        let validator = compile(jsonschema::options(), &schema)?;
        let parts = top_level_parts(&schema);
        let whole_document = match &schema[DESCRIBES] {
            Value::Null => parts.iter().any(|part| mentions_the_document(part)),
            given if given == "document" || given == "spec" => given == "document",
            _ => return Err(format!("{DESCRIBES} must be `document` or `spec`")),
        };
        let targets = parts.into_iter().filter(|_| whole_document).flat_map(targets).collect();
        Ok(Self { validator, whole_document, targets })
    }

    pub fn applies_to(&self, resource: &Resource) -> bool {
        let is_for = |target: &Target| {
            let same_version = |(group, version): &(String, String)| {
                resource.api_version().is_empty() || split_api_version(resource) == (group, version)
            };
            target.kind == resource.kind()
                && target.group_and_version.as_ref().is_none_or(same_version)
        };
        self.targets.is_empty() || self.targets.iter().any(is_for)
    }

    pub fn check(&self, report: &mut Report) {
        let resource = report.inspection.resource();
        if self.whole_document {
            return validate(&self.validator, &document_of(resource), "", report);
        }
        let spec = resource.spec_json().and_then(|spec| spec.parse().ok());
        validate(&self.validator, &spec.unwrap_or_else(|| Map::new().into()), "spec", report);
    }
}

/// The schema, and all that it refers to or combines for the same value.
fn top_level_parts(root: &Value) -> Vec<&Value> {
    let (mut parts, mut pending) = (Vec::<&Value>::new(), vec![root]);
    while let Some(part) = pending.pop() {
        if !parts.iter().any(|seen| std::ptr::eq(*seen, part)) {
            parts.push(part);
            let reference = part["$ref"].as_str().and_then(|it| it.strip_prefix('#'));
            pending.extend(reference.and_then(|pointer| root.pointer(pointer)));
            pending.extend(["allOf", "anyOf", "oneOf"].iter().flat_map(|it| elements(&part[it])));
        }
    }
    parts
}

fn mentions_the_document(schema: &Value) -> bool {
    let mentions = |field: &&str| {
        schema["properties"].get(field).is_some()
            || schema["if"]["properties"].get(field).is_some()
            || elements(&schema["required"]).iter().any(|required| required == field)
    };
    schema.get(GROUP_VERSION_KIND).is_some() || DOCUMENT_FIELDS.iter().any(mentions)
}

fn targets(schema: &Value) -> Vec<Target> {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    if let Some(declared) = schema.get(GROUP_VERSION_KIND) {
        let declared = declared.as_array().map_or(std::slice::from_ref(declared), Vec::as_slice);
        let target = |one: &Value| Target {
            kind: text(&one["kind"]),
            group_and_version: Some((text(&one["group"]), text(&one["version"]))),
        };
        return declared.iter().map(target).collect();
    }
    let kind = &schema["properties"]["kind"];
    let kinds = kind.get("const").into_iter().chain(elements(&kind["enum"]));
    kinds.map(|kind| Target { kind: text(kind), group_and_version: None }).collect()
}
