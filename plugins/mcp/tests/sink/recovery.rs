//! Cuts, restarts and silence.

use std::sync::Arc;
use std::time::Instant;

use liveconf_core::{FaultCode, Status, Store};
use liveconf_testkit::{Proxy, wait_for};
use parking_lot::Mutex;

use crate::source::{McpStream, Source};
use crate::support::*;

#[test]
fn a_restart_that_reuses_versions_gives_only_the_real_differences() {
    let source = Source::start();
    let proxy = Proxy::to(source.address);
    let before = [rule("ns/a", "1"), rule("ns/b", "1"), rule("ns/c", "1")];
    let (store, _old) = with_rules(&source, &format!("mcp://{}", proxy.address()), &before);
    let (_, watcher) = store.watch();

    let cut = Instant::now();
    proxy.refuse();
    wait_for("three more dials", || proxy.connections() >= 4);
    assert!(cut.elapsed().as_millis() >= 50 + 100 + 200);
    assert_eq!(store.health().status, Status::Stale);
    assert_eq!(keys(&store).len(), 3);

    proxy.forward();
    let mut stream = source.mcp();
    assert_eq!(stream.request().response_nonce, "");
    stream.push(&whole(RULES, &[rule("ns/a", "1"), rule("ns/b", "2")]));
    assert_eq!(changes(&watcher), ["~b.rule.ns", "-c.rule.ns"]);
    assert_healthy(&store);
}

#[test]
fn a_server_that_honours_versions_deletes_nothing_and_is_not_asked_for_ever() {
    let source = Source::start();
    let (store, stream) = with_rules(&source, &source.url("mcp"), &[rule("ns/a", "1")]);
    stream.interrupt();
    let mut stream = source.mcp();
    stream.request();
    for _ in 0..3 {
        stream.push(&increment(RULES, &[], &[]));
        assert_eq!(stream.request().response_nonce, "");
    }
    for _ in 0..2 {
        assert_eq!(stream.push(&increment(RULES, &[], &[])).response_nonce, "nonce");
    }
    assert_eq!(keys(&store), ["a.rule.ns"]);
    assert_healthy(&store);
}

#[test]
fn a_list_of_versions_that_galley_would_refuse_is_left_out() {
    let source = Source::start();
    let rules: Vec<_> = (0..1100).map(|n| rule(&format!("ns/{n:01000}"), "")).collect();
    let (store, stream) = with_rules(&source, &source.url("mcp"), &rules);
    stream.interrupt();
    let mut stream = source.mcp();
    assert!(stream.request().initial_resource_versions.is_empty());
    stream.push(&increment(RULES, &[rule("ns/a", "1")], &[]));
    assert_eq!(keys(&store), ["a.rule.ns"]);
}

#[test]
fn a_malformed_response_changes_nothing() {
    let source = Source::start();
    let (store, mut stream) = with_rules(&source, &source.url("mcp"), &[rule("ns/a", "1")]);
    stream.send_bytes(b"\x1a\xff");
    wait_for_fault(&store, FaultCode::Unavailable, "a response is malformed");
    assert_eq!(keys(&store), ["a.rule.ns"]);
    let _stream = answer(&source, &[]);
    assert_healthy(&store);
}

#[test]
fn a_silently_dead_connection_is_found() {
    let source = Source::start();
    let proxy = Proxy::to(source.address);
    let url = format!("mcp://{}?keepalive=500ms", proxy.address());
    let (store, _dead) = with_rules(&source, &url, &[rule("ns/a", "1")]);
    proxy.swallow();
    proxy.forward();
    wait_for_fault(&store, FaultCode::Unavailable, "a ping got no answer");
    let _stream = answer(&source, &[rule("ns/b", "1")]);
    assert_eq!(keys(&store), ["b.rule.ns"]);
}

#[test]
fn a_server_that_objects_to_pings_gets_fewer() {
    let source = Source::start();
    let rules = [rule("ns/a", "1")];
    let (store, mut stream) = with_rules(&source, &source.url("mcp"), &rules);
    let (_, watcher) = store.watch();
    for interval in ["90s", "180s"] {
        stream.object_to_pings();
        wait_for_fault(&store, FaultCode::Unavailable, &format!("keepalive is now {interval}"));
        stream = answer(&source, &rules);
    }
    assert!(changes(&watcher).is_empty());
    assert_healthy(&store);
}

#[test]
fn the_backend_conforms() {
    let source = Source::start();
    let proxy = Proxy::to(source.address);
    let rules = |count: u32| whole(RULES, &[rule("ns/a", &count.to_string())]);
    let state = Arc::new(Mutex::new((0, Vec::<McpStream>::new())));
    let shared = state.clone();
    let _running = source.answer_each(move |mut stream| match stream.next_request() {
        Some(request) if request.collection == RULES => {
            let (count, streams) = &mut *shared.lock();
            stream.send(&rules(*count));
            streams.push(stream);
        }
        Some(request) => stream.refuse(&request.collection),
        None => {}
    });
    let change = |next| {
        let (count, streams) = &mut *state.lock();
        *count = next;
        streams.iter_mut().for_each(|stream| stream.send(&rules(next)));
    };
    let store = Store::builder(format!("mcp://{}", proxy.address())).kind("rule");
    liveconf_testkit::assert_conforms(&liveconf_plugin_mcp::PLUGIN, store, &proxy, change);
}
