//! What counts as a change.

use liveconf_core::{FaultCode, Status};
use liveconf_testkit::wait_for;
use serde_json::json;

use crate::space::{SHARED, Space};

#[test]
fn adds_updates_and_deletes_arrive_with_their_metadata() {
    let space = Space::new(&SHARED, "basics");
    space
        .add_with(json!({"metadata": {"name": "a", "labels": {"app": "web"}}, "data": {"v": "1"}}));
    let scene = space.watch();
    let snapshot = scene.store.snapshot();
    let a = snapshot.get("ConfigMap", "basics", "a").unwrap();
    assert_eq!((a.api_version(), a.body()), ("v1", r#"{"data":{"v":"1"}}"#));
    assert_eq!(a.labels().get("app"), Some("web"));
    assert!(a.created().is_some() && !a.is_sensitive());
    assert!(a.to_json().contains("uid") && !a.to_json().contains("managedFields"));

    space.add("b", 1);
    assert_eq!(scene.next(), "+b=1");
    space.set("a", 2);
    assert_eq!(scene.next(), "~a=2");
    space.delete("b");
    assert_eq!(scene.next(), "-b");
}

#[test]
fn a_change_of_only_the_version_and_managed_fields_is_no_event() {
    let space = Space::new(&SHARED, "bookkeeping");
    space.add("a", 1);
    let scene = space.watch();
    let revision = || scene.store.snapshot().iter().next().unwrap().revision().to_owned();
    let before = revision();

    let patched = space.patch("a", json!({"metadata": {"managedFields": [{}]}}));
    assert_ne!(patched["metadata"]["resourceVersion"], before);
    wait_for("the new revision", || patched["metadata"]["resourceVersion"] == revision());
    space.add("marker", 0);
    assert_eq!(scene.next(), "+marker=0");
}

#[test]
fn an_object_that_is_deleted_and_made_again_is_a_change_even_with_the_same_data() {
    let space = Space::new(&SHARED, "again");
    space.add("a", 1);
    let scene = space.watch();
    space.proxy.refuse();
    space.delete("a");
    space.add("a", 1);
    space.proxy.forward();
    match scene.next().as_str() {
        "-a" => assert_eq!(scene.next(), "+a=1"),
        together => assert_eq!(together, "~a=1"),
    }
}

#[test]
fn an_object_that_the_store_cannot_hold_is_reported_and_passed() {
    let space = Space::custom(&SHARED, "deep", "Nest");
    space.define();
    space.add("a", 1);
    let scene = space.watch();

    let too_deep = (0..110).fold(json!(0), |inner, _| json!([inner]));
    space.patch("a", json!({"data": {"v": "2"}, "spec": too_deep}));
    space.add("b", 1);
    assert_eq!(scene.next(), "+b=1");
    scene.fault(FaultCode::Invalid, "a.Nest.deep");
    assert_eq!((scene.summary().as_str(), scene.status()), ("a=1 b=1", Status::Stale));
    space.delete("a");
    assert_eq!(scene.next(), "-a");
    scene.wait_until_healthy();
}
