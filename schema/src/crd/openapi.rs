//! Translates a CRD's OpenAPI 3.0 schema to JSON Schema.

use jsonschema::{Draft, Keyword, ValidationError, Validator};
use regex::Regex;
use serde_json::{Value, json};

use crate::validation::compile;

/// A CRD's patterns are Go's. Rust reads `(?i)` and `[[:alpha:]]` alike, and JSON Schema does not.
const GO_PATTERN: &str = "x-liveconf-go-pattern";

/// The formats that Kubernetes and JSON Schema define alike. Others go unchecked.
const SHARED_FORMATS: [&str; 4] = ["date", "date-time", "ipv4", "ipv6"];

pub(super) fn validator(mut schema: Value) -> Result<Validator, String> {
    to_draft_7(&mut schema);
    let options = jsonschema::options().with_draft(Draft::Draft7).with_keyword(
        GO_PATTERN,
        |_, pattern, _| {
            let regex =
                go_regex(pattern).ok_or_else(|| ValidationError::schema("not a pattern"))?;
            Ok(Box::new(GoPattern(regex)))
        },
    );
    compile(options, &schema)
}

fn go_regex(pattern: &Value) -> Option<Regex> {
    Regex::new(pattern.as_str()?).ok()
}

struct GoPattern(Regex);

impl<'i> Keyword<'i> for GoPattern {
    fn validate(&self, instance: &'i Value) -> Result<(), ValidationError<'i>> {
        if self.is_valid(instance) {
            return Ok(());
        }
        Err(ValidationError::custom(format!("the value does not match \"{}\"", self.0)))
    }

    fn is_valid(&self, instance: &'i Value) -> bool {
        instance.as_str().is_none_or(|text| self.0.is_match(text))
    }
}

fn to_draft_7(schema: &mut Value) {
    let is_set = |flag: &str| schema[flag] == true;
    let (int_or_string, nullable) = (is_set("x-kubernetes-int-or-string"), is_set("nullable"));
    let Value::Object(keywords) = schema else { return };

    if int_or_string {
        keywords.insert("type".into(), json!(["integer", "string"]));
    }
    if keywords.get("format").is_some_and(|format| !SHARED_FORMATS.iter().any(|it| format == it)) {
        keywords.remove("format");
    }
    // One that Rust refuses, such as a bare `{`, is left for JSON Schema to try.
    if keywords.get("pattern").and_then(go_regex).is_some()
        && let Some(pattern) = keywords.remove("pattern")
    {
        keywords.insert(GO_PATTERN.into(), pattern);
    }
    for (flag, bound) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")] {
        if keywords.remove(flag) == Some(true.into())
            && let Some(limit) = keywords.remove(bound)
        {
            keywords.insert(flag.into(), limit);
        }
    }
    for (keyword, value) in keywords.iter_mut() {
        match (keyword.as_str(), value) {
            ("properties", Value::Object(each)) => each.values_mut().for_each(to_draft_7),
            ("allOf" | "anyOf" | "oneOf", Value::Array(each)) => {
                each.iter_mut().for_each(to_draft_7)
            }
            ("additionalProperties" | "items" | "not", inner) => to_draft_7(inner),
            _ => {}
        }
    }
    if nullable {
        // Unlike `anyOf`, this keeps the errors of a value that is not null precise.
        *schema = json!({ "if": { "type": "null" }, "else": schema.take() });
    }
}
