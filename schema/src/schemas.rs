//! A host's schemas, and which resources each applies to.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use itertools::Itertools;
use liveconf_core::{Inspection, StoreBuilder};
use liveconf_protojson::prost_reflect::ReflectMessage;
use liveconf_protojson::{DescriptorPool, MessageDescriptor};

use crate::crd::Crd;
use crate::file::SchemaFile;
use crate::json_schema::JsonSchema;
use crate::report::Report;
use crate::{Error, Protobuf, messages};

/// Protobuf types and validators for a store's resources.
///
/// A kind has at most one message, and any number of JSON Schemas and CRDs.
#[derive(Clone, Default)]
#[must_use]
pub struct Schemas {
    strict: bool,
    proto_paths: Vec<PathBuf>,
    sources: Vec<Arc<Source>>,
    by_kind: HashMap<String, (Protobuf, Arc<Source>)>,
    /// The messages of the files that were bound to no kind, by their names in lower case.
    by_name: HashMap<String, Vec<(MessageDescriptor, Arc<Source>)>>,
    validators: Vec<Arc<Validator>>,
}

/// One thing that the host gave, such as a file.
struct Source {
    name: String,
    is_bound_to_kind: bool,
    used: AtomicBool,
}

impl Source {
    fn mark_used(&self) {
        // Reading first keeps threads from contending for the cache line.
        if !self.used.load(Relaxed) {
            self.used.store(true, Relaxed);
        }
    }
}

struct Validator {
    /// Overrides what the schema says that it applies to.
    kind: Option<String>,
    schema: DocumentSchema,
    source: Arc<Source>,
}

enum DocumentSchema {
    Crd(Crd),
    Json(JsonSchema),
}

impl Schemas {
    /// No schemas, and not strict.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether an unknown field refuses a resource. Otherwise it is a warning.
    pub fn strict(self, strict: bool) -> Self {
        Self { strict, ..self }
    }

    /// Adds a folder for the imports of the `.proto` files that are given after this call.
    pub fn proto_path(mut self, folder: impl Into<PathBuf>) -> Self {
        self.proto_paths.push(folder.into());
        self
    }

