//! Resources that are broken, unknown or large.

use liveconf_core::{FaultCode, Status, Store};
use liveconf_wire::Resource;
use prost::Message;

use crate::source::Source;
use crate::support::*;

#[test]
fn an_unreadable_resource_keeps_its_last_value_and_hides_no_other() {
    let unknown_field = [&"new".to_owned().encode_to_vec()[..], &[0xf8, 0x01, 1]].concat();
    let cases = [
        (resource("ns/a", "acme.Secret", ""), "\"acme.Secret\" is unknown"),
        (resource("ns/a", RULE, unknown_field), "field 31 is unknown"),
        (resource("ns/a", RULE, &b"\x0a\x09"[..]), "not a valid istio.policy.v1beta1.Rule"),
        (Resource { body: None, ..rule("ns/a", "") }, "it has no body"),
        (Resource { metadata: None, ..rule("", "new") }, "it has no metadata"),
    ];
    for (bad, cause) in cases {
        let source = Source::start();
        let (store, mut stream) = with_rules(&source, &source.url("mcp"), &[rule("ns/a", "good")]);
        // The second time, its bytes are unchanged.
        for other in ["one", "two"] {
            let nack = stream.push(&whole(RULES, &[bad.clone(), rule("ns/b", other)]));
            assert!(nack.error_detail.unwrap().message.contains(cause), "{cause}");
            wait_for_fault(&store, FaultCode::Invalid, cause);
            assert_eq!(body(&store, "a.rule.ns"), r#"{"spec":{"match":"good"}}"#);
            assert!(body(&store, "b.rule.ns").contains(other));
            assert_eq!(store.health().status, Status::Stale);
        }
        stream.push(&whole(RULES, &[rule("ns/b", "two")]));
        assert_eq!(keys(&store), ["b.rule.ns"]);
        assert_healthy(&store);
    }
}

#[test]
fn a_first_load_with_an_unreadable_entry_is_incomplete() {
    let source = Source::start();
    let store = open(&source.url("mcp"), &["rule"]);
    let mut stream = source.mcp();
    stream.request();
    let mut response = whole(RULES, &[rule("ns/a", "good")]);
    response.resources.push(b"\xff"[..].into());
    assert!(stream.push(&response).error_detail.is_some());
    assert_eq!(store.health().status, Status::Incomplete);
    assert_eq!(keys(&store), ["a.rule.ns"]);
}

#[test]
fn a_name_that_is_sent_twice_is_a_collision() {
    let source = Source::start();
    let twins = [rule("ns/a", "first"), rule("ns/a", "second")];
    let (store, _stream) = with_rules(&source, &source.url("mcp"), &twins);
    wait_for_fault(&store, FaultCode::Collision, "ns/a was sent twice");
    assert!(body(&store, "a.rule.ns").contains("first"));
}

#[test]
fn users_add_kinds_and_descriptors() {
    let folder = tempfile::tempdir().unwrap();
    let [kinds, proto] = ["kinds.txt", "acme.proto"].map(|name| folder.path().join(name));
    std::fs::write(&kinds, "mcp Quota quotas acme.example/v1 acme/quotas acme.Quota").unwrap();
    let text = r#"syntax = "proto3"; package acme; message Quota { uint64 max_bytes = 1; }"#;
    std::fs::write(&proto, text).unwrap();

    let source = Source::start();
    let query = format!("?kinds={}&descriptors={}", kinds.display(), proto.display());
    let store = open(&(source.url("mcp") + &query), &["Quota"]);
    let mut stream = source.mcp();
    assert_eq!(stream.request().collection, "acme/quotas");
    stream
        .push(&whole("acme/quotas", &[resource("/disk", "acme.Quota", u64::MAX.encode_to_vec())]));
    assert_eq!(body(&store, "disk.Quota"), r#"{"spec":{"maxBytes":"18446744073709551615"}}"#);
}

#[test]
fn a_response_of_64_mib_arrives() {
    let condition = "x".repeat(1 << 20);
    let rules: Vec<_> = (0..64).map(|n| rule(&format!("ns/r{n}"), &condition)).collect();
    let source = Source::start();
    let (store, _stream) = with_rules(&source, &source.url("mcp"), &rules);
    assert_eq!(store.snapshot().iter().filter(|rule| rule.body().len() > 1 << 20).count(), 64);
}

#[test]
fn a_response_over_the_limit_is_named_with_both_sizes_and_spares_other_collections() {
    let source = Source::start();
    let store = open(&(source.url("mcp") + "?max-message-size=1KiB"), &["rule", "handler"]);
    let large = whole(RULES, &[rule("ns/a", &"x".repeat(2000))]);
    let cause =
        format!("{RULES}: a response has {} bytes, and the limit is 1024", large.encoded_len());
    let _running = source.answer_each(move |mut stream| {
        while let Some(request) = stream.next_request() {
            match (&*request.collection, &*request.response_nonce) {
                (RULES, "") => stream.send(&large),
                (other, "") => stream.send(&whole(other, &[rule("ns/h", "")])),
                _ => {}
            }
        }
    });
    wait_for_fault(&store, FaultCode::Unavailable, &cause);
    liveconf_testkit::wait_for("the handlers", || keys(&store) == ["h.handler.ns"]);
}

#[test]
fn bad_urls_are_refused_with_the_reason() {
    let cases = [
        ("mcp://", "names no host"),
        ("mcp://127.0.0.1:1?keepalive=never", "not a duration"),
        ("mcp://127.0.0.1:1?max-message-size=0", "not a size"),
        ("mcp://127.0.0.1:1?ca-file=ca.pem", "need TLS"),
        ("xdss://127.0.0.1:1?cert-file=cert.pem", "both cert and key"),
        ("xds://127.0.0.1:1?kinds=missing.txt", "missing.txt: "),
    ];
    for (url, reason) in cases {
        let error = try_open(Store::builder(url)).expect_err(url).to_string();
        assert!(error.contains(reason), "{error}");
    }
}
