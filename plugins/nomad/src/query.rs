//! From a selector to the request that fills its set.

use liveconf_core::{Fault, FaultCode, Selector};
use liveconf_plugin_support::http::{Method, Request};
use liveconf_plugin_support::options::{self, Kept};

use crate::settings::Settings;

const KINDS: [&str; 4] = ["variable", "variable-metadata", "service", "instance"];
const EVERY_NAMESPACE: &str = "*";

pub struct Query {
    pub what: What,
    pub scope: Scope,
    /// Whether to go on after the first answer.
    pub is_watched: bool,
    pub kept: Option<Kept>,
    /// Names it in faults.
    pub place: String,
}

pub enum What {
    Variable(String),
    /// Those under a prefix, with their items.
    Variables(String),
    /// Those under a prefix, without.
    Metadata(String),
    Services,
    /// `choose` is Nomad's parameter, or empty.
    Instances {
        service: String,
        choose: String,
    },
    /// Those of every service that could have names with this prefix.
    AllInstances(String),
}

/// A table of Nomad's. Its index moves with every write to it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Table {
    Variables,
    Services,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Scope {
    pub namespace: String,
    /// Empty for the agent's own.
    pub region: String,
}

impl Query {
    pub fn new(selector: &Selector, settings: &Settings) -> Result<Self, Fault> {
        let fault = |code, cause: String| Fault::new(code, selector.to_string(), cause);
        let kind = canonical_kind(&selector.kind).ok_or_else(|| {
            fault(
                FaultCode::Absent,
                format!("Nomad has no such kind; it has: {}", KINDS.join(", ")),
            )
        })?;
        Self::of_kind(kind, selector, settings).map_err(|cause| fault(FaultCode::Invalid, cause))
    }

    fn of_kind(kind: &str, selector: &Selector, settings: &Settings) -> Result<Self, String> {
        let (mut scope, mut is_watched) = (settings.scope.clone(), !settings.once);
        match selector.namespace.as_str() {
            "" => {}
            EVERY_NAMESPACE => {
                return Err("for every namespace, give the parameter namespace=*".into());
            }
            namespace => scope.namespace = namespace.into(),
        }
        let (mut choose, mut kept) = (String::new(), None);
        for (name, value) in &selector.params {
            match name.as_str() {
                "namespace" | "region" | "watch" if value.is_empty() => {}
                "namespace" => scope.namespace.clone_from(value),
                "region" => scope.region.clone_from(value),
                "choose" if value.is_empty() || is_choice(value) => choose.clone_from(value),
                "choose" => return Err("choose: expected COUNT|KEY, with no negative count".into()),
                "watch" => {
                    is_watched |= options::flag(value).map_err(|it| format!("watch: {it}"))?
                }
                "kept" => kept = Some(options::kept(value).map_err(|it| format!("kept: {it}"))?),
                _ => {
                    let known = "namespace, region, choose, watch, kept";
                    return Err(format!("unknown parameter {name:?}; the known ones are: {known}"));
                }
            }
        }

        let Selector { name, name_prefix, .. } = selector;
        let start = if name.is_empty() { name_prefix } else { name };
        let prefix = if start.is_empty() { &settings.prefix } else { start }.clone();
        let has_choice = !choose.is_empty();
        let what = match (kind, start.split_once('/')) {
            ("variable", _) if !name.is_empty() && scope.namespace != EVERY_NAMESPACE => {
                What::Variable(addressable(name)?)
            }
            ("variable", _) => What::Variables(prefix),
            ("variable-metadata", _) => What::Metadata(prefix),
            ("service", _) => What::Services,
            // Nomad looks for one service only in one namespace, and takes `*` for its name.
            (_, Some((service, _))) if scope.namespace != EVERY_NAMESPACE => {
                What::Instances { service: addressable(service)?, choose }
            }
            _ => What::AllInstances(start.clone()),
        };
        if has_choice && !matches!(what, What::Instances { .. }) {
            return Err(
                "choose needs one namespace, and one service as the name prefix SERVICE/".into()
            );
        }
        let region = if scope.region.is_empty() { "" } else { " of region " };
        let (kind, namespace) = (what.kind(), &scope.namespace);
        let subject = match &what {
            What::Variable(path) => format!("{kind} {path}"),
            What::Variables(prefix) | What::Metadata(prefix) => format!("{kind} {prefix}*"),
            _ => format!("{kind} {start}*"),
        };
        let place = format!("{subject} in {namespace}{region}{}", scope.region);
        Ok(Self { what, scope, is_watched, kept, place })
    }