    /// Reads a kind's specs as a generated type that knows its descriptor, for `spec::<T>()`.
    pub fn typed<T: ReflectMessage + Default + 'static>(self, kind: &str) -> Self {
        self.protobuf(kind, Protobuf::new(T::default().descriptor()).generated::<T>())
    }

    /// Reads a kind's specs as protobuf, in place of any message that it had.
    pub fn protobuf(mut self, kind: &str, protobuf: Protobuf) -> Self {
        let source = self.add_source(format!("for {kind}"), true);
        self.by_kind.insert(kind.into(), (protobuf, source));
        self
    }

    /// Reads a kind's specs as a message of `pool`. An empty `message` means the one that is named
    /// like the kind, or the only one.
    pub fn message_in(
        self,
        kind: &str,
        pool: &DescriptorPool,
        message: &str,
    ) -> Result<Self, Error> {
        self.bind_message(kind, pool, message, "the descriptor set")
    }

    /// As [`message_in`](Self::message_in), from a `.proto` file or a descriptor set.
    pub fn message_in_file(
        self,
        kind: &str,
        path: impl AsRef<Path>,
        message: &str,
    ) -> Result<Self, Error> {
        let name = path.as_ref().display().to_string();
        match SchemaFile::read(path.as_ref(), &self.proto_paths)? {
            SchemaFile::Protobuf(pool) => self.bind_message(kind, &pool, message, &name),
            _ => Err(Error::of(&name, "expected a .proto file or a descriptor set")),
        }
    }

    /// Adds a CRD file, JSON Schema, `.proto` file or descriptor set, for the kinds that it names.
    pub fn file(self, path: impl AsRef<Path>) -> Result<Self, Error> {
        self.add_file(None, path.as_ref())
    }

    /// As [`file`](Self::file), for exactly this kind.
    pub fn file_for(self, kind: &str, path: impl AsRef<Path>) -> Result<Self, Error> {
        self.add_file(Some(kind), path.as_ref())
    }

    /// Makes a store use these schemas, and mirror each kind that was bound to a message by name.
    pub fn apply(&self, builder: StoreBuilder) -> StoreBuilder {
        self.by_kind.keys().fold(self.inspect(builder), StoreBuilder::ensure_kind)
    }

    /// As [`apply`](Self::apply), without changing what the store mirrors.
    pub fn inspect(&self, builder: StoreBuilder) -> StoreBuilder {
        if self.sources.is_empty() {
            return builder;
        }
        let schemas = self.clone();
        builder.inspector(move |inspection| schemas.check(inspection))
    }

    /// The names of the files and bindings that have matched no resource in any store so far.
    pub fn unused(&self) -> impl Iterator<Item = &str> {
        self.sources.iter().filter(|source| !source.used.load(Relaxed)).map(|it| it.name.as_str())
    }

    /// Whether this is strict, and a schema that was bound to a kind is among the
    /// [`unused`](Self::unused), as when the kind is misspelt.
    pub fn has_unmet_strict_binding(&self) -> bool {
        let is_unmet = |source: &Arc<Source>| source.is_bound_to_kind && !source.used.load(Relaxed);
        self.strict && self.sources.iter().any(is_unmet)
    }

    fn add_source(&mut self, name: String, is_bound_to_kind: bool) -> Arc<Source> {
        self.sources
            .push_mut(Arc::new(Source { name, is_bound_to_kind, used: false.into() }))
            .clone()
    }

    fn bind_message(
        mut self,
        kind: &str,
        pool: &DescriptorPool,
        message: &str,
        name: &str,
    ) -> Result<Self, Error> {
        let found = match message {
            "" => messages::for_kind(pool, kind),
            _ => messages::named(pool, message),
        };
        let protobuf = Protobuf::new(found.map_err(|cause| Error::of(name, cause))?);
        let source = self.add_source(format!("{name} for {kind}"), true);
        self.by_kind.insert(kind.into(), (protobuf, source));
        Ok(self)
    }

    fn add_file(mut self, kind: Option<&str>, path: &Path) -> Result<Self, Error> {
        let name = path.display().to_string();
        let schemas = match (SchemaFile::read(path, &self.proto_paths)?, kind) {
            (SchemaFile::Protobuf(pool), Some(kind)) => {
                return self.bind_message(kind, &pool, "", &name);
            }
            (SchemaFile::Protobuf(pool), None) => return Ok(self.add_messages(&pool, name)),
            (SchemaFile::JsonSchemas(all), _) => {
                all.into_iter().map(DocumentSchema::Json).collect_vec()
            }
            (SchemaFile::Crds(mut all), _) => {
                if let Some(kind) = kind.filter(|_| all.len() > 1) {
                    all.retain(|crd| crd.kind.eq_ignore_ascii_case(kind));
                    if all.len() != 1 {
                        return Err(Error::of(&name, format_args!("expected one CRD for {kind}")));
                    }
                }
                all.into_iter().map(DocumentSchema::Crd).collect()
            }
        };
        let source = self.add_source(
            kind.map_or(name.clone(), |kind| format!("{name} for {kind}")),
            kind.is_some(),
        );
        let validator =
            |schema| Validator { kind: kind.map(Into::into), schema, source: source.clone() };
        self.validators.extend(schemas.into_iter().map(validator).map(Arc::new));
        Ok(self)
    }

    fn add_messages(mut self, pool: &DescriptorPool, name: String) -> Self {
        let source = self.add_source(name, false);
        for message in messages::candidates(pool) {
            let namesakes = self.by_name.entry(message.name().to_ascii_lowercase()).or_default();
            namesakes.push((message, source.clone()));
        }
        self
    }

    fn check(&self, inspection: &mut Inspection) {
        let (resource, kinds) = (inspection.resource(), inspection.kind_names());
        let report = &mut Report { inspection, strict: self.strict };
        match kinds.iter().find_map(|kind| self.by_kind.get(*kind)) {
            Some((protobuf, source)) => {
                source.mark_used();
                protobuf.check(report);
            }
            None => self.check_by_name(resource.kind(), report),
        }
        let mut has_crd = false;
        for validator in &self.validators {
            let applies = match (&validator.kind, &validator.schema) {
                (Some(kind), _) => kinds.contains(&kind.as_str()),
                (None, DocumentSchema::Crd(crd)) => crd.applies_to(resource),
                (None, DocumentSchema::Json(schema)) => schema.applies_to(resource),
            };
            if applies {
                validator.source.mark_used();
                match &validator.schema {
                    DocumentSchema::Crd(crd) => {
                        has_crd = true;
                        crd.check(report);
                    }
                    DocumentSchema::Json(schema) => schema.check(report),
                }
            }
        }
        if !has_crd {
            self.check_for_near_miss(report);
        }
    }

    /// A typo in the kind or group would otherwise let a resource pass unchecked.
    fn check_for_near_miss(&self, report: &mut Report) {
        let resource = report.inspection.resource();
        let near_miss = self.validators.iter().find_map(|validator| match &validator.schema {
            DocumentSchema::Crd(crd) => crd.near_miss(resource),
            DocumentSchema::Json(_) => None,
        });
        if let Some((field, cause)) = near_miss {
            report.doubtful(field, cause);
        }
    }

    fn check_by_name(&self, kind: &str, report: &mut Report) {
        let Some(namesakes) = self.by_name.get(&kind.to_ascii_lowercase()) else { return };
        namesakes.iter().for_each(|(_, source)| source.mark_used());
        // Two files that import a third both hold its messages.
        let messages = namesakes.iter().map(|(message, _)| message);
        match messages.unique_by(|message| message.full_name()).exactly_one() {
            Ok(message) => Protobuf::new(message.clone()).check(report),
            Err(several) => report.invalid("kind", messages::ambiguity(kind, several)),
        }
    }
}
