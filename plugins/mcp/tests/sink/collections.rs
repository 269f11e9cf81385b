//! Which collections are asked for, and on which streams.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use liveconf_core::{FaultCode, Selector, Status, Store};
use liveconf_testkit::{PATIENCE, wait_for};

use crate::source::Source;
use crate::support::*;

#[test]
fn an_unknown_collection_is_absent_and_is_tried_again_apart_from_the_others() {
    let source = Source::start();
    let store = open(&source.url("mcp"), &["handler", "rule"]);
    source.mcp().refuse(HANDLERS);
    let mut rules = answer(&source, &[rule("ns/a", "1")]);
    assert_eq!(wait_for_fault(&store, FaultCode::Absent, "").place, HANDLERS);
    assert_eq!(store.health().status, Status::Live);

    source.mcp().refuse(HANDLERS);
    let mut handlers = source.mcp();
    assert_eq!(handlers.request().collection, HANDLERS);
    handlers.push(&whole(HANDLERS, &[]));
    assert_eq!(rules.push(&whole(RULES, &[])).collection, RULES);
    assert_healthy(&store);
}

#[test]
fn a_server_that_does_not_say_which_collection_it_dislikes_is_found_out() {
    let source = Source::start();
    let store = open(&source.url("mcp"), &["handler", "rule"]);
    let _running = source.answer_each(|mut stream| {
        while let Some(request) = stream.next_request() {
            match (&*request.collection, &*request.response_nonce) {
                (HANDLERS, _) => return stream.end(tonic::Code::PermissionDenied, "no"),
                (_, "") => stream.send(&whole(RULES, &[rule("ns/a", "1")])),
                _ => {}
            }
        }
    });
    wait_for_fault(&store, FaultCode::Denied, HANDLERS);
    wait_for("the rules", || keys(&store) == ["a.rule.ns"]);
    assert_eq!(store.health().waiting, ["handler"]);
}

#[test]
fn every_kind_on_galley_is_the_tables_collections_within_its_burst_of_requests() {
    let source = Source::start();
    let store = open(&source.url("mcp"), &[]);
    let most = Arc::new(AtomicUsize::new(0));
    let counter = most.clone();
    let _running = source.answer_each(move |mut stream| {
        for count in 1.. {
            let Some(request) = stream.next_request() else { return };
            counter.fetch_max(count, Ordering::SeqCst);
            match (&*request.collection, &*request.response_nonce) {
                (name, _) if !name.starts_with("istio/") || name.ends_with("zipkins") => {
                    return stream.refuse(name);
                }
                (name @ (RULES | HANDLERS), "") => stream.send(&whole(name, &[rule("ns/a", "")])),
                (name, "") => stream.send(&whole(name, &[])),
                _ => {}
            }
        }
    });
    store.wait_for_sync(PATIENCE).unwrap();
    assert_eq!(keys(&store), ["a.handler.ns", "a.rule.ns"]);
    assert_healthy(&store);
    assert!(most.load(Ordering::SeqCst) <= 100);
}

#[test]
fn subscriptions_share_a_collection_which_is_dropped_with_the_last() {
    let source = Source::start();
    let store = try_open(Store::builder(source.url("mcp")).kind("handler")).unwrap();
    let mut handlers = source.mcp();
    handlers.request();
    handlers.push(&whole(HANDLERS, &[]));

    let one = store.subscribe(Selector::kind("rule").namespace("one")).unwrap();
    let mut rules = answer(&source, &[rule("one/a", "1"), rule("two/b", "1")]);
    assert_eq!(keys(&store), ["a.rule.one"]);
    let two = store.subscribe(Selector::kind("rule").namespace("two")).unwrap();
    store.wait_for_sync(PATIENCE).unwrap();
    assert_eq!(keys(&store), ["a.rule.one", "b.rule.two"]);

    store.unsubscribe(one);
    rules.push(&increment(RULES, &[rule("two/c", "1")], &["two/b"]));
    assert_eq!(keys(&store), ["c.rule.two"]);
    store.unsubscribe(two);
    assert_eq!(rules.next_request(), None);
    assert_eq!(handlers.push(&whole(HANDLERS, &[])).collection, HANDLERS);
}

#[test]
fn a_store_that_reads_once_closes_its_stream_and_knows_plurals() {
    let source = Source::start();
    let store = try_open(Store::builder(source.url("mcp")).kind("rules").once()).unwrap();
    let mut stream = source.mcp();
    stream.request();
    stream.send(&whole(RULES, &[rule("ns/a", "1")]));
    while stream.next_request().is_some() {}
    assert_eq!(keys(&store), ["a.rule.ns"]);
    assert_healthy(&store);
}
