use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc;

use liveconf_core::{FaultCode, Selector};
use liveconf_testkit::Scratch;
use liveconf_testkit::mock::{Mock, Response};
use liveconf_testkit::nomad::{Nomad, Options};
use serde_json::json;

use crate::scene::{Scene, at, set, three_ways};

#[test]
fn lost_rights_keep_the_data_until_they_return() {
    let nomad = Nomad::start(Options { acls: true, tls: true });
    set(&nomad, "a", 1);
    nomad.allow("reader", "*", "read");
    let (token, scratch) = (nomad.create_token("reader"), Scratch::default());
    let file = scratch.write("token", &token.secret);
    let builder = || {
        at(format!("https://{}", nomad.address()))
            .credential_file("token", &file)
            .option("wait", "300ms")
    };
    Scene::open(builder(), three_ways("a")).keeps(FaultCode::Unavailable, &[""; 3]);
    let trusting = || builder().option("ca-file", nomad.authority_file().to_str().unwrap());
    let scenes = ["70", "4"]
        .map(|budget| Scene::load(trusting().option("max-connections", budget), three_ways("a")));

    // Listings are filtered in silence.
    nomad.allow("reader", "other", "read");
    set(&nomad, "other", 1);
    scenes.iter().for_each(|it| it.keeps(FaultCode::Denied, &["a=1", "a=1", "a"]));
    nomad.allow("reader", "*", "read");
    scenes.iter().for_each(|it| it.becomes(&["a=1", "a=1", "a"]));

    nomad.revoke(&token);
    scenes.iter().for_each(|it| it.keeps(FaultCode::Denied, &["a=1", "a=1", "a"]));
    set(&nomad, "a", 2);
    scratch.write("token", nomad.create_token("reader").secret);
    scenes.iter().for_each(|it| it.becomes(&["a=2", "a=2", "a"]));
}

#[test]
fn a_variable_that_is_listed_but_unreadable_is_a_fault() {
    let nomad = Nomad::start(Options { acls: true, ..Options::default() });
    set(&nomad, "a", 1);
    nomad.allow("lister", "*", "list");
    let builder = at(nomad.address()).credential("token", nomad.create_token("lister").secret);
    let scene = Scene::open(builder, [Selector::all()]);
    scene.keeps(FaultCode::Denied, &[""]);
    nomad.delete("a");
    scene.becomes(&[""]);
}

#[test]
fn a_first_listing_that_acls_empty_is_a_fault_with_no_token_and_a_warning_with_one() {
    let nomad = Nomad::start(Options { acls: true, ..Options::default() });
    set(&nomad, "a", 1);
    let anonymous = Scene::open(at(nomad.address()), three_ways("a"));
    anonymous.keeps(FaultCode::Denied, &[""; 3]);
    assert!(anonymous.store.snapshot().subscriptions().all(|set| !set.status().is_synced()));
    let everywhere =
        ["variable", "service", "instance"].map(|it| Selector::kind(it).param("namespace", "*"));
    Scene::open(at(nomad.address()), everywhere).keeps(FaultCode::Denied, &[""; 3]);

    nomad.allow("deeper", "a/b/*", "read");
    let (lines, log) = mpsc::channel();
    let builder = at(nomad.address()).credential("token", nomad.create_token("deeper").secret);
    let builder = builder.logger(move |record| drop(lines.send(record.args().to_string())));
    Scene::load(builder, [Selector::all()]).becomes(&[""]);
    assert!(log.try_iter().any(|line| line.contains("ACLs may hide")));

    nomad.allow("anonymous", "*", "read");
    anonymous.becomes(&["a=1", "a=1", "a"]);
    Scene::load(at(nomad.address()), three_ways("none")).becomes(&[""; 3]);
}

#[test]
fn a_right_that_returns_just_after_an_empty_listing_does_not_confirm_it() {
    let variable = |path| {
        json!({"Namespace": "default", "Path": path,
            "CreateIndex": 1, "ModifyIndex": 1, "CreateTime": 1, "ModifyTime": 1})
    };
    let listings = AtomicUsize::new(0);
    let mock = Mock::start(move |request| {
        let body = match &*request.path {
            "/v1/vars" => match listings.fetch_add(1, Relaxed) {
                0 => json!([variable("a")]),
                1 => json!([]),
                _ => json!([variable("a"), variable("b")]),
            },
            _ => variable("a"),
        };
        Response::json(&body).header("x-nomad-index", 1)
    });
    let scene = Scene::open(at(mock.address()), [Selector::kind("variable-metadata")]);
    scene.becomes(&["a b"]);
    assert_eq!(scene.store.snapshot().revision(), 2, "it was emptied in between");
}
