//! Typed specs and validators.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use liveconf_core::{Item, Selector, Status, Store};

use crate::script::{Script, rule};

#[derive(Debug, Default, PartialEq, serde::Deserialize)]
#[serde(default)]
struct Rule {
    ports: Vec<u16>,
}

fn ports(script: &Script, name: &str) -> Vec<u16> {
    let snapshot = script.store.snapshot();
    snapshot.get("rule", "shop", name).unwrap().spec::<Rule>().unwrap().ports.clone()
}

fn no_telnet(rule: &Rule) -> Result<(), &'static str> {
    if rule.ports.contains(&23) { Err("telnet is not allowed") } else { Ok(()) }
}

#[test]
fn a_failed_update_is_reported_and_the_last_valid_version_stays() {
    let script = Script::with(Store::builder("script://").typed_with("rule", no_telnet));
    script.load(&[("a", r#"{"spec":{"ports":[80]}}"#), ("bare", "{}")]);
    assert_eq!(ports(&script, "bare"), [0; 0]);

    let wrong_type =
        Item { origin: "a.yaml", line: 4, ..rule("a", r#"{"spec":{"ports":[1,"x"]}}"#) };
    script.send(|batch, id| batch.put(id, &wrong_type));
    let expected =
        r#"a.yaml:4: a.rule.shop: spec.ports[1]: invalid type: string "x", expected u16"#;
    assert_eq!(script.faults(), [expected]);
    script.put("a", r#"{"spec":{"ports":[23]}}"#);
    assert_eq!(script.faults(), ["a.rule.shop: telnet is not allowed"]);
    assert_eq!(ports(&script, "a"), [80]);

    let (_, watcher) = script.store.watch();
    script.put("a", r#"{"spec":{"ports":[443]}}"#);
    let update = watcher.try_recv().unwrap();
    let change = &update.changes()[0];
    assert_eq!(change.before().unwrap().spec(), Some(&Rule { ports: vec![80] }));
    assert_eq!(change.after().unwrap().spec(), Some(&Rule { ports: vec![443] }));
    assert_eq!(update.snapshot().health().status, Status::Live);
}

#[test]
fn an_invalid_resource_in_the_first_load_makes_it_incomplete() {
    let script = Script::with(Store::builder("script://").typed::<Rule>("rule"));
    script.load(&[("a", r#"{"spec":3}"#)]);
    assert_eq!(script.store.health().status, Status::Incomplete);
    script.load(&[]);
    assert_eq!(script.store.health().status, Status::Live);
}

#[test]
fn each_version_is_decoded_once() {
    let decoded = Arc::new(AtomicUsize::new(0));
    let count = decoded.clone();
    let builder = Store::builder("script://").select([Selector::all(), Selector::kind("rule")]);
    let script = Script::with(builder.typed_with("rule", move |rule| {
        count.fetch_add(1, Ordering::Relaxed);
        no_telnet(rule)
    }));
    for revision in ["1", "1", "2"] {
        let item = Item { revision, ..rule("a", r#"{"spec":{"ports":[80]}}"#) };
        script.send(|batch, _| script.ids().into_iter().for_each(|id| batch.put(id, &item)));
        assert_eq!(ports(&script, "a"), [80]);
    }
    assert_eq!(decoded.load(Ordering::Relaxed), 1);
}

#[test]
fn a_sensitive_value_is_not_quoted() {
    let script = Script::with(Store::builder("script://").typed::<Rule>("rule"));
    let secret = Item { sensitive: true, ..rule("a", r#"{"spec":{"ports":"hunter2"}}"#) };
    script.send(|batch, id| batch.put(id, &secret));
    let fault = &script.faults()[0];
    assert!(fault.contains("spec.ports: not valid") && !fault.contains("hunter2"), "{fault}");
}

#[test]
fn a_validator_that_panics_refuses_only_that_resource() {
    let script = Script::with(Store::builder("script://").validator(|resource| {
        assert!(resource.name() != "bad");
        Ok::<_, String>(())
    }));
    script.load(&[("bad", "{}"), ("good", "{}")]);
    assert_eq!(script.store.snapshot().len(), 1);
    assert!(script.faults()[0].starts_with("bad.rule.shop: its validator panicked at "));
}
