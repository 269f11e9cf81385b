//! What identifies a resource.

use std::fmt;

use itertools::Itertools;

/// A resource's identity, borrowed. Keys sort by kind, then namespace, then name.
///
/// ```
/// use liveconf_core::Key;
///
/// assert_eq!(Key::new("rule", "shop", "web").to_string(), "web.rule.shop");
/// assert_eq!(Key::new("Node", "", "n1").to_string(), "n1.Node");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key<'a> {
    /// What sort of resource it is.
    pub kind: &'a str,
    /// Empty for a resource outside any namespace.
    pub namespace: &'a str,
    /// Unique within the kind and namespace.
    pub name: &'a str,
}

impl<'a> Key<'a> {
    /// A key from its parts.
    #[inline]
    pub fn new(kind: &'a str, namespace: &'a str, name: &'a str) -> Self {
        Self { kind, namespace, name }
    }

    /// Every key of this kind that is written as `text`. Names may hold dots, so there can be
    /// several.
    ///
    /// ```
    /// use liveconf_core::Key;
    ///
    /// let keys: Vec<_> = Key::readings("a.rule.rule", "rule").collect();
    /// assert_eq!(keys, [Key::new("rule", "rule", "a"), Key::new("rule", "", "a.rule")]);
    /// ```
    pub fn readings(text: &'a str, kind: &'a str) -> impl Iterator<Item = Self> {
        text.match_indices('.').filter_map(move |(dot, _)| Self::reading_at(text, dot, kind))
    }

    /// The reading in which `kind` follows the dot at `dot`.
    fn reading_at(text: &'a str, dot: usize, kind: &'a str) -> Option<Self> {
        let namespace = match text[dot + 1..].strip_prefix(kind)? {
            "" => "",
            rest => rest.strip_prefix('.').filter(|namespace| !namespace.is_empty())?,
        };
        (dot > 0).then(|| Self::new(kind, namespace, &text[..dot]))
    }

    /// Every key that is written as `text`, the likeliest first. The kind is any segment after the
    /// first or, as in `web.deployments.apps.shop`, all from there up to the last segment or the
    /// one before.
    pub fn all_readings(text: &'a str) -> Vec<Self> {
        let keys = text.match_indices('.').flat_map(|(dot, _)| {
            let rest = &text[dot + 1..];
            let kinds = [rest.split('.').next(), rest.rsplit_once('.').map(|it| it.0), Some(rest)];
            let kinds = kinds.into_iter().flatten().filter(|kind| !kind.is_empty()).dedup();
            kinds.filter_map(move |kind| Self::reading_at(text, dot, kind))
        });
        let mut keys: Vec<_> = keys.collect();
        let dots = |part: &str| part.matches('.').count();
        let has_capital = |part: &str| part.contains(char::is_uppercase);
        keys.sort_by_cached_key(|key| {
            // In `db.v2.Route`, the last segment looks more like a kind than a namespace.
            let is_odd = has_capital(key.namespace) && !has_capital(key.kind);
            (is_odd, dots(key.namespace), dots(key.kind), key.namespace.is_empty())
        });
        keys
    }
}

impl fmt::Display for Key<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}", self.name, self.kind)?;
        if !self.namespace.is_empty() {
            write!(f, ".{}", self.namespace)?;
        }
        Ok(())
    }
}

/// An owned [`Key`], cheap to clone.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct KeyBuf {
    text: triomphe::Arc<str>,
    kind_end: usize,
    namespace_end: usize,
}

impl KeyBuf {
    /// Borrows the key.
    pub fn as_key(&self) -> Key<'_> {
        let (rest, name) = self.text.split_at(self.namespace_end);
        let (kind, namespace) = rest.split_at(self.kind_end);
        Key { kind, namespace, name }
    }
}

impl From<Key<'_>> for KeyBuf {
    fn from(key: Key<'_>) -> Self {
        Self {
            text: [key.kind, key.namespace, key.name].concat().into(),
            kind_end: key.kind.len(),
            namespace_end: key.kind.len() + key.namespace.len(),
        }
    }
}

impl Ord for KeyBuf {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.as_key().cmp(&other.as_key())
    }
}

impl PartialOrd for KeyBuf {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for KeyBuf {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.as_key().fmt(f)
    }
}

impl fmt::Debug for KeyBuf {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_dot_gives_at_most_three_readings_and_the_likeliest_is_first() {
        let expected = [
            ("apps", "shop", "web.deployments"),
            ("shop", "", "web.deployments.apps"),
            ("deployments.apps", "shop", "web"),
            ("apps.shop", "", "web.deployments"),
            ("deployments.apps.shop", "", "web"),
            ("deployments", "apps.shop", "web"),
        ];
        let expected = expected.map(|(kind, namespace, name)| Key::new(kind, namespace, name));
        assert_eq!(Key::all_readings("web.deployments.apps.shop"), expected);
        assert_eq!(Key::all_readings("db.v2.Route")[0], Key::new("Route", "", "db.v2"));
        assert!(Key::all_readings(&"a.".repeat(500)).len() <= 1500);
    }
}
