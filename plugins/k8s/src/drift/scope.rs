//! Where another source's documents belong in the cluster.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use liveconf_core::Selector;
use serde::Serialize;

use super::document::Document;
use crate::discovery::{GroupVersion, Resolution, resolve};
use crate::settings::Settings;

/// A subscription that the host should make.
#[derive(Serialize)]
pub struct Selection {
    kind: String,
    group: String,
    version: String,
    params: BTreeMap<&'static str, String>,
}

pub struct Placer<'a> {
    groups: &'a [GroupVersion],
    /// Those that the URL names. Empty for all.
    namespaces: &'a BTreeSet<String>,
    /// Whether the host reads one namespace, and so nothing that is cluster-scoped.
    narrowed: bool,
}

impl<'a> Placer<'a> {
    pub fn new(groups: &'a [GroupVersion], settings: &'a Settings, namespace: &str) -> Self {
        Self { groups, namespaces: &settings.namespaces, narrowed: !namespace.is_empty() }
    }

    /// Gives the document the namespace and API version that it would have in the cluster.
    /// `None` if that lies outside what is being read.
    pub fn place(&self, mut document: Document) -> Option<Document> {
        // A kind's scope is the same in each version, including those that are not served.
        let group = document.group_and_version().0.into();
        let selector = Selector { group, ..Selector::kind(document.kind()) };
        if let Resolution::Found(group, kind) = resolve(self.groups, &selector) {
            if document.api_version().is_empty() {
                document.set("", "apiVersion", group.api_version());
            }
            if !kind.namespaced {
                document.take("/metadata", "namespace");
                return (!self.narrowed).then_some(document);
            }
            if document.namespace().is_empty() {
                document.set("/metadata", "namespace", "default");
            }
        }
        let is_read = self.namespaces.is_empty() || self.namespaces.contains(document.namespace());
        is_read.then_some(document)
    }

    /// Each of the documents' kinds, in each namespace that they use or declare.
    pub fn selections(&self, documents: Vec<Document>) -> Vec<Selection> {
        let placed = documents.into_iter().filter_map(|each| self.place(each)).collect_vec();
        let namespaces = placed.iter().map(|document| match document.builtin_kind() {
            Some("Namespace") => document.name(),
            _ => document.namespace(),
        });
        let namespaces = namespaces.filter(|name| !name.is_empty()).sorted().dedup().join(",");
        let is_chosen_here = self.namespaces.is_empty() && !namespaces.is_empty();
        let params = BTreeMap::from_iter(is_chosen_here.then_some(("ns", namespaces)));

        let kinds = placed.iter().map(|document| (document.kind(), document.group_and_version()));
        let selection = |(kind, (group, version)): (&str, (&str, &str))| Selection {
            kind: kind.into(),
            group: group.into(),
            version: version.into(),
            params: params.clone(),
        };
        kinds.unique().map(selection).collect()
    }
}
