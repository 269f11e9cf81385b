//! The discovery documents, in their aggregated and their older form.

use serde::Deserialize;

use super::{GroupVersion, Kind};
use crate::api::Failure;

/// What `/api` or `/apis` gives.
pub enum Index {
    Whole(Vec<GroupVersion>),
    /// Without their kinds, which take a request each.
    Names(Vec<GroupVersion>),
}

/// Go writes an empty list as null, or leaves it out.
type List<T> = Option<Vec<T>>;

#[derive(Deserialize)]
struct IndexDocument {
    kind: String,
    items: List<AggregatedGroup>,
    groups: List<Group>,
    versions: List<String>,
}

#[derive(Deserialize)]
struct AggregatedGroup {
    metadata: Option<Named>,
    versions: List<Version>,
}

#[derive(Deserialize)]
struct Named {
    name: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Group {
    name: String,
    versions: List<Version>,
    preferred_version: Option<Version>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Version {
    version: String,
    freshness: String,
    resources: List<Resource>,
}

/// The fields of both forms.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Resource {
    #[serde(alias = "name")]
    resource: String,
    #[serde(alias = "singularName")]
    singular_resource: String,
    kind: String,
    response_kind: Option<ResponseKind>,
    namespaced: bool,
    scope: String,
    short_names: List<String>,
    verbs: List<String>,
}

#[derive(Deserialize)]
struct ResponseKind {
    kind: String,
}

pub fn parse_index(json: &str) -> Result<Index, Failure> {
    let index: IndexDocument = serde_json::from_str(json)?;
    let mut all = Vec::new();
    let mut add = |group: &str, version: Version| {
        all.push(GroupVersion {
            group: group.into(),
            version: version.version,
            stale: version.freshness == "Stale",
            kinds: kinds(version.resources),
        });
    };
    for group in index.items.into_iter().flatten() {
        let name = group.metadata.and_then(|metadata| metadata.name).unwrap_or_default();
        group.versions.into_iter().flatten().for_each(|version| add(&name, version));
    }
    for group in index.groups.into_iter().flatten() {
        let preferred = group.preferred_version.unwrap_or_default().version;
        let mut versions = group.versions.unwrap_or_default();
        versions.sort_by_key(|version| version.version != preferred);
        versions.into_iter().for_each(|version| add(&group.name, version));
    }
    index
        .versions
        .into_iter()
        .flatten()
        .for_each(|version| add("", Version { version, ..Version::default() }));

    match index.kind.as_str() {
        "APIGroupDiscoveryList" => Ok(Index::Whole(all)),
        "APIGroupList" | "APIVersions" => Ok(Index::Names(all)),
        _ => Err(Failure::Malformed("it is not a discovery document".into())),
    }
}

/// What one group version's own URL gives.
pub fn parse_resources(json: &str) -> Result<Vec<Kind>, Failure> {
    Ok(kinds(serde_json::from_str::<Version>(json)?.resources))
}

fn kinds(resources: List<Resource>) -> Vec<Kind> {
    // A name with a slash is a subresource, which repeats its parent's kind.
    let whole = resources.into_iter().flatten().filter(|resource| !resource.resource.contains('/'));
    let kinds = whole.map(|resource| {
        let verbs = resource.verbs.unwrap_or_default();
        Kind {
            name: resource.response_kind.map_or(resource.kind, |response| response.kind),
            plural: resource.resource,
            singular: resource.singular_resource,
            short_names: resource.short_names.unwrap_or_default(),
            namespaced: resource.namespaced || resource.scope == "Namespaced",
            watchable: ["list", "watch"]
                .iter()
                .all(|needed| verbs.iter().any(|verb| verb == needed)),
        }
    });
    kinds.filter(|kind| !kind.name.is_empty()).collect()
}
