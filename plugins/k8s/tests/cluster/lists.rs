//! The ways that a first load is made.

use std::sync::Once;

use serde_json::json;

use crate::scene::Scene;
use crate::space::{SHARED, Space, UNCACHED};

#[test]
fn a_server_that_can_stream_a_list_is_asked_for_no_page() {
    let space = Space::new(&UNCACHED, "streamed");
    let empty = space.watch();
    space.add("a", 1);
    assert_eq!(empty.next(), "+a=1");
    assert_eq!(space.watch().summary(), "a=1");
    assert_eq!(space.requests("limit=500"), 0);
}

#[test]
fn a_stream_that_ends_in_an_error_event_falls_back_to_pages_without_a_fault() {
    let space = Space::new(&SHARED, "unstreamed");
    space.add("a", 1);
    let scene = space.watch();
    assert_eq!((scene.summary().as_str(), scene.store.health().faults), ("a=1", vec![]));
    assert_eq!((space.requests("sendInitialEvents"), space.requests("limit=500")), (1, 1));
}

#[test]
fn reading_once_needs_only_the_right_to_list() {
    let space = Space::new(&SHARED, "once");
    space.add("a", 1);
    space.allow(&["list"]);
    assert_eq!(Scene::synced(space.builder_as(space.own_user()).once()).summary(), "a=1");
    assert_eq!(space.requests("watch"), 0);
}

#[test]
fn pages_make_one_set_and_start_again_when_their_token_expires() {
    let space = Space::new(&UNCACHED, "paged");
    (0..520).for_each(|n| space.add(&format!("n{n:03}"), n));
    assert_eq!(Scene::synced(space.builder().once()).store.snapshot().len(), 520);
    assert!(space.requests("continue=") > 0);

    // A validator runs while the first page is read, so it can act before the second is asked for.
    let (first, between_pages) = (format!("{}/n000", space.collection()), Once::new());
    let scene = Scene::synced(space.builder().once().validator(move |_| {
        between_pages.call_once(|| {
            UNCACHED.admin.patch(&first, &json!({"data": {"v": "gone"}}));
            UNCACHED.admin.delete(&first);
            UNCACHED.compact();
        });
        Ok::<_, String>(())
    }));
    assert_eq!(scene.store.snapshot().len(), 519);
    assert!(scene.summary().starts_with("n001=1 "));
}
