//! A host's typed specs, inspectors and validators.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::sync::Arc;

use serde::de::DeserializeOwned;

use super::Inspection;
use crate::resource::Finding;
use crate::{Resource, catch_panic, json};

type Inspector = Arc<dyn Fn(&mut Inspection) + Send + Sync>;
type Validator = Arc<dyn Fn(&Resource) -> Result<(), String> + Send + Sync>;

#[derive(Clone, Default)]
pub(super) struct Checks {
    /// The kinds that are mirrored even if no selector covers them.
    pub needed_kinds: BTreeSet<String>,
    pub inspectors: Vec<Inspector>,
    decoders: BTreeMap<String, Inspector>,
    validators: Vec<Validator>,
}

impl Checks {
    pub(super) fn add_typed<T: DeserializeOwned + Send + Sync + 'static, E: Display>(
        &mut self,
        kind: &str,
        validate: impl Fn(&T) -> Result<(), E> + Send + Sync + 'static,
    ) {
        let decode = move |inspection: &mut Inspection| {
            let resource = inspection.resource();
            let valid = |spec| match validate(&spec) {
                Ok(()) => Ok(spec),
                Err(reason) => Err((String::new(), reason.to_string())),
            };
            match decode_spec::<T>(resource).and_then(valid) {
                Ok(spec) => inspection.attach(spec),
                Err((field, reason)) => inspection.refuse(&field, guarded(resource, reason)),
            }
        };
        self.decoders.insert(kind.into(), Arc::new(decode));
        self.needed_kinds.insert(kind.into());
    }

    pub(super) fn add_validator<E: Display>(
        &mut self,
        validate: impl Fn(&Resource) -> Result<(), E> + Send + Sync + 'static,
    ) {
        self.validators.push(Arc::new(move |resource| {
            validate(resource).map_err(|reason| guarded(resource, reason.to_string()))
        }));
    }

    pub(super) fn is_empty(&self) -> bool {
        self.decoders.is_empty() && self.inspectors.is_empty() && self.validators.is_empty()
    }

    /// Decodes and validates a new resource. `alias` is the kind as its subscription names it.
    pub(super) fn run(&self, resource: &mut Resource, alias: &str) -> Result<(), Vec<Finding>> {
        let refusal = |cause| vec![Finding::invalid(cause)];
        let outcome = catch_panic(|| {
            self.inspect(resource, alias)?;
            self.validators.iter().try_for_each(|validate| validate(resource)).map_err(refusal)
        });
        outcome.map_err(|panic| refusal(format!("its validator {panic}")))?
    }

    fn inspect(&self, resource: &mut Resource, alias: &str) -> Result<(), Vec<Finding>> {
        let mut inspection = Inspection::new(resource, alias);
        let decoder = inspection.kind_names().into_iter().find_map(|kind| self.decoders.get(kind));
        decoder.into_iter().chain(&self.inspectors).for_each(|inspect| inspect(&mut inspection));
        let Inspection { mut attachments, mut refusals, .. } = inspection;
        if !refusals.is_empty() {
            // A misspelt field often explains why another is missing.
            refusals.append(&mut attachments.warnings);
            return Err(refusals);
        }
        if !(attachments.specs.is_empty() && attachments.warnings.is_empty()) {
            attachments.specs.shrink_to_fit();
            resource.attach(Some(Arc::new(attachments)));
        }
        Ok(())
    }
}

/// For a reason from the host's code or from serde, either of which may quote a value.
fn guarded(resource: &Resource, reason: String) -> String {
    let withheld = "not valid; the reason is withheld because the resource is sensitive";
    if resource.is_sensitive() { withheld.into() } else { reason }
}

/// An error is a field and a reason.
fn decode_spec<T: DeserializeOwned>(resource: &Resource) -> Result<T, (String, String)> {
    let spec = resource.spec_json().unwrap_or("{}");
    // Tracking the path is slow, so it is done only to explain a failure.
    serde_json::from_str(spec).or_else(|_| {
        let parser = &mut serde_json::Deserializer::from_str(spec);
        serde_path_to_error::deserialize(parser).map_err(|error| {
            let path = error.path().to_string();
            let field = json::join_paths("spec", if path == "." { "" } else { &path });
            // A position in the stored JSON would mislead someone who looks at their own file.
            let error = error.inner();
            let position = format!(" at line {} column {}", error.line(), error.column());
            (field, error.to_string().replace(&position, ""))
        })
    })
}