    /// The request to block on.
    pub fn request(&self, settings: &Settings) -> Request {
        match &self.what {
            What::Variable(path) => self.scope.variable(path),
            What::Variables(prefix) | What::Metadata(prefix) => {
                self.scope.listing(prefix, settings.page_size)
            }
            What::Services | What::AllInstances(_) => self.scope.services(),
            What::Instances { service, choose } => {
                with(self.scope.instances(service), "choose", choose)
            }
        }
    }
}

impl What {
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Variable(_) | Self::Variables(_) => "variable",
            Self::Metadata(_) => "variable-metadata",
            Self::Services => "service",
            Self::Instances { .. } | Self::AllInstances(_) => "instance",
        }
    }

    pub fn table(&self) -> Table {
        match self {
            Self::Variable(_) | Self::Variables(_) | Self::Metadata(_) => Table::Variables,
            Self::Services | Self::Instances { .. } | Self::AllInstances(_) => Table::Services,
        }
    }
}

impl Scope {
    /// Another namespace of the same region.
    pub fn within(&self, namespace: &str) -> Self {
        Self { namespace: namespace.into(), region: self.region.clone() }
    }

    pub fn variable(&self, path: &str) -> Request {
        self.get(&format!("/v1/var/{path}"))
    }

    /// A read that Nomad refuses without the right to read all that is under `prefix`.
    pub fn any_variable_under(&self, prefix: &str) -> Request {
        let namespace = if self.namespace == EVERY_NAMESPACE { "default" } else { &self.namespace };
        self.within(namespace).variable(&format!("{prefix}~liveconf-probe"))
    }

    pub fn listing(&self, prefix: &str, page_size: usize) -> Request {
        let request = with(self.get("/v1/vars"), "prefix", prefix);
        // Nomad lists the namespace `a` before `a-b`, but its page tokens sort the other way.
        if self.namespace == EVERY_NAMESPACE {
            return request;
        }
        request.param("per_page", &page_size.to_string())
    }

    pub fn services(&self) -> Request {
        self.get("/v1/services")
    }

    /// It asks for no pages, since Nomad would `choose` within each.
    pub fn instances(&self, service: &str) -> Request {
        self.get(&format!("/v1/service/{service}"))
    }

    pub fn signing_keys(&self) -> Request {
        self.get("/.well-known/jwks.json")
    }

    fn get(&self, path: &str) -> Request {
        let request = Request::new(Method::GET, path).param("namespace", &self.namespace);
        with(request, "region", &self.region)
    }
}

fn with(request: Request, name: &str, value: &str) -> Request {
    if value.is_empty() { request } else { request.param(name, value) }
}

/// Nomad does not check the count's sign, and panics.
fn is_choice(text: &str) -> bool {
    text.split_once('|').is_some_and(|(count, key)| count.parse::<u64>().is_ok() && !key.is_empty())
}

fn canonical_kind(written: &str) -> Option<&'static str> {
    match written.to_ascii_lowercase().as_str() {
        "" | "var" | "vars" => Some("variable"),
        name => {
            KINDS.into_iter().find(|&kind| kind == name || name.strip_suffix('s') == Some(kind))
        }
    }
}

/// Refuses a name that would make the URL mean something else.
fn addressable(name: &str) -> Result<String, String> {
    let parts = name.strip_suffix('/').unwrap_or(name).split('/');
    if name.contains(char::is_control) || { parts }.any(|part| matches!(part, "" | "." | "..")) {
        return Err(
            "a name cannot hold a control character, or a part that is empty, . or ..".into()
        );
    }
    Ok(name.into())
}
