//! A CustomResourceDefinition, applied as the API server applies it.

mod openapi;
mod structural;

use itertools::Itertools;
use jsonschema::Validator;
use liveconf_core::{NearKind, Resource};
use serde_json::{Value, json};

use crate::report::Report;
use crate::validation::{document_of, split_api_version, validate};

/// Two, so that swapped letters count.
const MAX_TYPO_EDITS: usize = 2;

/// Kinds that rightly have `apiVersion: v1`, though a CRD may share the name, as Knative's do.
const CORE_KINDS: &str = "Binding ConfigMap Endpoints Event LimitRange Namespace Node \
    PersistentVolume PersistentVolumeClaim Pod PodTemplate ReplicationController ResourceQuota \
    Secret Service ServiceAccount";

pub(crate) struct Crd {
    pub kind: String,
    group: String,
    /// Those that are served, the stored one first.
    versions: Vec<Version>,
    prunes: bool,
}

struct Version {
    name: String,
    schema: Value,
    validator: Validator,
}

impl Crd {
    pub fn is_one(document: &Value) -> bool {
        document["kind"] == "CustomResourceDefinition"
    }

    pub fn new(document: &Value) -> Result<Self, String> {
        let spec = &document["spec"];
        let (Some(kind), Some(group)) = (spec["names"]["kind"].as_str(), spec["group"].as_str())
        else {
            return Err("a CRD lacks spec.group or spec.names.kind".into());
        };
        // In v1beta1 a CRD may have a single version, shares one schema, and prunes only on request.
        let is_beta = document["apiVersion"] == "apiextensions.k8s.io/v1beta1";
        let single = [json!({ "name": spec["version"] })];
        let listed = spec["versions"].as_array().map_or(&single[..], Vec::as_slice);
        let served = listed.iter().filter(|version| version["served"] != false);
        let versions = (served.sorted_by_key(|version| version["storage"] != true))
            .map(|version| Version::new(version, &spec["validation"]))
            .collect::<Result<_, _>>()
            .map_err(|cause| format!("{kind}: {cause}"))?;
        let prunes = !spec["preserveUnknownFields"].as_bool().unwrap_or(is_beta);
        Ok(Self { kind: kind.into(), group: group.into(), versions, prunes })
    }

    pub fn applies_to(&self, resource: &Resource) -> bool {
        resource.kind() == self.kind
            && (resource.api_version().is_empty() || split_api_version(resource).0 == self.group)
    }

    /// The field and cause, if a typo seems to be all that keeps this from applying.
    pub fn near_miss(&self, resource: &Resource) -> Option<(&'static str, String)> {
        let (own_group, _) = split_api_version(resource);
        let Self { kind, group, .. } = self;
        let field = match (resource.kind() == kind, own_group == group) {
            (false, true) if is_slip(resource.kind(), kind) => "kind",
            (true, false) if own_group.is_empty() => {
                let is_core = CORE_KINDS.split(' ').any(|core| core == kind);
                (!is_core || resource.api_version() != "v1").then_some("apiVersion")?
            }
            (true, false) if strsim::levenshtein(own_group, group) <= MAX_TYPO_EDITS => {
                "apiVersion"
            }
            _ => return None,
        };
        Some((field, format!("no CRD matches; the nearest is {kind} in {group}")))
    }

    pub fn check(&self, report: &mut Report) {
        let resource = report.inspection.resource();
        let (_, wanted) = split_api_version(resource);
        let Some(version) = self.versions.iter().find(|it| wanted.is_empty() || it.name == wanted)
        else {
            let served = self.versions.iter().map(|version| &version.name).join(", ");
            return report.invalid("apiVersion", format_args!("the CRD serves only [{served}]"));
        };
        let mut document = document_of(resource);
        structural::prepare(&mut document, &version.schema, self.prunes, report);
        validate(&version.validator, &document, "", report);
    }
}

/// Kinds of one group are often alike, as `TCPRoute` and `TLSRoute` or `Route` and `Router` are.
fn is_slip(written: &str, kind: &str) -> bool {
    NearKind::find(written, [kind]).is_some_and(|near| near.is_alias)
        || (strsim::damerau_levenshtein(written, kind) == 1 && !written.starts_with(kind))
}

impl Version {
    fn new(version: &Value, shared: &Value) -> Result<Self, String> {
        let name = version["name"].as_str().ok_or("a version has no name")?;
        let schema = [&version["schema"], shared].iter().find_map(|it| it.get("openAPIV3Schema"));
        let schema = schema.cloned().unwrap_or_else(|| json!({ structural::PRESERVE: true }));
        let validator =
            openapi::validator(schema.clone()).map_err(|cause| format!("{name}: {cause}"))?;
        Ok(Self { name: name.into(), schema, validator })
    }
}
