//! A host's typed specs and validators.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::Arc;

use serde::de::DeserializeOwned;

use crate::resource::Decoded;
use crate::{Resource, catch_panic, json};

type Check<T> = Arc<dyn Fn(&Resource) -> Result<T, Refusal> + Send + Sync>;

/// Why a resource was refused. The reason may quote its values; the field never does.
struct Refusal {
    field: Option<String>,
    reason: String,
}

impl Refusal {
    fn of_whole(reason: impl Display) -> Self {
        Self { field: None, reason: reason.to_string() }
    }
}

#[derive(Clone, Default)]
pub(super) struct Checks {
    decoders: BTreeMap<String, Check<Decoded>>,
    validators: Vec<Check<()>>,
}

impl Checks {
    pub(super) fn add_typed<T: DeserializeOwned + Send + Sync + 'static, E: Display>(
        &mut self,
        kind: &str,
        validate: impl Fn(&T) -> Result<(), E> + Send + Sync + 'static,
    ) {
        let decode = move |resource: &Resource| -> Result<Decoded, Refusal> {
            let spec = decode_spec(resource)?;
            validate(&spec).map_err(Refusal::of_whole)?;
            Ok(Arc::new(spec))
        };
        self.decoders.insert(kind.into(), Arc::new(decode));
    }

    pub(super) fn add_validator<E: Display>(
        &mut self,
        validate: impl Fn(&Resource) -> Result<(), E> + Send + Sync + 'static,
    ) {
        self.validators
            .push(Arc::new(move |resource| validate(resource).map_err(Refusal::of_whole)));
    }

    pub(super) fn typed_kinds(&self) -> impl Iterator<Item = &str> {
        self.decoders.keys().map(String::as_str)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.decoders.is_empty() && self.validators.is_empty()
    }

    /// Decodes and validates a new resource. `alias` is the kind as its subscription names it.
    pub(super) fn run(&self, resource: &mut Resource, alias: &str) -> Result<(), String> {
        let decoder = self.decoders.get(resource.kind()).or_else(|| self.decoders.get(alias));
        let outcome = catch_panic(|| {
            let decoded = decoder.map(|decode| decode(resource)).transpose()?;
            resource.set_decoded(decoded);
            self.validators.iter().try_for_each(|validate| validate(resource))
        });
        outcome.map_err(|panic| format!("its validator {panic}"))?.map_err(|refusal| {
            let withheld = "not valid; the reason is withheld because the resource is sensitive";
            let reason = if resource.is_sensitive() { withheld } else { &refusal.reason };
            refusal.field.map_or_else(|| reason.into(), |field| format!("{field}: {reason}"))
        })
    }
}

fn decode_spec<T: DeserializeOwned>(resource: &Resource) -> Result<T, Refusal> {
    let spec =
        json::at_path(resource.body(), "spec").filter(|spec| *spec != "null").unwrap_or("{}");
    // Tracking the path is slow, so it is done only to explain a failure.
    serde_json::from_str(spec).or_else(|_| {
        let parser = &mut serde_json::Deserializer::from_str(spec);
        serde_path_to_error::deserialize(parser).map_err(|error| {
            let field = match error.path().to_string() {
                path if path == "." => "spec".into(),
                path if path.starts_with('[') => format!("spec{path}"),
                path => format!("spec.{path}"),
            };
            // A position in the stored JSON would mislead someone who looks at their own file.
            let error = error.inner();
            let position = format!(" at line {} column {}", error.line(), error.column());
            Refusal { field: Some(field), reason: error.to_string().replace(&position, "") }
        })
    })
}
