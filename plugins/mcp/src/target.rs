//! Which collection to ask for, given a selector.

use liveconf_core::Selector;
use liveconf_wire::Protocol;
use liveconf_wire::extension::to_pattern;
use liveconf_wire::kinds::{Row, Table};

/// A collection, and what its resources are if they do not say.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Target {
    /// The collection or type URL.
    pub collection: String,
    /// What a liveconf server is asked for under that name.
    pub pattern: String,
    pub kind: String,
    pub api_version: String,
    pub naming: Naming,
}

/// How far a server other than liveconf can be expected to know the collection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Naming {
    Known,
    /// istiod answers a type that it lacks with an empty list, so only a resource is proof.
    Guessed,
    /// It has wildcards.
    LiveconfOnly,
}

impl Target {
    pub fn new(table: &Table, protocol: Protocol, selector: &Selector) -> Self {
        let Selector { kind, group, version, .. } = selector;
        let pattern = to_pattern(selector);
        let row = table.by_kind(protocol, group, kind);
        if let Some(row) = row.filter(|row| selector.matches_api_version(&row.api_version)) {
            return Self { pattern, ..Self::from(row) };
        }

        // A type URL can be spelled out for any kind whose group and version are known.
        let is_spelled_out = [group, version, kind].iter().all(|part| !part.is_empty());
        let similar = row.or_else(|| table.by_kind(Protocol::Mcp, group, kind));
        let (group, version, kind, naming) = match similar.filter(|_| protocol == Protocol::Xds) {
            Some(similar) if row.is_some() || !is_spelled_out => {
                let version = if version.is_empty() { similar.version() } else { version };
                (similar.group(), version, &similar.kind, Naming::Guessed)
            }
            _ if is_spelled_out => (&**group, &**version, kind, Naming::Known),
            _ => {
                let (collection, kind, api_version) = (pattern.clone(), kind.clone(), "".into());
                return Self {
                    collection,
                    pattern,
                    kind,
                    api_version,
                    naming: Naming::LiveconfOnly,
                };
            }
        };
        let api_version =
            if group == "core" { version.into() } else { format!("{group}/{version}") };
        let collection = format!("{group}/{version}/{kind}");
        Self { collection, pattern, kind: kind.clone(), api_version, naming }
    }

    /// What stands for every kind on a server that is not liveconf.
    pub fn all_known(table: &Table, protocol: Protocol, selector: &Selector) -> Vec<Self> {
        let is_chosen = |row: &&Row| table.by_kind(protocol, row.group(), &row.kind) == Some(row);
        let rows = table.rows(protocol).filter(is_chosen);
        rows.filter(|row| selector.matches_api_version(&row.api_version)).map(Self::from).collect()
    }

    /// istiod tells a router of changes in every namespace, but of none to a Sidecar.
    pub fn needs_sidecar(&self) -> bool {
        self.kind == "Sidecar" && self.collection.starts_with("networking.istio.io/")
    }

    /// Whether it needs a stream of its own. Galley ends a stream for one collection that it
    /// lacks, and its `k8s/` ones are off by default.
    pub fn travels_alone(&self, protocol: Protocol) -> bool {
        match protocol {
            Protocol::Mcp => self.collection.starts_with("k8s/") || self.collection == self.pattern,
            Protocol::Xds => self.needs_sidecar(),
        }
    }
}

impl From<&Row> for Target {
    fn from(row: &Row) -> Self {
        let group = if row.api_version.is_empty() { "*" } else { row.group() };
        Self {
            collection: row.collection.clone(),
            pattern: format!("{group}/*/{}", row.kind),
            kind: row.kind.clone(),
            api_version: row.api_version.clone(),
            naming: Naming::Known,
        }
    }
}

#[cfg(test)]
mod tests {
    use liveconf_wire::extension::from_pattern;

    use super::Naming::{Guessed, Known, LiveconfOnly};
    use super::Protocol::{Mcp, Xds};
    use super::*;

    #[test]
    fn a_selector_names_the_collection_that_the_most_servers_know() {
        let cases = [
            (Mcp, "*/*/rules", "istio/policy/v1beta1/rules", Known),
            (Mcp, "*/v1/Sidecar", "*/v1/Sidecar", LiveconfOnly),
            (Mcp, "*/*/ConfigMap", "*/*/ConfigMap", LiveconfOnly),
            (Xds, "*/*/Sidecar", "networking.istio.io/v1/Sidecar", Known),
            (Xds, "*/v1alpha3/sidecars", "networking.istio.io/v1alpha3/Sidecar", Guessed),
            (Xds, "*/*/rule", "config.istio.io/v1alpha2/rule", Guessed),
            (Xds, "acme.example/v2/Gateway", "acme.example/v2/Gateway", Known),
            (Xds, "apps/*/*", "apps/*/*", LiveconfOnly),
        ];
        for (protocol, pattern, collection, naming) in cases {
            let target = Target::new(&Table::built_in(), protocol, &from_pattern(pattern).unwrap());
            let found = (&*target.pattern, &*target.collection, target.naming);
            assert_eq!(found, (pattern, collection, naming));
        }
    }
}
