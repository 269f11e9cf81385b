//! Which resources a subscription or a listing covers.

use std::fmt;

use super::{Key, LabelSelector, Resource};

/// A description of a set of resources. An empty field does not narrow it.
///
/// ```
/// use liveconf_core::Selector;
///
/// let selector = Selector::kind("rule").namespace("shop").labels("app=web".parse()?);
/// assert_eq!(selector.to_string(), "rule in shop with app=web");
/// # Ok::<(), liveconf_core::Error>(())
/// ```
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Selector {
    /// The kind, or any other name that the backend knows it by.
    pub kind: String,
    /// The API group; `core` is the group with no name.
    pub group: String,
    /// The API version within the group.
    pub version: String,
    /// The namespace.
    pub namespace: String,
    /// The whole name.
    pub name: String,
    /// The start of the name.
    pub name_prefix: String,
    /// Conditions on labels.
    pub labels: LabelSelector,
    /// Settings that only one source understands. They may hold secrets, and are never shown.
    pub params: Vec<(String, String)>,
    /// Whether the store stays unsynced while the source does not define the kind.
    pub critical: bool,
}

impl Selector {
    /// Every resource of every kind.
    pub fn all() -> Self {
        Self::default()
    }

    /// Every resource of one kind.
    pub fn kind(kind: impl Into<String>) -> Self {
        Self { kind: kind.into(), ..Self::default() }
    }

    /// Narrows to one namespace.
    #[must_use]
    pub fn namespace(self, namespace: impl Into<String>) -> Self {
        Self { namespace: namespace.into(), ..self }
    }

    /// Narrows to one name.
    #[must_use]
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Narrows to the names that start with `prefix`.
    #[must_use]
    pub fn name_prefix(self, prefix: impl Into<String>) -> Self {
        Self { name_prefix: prefix.into(), ..self }
    }

    /// Narrows by labels.
    #[must_use]
    pub fn labels(self, labels: LabelSelector) -> Self {
        Self { labels, ..self }
    }

    /// Adds a setting for the source.
    #[must_use]
    pub fn param(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.params.push((name.into(), value.into()));
        self
    }

    /// Makes sync wait until the source defines the kind.
    #[must_use]
    pub fn critical(self) -> Self {
        Self { critical: true, ..self }
    }

    /// Whether the group and version fit. A resource with no `apiVersion` fits any.
    pub fn matches_api_version(&self, api_version: &str) -> bool {
        if api_version.is_empty() || (self.group.is_empty() && self.version.is_empty()) {
            return true;
        }
        let (group, version) = api_version.split_once('/').unwrap_or(("core", api_version));
        fits(&self.group, group) && fits(&self.version, version)
    }

    /// Whether the namespace and name fit. The kind is left to the caller, who knows its aliases.
    pub fn matches_name(&self, key: Key) -> bool {
        fits(&self.namespace, key.namespace)
            && fits(&self.name, key.name)
            && key.name.starts_with(&self.name_prefix)
    }

    /// Whether everything but the kind fits.
    pub(crate) fn matches(&self, resource: &Resource) -> bool {
        self.matches_name(resource.key())
            && self.matches_api_version(resource.api_version())
            && self.labels.matches(&resource.labels())
    }
}

fn fits(wanted: &str, found: &str) -> bool {
    wanted.is_empty() || wanted == found
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(if self.kind.is_empty() { "every kind" } else { &self.kind })?;
        let labels = self.labels.to_string();
        let narrowings = [
            ("named", &self.name),
            ("under", &self.name_prefix),
            ("in", &self.namespace),
            ("with", &labels),
        ];
        for (word, value) in narrowings.iter().filter(|(_, value)| !value.is_empty()) {
            write!(f, " {word} {value}")?;
        }
        Ok(())
    }
}

impl fmt::Debug for Selector {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
