//! Splits an object from the server into the parts of an item, in one pass over its text.

use std::borrow::Cow;
use std::fmt;
use std::time::SystemTime;

use liveconf_core::{Item, Key, json};
use serde::de::{Deserialize, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::target::Target;

#[derive(Default)]
pub struct Object<'a> {
    name: Cow<'a, str>,
    namespace: Cow<'a, str>,
    pub version: Cow<'a, str>,
    created: Option<SystemTime>,
    /// JSON objects: the rest of `metadata`, and the rest of the object.
    pub metadata: String,
    pub body: String,
}

impl Object<'_> {
    pub fn key<'a>(&'a self, target: &'a Target) -> Key<'a> {
        Key::new(&target.kind, &self.namespace, &self.name)
    }

    /// The items of a built-in kind's list name no kind, so it comes from discovery.
    pub fn item<'a>(&'a self, target: &'a Target) -> Item<'a> {
        Item {
            api_version: &target.api_version,
            kind: &target.kind,
            namespace: &self.namespace,
            name: &self.name,
            metadata: &self.metadata,
            body: &self.body,
            revision: &self.version,
            created: self.created,
            ..Item::default()
        }
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Object<'a> {
    fn deserialize<D: Deserializer<'de>>(parser: D) -> Result<Self, D::Error> {
        let mut object = Object::default();
        Members { object: &mut object, in_metadata: false }.deserialize(parser)?;
        Ok(object)
    }
}

/// Reads the members of the object itself, or of its metadata.
struct Members<'o, 'a> {
    object: &'o mut Object<'a>,
    in_metadata: bool,
}

impl<'a> DeserializeSeed<'a> for Members<'_, 'a> {
    type Value = ();

    fn deserialize<D: Deserializer<'a>>(self, parser: D) -> Result<(), D::Error> {
        parser.deserialize_map(self)
    }
}

impl<'a> Visitor<'a> for Members<'_, 'a> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut members: A) -> Result<(), A::Error> {
        let Self { object, in_metadata } = self;
        let mut kept = String::with_capacity(256);
        while let Some(key) = members.next_key::<&RawValue>()? {
            let mut value = || members.next_value::<&RawValue>().map(RawValue::get);
            let text = |json| json::as_text(json).unwrap_or_default();
            match (in_metadata, key.get().trim_matches('"')) {
                (false, "metadata") => {
                    members.next_value_seed(Members { object, in_metadata: true })?
                }
                (false, "apiVersion" | "kind") | (true, "managedFields") => {
                    members.next_value::<IgnoredAny>()?;
                }
                (true, "name") => object.name = text(value()?),
                (true, "namespace") => object.namespace = text(value()?),
                (true, "resourceVersion") => object.version = text(value()?),
                (_, name) => {
                    let value = value()?;
                    if in_metadata && name == "creationTimestamp" {
                        object.created =
                            text(value).parse::<jiff::Timestamp>().ok().map(Into::into);
                    }
                    kept.extend([if kept.is_empty() { "{" } else { "," }, key.get(), ":", value]);
                }
            }
        }
        kept.push_str(if kept.is_empty() { "{}" } else { "}" });
        *(if in_metadata { &mut object.metadata } else { &mut object.body }) = kept;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::{Map, Value, json};

    use super::*;

    /// Nested members may have the names that are special further out.
    fn value() -> impl Strategy<Value = Value> {
        let leaf = prop_oneof![any::<i64>().prop_map(Value::from), ".*".prop_map(Value::from)];
        leaf.prop_recursive(3, 16, 4, |inner| {
            let members = prop::collection::vec(("metadata|name|kind|managedFields", inner), 0..4);
            members.prop_map(Value::from_iter)
        })
    }

    fn members() -> impl Strategy<Value = Map<String, Value>> {
        prop::collection::vec((r#"["\\{,:é]{0,3}|kind"|"name"#, value()), 0..4)
            .prop_map(Map::from_iter)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn splitting_keeps_all_but_the_envelope(
            name in ".*", body in members(), metadata in members(), pretty: bool,
        ) {
            let mut whole = json!(body);
            whole["kind"] = json!("Rule");
            whole["metadata"] = json!(metadata);
            whole["metadata"]["name"] = json!(name);
            whole["metadata"]["managedFields"] = json!([body]);
            let text = if pretty { format!("{whole:#}") } else { whole.to_string() };

            let object: Object = serde_json::from_str(&text).unwrap();
            prop_assert_eq!(object.name, name);
            prop_assert_eq!(object.body.parse::<Map<_, _>>().unwrap(), body);
            prop_assert_eq!(object.metadata.parse::<Map<_, _>>().unwrap(), metadata);
        }
    }
}
