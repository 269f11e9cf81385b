//! Matches each object in the cluster with the document that declares it.

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;

use super::document::Document;
use super::unowned::{is_made_by_cluster, is_system_namespace};

#[derive(Serialize)]
pub struct Pair {
    pub ours: Option<Side>,
    pub theirs: Option<Side>,
}

#[derive(Clone, Serialize)]
pub struct Side {
    /// Its place in the request.
    index: usize,
    pub resource: Document,
}

/// The objects and documents that have one name. An object is there once for each version read.
#[derive(Default)]
struct Namesakes {
    ours: Vec<Side>,
    theirs: Vec<Side>,
}

/// Leaves out what a cluster made by itself, unless a document declares it.
pub fn pair(ours: Vec<Document>, theirs: Vec<(usize, Document)>, peer: bool) -> Vec<Pair> {
    let our_namespaces = namespaces(ours.iter());
    let their_namespaces = namespaces(theirs.iter().map(|(_, document)| document));
    let mut all = BTreeMap::<_, Namesakes>::new();
    for (index, resource) in ours.into_iter().enumerate() {
        all.entry(identity(&resource)).or_default().ours.push(Side { index, resource });
    }
    for (index, resource) in theirs {
        all.entry(identity(&resource)).or_default().theirs.push(Side { index, resource });
    }

    let mut pairs = Vec::new();
    for Namesakes { ours, theirs } in all.into_values() {
        if theirs.is_empty() {
            pairs.push(Pair { ours: ours.first().cloned(), theirs: None });
        }
        for theirs in theirs {
            let version = theirs.resource.api_version();
            let same_version = ours.iter().find(|ours| ours.resource.api_version() == version);
            pairs.push(Pair { ours: same_version.or(ours.first()).cloned(), theirs: Some(theirs) });
        }
    }

    // A system namespace holds what the cluster's installer put there, which no label tells apart.
    let is_expected = |Side { resource, .. }: &Side, used_by_other: &HashSet<String>| {
        let namespace = resource.namespace();
        is_made_by_cluster(resource)
            || (is_system_namespace(namespace) && !used_by_other.contains(namespace))
    };
    pairs.retain(|pair| {
        let ours = pair.ours.iter().all(|side| is_expected(side, &their_namespaces));
        let theirs = pair.theirs.iter().all(|side| peer && is_expected(side, &our_namespaces));
        !(ours && theirs)
    });
    pairs
}

/// Sorts as keys do.
fn identity(document: &Document) -> [String; 4] {
    let (group, _) = document.group_and_version();
    [document.kind(), document.namespace(), document.name(), group].map(String::from)
}

fn namespaces<'a>(documents: impl Iterator<Item = &'a Document>) -> HashSet<String> {
    documents.map(|document| document.namespace().into()).collect()
}
