//! The actions behind `liveconf diff`: which part of the cluster another source speaks of, and
//! which of their differences are real.
//!
//! Both sides are rewritten to one normal form, and nothing is ignored merely because the other
//! side lacks it. So a rule that is missing here shows noise, and hides no drift.

mod assigned;
mod builtin;
mod document;
mod normal;
mod pairing;
mod quantity;
mod schema;
mod scope;
mod unowned;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use liveconf_core::backend::{BoxError, Level};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use self::document::Document;
use self::pairing::Pair;
use self::schema::Schemas;
use self::scope::Placer;
use crate::Kubernetes;
use crate::discovery::GroupVersion;
use crate::settings::Settings;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Request {
    /// From this cluster.
    ours: Vec<Document>,
    theirs: Vec<Document>,
    /// Whether `theirs` come from a cluster too.
    peer: bool,
    /// The one namespace that both sides were narrowed to, or empty.
    namespace: String,
}

impl Kubernetes {
    pub(crate) fn act(&self, action: &str, input: &[u8]) -> Result<Vec<u8>, BoxError> {
        match action {
            "diff-scope" => reply(&self.diff_scope(parse(input)?)?),
            "diff-pairs" => reply(&self.diff_pairs(parse(input)?)?),
            _ => Err("the actions of k8s:// are diff-scope and diff-pairs".into()),
        }
    }

    fn diff_scope(&self, request: Request) -> Result<Vec<scope::Selection>, BoxError> {
        let groups = self.groups_for(&request)?;
        let placer = Placer::new(&groups, &self.cluster.settings, &request.namespace);
        Ok(placer.selections(request.theirs))
    }

    fn diff_pairs(&self, request: Request) -> Result<Vec<Pair>, BoxError> {
        let groups = self.groups_for(&request)?;
        let placer = Placer::new(&groups, &self.cluster.settings, &request.namespace);
        let theirs = request.theirs.into_iter().enumerate();
        let theirs = theirs.filter_map(|(index, document)| Some((index, placer.place(document)?)));
        let mut pairs = pairing::pair(request.ours, theirs.collect(), request.peer);

        let matched = pairs.iter().filter_map(|pair| pair.theirs.as_ref().and(pair.ours.as_ref()));
        let needed: BTreeSet<_> = matched.map(|ours| ours.resource.api_version()).collect();
        let schemas: HashMap<_, _> = groups
            .iter()
            .filter(|group| needed.contains(&*group.api_version()))
            .filter_map(|group| Some((group.api_version(), self.schemas(group)?)))
            .collect();

        pairs.retain_mut(|pair| {
            let (Some(ours), Some(theirs)) = (&mut pair.ours, &mut pair.theirs) else {
                return true;
            };
            let (ours, theirs) = (&mut ours.resource, &mut theirs.resource);
            assigned::remove(ours, theirs, request.peer);
            let schemas = schemas.get(ours.api_version());
            normal::rewrite(ours, schemas);
            normal::rewrite(theirs, schemas);
            ours != theirs
        });
        Ok(pairs)
    }

    /// An empty request only asks whether the action exists, so it must not reach the server.
    fn groups_for(&self, request: &Request) -> Result<Arc<[GroupVersion]>, BoxError> {
        if request.theirs.is_empty() {
            return Ok(Arc::default());
        }
        let Settings { label_selectors, field_selectors, .. } = &self.cluster.settings;
        if !(request.peer || label_selectors.is_empty() && field_selectors.is_empty()) {
            return Err(
                "a selector in the URL would narrow only the cluster; use --selector".into()
            );
        }
        let cluster = self.cluster.clone();
        let groups =
            self.tasks.wait_for(async move { cluster.discovery.groups(&cluster.api).await });
        Ok(groups?.map_err(|failure| format!("cannot discover the cluster's kinds: {failure}"))?)
    }

    fn schemas(&self, group: &GroupVersion) -> Option<Schemas> {
        let (cluster, path) = (self.cluster.clone(), group.path());
        let fetched = self.tasks.wait_for(async move { Schemas::fetch(&cluster.api, &path).await });
        let cause = match fetched {
            Ok(Ok(schemas)) => return Some(schemas),
            Ok(Err(failure)) => failure.to_string(),
            Err(error) => error.to_string(),
        };
        let api = group.api_version();
        let warning = format!("cannot read the schemas of {api}, so its defaults show: {cause}");
        self.cluster.host.log(Level::Warn, warning);
        None
    }
}

/// serde's own message may quote a value.
fn parse<T: DeserializeOwned>(input: &[u8]) -> Result<T, String> {
    serde_json::from_slice(input)
        .map_err(|error| format!("the request is malformed at column {}", error.column()))
}

fn reply(answer: &impl Serialize) -> Result<Vec<u8>, BoxError> {
    Ok(serde_json::to_vec(answer)?)
}
