//! Finds the kind that a name may have been meant for.

/// A kind that is close to one that was asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NearKind<'a> {
    /// As the source spells it.
    pub kind: &'a str,
    /// Whether kubectl would take the two for the same: the name is this kind in another case, in
    /// the plural, or with a group. Otherwise it is a typo, or a different kind.
    pub is_alias: bool,
}

impl<'a> NearKind<'a> {
    /// `None` if `asked` is itself among `kinds`, or like none of them.
    ///
    /// ```
    /// use liveconf_core::NearKind;
    ///
    /// let near = |asked| NearKind::find(asked, ["Policy", "Route"]).map(|it| (it.kind, it.is_alias));
    /// assert_eq!(near("policies.acme.io"), Some(("Policy", true)));
    /// assert_eq!(near("Rout"), Some(("Route", false)));
    /// assert_eq!([near("Route"), near("Rule")], [None, None]);
    /// ```
    pub fn find(asked: &str, kinds: impl IntoIterator<Item = &'a str>) -> Option<Self> {
        let kinds = Vec::from_iter(kinds);
        if asked.is_empty() || kinds.contains(&asked) {
            return None;
        }
        let asked = asked.to_lowercase();
        if let Some(kind) = kinds.iter().find(|kind| is_alias(&asked, &kind.to_lowercase())) {
            return Some(Self { kind, is_alias: true });
        }
        let distance = |kind: &&str| strsim::damerau_levenshtein(&asked, &kind.to_lowercase());
        let kind = kinds.into_iter().min_by_key(distance)?;
        let is_near = distance(&kind) <= (asked.len() / 3).clamp(1, 3);
        is_near.then_some(Self { kind, is_alias: false })
    }
}

fn is_alias(asked: &str, kind: &str) -> bool {
    let name = asked.split_once('.').map_or(asked, |(name, _group)| name);
    matches!(name.strip_prefix(kind), Some("" | "s" | "es"))
        || kind.strip_suffix('y').is_some_and(|stem| name.strip_suffix("ies") == Some(stem))
}
