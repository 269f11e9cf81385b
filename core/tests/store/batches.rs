//! What a batch does to the store.

use std::time::{Duration, SystemTime};

use liveconf_core::{Item, Selector, Status};

use crate::script::{Script, changes, key, keys, rule};

#[test]
fn a_full_set_gives_only_the_differences_as_one_revision() {
    let script = Script::new();
    script.load(&[("a", r#"{"x":1}"#), ("b", r#"{"x":1}"#), ("c", r#"{"x":1}"#)]);
    let (before, watcher) = script.store.watch();
    script.load(&[("d", "{}"), ("b", r#"{"x":2}"#), ("a", r#"{"x":1}"#)]);

    let update = watcher.try_recv().unwrap();
    assert_eq!(changes(&update), ["~b", "-c", "+d"]);
    assert_eq!(update.revision(), before.revision() + 1);
    let edit = &update.changes()[0];
    assert_eq!(edit.before().unwrap().body(), r#"{"x":1}"#);
    assert_eq!(edit.after().unwrap().body(), r#"{"x":2}"#);
    assert_eq!(keys(before.iter()), ["a.rule.shop", "b.rule.shop", "c.rule.shop"]);
}

#[test]
fn formatting_and_what_lies_outside_the_digest_are_no_change() {
    let script = Script::new();
    script.load(&[("a", r#"{"spec":{"x":1,"y":"é"}}"#)]);
    let (_, watcher) = script.store.watch();
    let expires = Some(SystemTime::UNIX_EPOCH + Duration::from_secs(1_900_000_000));
    let respelt = rule("a", "{ \"spec\": {\"y\": \"\\u00e9\",\n \"x\": 1.0} }");
    script.send(|batch, id| batch.put(id, &Item { revision: "7", line: 3, expires, ..respelt }));

    assert!(watcher.try_recv().is_err());
    let snapshot = script.store.snapshot();
    let found = snapshot.get("rule", "shop", "a").unwrap();
    assert_eq!((found.revision(), found.line(), found.expires()), ("7", 3, expires));
}

#[test]
fn a_dropped_batch_does_nothing() {
    let script = Script::new();
    script.load(&[("a", "{}")]);
    script.host.batch().replace(script.id);
    assert_eq!(script.store.snapshot().len(), 1);
}

#[test]
fn a_malformed_item_keeps_its_old_value_until_it_is_mended() {
    let script = Script::new();
    script.load(&[("a", r#"{"x":1}"#), ("b", "{}")]);
    for bad in [r#"{"x":"#, r#""hunter2""#, r#"{"kind":"other"}"#, r#"{"x":1} hunter2"#] {
        script.load(&[("a", bad)]);
        assert_eq!(script.body("a").unwrap(), r#"{"x":1}"#);
        assert_eq!(script.body("b"), None);
        let faults = script.faults().join("\n");
        assert!(faults.starts_with("a.rule.shop: malformed JSON in its body"), "{faults}");
        assert!(!faults.contains("hunter2"));
        assert_eq!(script.store.health().status, Status::Stale);
    }
    script.put("a", r#"{"x":1}"#);
    assert_eq!(script.store.health().status, Status::Live);
}

#[test]
fn a_full_set_with_a_nameless_item_deletes_nothing() {
    let script = Script::new();
    script.load(&[("a", "{}")]);
    script.load(&[("", "{}")]);
    assert_eq!((script.store.snapshot().len(), script.faults().len()), (1, 1));
    script.load(&[]);
    assert_eq!((script.store.snapshot().len(), script.faults().len()), (0, 0));
}

#[test]
fn one_key_twice_in_a_full_set_is_a_collision_that_the_first_wins() {
    let script = Script::new();
    script.load(&[("a", r#"{"x":1}"#), ("a", r#"{"x":2}"#)]);
    assert_eq!(script.body("a").unwrap(), r#"{"x":1}"#);
    assert_eq!(script.faults(), ["a.rule.shop: a.rule.shop was sent twice; the first is used"]);
    assert_eq!(script.store.health().status, Status::Live);
}

#[test]
fn the_store_applies_the_selector_itself() {
    let selector = Selector::kind("rule").name_prefix("web").labels("tier=1".parse().unwrap());
    let script = Script::of([Selector { group: "example.test".into(), ..selector }]);
    let labelled = |name| Item { metadata: r#"{"labels":{"tier":"1"}}"#, ..rule(name, "") };
    script.send(|batch, id| {
        batch.put(id, &labelled("web-1"));
        batch.put(id, &Item { api_version: "example.test/v1", ..labelled("web-2") });
        batch.put(id, &Item { api_version: "v1", ..labelled("web-3") });
        batch.put(id, &Item { kind: "handler", body: "not even JSON", ..labelled("web-4") });
        batch.put(id, &labelled("db"));
    });
    assert_eq!(keys(script.store.snapshot().iter()), ["web-1.rule.shop", "web-2.rule.shop"]);
    assert_eq!(script.faults(), [""; 0]);

    script.put("web-1", "{}");
    assert_eq!(keys(script.store.snapshot().iter()), ["web-2.rule.shop"]);
}

#[test]
fn each_subscription_owns_its_set() {
    let script = Script::of(["dc1", "dc2"].map(|dc| Selector::kind("rule").param("dc", dc)));
    let [dc1, dc2] = script.ids()[..] else { panic!() };
    script.send(|batch, _| {
        batch.put(dc2, &rule("web", r#"{"dc":2}"#));
        batch.put(dc1, &rule("web", r#"{"dc":1}"#));
    });
    let (snapshot, watcher) = script.store.watch();
    assert_eq!(snapshot.subscription(dc2).unwrap().get(key("web")).unwrap().body(), r#"{"dc":2}"#);
    assert_eq!(script.body("web").unwrap(), r#"{"dc":1}"#);
    assert_eq!((snapshot.len(), snapshot.iter().count()), (1, 1));

    script.store.unsubscribe(dc1);
    let update = watcher.try_recv().unwrap();
    assert_eq!(changes(&update), ["~web"]);
    assert_eq!(update.changed_subscriptions().collect::<Vec<_>>(), [dc1]);

    script.put("late", "{}");
    assert_eq!((script.store.snapshot().len(), script.faults().len()), (1, 0));
}

#[test]
fn an_ordered_set_keeps_its_order_and_a_new_order_is_a_change() {
    let script = Script::new();
    let load = |names: [&str; 3]| {
        script.send(|batch, id| {
            batch.replace_ordered(id);
            names.iter().for_each(|name| batch.put(id, &rule(name, "")));
        });
    };
    let order = || {
        let snapshot = script.store.snapshot();
        snapshot.subscription(script.id).unwrap().iter().map(|r| r.name()).collect::<String>()
    };
    load(["c", "a", "b"]);
    assert_eq!(order(), "cab");

    let (_, watcher) = script.store.watch();
    load(["c", "a", "b"]);
    assert!(watcher.try_recv().is_err());
    load(["b", "c", "a"]);
    assert_eq!(watcher.try_recv().unwrap().changed_subscriptions().count(), 1);

    script.send(|batch, id| {
        batch.put(id, &rule("0", ""));
        batch.put(id, &rule("b", r#"{"x":1}"#));
        batch.remove(id, key("c"));
    });
    assert_eq!(order(), "ba0");
}

#[test]
fn a_kind_is_known_by_the_name_that_the_source_gives_it() {
    let script = Script::of([Selector::kind("rules")]);
    script.host.name_kind(script.id, "rule");
    script.load(&[("a", "{}")]);
    let snapshot = script.store.snapshot();
    assert_eq!(keys(snapshot.list(&Selector::kind("rules"))), ["a.rule.shop"]);
    assert!(snapshot.find("a.rules.shop").unwrap().is_some());
}

#[test]
fn a_secret_is_sensitive_from_any_source() {
    let script = Script::of([Selector::all()]);
    let secret = Item { api_version: "v1", kind: "Secret", ..rule("a", r#"{"data":"hunter2"}"#) };
    script.send(|batch, id| batch.put(id, &secret));
    let snapshot = script.store.snapshot();
    assert_eq!(format!("{:?}", snapshot.iter().next().unwrap()), "a.Secret.shop (sensitive)");
}

#[test]
fn the_whole_document_is_put_together_again() {
    let script = Script::new();
    let metadata = r#"{"uid":"u","labels":{"b":"2","a\"":""},"annotations":{}}"#;
    let item = Item { api_version: "g/v1", metadata, revision: "9", ..rule("a", r#"{"spec":1}"#) };
    script.send(|batch, id| batch.put(id, &item));
    assert_eq!(
        script.store.snapshot().iter().next().unwrap().to_json(),
        r#"{"apiVersion":"g/v1","kind":"rule","metadata":{"name":"a","namespace":"shop","labels":{"a\"":"","b":"2"},"revision":"9","annotations":{},"uid":"u"},"spec":1}"#
    );
}

#[test]
fn one_key_from_two_api_groups_is_a_collision_of_the_union_alone() {
    let script = Script::of(["1", "2"].map(|n| Selector::kind("rule").param("n", n)));
    let [first, second] = script.ids()[..] else { panic!() };
    let put = |id, api_version| {
        script.send(|batch, _| batch.put(id, &Item { api_version, ..rule("g", "") }))
    };
    put(second, "b.test/v1");
    put(first, "a.test/v1");
    assert_eq!(
        script.faults(),
        ["g.rule.shop: it exists in a.test/v1, which is used, and in b.test/v1"]
    );
    assert_eq!(script.store.snapshot().subscription(second).unwrap().faults(), []);
    script.send(|batch, _| batch.remove(first, key("g")));
    assert_eq!(script.faults(), [""; 0]);
    put(first, "b.test/v2");
    assert_eq!(script.faults(), [""; 0]);
}
