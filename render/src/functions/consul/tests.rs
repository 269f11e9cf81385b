//! The query grammar.

use liveconf_core::Selector;
use regex::Regex;

use super::health::SERVICE;
use super::keys::{KEY, LS, OPTIONAL_KEY, SAFE_TREE};
use crate::data::Lookup;

const PLACE: &str = r"(?:\?(?<options>[[:word:]=&-]+))?(?:@(?<dc>[[:word:].-]+))?";

fn selector(lookup: &Lookup, query: &str) -> Option<Selector> {
    (lookup.query)(&[query.as_bytes()]).ok().map(|query| query.selector)
}

fn param<'s>(selector: &'s Selector, name: &str) -> &'s str {
    selector.params.iter().find(|(given, _)| given == name).map_or("", |(_, value)| value)
}

/// Queries made of some of `parts` in order, now and then with a stray piece.
fn queries(parts: &[&[&str]]) -> impl Iterator<Item = String> {
    let strays = [" ", ".", "?", "@", "~", "|", "/", ",", "=", "&", ":", "é", "\n", "x", "%2f"];
    let mut random = fastrand::Rng::with_seed(7);
    (0..20_000).map(move |_| {
        let mut query = String::new();
        for choices in parts {
            query += if random.u8(..4) > 0 { random.choice(*choices).unwrap() } else { "" };
            query += if random.u8(..8) == 0 { random.choice(strays).unwrap() } else { "" };
        }
        query
    })
}

fn has_known_options(options: &str) -> bool {
    let names = options.split('&').filter(|it| !it.is_empty()).flat_map(|it| it.split('=').next());
    { names }.all(|name| ["ns", "partition", "peer", "sameness-group"].contains(&name))
}

#[test]
fn a_service_query_is_read_as_its_regular_expression_reads_it() {
    let grammar = r"^(?:(?<tag>[[:word:]=:.-]+)\.)?(?<name>[[:word:]-]+)".to_owned()
        + PLACE
        + r"(?:~(?<near>[[:word:].-]+))?(?:\|(?<filter>[[:word:],]+))?$";
    let grammar = Regex::new(&grammar).unwrap();
    let filters = ["", "any", "passing", "warning", "critical", "maintenance"];
    let mut accepted = 0;
    for query in queries(&[
        &["v1.2.", "a=b:c.", "prod.", ".."],
        &["web", "a-b_C9"],
        &["?ns=a", "?peer=p&&partition", "?dc=x"],
        &["@dc1", "@eu-west.2"],
        &["~_agent", "~n.1"],
        &["|any", "|passing", "|warning,,critical", "|healthy"],
    ]) {
        let found = grammar.captures(&query);
        let part = |name| found.as_ref().and_then(|it| it.name(name)).map_or("", |it| it.as_str());
        let is_valid = found.is_some()
            && has_known_options(part("options"))
            && part("filter").split(',').all(|filter| filters.contains(&filter));
        let selector = selector(&SERVICE, &query);
        assert_eq!(selector.is_some(), is_valid, "{query:?}");
        let Some(selector) = selector else { continue };
        let names = ["tag", "dc", "near"];
        assert_eq!(names.map(|name| param(&selector, name)), names.map(part), "{query:?}");
        assert_eq!(selector.name_prefix, format!("{}/", part("name")), "{query:?}");
        let only_passing =
            part("filter").is_empty() || part("filter").trim_matches(',') == "passing";
        assert_eq!(param(&selector, "passing") == "true", only_passing, "{query:?}");
        accepted += 1;
    }
    assert!(accepted > 2_000, "{accepted}");
}

#[test]
fn a_key_query_is_read_as_its_regular_expression_reads_it() {
    let grammar = Regex::new(&format!(r"^(?<path>[^@?]+){PLACE}$")).unwrap();
    let slashes = Regex::new("/+").unwrap();
    let mut accepted = 0;
    for query in queries(&[&["/"], &["a/", "b c~|"], &["d"], &["?ns=a", "?x"], &["@dc1"]]) {
        let found = grammar.captures(&query);
        let part = |name| found.as_ref().and_then(|it| it.name(name)).map_or("", |it| it.as_str());
        let listing = selector(&LS, &query);
        assert_eq!(listing.is_some(), found.is_some() && has_known_options(part("options")));
        let Some(listing) = listing else { continue };
        if part("path").split('/').any(|part| matches!(part, "." | "..")) {
            continue;
        }
        let path = slashes.replace_all(part("path").trim_start_matches('/'), "/");
        assert_eq!((&*listing.name_prefix, param(&listing, "dc")), (&*path, part("dc")));
        assert_eq!(
            selector(&KEY, &query).map(|it| it.name),
            (!path.is_empty()).then(|| path.into())
        );
        accepted += 1;
    }
    assert!(accepted > 2_000, "{accepted}");
}

#[test]
fn queries_that_differ_only_in_local_filtering_share_a_selector() {
    for (left, right) in [
        (selector(&KEY, "/a?ns=n&partition=p"), selector(&OPTIONAL_KEY, "a?partition=p&ns=n&ns=m")),
        (selector(&LS, "a/?peer=dropped"), selector(&SAFE_TREE, "a/")),
        (selector(&SERVICE, "web|any"), selector(&SERVICE, "web|warning,critical")),
        (selector(&SERVICE, "web"), selector(&SERVICE, "web?ns|passing")),
    ] {
        assert!(left.is_some() && left == right);
    }
}

#[test]
fn a_peer_excludes_a_sameness_group() {
    let group = selector(&SERVICE, "web?peer=&sameness-group=g").unwrap();
    assert_eq!(param(&group, "sameness-group"), "g");
    assert!(selector(&SERVICE, "web?peer=p&sameness-group=g").is_none());
}

#[test]
fn an_order_by_distance_from_this_machine_is_not_shared() {
    let is_shared = |query: &str| (SERVICE.query)(&[query.as_bytes()]).unwrap().shareable;
    assert!(is_shared("web~n1") && !is_shared("web~_agent"));
}
