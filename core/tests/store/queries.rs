//! Listing, finding and label selectors.

use liveconf_core::{Item, LabelSelector, Resource, Selector, Snapshot};
use proptest::prelude::*;

use crate::replay::seeded;
use crate::script::{Script, keys};

fn snapshot_of(keys: &[(&str, &str, &str)]) -> Snapshot {
    let script = Script::of([Selector::all(), Selector::kind("a")]);
    script.send(|batch, _| {
        for (id, &(kind, namespace, name)) in itertools::iproduct!(script.ids(), keys) {
            batch.put(id, &Item { kind, namespace, name, ..Item::default() });
        }
    });
    script.store.snapshot()
}

#[test]
fn a_written_key_is_resolved_against_the_known_kinds() {
    let snapshot = snapshot_of(&[
        ("rule", "shop", "app.v1/x"),
        ("Node", "", "n1.example.test"),
        ("rule", "Node", "x"),
        ("Node", "", "x.rule"),
    ]);
    let name = |text| snapshot.find(text).unwrap().map(Resource::name);
    assert_eq!(name("app.v1/x.rule.shop"), Some("app.v1/x"));
    assert_eq!(name("n1.example.test.Node"), Some("n1.example.test"));
    assert_eq!(name("app.v1/x.rule"), None);
    assert_eq!(
        snapshot.find("x.rule.Node").unwrap_err().to_string(),
        r#"x.rule.Node is ambiguous; it could be the Node "x.rule" or the rule "x" in "Node""#
    );
    assert_eq!(snapshot.kinds(), ["Node", "rule"]);
}

#[test]
fn taking_a_snapshot_and_getting_from_it_allocate_nothing() {
    let script = Script::new();
    script.load(&[("a", "{}")]);
    let counted = allocation_counter::measure(|| {
        let snapshot = script.store.snapshot();
        assert_eq!(snapshot.get("rule", "shop", "a").map(Resource::body), Some("{}"));
        assert!(snapshot.get("rule", "shop", "b").is_none());
    });
    assert_eq!(counted.count_total, 0);
}

#[test]
fn label_selectors_mean_what_they_do_in_kubernetes() {
    let metadata = r#"{"labels":{"app":"web","n":"5","empty":""}}"#;
    let resource = Resource::try_from(&Item { kind: "k", name: "n", metadata, ..Item::default() });
    let resource = resource.unwrap();
    let holds = |text: &str| text.parse::<LabelSelector>().unwrap().matches(&resource.labels());
    for text in
        ["", "app", "app==web", "x!=y", "x notin (y)", "!x,n>4,n<6", "empty=", "app in(a,web)"]
    {
        assert!(holds(text), "{text}");
    }
    for text in ["x", "!app", "app!=web", "x in (y)", "x=", "app>1", "app=web,n=6"] {
        assert!(!holds(text), "{text}");
    }
    assert_eq!(
        "app in web".parse::<LabelSelector>().unwrap_err().to_string(),
        r#"bad label selector "app in web": expected an opening bracket at column 8"#
    );
}

proptest! {
    #![proptest_config(seeded(512))]

    #[test]
    fn a_listing_is_the_sorted_keys_that_match(
        stored in prop::collection::vec(("[ab]{1,2}", "[ab]{0,2}", "[ab]{1,2}"), 0..40),
        (kind, namespace, name, name_prefix) in ("[ab]{0,2}", "[ab]{0,2}", "|[ab]{0,2}", "[ab]?"),
    ) {
        let stored: Vec<_> = stored.iter().map(|(k, s, n)| (&**k, &**s, &**n)).collect();
        let snapshot = snapshot_of(&stored);
        let fits = |wanted: &str, found| wanted.is_empty() || wanted == found;
        let expected: std::collections::BTreeSet<_> = stored.iter().copied().filter(|(k, s, n)| {
            fits(&kind, *k) && fits(&namespace, *s) && fits(&name, *n) && n.starts_with(&name_prefix)
        }).collect();
        let expected = expected.iter().map(|(k, s, n)| snapshot.get(k, s, n).unwrap());
        let expected = keys(expected);
        let selector = Selector { kind, namespace, name, name_prefix, ..Selector::all() };
        prop_assert_eq!(keys(snapshot.list(&selector)), expected);
    }

    #[test]
    fn a_label_selector_reads_back_from_its_own_text(text in "([ab1é]|[ ,=!()<>]| in | notin ){0,12}") {
        if let Ok(selector) = text.parse::<LabelSelector>() {
            prop_assert_eq!(selector.to_string().parse::<LabelSelector>().unwrap(), selector);
        }
    }
}
