use super::services::{CATALOG, INSTANCES};
use super::variables::{LIST, VARIABLE};
use crate::data::Lookup;

/// The selector and its parameters, or `invalid`.
fn asked(lookup: &Lookup, query: &str, choice: &str) -> String {
    let Ok(query) = (lookup.query)(&[query.as_bytes(), choice.as_bytes()]) else {
        return "invalid".into();
    };
    assert_eq!(query.shareable, !query.selector.kind.starts_with("variable"));
    let params = query.selector.params.iter().map(|(name, value)| format!(" {name}={value}"));
    format!("{}{}", query.selector, params.collect::<String>())
}

#[test]
fn queries_become_selectors() {
    let cases: [(&Lookup, &str, &str); 21] = [
        (&VARIABLE, " /a//b/ ", "variable named a/b"),
        (&VARIABLE, "a.eu", "variable named a.eu"),
        (&VARIABLE, "a@my-shop.eu-1", "variable named a namespace=my-shop region=eu-1"),
        (&VARIABLE, "/", "invalid"),
        (&VARIABLE, "@shop", "invalid"),
        (&VARIABLE, "a@*", "invalid"),
        (&VARIABLE, "a@.eu", "invalid"),
        (&VARIABLE, "a@shop.eu.1", "invalid"),
        (&LIST, "", "variable-metadata"),
        (&LIST, "/", "variable-metadata"),
        (&LIST, "/a/", "variable-metadata under a/"),
        (&LIST, "@*.eu", "variable-metadata namespace=* region=eu"),
        (&LIST, "/@shop", "variable-metadata namespace=shop"),
        (&LIST, "a@*x", "invalid"),
        (&LIST, "a@", "invalid"),
        (&CATALOG, "", "service"),
        (&CATALOG, "@eu.1", "service region=eu.1"),
        (&CATALOG, "eu", "invalid"),
        (&INSTANCES, "v1.2.web@eu", "instance under web/ region=eu"),
        (&INSTANCES, "", "invalid"),
        (&INSTANCES, "web|any", "invalid"),
    ];
    for (lookup, query, expected) in cases {
        assert_eq!(asked(lookup, query, ""), expected, "{query:?}");
    }
    assert_eq!(asked(&INSTANCES, "web", "2|a&b"), "instance under web/ choose=2|a&b");
}

#[test]
fn no_query_panics_or_names_every_variable_by_accident() {
    let (mut random, letters) = (fastrand::Rng::with_seed(8), ['a', '/', '@', '.', '*', ' ', 'é']);
    for _ in 0..5000 {
        let query: String = (0..random.usize(..7)).map(|_| letters[random.usize(..7)]).collect();
        let [one, ..] = [&VARIABLE, &LIST, &CATALOG, &INSTANCES].map(|it| asked(it, &query, ""));
        assert!(one == "invalid" || one.starts_with("variable named "), "{query:?}: {one}");
    }
}
