//! Finds a kind by any name that kubectl takes for it.

use itertools::Itertools;
use liveconf_core::Selector;

use super::{GroupVersion, Kind};

pub enum Resolution<'a> {
    Found(&'a GroupVersion, &'a Kind),
    /// It is in each of these groups, written `plural.group`.
    Ambiguous(Vec<String>),
    /// It exists, but cannot be listed and watched.
    Unwatchable,
    /// It exists only in these API versions, and another was asked for.
    OtherVersions(Vec<String>),
    /// It may be in one of these API versions, which are failing.
    Unknown(Vec<String>),
    Absent,
}

/// The selector's kind is a kind, plural, singular or short name, in any letter case, alone or
/// followed by `.group` or `.version.group`.
pub fn resolve<'a>(groups: &'a [GroupVersion], selector: &Selector) -> Resolution<'a> {
    let (name, suffix) = selector.kind.split_once('.').unwrap_or((&selector.kind, ""));
    let suffix = suffix.trim_end_matches('.').to_ascii_lowercase();
    let in_group = |group: &&GroupVersion| {
        let after_version =
            suffix.strip_prefix(&group.version).and_then(|rest| rest.strip_prefix('.'));
        let named = suffix.is_empty()
            || [Some(suffix.as_str()), after_version].contains(&Some(group.group_name()))
            || (group.group.is_empty() && suffix == group.version);
        named && (selector.group.is_empty() || selector.group == group.group_name())
    };
    let groups = groups.iter().filter(in_group).collect_vec();

    let kinds =
        || groups.iter().flat_map(|&group| group.kinds.iter().map(move |kind| (group, kind)));
    let is_name = |other: &String| other.eq_ignore_ascii_case(name);
    let mut found = kinds()
        .filter(|(_, kind)| [&kind.name, &kind.plural, &kind.singular].into_iter().any(is_name))
        .collect_vec();
    if found.is_empty() {
        found.extend(kinds().filter(|(_, kind)| kind.short_names.iter().any(is_name)));
    }
    if found.is_empty() {
        let stale = groups
            .iter()
            .filter(|group| group.stale)
            .map(|group| group.api_version())
            .collect_vec();
        return if stale.is_empty() { Resolution::Absent } else { Resolution::Unknown(stale) };
    }

    found.retain(|(_, kind)| kind.watchable);
    let served = found.iter().map(|(group, _)| group.api_version()).collect_vec();
    found.retain(|(group, _)| selector.version.is_empty() || selector.version == group.version);
    let one_for_each_group =
        found.into_iter().unique_by(|(group, kind)| (&group.group, &kind.plural));
    match one_for_each_group.at_most_one() {
        Ok(Some((group, kind))) => Resolution::Found(group, kind),
        Ok(None) if served.is_empty() => Resolution::Unwatchable,
        Ok(None) => Resolution::OtherVersions(served),
        Err(all) => Resolution::Ambiguous(
            all.map(|(group, kind)| format!("{}.{}", kind.plural, group.group_name())).collect(),
        ),
    }
}
