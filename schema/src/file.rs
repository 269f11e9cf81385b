//! Reads a schema file, and tells what sort it is.

use std::path::{Path, PathBuf};

use liveconf_core::document::{self, Budget};
use liveconf_protojson::{DescriptorPool, load_with_includes};
use serde_json::Value;

use crate::Error;
use crate::crd::Crd;
use crate::json_schema::JsonSchema;

pub(crate) enum SchemaFile {
    Protobuf(DescriptorPool),
    Crds(Vec<Crd>),
    JsonSchemas(Vec<JsonSchema>),
}

impl SchemaFile {
    pub fn read(path: &Path, proto_paths: &[PathBuf]) -> Result<Self, Error> {
        let name = path.display().to_string();
        if path.extension().is_some_and(|extension| extension == "proto") {
            return Ok(Self::Protobuf(load_with_includes(path, proto_paths)?));
        }
        let bytes = std::fs::read(path).map_err(|error| Error::of(&name, error))?;
        // A descriptor set starts with the key of its first file, which reads as a line break.
        if bytes.starts_with(b"\n") {
            match liveconf_protojson::from_bytes(&bytes) {
                Ok(pool) => return Ok(Self::Protobuf(pool)),
                Err(error) if is_binary(&bytes) => return Err(Error::of(&name, error)),
                Err(_) => {}
            }
        }
        let documents = documents(&bytes)
            .map_err(|error| Error::of(&format!("{name}:{}", error.line), error.cause))?;
        Self::from_documents(documents).map_err(|cause| Error::of(&name, cause))
    }

    fn from_documents(documents: Vec<Value>) -> Result<Self, String> {
        // An installation bundle has other resources beside its CRDs.
        if documents.iter().any(Crd::is_one) {
            let crds = documents.iter().filter(|document| Crd::is_one(document));
            return crds.map(Crd::new).collect::<Result<_, _>>().map(Self::Crds);
        }
        // Any object is a valid JSON Schema, so a wrong file would pass everything in silence.
        if documents.is_empty() || !documents.iter().all(JsonSchema::is_one) {
            return Err("expected a CRD, a JSON Schema, a .proto file or a descriptor set".into());
        }
        documents.into_iter().map(JsonSchema::new).collect::<Result<_, _>>().map(Self::JsonSchemas)
    }
}

fn is_binary(bytes: &[u8]) -> bool {
    bytes.iter().any(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace())
}

/// The documents that are not empty, with the items of a List in its place.
fn documents(bytes: &[u8]) -> Result<Vec<Value>, document::Error> {
    let (text, budget) = (document::decode(bytes)?, Budget::default());
    let mut documents = Vec::new();
    for source in document::split(&text) {
        let mut value: Value = source.to_json(&budget)?.parse().unwrap_or_default();
        let is_list = value["kind"].as_str().is_some_and(|kind| kind.ends_with("List"));
        match value.get_mut("items") {
            Some(Value::Array(items)) if is_list => documents.append(items),
            _ => documents.extend(Some(value).filter(|value| !value.is_null())),
        }
    }
    Ok(documents)
}
