//! Replays of what the real Galley sent, with our requests held against Mixer's.

use liveconf_core::Status;
use liveconf_wire::mcp::{RequestResources, Resources};
use prost::Message;
use serde_json::Value;

use crate::source::{McpStream, Source};
use crate::support::*;

fn read(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/captures/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn replay(stream: &mut McpStream, name: &str) -> RequestResources {
    stream.send_bytes(&read(&format!("{name}.bin")));
    stream.request()
}

fn captured(name: &str) -> RequestResources {
    RequestResources::decode(&*read(&format!("{name}.bin"))).unwrap()
}

#[track_caller]
fn assert_like(ours: &RequestResources, name: &str) {
    let essence = |all: &RequestResources| {
        (all.collection.clone(), all.response_nonce.clone(), all.error_detail.is_some())
    };
    assert_eq!(essence(ours), essence(&captured(name)));
    assert!(ours.sink_node.as_ref().unwrap().is_liveconf());
}

#[test]
fn the_first_load_is_what_mixer_sees_and_waits_for_every_collection() {
    let loads = [
        ("rule", "02-response-rules"),
        ("handler", "10-response-handlers"),
        ("instance", "11-response-instances"),
        ("attributemanifest", "12-response-attributemanifests"),
        ("logentry", "13-response-logentries"),
        ("VirtualService", "14-response-virtualservices"),
        ("DestinationRule", "15-response-destinationrules"),
        ("Gateway", "16-response-gateways"),
        ("ServiceEntry", "17-response-serviceentries"),
        ("Sidecar", "18-response-sidecars"),
        ("adapter", "19-response-empty-adapters"),
    ];
    let source = Source::start();
    let store = open(&source.url("mcp"), &loads.map(|(kind, _)| kind));
    let mut stream = source.mcp();
    let asked = loads.map(|_| stream.request().collection);
    for (collection, (_, name)) in asked.into_iter().zip(loads) {
        assert_eq!(store.health().status, Status::Syncing);
        let sent = Resources::decode(&*read(&format!("{name}.bin"))).unwrap();
        let ack = replay(&mut stream, name);
        assert_eq!((&collection, &ack.collection), (&sent.collection, &sent.collection));
        assert_eq!((ack.response_nonce, ack.error_detail), (sent.nonce, None));
    }
    assert_healthy(&store);

    let (snapshot, view) = (store.snapshot(), read("step1.mixer-view.jsonl"));
    let view: Vec<Value> =
        serde_json::Deserializer::from_slice(&view).into_iter().map(Result::unwrap).collect();
    assert_eq!(snapshot.len(), view.len());
    for mixer in view {
        let text = |field: &str| mixer[field].as_str().unwrap();
        let ours = snapshot.get(text("kind"), text("namespace"), text("name")).unwrap();
        let ours: Value = serde_json::from_str(&ours.to_json()).unwrap();
        assert_eq!(ours["spec"], mixer["spec"]);
        for field in ["labels", "annotations", "revision"] {
            assert_eq!(ours["metadata"][field], mixer[field]);
        }
    }
    let created = |namespace, name| snapshot.get("rule", namespace, name).unwrap().created();
    assert!(created("shop", "audit").is_some() && created("istio-system", "catchall").is_none());
    let sidecar = snapshot.get("Sidecar", "shop", "default").unwrap();
    assert_eq!(sidecar.api_version(), "networking.istio.io/v1alpha3");
}

#[test]
fn full_responses_give_only_the_differences_down_to_the_last_delete() {
    let source = Source::start();
    let store = open(&source.url("mcp"), &["rule"]);
    let (_, watcher) = store.watch();
    let mut stream = source.mcp();
    assert_like(&stream.request(), "01-request-rules");
    let steps: [(_, _, &[&str]); 4] = [
        ("02-response-rules", "03-ack-rules", &["+catchall.rule.istio-system", "+audit.rule.shop"]),
        ("04-response-rules-update", "05-ack-rules-update", &["~audit.rule.shop"]),
        ("06-response-rules-delete", "07-ack-rules-delete", &["-catchall.rule.istio-system"]),
        ("08-response-rules-delete-last", "09-ack-rules-delete-last", &["-audit.rule.shop"]),
    ];
    for (response, ack, expected) in steps {
        assert_like(&replay(&mut stream, response), ack);
        assert_eq!(changes(&watcher), expected);
    }
    assert_healthy(&store);
}

#[test]
fn increments_from_galleys_library_do_not_hide_a_delete_made_while_away() {
    let source = Source::start();
    let held = [rule("shop/audit", "old"), rule("shop/gone", "old")];
    let (store, stream) = with_rules(&source, &source.url("mcp"), &held);
    let (_, watcher) = store.watch();
    stream.interrupt();

    let mut stream = source.mcp();
    let (ours, theirs) = (stream.request(), captured("20-request-incremental"));
    assert_like(&ours, "20-request-incremental");
    assert_eq!(ours.initial_resource_versions, theirs.initial_resource_versions);
    assert!(ours.incremental);

    assert_eq!(replay(&mut stream, "30-incremental-first").response_nonce, "1");
    assert_eq!(changes(&watcher), ["+catchall.rule.istio-system", "~audit.rule.shop"]);
    let refetch = stream.request();
    assert!(refetch.response_nonce.is_empty() && !refetch.incremental);
    assert!(replay(&mut stream, "21-response-to-incremental").incremental);
    assert_eq!(changes(&watcher), ["-gone.rule.shop"]);

    assert_eq!(replay(&mut stream, "31-incremental-update").response_nonce, "2");
    assert_eq!(changes(&watcher), ["~audit.rule.shop"]);
    assert_eq!(replay(&mut stream, "32-incremental-delete").response_nonce, "3");
    assert_eq!(changes(&watcher), ["-catchall.rule.istio-system"]);
}

#[test]
fn a_nack_gives_its_cause_and_asks_for_the_whole_set_next() {
    let source = Source::start();
    let (store, mut stream) = with_rules(&source, &source.url("mcp"), &[]);
    let bad = whole(RULES, &[resource("shop/audit", "example.Unknown", "")]);
    for name in ["22-nack-rules", "24-nack-unknown-body"] {
        let nack = stream.push(&Resources { nonce: captured(name).response_nonce, ..bad.clone() });
        assert_like(&nack, name);
        assert!(!nack.incremental);
        assert!(nack.error_detail.unwrap().message.contains("shop/audit: the type \"example.Unk"));
    }
    let ack = replay(&mut stream, "23-response-after-nack");
    assert!(ack.incremental && ack.error_detail.is_none());
    assert_healthy(&store);
}

#[test]
fn a_collection_that_was_not_asked_for_is_refused_as_mixer_does() {
    let source = Source::start();
    let (store, mut stream) = with_rules(&source, &source.url("mcp"), &[]);
    let nack = replay(&mut stream, "40-dialout-trigger");
    assert_like(&nack, "41-nack-trigger");
    let theirs = captured("41-nack-trigger").error_detail.unwrap();
    assert_eq!(nack.error_detail.unwrap().code, theirs.code);
    assert_healthy(&store);
}
