//! Schemas at work in a store.

mod crd;
mod json_schema;
mod protobuf;

use std::path::PathBuf;

use liveconf_core::{Registry, Resource, Store, memory};
use liveconf_schema::Schemas;

fn fixture(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests/schemas", name].iter().collect()
}

/// Loads a schema from its text.
fn schemas_of(text: &str) -> Result<Schemas, liveconf_schema::Error> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    Schemas::new().file(&file)
}

struct Rig {
    source: memory::Source,
    store: Store,
}

impl Rig {
    fn new(schemas: &Schemas) -> Self {
        let source = memory::Source::new();
        let registry = Registry::new().register("memory", source.opener());
        Self { source, store: schemas.apply(Store::builder("memory://")).open(&registry).unwrap() }
    }

    /// Makes a resource named `a` with these other fields the only one, and gives its faults.
    fn put(&self, fields: &str) -> Vec<String> {
        self.source.replace(&format!("{{metadata: {{name: a}}, {fields}}}")).unwrap();
        let faults = self.store.health().faults.into_iter();
        faults.map(|fault| format!("{} {}", fault.code.as_str(), fault.cause)).collect()
    }

    fn only(&self) -> Resource {
        self.store.snapshot().find("a.rule").unwrap().unwrap().clone()
    }
}

const NO_FAULTS: [&str; 0] = [];
