//! One thing to ask Consul. Equal queries share a watch.

use std::fmt;

use liveconf_plugin_support::http::{Method, Request};

/// The service that every server registers itself as.
pub const SERVERS: &str = "consul";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Query {
    pub what: What,
    /// Where to look: datacenter, namespace, partition, peer and sameness group.
    pub scope: Params,
    /// How Consul narrows or orders the result.
    pub filters: Params,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum What {
    Key(String),
    Tree(String),
    /// The names one level under a prefix. Its index moves with every key below.
    KeyNames(String),
    Instances(String),
    ConnectInstances(String),
    Services,
    Nodes,
    Checks,
    /// An empty name means the agent's own node.
    NodeServices(String),
    Datacenters {
        reachable: bool,
    },
    Partitions,
    Peerings,
    ExportedServices,
    ImportedServices,
    CaRoots,
    CaLeaf(String),
}

/// Queries whose indexes come from the same tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Family {
    Keys,
    Catalog,
    Other,
}

/// Query parameters, sorted so that their order does not split a watch.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Params(Vec<(&'static str, String)>);

impl Params {
    /// Whether it looks into other clusters. Only the reads of one service can; the other
    /// endpoints ignore the parameter, and answer for this cluster.
    pub fn is_imported(&self) -> bool {
        self.get("peer").or(self.get("sameness-group")).is_some()
    }

    /// An empty value removes the parameter.
    pub fn set(&mut self, name: &'static str, value: &str) {
        self.0.retain(|(other, _)| *other != name);
        self.add(name, value);
    }

    pub fn add(&mut self, name: &'static str, value: &str) {
        let pair = (name, value.to_owned());
        if let (Err(at), false) = (self.0.binary_search(&pair), value.is_empty()) {
            self.0.insert(at, pair);
        }
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.iter().find_map(|(other, value)| (other == name).then_some(value))
    }

    pub fn iter(&self) -> impl Iterator<Item = (&'static str, &str)> {
        self.0.iter().map(|(name, value)| (*name, value.as_str()))
    }

    /// A request for `path` that has these parameters.
    pub fn request(&self, method: Method, path: &str) -> Request {
        self.append_to(Request::new(method, path))
    }

    fn append_to(&self, request: Request) -> Request {
        self.iter().fold(request, |request, (name, value)| request.param(name, value))
    }
}

impl Query {
    /// A query with no filters.
    pub fn new(what: What, scope: &Params) -> Self {
        Self { what, scope: scope.clone(), filters: Params::default() }
    }

    pub fn request(&self) -> Request {
        let (path, name) = self.what.path();
        let request = self.scope.request(Method::GET, &format!("/v1/{path}{name}"));
        self.filters.append_to(match self.what {
            What::Tree(_) => request.param("recurse", ""),
            What::KeyNames(_) => request.param("keys", "").param("separator", "/"),
            _ => request,
        })
    }

    pub fn is_ordered(&self) -> bool {
        self.what == What::CaRoots || self.filters.get("near").is_some()
    }
}

impl What {
    fn path(&self) -> (&'static str, &str) {
        match self {
            Self::Key(key) | Self::Tree(key) | Self::KeyNames(key) => ("kv/", key),
            Self::Instances(service) => ("health/service/", service),
            Self::ConnectInstances(service) => ("health/connect/", service),
            Self::Services => ("catalog/services", ""),
            Self::Nodes => ("catalog/nodes", ""),
            Self::Checks => ("health/state/any", ""),
            Self::NodeServices(node) => ("catalog/node/", node),
            Self::Datacenters { .. } => ("catalog/datacenters", ""),
            Self::Partitions => ("partitions", ""),
            Self::Peerings => ("peerings", ""),
            Self::ExportedServices => ("exported-services", ""),
            Self::ImportedServices => ("imported-services", ""),
            Self::CaRoots => ("agent/connect/ca/roots", ""),
            Self::CaLeaf(service) => ("agent/connect/ca/leaf/", service),
        }
    }

    /// The kind of the resources that it gives.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Key(_) | Self::Tree(_) | Self::KeyNames(_) => "key",
            Self::Instances(_) => "instance",
            Self::ConnectInstances(_) => "connect-instance",
            Self::Services => "service",
            Self::Nodes => "node",
            Self::Checks => "check",
            Self::NodeServices(_) => "node-services",
            Self::Datacenters { .. } => "datacenter",
            Self::Partitions => "partition",
            Self::Peerings => "peering",
            Self::ExportedServices => "exported-service",
            Self::ImportedServices => "imported-service",
            Self::CaRoots => "ca-root",
            Self::CaLeaf(_) => "ca-leaf",
        }
    }

    pub fn family(&self) -> Family {
        match self {
            Self::Key(_) | Self::Tree(_) | Self::KeyNames(_) => Family::Keys,
            Self::Instances(_)
            | Self::ConnectInstances(_)
            | Self::Services
            | Self::Nodes
            | Self::Checks
            | Self::NodeServices(_) => Family::Catalog,
            _ => Family::Other,
        }
    }

    /// Whether it is not empty even in a new cluster.
    pub fn lists_servers(&self) -> bool {
        matches!(self, Self::Services | Self::Nodes)
    }

    pub fn can_block(&self) -> bool {
        !matches!(self, Self::Datacenters { .. } | Self::Partitions)
    }

    /// Consul redirects a path that is not clean to a different one.
    pub fn check_name(&self) -> Result<(), String> {
        let name = self.path().1;
        let folders = name.rsplit_once('/').map(|(folders, _)| folders);
        let unclean = folders.is_some_and(|folders| folders.split('/').any(str::is_empty))
            || name.split('/').any(|part| matches!(part, "." | ".."));
        if unclean || name.contains(char::is_control) {
            return Err(format!(
                "Consul cannot be asked for {name:?}: a name may not start with a slash, \
                 or hold //, a . or .. between slashes, or a control character"
            ));
        }
        Ok(())
    }
}

/// The place of its faults.
impl fmt::Display for Query {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (path, name) = self.what.path();
        write!(f, "{path}{name}")?;
        let mut lead = '?';
        if matches!(self.what, What::Tree(_)) {
            f.write_str("?recurse")?;
            lead = '&';
        }
        for (name, value) in self.scope.iter().chain(self.filters.iter()) {
            write!(f, "{}{name}={value}", std::mem::replace(&mut lead, '&'))?;
        }
        Ok(())
    }
}
