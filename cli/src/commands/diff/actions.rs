//! Asks a backend that adds to its resources, as Kubernetes does, which differences are real.

use std::collections::BTreeMap;

use anyhow::Context;
use itertools::Itertools;
use liveconf_core::{Item, Resource, Selector, Store};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::source::Source;

const SCOPE: &str = "diff-scope";
const PAIRS: &str = "diff-pairs";

/// A source that offers both actions.
pub struct Judge<'a> {
    pub source: &'a Source,
    /// What the flags narrow both sides to.
    pub scope: Selector,
    /// Whether the other source offers them too.
    pub peer: bool,
}

#[derive(Deserialize)]
struct Selection {
    kind: String,
    group: String,
    version: String,
    params: BTreeMap<String, String>,
}

#[derive(Deserialize)]
struct Pair {
    ours: Option<Side>,
    theirs: Option<Side>,
}

#[derive(Deserialize)]
struct Side {
    index: usize,
    resource: Document,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Document {
    #[serde(default)]
    api_version: String,
    kind: String,
    metadata: Metadata,
    #[serde(flatten)]
    body: Map<String, Value>,
}

#[derive(Deserialize)]
struct Metadata {
    name: String,
    #[serde(default)]
    namespace: String,
    #[serde(default)]
    revision: String,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

pub fn are_offered_by(store: &Store) -> bool {
    store.call(PAIRS, b"{}").is_ok()
}

impl Judge<'_> {
    /// The part of this source that `theirs` speak of.
    pub fn selectors(&self, theirs: &[&Resource]) -> anyhow::Result<Vec<Selector>> {
        let selector = |Selection { kind, group, version, params }| Selector {
            kind,
            group,
            version,
            params: params.into_iter().collect(),
            ..self.scope.clone()
        };
        Ok(self.ask(SCOPE, &[], theirs)?.into_iter().map(selector).collect())
    }

    /// Ours and theirs, for each resource that differs, without what is no real difference.
    pub fn pairs(
        &self,
        ours: &[&Resource],
        theirs: &[&Resource],
    ) -> anyhow::Result<Vec<[Option<Resource>; 2]>> {
        let rebuilt = |side: Option<Side>, sent| side.map(|side| side.rebuild(sent)).transpose();
        let pairs = self.ask::<Pair>(PAIRS, ours, theirs)?.into_iter();
        pairs.map(|pair| Ok([rebuilt(pair.ours, ours)?, rebuilt(pair.theirs, theirs)?])).collect()
    }

    fn ask<T: DeserializeOwned>(
        &self,
        action: &'static str,
        ours: &[&Resource],
        theirs: &[&Resource],
    ) -> anyhow::Result<Vec<T>> {
        let [ours, theirs] =
            [ours, theirs].map(|all| all.iter().map(|one| one.to_json()).join(","));
        let (peer, namespace) = (self.peer, Value::from(&*self.scope.namespace));
        let request = format!(
            r#"{{"ours":[{ours}],"theirs":[{theirs}],"peer":{peer},"namespace":{namespace}}}"#
        );
        let reply = self.source.call(action, request)?;
        // serde's own message may quote a value.
        serde_json::from_slice(&reply).ok().with_context(|| format!("{action} gave a bad reply"))
    }
}

impl Side {
    /// The origin and the secrecy are those of the resource that was sent.
    fn rebuild(self, sent: &[&Resource]) -> anyhow::Result<Resource> {
        let original = sent.get(self.index).with_context(|| format!("{PAIRS} gave a bad index"))?;
        let Document { api_version, kind, metadata, body } = self.resource;
        Ok(Resource::try_from(&Item {
            api_version: &api_version,
            kind: &kind,
            namespace: &metadata.namespace,
            name: &metadata.name,
            revision: &metadata.revision,
            metadata: &Value::from(metadata.rest).to_string(),
            body: &Value::from(body).to_string(),
            origin: original.origin(),
            line: original.line(),
            sensitive: original.is_sensitive(),
            ..Item::default()
        })?)
    }
}
