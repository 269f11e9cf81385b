//! The OpenAPI v3 document of one API group version, as far as a comparison needs it.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;

use crate::api::{Api, Failure, SLOW_ANSWER};

/// The types that are Go structs in the server. A custom kind's name begins with its own group.
const BUILTIN_PREFIXES: [&str; 4] = [
    "io.k8s.api.",
    "io.k8s.apiextensions-apiserver.",
    "io.k8s.apimachinery.",
    "io.k8s.kube-aggregator.",
];

#[derive(Deserialize)]
pub struct Schemas {
    components: Components,
}

#[derive(Deserialize)]
struct Components {
    schemas: HashMap<String, Schema>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Schema {
    pub r#type: String,
    pub format: String,
    pub default: Option<Value>,
    pub nullable: bool,
    pub properties: HashMap<String, Schema>,
    pub items: Option<Box<Schema>>,
    additional_properties: Option<Entries>,
    #[serde(rename = "$ref")]
    reference: String,
    all_of: Vec<Schema>,
    #[serde(rename = "x-kubernetes-group-version-kind")]
    kinds: Vec<KindName>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Entries {
    Each(Box<Schema>),
    Any(serde::de::IgnoredAny),
}

#[derive(Deserialize)]
struct KindName {
    kind: String,
}

/// A schema, with its references followed.
#[derive(Clone, Copy)]
pub struct Type<'a> {
    pub schema: &'a Schema,
    /// The short name of a built-in type, such as `PodSpec`.
    pub builtin: Option<&'a str>,
}

impl Schemas {
    /// Any authenticated user may read it.
    pub async fn fetch(api: &Api, group_path: &str) -> Result<Self, Failure> {
        let response = api.get(&format!("/openapi/v3{group_path}"), &[], SLOW_ANSWER).await?;
        Ok(serde_json::from_str(response.text(&mut Vec::new()).await?)?)
    }

    pub fn of_kind(&self, kind: &str) -> Option<Type<'_>> {
        let mut all = self.components.schemas.iter();
        let (name, _) = all.find(|(_, schema)| schema.kinds.iter().any(|of| of.kind == kind))?;
        self.named(name)
    }

    pub fn resolve<'a>(&'a self, schema: &'a Schema) -> Type<'a> {
        // A reference that has a description or a default beside it is wrapped in `allOf`.
        let wrapped = std::iter::once(schema).chain(&schema.all_of);
        let mut names =
            wrapped.filter_map(|each| each.reference.strip_prefix("#/components/schemas/"));
        names.find_map(|name| self.named(name)).unwrap_or(Type { schema, builtin: None })
    }

    fn named(&self, name: &str) -> Option<Type<'_>> {
        // The unions within a CRD's own schema are published with no fields.
        let name = name.strip_suffix("OrArray").or(name.strip_suffix("OrBool")).unwrap_or(name);
        let (name, schema) = self.components.schemas.get_key_value(name)?;
        let is_builtin = BUILTIN_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
        Some(Type { schema, builtin: name.rsplit('.').next().filter(|_| is_builtin) })
    }
}

impl Schema {
    /// The schema of each value, if this is a map.
    pub fn entries(&self) -> Option<&Self> {
        match self.additional_properties.as_ref()? {
            Entries::Each(schema) => Some(schema),
            Entries::Any(_) => None,
        }
    }
}
