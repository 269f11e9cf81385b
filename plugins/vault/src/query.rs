//! What a selector asks of Vault.

use std::collections::BTreeMap;

use liveconf_core::{FaultCode, Selector};
use liveconf_plugin_support::options;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Verb {
    Read,
    Write,
    List,
    /// Reads every KV secret whose name starts with the path.
    Walk,
}

/// Equal queries share one feed. It may hold secrets, so it cannot be printed.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Query {
    pub verb: Verb,
    pub path: String,
    /// The query string.
    pub arguments: Vec<(String, String)>,
    /// A write's body.
    pub data: BTreeMap<String, String>,
}

pub struct Wanted {
    pub query: Query,
    /// Whether absence is an empty set, and no fault.
    pub optional: bool,
}

impl Query {
    pub fn new(verb: Verb, path: impl Into<String>) -> Self {
        Self { verb, path: path.into(), arguments: Vec::new(), data: BTreeMap::new() }
    }

    pub fn kind(&self) -> &'static str {
        match self.verb {
            Verb::Read | Verb::Walk => "secret",
            Verb::Write => "write",
            Verb::List => "listing",
        }
    }
}

impl Wanted {
    /// `prefix` is the URL's path.
    pub fn resolve(selector: &Selector, prefix: &str) -> Result<Self, (FaultCode, String)> {
        let Selector { kind, name, name_prefix, .. } = selector;
        let invalid = |cause: &str| (FaultCode::Invalid, cause.to_owned());
        let mut query = match kind.to_ascii_lowercase().as_str() {
            "" | "secret" | "secrets" if name.is_empty() => {
                Query::new(Verb::Walk, if name_prefix.is_empty() { prefix } else { name_prefix })
            }
            "" | "secret" | "secrets" => Query::new(Verb::Read, name),
            "write" => Query::new(Verb::Write, name),
            "listing" | "listings" => Query::new(Verb::List, name),
            _ => return Err((FaultCode::Absent, "the kinds are secret, write and listing".into())),
        };
        match (query.verb, query.path.as_str()) {
            (Verb::Walk, "") => {}
            (_, "") => return Err(invalid("this kind needs a path as its name")),
            (Verb::Walk, path) if is_plain(&format!("{path}x")) => {}
            (_, path) if is_plain(path) => {}
            _ => {
                return Err(invalid(
                    "the path has a control character, or a part that is empty, . or ..",
                ));
            }
        }
        if !selector.namespace.is_empty() {
            return Err(invalid("give Vault's namespace as the parameter `namespace` of the URL"));
        }
        let mut optional = false;
        for (name, value) in &selector.params {
            match (name.split_once('.'), query.verb) {
                (None, _) if name == "watch" => {}
                (None, _) if name == "optional" => {
                    optional =
                        options::flag(value).map_err(|it| invalid(&format!("optional: {it}")))?;
                }
                (Some(("query", name)), Verb::Read | Verb::Write | Verb::List) => {
                    query.arguments.push((name.into(), value.clone()));
                }
                (Some(("data", name)), Verb::Write) => {
                    query.data.insert(name.into(), value.clone());
                }
                _ => {
                    return Err(invalid(
                        "the parameters are optional, query.NAME and, for a write, data.NAME",
                    ));
                }
            }
        }
        query.arguments.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(Self { query, optional })
    }
}

/// Whether Vault takes a path as it stands, and does not tidy it into another.
pub fn is_plain(path: &str) -> bool {
    !path.contains(char::is_control) && !path.split('/').any(|part| matches!(part, "" | "." | ".."))
}
