//! From a selector to the queries that fill its set.

use liveconf_core::{Fault, FaultCode, Selector};
use liveconf_plugin_support::options::{self, Kept};

use crate::query::{Params, Query, What};
use crate::settings::Settings;

const KINDS: [&str; 13] = [
    "key",
    "instance",
    "connect-instance",
    "service",
    "node",
    "node-services",
    "datacenter",
    "partition",
    "peering",
    "exported-service",
    "imported-service",
    "ca-root",
    "ca-leaf",
];

/// The parameters of every kind.
const COMMON: [&str; 5] = ["dc", "ns", "partition", "watch", "kept"];

pub struct Target {
    /// Empty if the selector has none.
    pub kind: &'static str,
    pub queries: Vec<Query>,
    /// The one query is the catalog, and each service in it is to be asked with these filters.
    pub each_service: Option<Params>,
    /// Go on watching while the set is empty, even for a host that reads once.
    pub keeps_watching: bool,
    pub kept: Option<Kept>,
}

pub fn resolve(selector: &Selector, settings: &Settings) -> Result<Target, Fault> {
    let fault = |code, cause: String| Fault::new(code, selector.to_string(), cause);
    let kind = canonical_kind(&selector.kind).ok_or_else(|| {
        let known = KINDS.join(", ");
        fault(FaultCode::Absent, format!("Consul has no such kind; it has: {known}"))
    })?;
    target(kind, selector, settings).map_err(|cause| fault(FaultCode::Invalid, cause))
}

fn canonical_kind(written: &str) -> Option<&'static str> {
    match written.to_ascii_lowercase().as_str() {
        "" => Some(""),
        "kv" => Some("key"),
        "ca-leaves" => Some("ca-leaf"),
        "node-service" => Some("node-services"),
        name => {
            KINDS.into_iter().find(|&kind| kind == name || name.strip_suffix('s') == Some(kind))
        }
    }
}

fn target(kind: &'static str, selector: &Selector, settings: &Settings) -> Result<Target, String> {
    let Asked { scope, filters, reachable, keeps_watching, kept } =
        Asked::new(kind, selector, settings)?;
    let Selector { name, name_prefix, .. } = selector;
    let start = if name.is_empty() { name_prefix } else { name };
    let service = start.split_once('/').map(|(service, _)| service.to_owned());
    let service = service.filter(|service| !service.is_empty());
    let mut target = Target { kind, queries: Vec::new(), each_service: None, keeps_watching, kept };

    let what = match (kind, service) {
        ("" | "key", _) if !name.is_empty() => What::Key(name.clone()),
        ("" | "key", _) if !name_prefix.is_empty() => What::Tree(name_prefix.clone()),
        ("" | "key", _) => What::Tree(settings.prefix.clone()),
        ("instance", Some(service)) => What::Instances(service),
        ("connect-instance", Some(service)) => What::ConnectInstances(service),
        ("instance", None) if filters.get("near").is_none() && !scope.is_imported() => {
            target.queries.push(Query::new(What::Services, &scope));
            return Ok(Target { each_service: Some(filters), ..target });
        }
        ("instance" | "connect-instance", None) => {
            return Err("this needs one service, given as the name prefix SERVICE/".into());
        }
        ("service", _) => What::Services,
        ("node", _) => What::Nodes,
        ("node-services", _) => What::NodeServices(name.clone()),
        ("datacenter", _) => What::Datacenters { reachable },
        ("partition", _) => What::Partitions,
        ("peering", _) => What::Peerings,
        ("exported-service", _) => What::ExportedServices,
        ("imported-service", _) => What::ImportedServices,
        ("ca-root", _) => What::CaRoots,
        _ if name.is_empty() => return Err("this needs a service, given as the name".into()),
        _ => What::CaLeaf(name.clone()),
    };
    what.check_name()?;
    if kind.is_empty() && settings.prefix.is_empty() {
        target.queries.push(Query::new(What::Services, &scope));
    }
    target.queries.push(Query { what, scope, filters });
    Ok(target)
}

/// What a selector's parameters say.
#[derive(Default)]
struct Asked {
    scope: Params,
    filters: Params,
    reachable: bool,
    keeps_watching: bool,
    kept: Option<Kept>,
}

impl Asked {
    fn new(kind: &str, selector: &Selector, settings: &Settings) -> Result<Self, String> {
        let mut asked = Self { scope: settings.scope.clone(), ..Self::default() };
        if !selector.namespace.is_empty() {
            asked.scope.set("ns", &selector.namespace);
        }
        let own: &[&str] = match kind {
            "instance" | "connect-instance" => {
                &["near", "tag", "passing", "peer", "sameness-group"]
            }
            "node" => &["near"],
            "datacenter" => &["reachable"],
            _ => &[],
        };
        for (name, value) in &selector.params {
            let Some(&name) = COMMON.iter().chain(own).find(|known| *known == name) else {
                let known = [&COMMON, own].concat().join(", ");
                return Err(format!("unknown parameter {name:?}; the known ones are: {known}"));
            };
            let flag = || options::flag(value).map_err(|cause| format!("{name}: {cause}"));
            match name {
                _ if value.is_empty() => {}
                "watch" if value == "true" => asked.keeps_watching = true,
                "watch" => return Err("watch: expected true".into()),
                "kept" => {
                    asked.kept = Some(options::kept(value).map_err(|it| format!("kept: {it}"))?)
                }
                "near" => asked.filters.set(name, value),
                "tag" => asked.filters.add(name, value),
                "passing" => asked.filters.set(name, if flag()? { "1" } else { "" }),
                "reachable" => asked.reachable = flag()?,
                _ => asked.scope.set(name, value),
            }
        }
        Ok(asked)
    }
}
