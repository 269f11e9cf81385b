//! What a healthy, current API server never does.

use std::time::Duration;

use liveconf_core::{FaultCode, Status};
use liveconf_testkit::wait_for;
use serde_json::json;

use crate::mock::Ask::{List, Watch};
use crate::mock::Reply::{self, Open, Whole};
use crate::mock::{Mock, event, list, object};
use crate::scene::Scene;

fn quiet() -> Reply {
    Open(String::new())
}

fn first_list() -> Reply {
    list(2, &[object("gone", 1), object("same", 2)])
}

fn later_list() -> Reply {
    list(3, &[object("new", 3), object("same", 2)])
}

/// Waits until the store holds the later list, having passed through no state but the first.
#[track_caller]
fn expect_later_list(scene: &Scene) {
    wait_for("the later list", || scene.summary() == "new=3 same=2");
    while let Ok(update) = scene.watcher.try_recv() {
        assert!(update.changes().is_empty() || update.snapshot().len() == 2);
    }
}

#[test]
fn the_older_discovery_finds_kinds_past_subresources_and_a_broken_group() {
    let mock = Mock::start(|ask| if let List(_) = ask { first_list() } else { quiet() });
    let scene = Scene::synced(mock.builder("cm"));
    assert!(scene.store.snapshot().get("ConfigMap", "n", "same").is_some());
    let broken = Scene::opening(mock.builder("things.broken.test"));
    broken.fault(FaultCode::Unavailable, "discovery is failing for broken.test/v1");
}

#[test]
fn an_http_410_brings_a_new_list() {
    let mock = Mock::start(|ask| match ask {
        List(0) => first_list(),
        Watch(0) => Reply::Status("410 Gone"),
        List(_) => later_list(),
        Watch(_) => quiet(),
    });
    expect_later_list(&Scene::opening(mock.builder("cm")));
}

#[test]
fn watches_that_come_to_nothing_are_paced_and_then_bring_a_new_list() {
    let no_news = event("BOOKMARK", object("", 2));
    let half_a_line = event("DELETED", object("same", 9)).replace("}\n", "");
    for body in
        [String::new(), no_news, half_a_line, "<html>\n".into(), event("ODD", object("a", 9))]
    {
        let mock = Mock::start(move |ask| match ask {
            List(0) => first_list(),
            List(_) => later_list(),
            Watch(_) => Whole(body.clone()),
        });
        expect_later_list(&Scene::opening(mock.builder("cm")));
        let watches = mock.watches();
        assert!(watches[2].0 - watches[0].0 >= Duration::from_millis(200));
    }
}

#[test]
fn a_malformed_list_is_a_fault_and_never_an_empty_set() {
    for body in [
        "",
        "<html>",
        r#"{"kind":"Status","metadata":{"resourceVersion":"3"}}"#,
        r#"{"metadata":{"resourceVersion":"3"},"items":[{"metadata":{"name":"a"}}"#,
        r#"{"metadata":{"resourceVersion":""},"items":[]}"#,
        r#"{"metadata":{"resourceVersion":"3","continue":"again"},"items":[]}"#,
    ] {
        let mock = Mock::start(move |ask| match ask {
            List(0) => first_list(),
            List(_) => Whole(body.into()),
            Watch(_) => Reply::Status("410 Gone"),
        });
        let scene = Scene::synced(mock.builder("cm"));
        scene.fault(FaultCode::Unavailable, "configmaps: cannot list: the answer is malformed");
        assert_eq!((scene.summary().as_str(), scene.status()), ("gone=1 same=2", Status::Stale));
    }
}

#[test]
fn one_undecodable_object_is_reported_and_the_watch_moves_past_it() {
    let bad = |name, version| {
        let mut bad = object(name, version);
        bad["metadata"]["labels"] = json!(["not", "a", "map"]);
        bad
    };
    let mock = Mock::start(move |ask| match ask {
        List(_) => list(3, &[object("a", 1), bad("listed", 2), object("z", 3)]),
        Watch(0) => Whole(event("ADDED", object("b", 4)) + &event("MODIFIED", bad("a", 5))),
        Watch(_) => quiet(),
    });
    let scene = Scene::opening(mock.builder("cm"));
    scene.fault(FaultCode::Invalid, "listed.ConfigMap.n");
    scene.fault(FaultCode::Invalid, "a.ConfigMap.n");
    assert_eq!(scene.summary(), "a=1 b=4 z=3");
    wait_for("the next watch", || mock.watches().len() > 1);
    assert!(mock.watches()[1].1.contains("resourceVersion=5&"));
}

#[test]
fn retry_after_is_honoured_in_a_header_and_in_an_event() {
    let mock = Mock::start(|ask| match ask {
        List(_) => first_list(),
        Watch(0) => Reply::Status("429 Too Many Requests\r\nretry-after: 1"),
        Watch(1) => {
            Whole(event("ERROR", json!({"code": 429, "details": {"retryAfterSeconds": 1}})))
        }
        Watch(_) => quiet(),
    });
    let scene = Scene::synced(mock.builder("cm"));
    wait_for("the third watch", || mock.watches().len() > 2);
    assert!(
        mock.watches()[..3].windows(2).all(|two| two[1].0 - two[0].0 >= Duration::from_secs(1))
    );
    scene.wait_until_healthy();
}
