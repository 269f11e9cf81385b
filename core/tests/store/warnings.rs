//! Resources that an inspector accepts with a warning.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use liveconf_core::{Item, Status, Store};

use crate::script::{Script, key, rule};

const ODD: &str = r#"{"spec":"odd"}"#;
const WARNING: &str = "a.rule.shop: spec: is odd";

/// A store, and how many inspections it has made.
fn inspected() -> (Script, Arc<AtomicUsize>) {
    let count = Arc::new(AtomicUsize::new(0));
    let counter = count.clone();
    let builder = Store::builder("script://").kind("rule").inspector(move |inspection| {
        counter.fetch_add(1, Ordering::Relaxed);
        match inspection.resource().spec_json() {
            Some(r#""odd""#) => inspection.warn("spec", "is odd"),
            Some(r#""bad""#) => (0..99).for_each(|number| inspection.refuse("spec", number)),
            _ => {}
        }
    });
    (Script::with(builder), count)
}

#[test]
fn a_warning_stays_with_its_content_and_leaves_the_status_alone() {
    let (script, inspections) = inspected();
    for _ in 0..2 {
        script.load(&[("a", ODD)]);
        script.put("a", ODD);
        assert_eq!(script.faults(), [WARNING]);
        assert_eq!(script.store.health().status, Status::Live);
    }
    let moved = Item { origin: "b.yaml", line: 7, ..rule("a", ODD) };
    script.send(|batch, id| batch.put(id, &moved));
    assert_eq!(script.faults(), [format!("b.yaml:7: {WARNING}")]);
    assert_eq!(inspections.load(Ordering::Relaxed), 1);
}

#[test]
fn a_warning_ends_with_its_version() {
    let (script, _) = inspected();
    let endings: [fn(&Script); 3] = [
        |script| script.put("a", "{}"),
        |script| script.send(|batch, id| batch.remove(id, key("a"))),
        |script| script.load(&[]),
    ];
    for end in endings {
        script.load(&[("a", ODD)]);
        end(&script);
        assert_eq!(script.faults(), [""; 0]);
    }
}

#[test]
fn a_refusal_after_a_warning_from_the_first_load_is_stale_not_incomplete() {
    let (script, _) = inspected();
    script.load(&[("a", ODD)]);
    script.put("a", r#"{"spec":"bad"}"#);
    assert_eq!(script.store.health().status, Status::Stale);
    assert_eq!((script.body("a").as_deref(), script.faults().len()), (Some(ODD), 51));
}
