//! Mixer-like and Istio-like resources of about 490 bytes. One seed always gives the same ones.

mod folder;
mod specs;

use std::ops::Range;

use fastrand::Rng;
pub use folder::{Folder, SaveStyle};
use specs::{KINDS, Kind, pick};

/// The namespaces that resources are spread over.
pub const NAMESPACES: [&str; 8] =
    ["istio-system", "default", "shop", "billing", "search", "media", "identity", "staging"];

/// The values of the `tier` label.
pub const TIERS: [&str; 4] = ["edge", "web", "backend", "data"];

const APPS: [&str; 12] = [
    "reviews",
    "ratings",
    "details",
    "cart",
    "checkout",
    "catalog",
    "payments",
    "shipping",
    "accounts",
    "inventory",
    "mailer",
    "gateway",
];

/// The seed of a run that names none.
pub const DEFAULT_SEED: u64 = 1;

/// The kinds that resources are spread over.
pub fn kinds() -> impl Iterator<Item = &'static str> {
    KINDS.iter().map(|kind| kind.name)
}

/// A set of resources, each made on demand from its index.
#[derive(Clone, Copy, Debug)]
pub struct Workload {
    /// Decides every name and value.
    pub seed: u64,
    /// The number of resources.
    pub resources: usize,
}

impl Workload {
    /// One resource. An index past the end gives one that is alike but not in the set.
    pub fn resource(&self, index: usize) -> Resource {
        // Mixing the seed first keeps neighbouring seeds from giving the same resources, shifted.
        let mut rng = Rng::with_seed(Rng::with_seed(self.seed).u64(..) ^ index as u64).fork();
        let app = pick(&mut rng, &APPS);
        Resource {
            kind: pick(&mut rng, &KINDS.each_ref()),
            namespace: pick(&mut rng, &NAMESPACES),
            name: format!("{app}-{index}"),
            app,
            rng,
        }
    }

    /// Every resource as one YAML text, all at one edition.
    pub fn yaml(&self, edition: u32) -> String {
        self.yaml_of(0..self.resources, |_| edition)
    }

    /// Every index once, in a seeded random order.
    pub fn shuffled_indexes(&self) -> Vec<usize> {
        let mut indexes: Vec<_> = (0..self.resources).collect();
        Rng::with_seed(self.seed).shuffle(&mut indexes);
        indexes
    }

    fn yaml_of(&self, indexes: Range<usize>, edition_of: impl Fn(usize) -> u32) -> String {
        let documents = indexes.map(|index| self.resource(index).yaml(edition_of(index)));
        documents.collect::<Vec<_>>().join("---\n")
    }
}

/// One resource of a [`Workload`].
pub struct Resource {
    kind: &'static Kind,
    /// One of [`NAMESPACES`].
    pub namespace: &'static str,
    /// Unique within the workload.
    pub name: String,
    app: &'static str,
    rng: Rng,
}

impl Resource {
    /// One of [`kinds`].
    pub fn kind(&self) -> &'static str {
        self.kind.name
    }

    /// The key, written `name.kind.namespace`.
    pub fn key(&self) -> String {
        format!("{}.{}.{}", self.name, self.kind.name, self.namespace)
    }

    /// The document. Two editions differ in one value of the spec.
    pub fn yaml(&self, edition: u32) -> String {
        let Self { kind: Kind { name: kind, api_version, spec }, namespace, name, app, .. } = self;
        let rng = &mut self.rng.clone();
        let (tier, version, team) = (pick(rng, &TIERS), rng.u8(1..4), rng.u8(..12));
        let host = format!("{app}.{namespace}.svc.cluster.local");
        let spec = spec(rng, &host, edition);
        format!(
            "\
apiVersion: {api_version}
kind: {kind}
metadata:
  name: {name}
  namespace: {namespace}
  labels:
    app: {app}
    tier: {tier}
    version: v{version}
  annotations:
    owner: team-{team}
spec:
{spec}"
        )
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    const WORKLOAD: Workload = Workload { seed: DEFAULT_SEED, resources: 1000 };

    #[test]
    fn resources_average_490_bytes() {
        let mean = WORKLOAD.yaml(0).len() / WORKLOAD.resources;
        assert!((480..=500).contains(&mean), "the mean is {mean} bytes");
    }

    #[test]
    fn the_seed_decides_the_text() {
        assert_eq!(WORKLOAD.yaml(0), WORKLOAD.yaml(0));
        assert_ne!(WORKLOAD.yaml(0), Workload { seed: 2, ..WORKLOAD }.yaml(0));
    }

    #[test]
    fn every_kind_is_in_every_namespace() {
        let resources = (0..WORKLOAD.resources).map(|index| WORKLOAD.resource(index));
        let pairs: HashSet<_> = resources.map(|found| (found.kind(), found.namespace)).collect();
        assert_eq!(pairs.len(), kinds().count() * NAMESPACES.len());
    }

    #[test]
    fn an_edition_changes_the_spec_alone() {
        for resource in (0..100).map(|index| WORKLOAD.resource(index)) {
            let [old, new]: [serde_yaml::Value; 2] =
                [0, 1].map(|edition| serde_yaml::from_str(&resource.yaml(edition)).unwrap());
            assert_eq!(old["metadata"], new["metadata"]);
            assert_ne!(old["spec"], new["spec"]);
        }
    }
}
