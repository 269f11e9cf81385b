//! Mixer's captured requests get the answers that Galley gave.

use std::path::Path;

use liveconf_wire::Protocol::Mcp;
use liveconf_wire::mcp::{RequestResources, Resources};
use prost::Message;

use crate::sink::{RULES, Sink, decoded, versions};
use crate::support::Served;

fn file(prefix: &str) -> Vec<u8> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/serve/captures");
    let mut files = folder.read_dir().unwrap().map(Result::unwrap);
    let found = files.find(|file| file.file_name().to_str().unwrap().starts_with(prefix));
    std::fs::read(found.unwrap().path()).unwrap()
}

fn capture<M: Message + Default>(number: u8) -> M {
    M::decode(&*file(&format!("{number:02}"))).unwrap()
}

fn step(number: u8) -> String {
    String::from_utf8(file(&format!("step{number}"))).unwrap()
}

/// A captured ACK or NACK, with our nonce in the place of Galley's.
fn answer(number: u8, response: &Resources) -> RequestResources {
    RequestResources { response_nonce: response.nonce.clone(), ..capture(number) }
}

#[track_caller]
fn assert_as_captured(found: &Resources, number: u8) {
    let gist = |of: &Resources| {
        let resources = decoded(Mcp, &of.resources);
        (of.collection.clone(), of.incremental, resources, of.removed_resources.clone())
    };
    assert_eq!(gist(found), gist(&capture(number)), "capture {number}");
    assert_eq!(found.report, None);
}

#[test]
fn mixer_follows_an_update_a_delete_and_the_last_delete() {
    let served = Served::new(&step(1));
    let mut mixer = Sink::new(served.address(), Mcp);
    mixer.send_bytes(&file("01"));
    let mut seen = Vec::new();
    for (number, response, ack) in [(1, 2, 3), (2, 4, 5), (3, 6, 7), (4, 8, 9)] {
        served.source.replace(&step(number)).unwrap();
        let found = mixer.mcp();
        assert_as_captured(&found, response);
        mixer.send(&answer(ack, &found));
        mixer.assert_quiet(Mcp);
        seen.push(versions(Mcp, &found.resources));
    }
    assert_eq!(seen[0][0], seen[1][0], "the rule that did not change keeps its version");
    assert_ne!(seen[0][1], seen[1][1]);
}

#[test]
fn every_collection_has_galleys_bodies() {
    let served = Served::new(&step(1));
    let mut mixer = Sink::new(served.address(), Mcp);
    for number in 10..=19 {
        mixer.subscribe(&capture::<Resources>(number).collection, false);
        assert_as_captured(&mixer.mcp(), number);
    }
}

#[test]
fn a_sink_that_takes_increments_gets_them_and_hears_of_what_went_while_it_was_away() {
    let served = Served::new(&step(1));
    let mut sink = Sink::new(served.address(), Mcp);
    sink.send_bytes(&file("20"));
    let mut found = sink.mcp();
    assert_eq!(decoded(Mcp, &found.resources), decoded(Mcp, &capture::<Resources>(2).resources));
    assert_eq!((found.incremental, &*found.removed_resources), (true, &["shop/gone".into()][..]));
    for (number, response) in [(2, 31), (3, 32)] {
        sink.ack(&found, true);
        served.source.replace(&step(number)).unwrap();
        found = sink.mcp();
        assert_as_captured(&found, response);
    }
}

#[test]
fn versions_mean_the_same_to_another_server() {
    let first = Served::new(&step(1));
    let mut sink = Sink::new(first.address(), Mcp);
    sink.subscribe(RULES, true);
    let held = versions(Mcp, &sink.mcp().resources).into_iter().collect();

    let second = Served::new(&step(2));
    let mut sink = Sink::new(second.address(), Mcp);
    sink.send(&RequestResources { initial_resource_versions: held, ..capture(20) });
    assert_as_captured(&sink.mcp(), 31);
}

#[test]
fn a_nack_is_logged_and_the_next_change_brings_the_whole_set() {
    let served = Served::new(&step(1));
    let mut sink = Sink::new(served.address(), Mcp);
    sink.send_bytes(&file("20"));
    let refused = sink.mcp();
    sink.send(&answer(22, &refused));
    sink.assert_quiet(Mcp);
    served.wait_for_log(&format!("NACK of {RULES} by example-sink at 127.0.0.1"));
    served.wait_for_log("InvalidArgument: shop/audit: handler console is not allowed");
    served.source.replace(&step(2)).unwrap();
    assert_as_captured(&sink.mcp(), 23);
}

#[test]
fn nacks_of_what_was_never_sent_settle_nothing() {
    let served = Served::new(&step(1));
    let mut mixer = Sink::new(served.address(), Mcp);
    mixer.send_bytes(&file("01"));
    let outstanding = mixer.mcp();
    served.source.replace(&step(2)).unwrap();
    mixer.send_bytes(&file("24"));
    mixer.send_bytes(&file("41"));
    mixer.assert_quiet(Mcp);
    served.wait_for_log(r#"Unknown: any: message type "example.Unknown" isn't linked in"#);
    mixer.ack(&outstanding, false);
    assert_as_captured(&mixer.mcp(), 4);
}

#[test]
fn an_empty_nonce_is_an_ack_if_one_is_awaited_and_else_fetches_again() {
    let served = Served::new(&step(1));
    let mut mixer = Sink::new(served.address(), Mcp);
    mixer.send_bytes(&file("01"));
    mixer.mcp();
    mixer.send_bytes(&file("01"));
    mixer.assert_quiet(Mcp);
    mixer.send_bytes(&file("01"));
    assert_as_captured(&mixer.mcp(), 2);
}

#[test]
fn an_unknown_collection_is_empty_and_the_stream_goes_on() {
    let served = Served::new(&step(1));
    let mut mixer = Sink::new(served.address(), Mcp);
    mixer.subscribe("istio/made/up/things", false);
    assert!(mixer.mcp().resources.is_empty());
    served.wait_for_log("istio/made/up/things, which is unknown");
    mixer.send_bytes(&file("01"));
    assert_as_captured(&mixer.mcp(), 2);
}
