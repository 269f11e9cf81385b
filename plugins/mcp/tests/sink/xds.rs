//! MCP over xDS, as istiod serves it.

use liveconf_core::{FaultCode, Selector, Store};
use liveconf_testkit::{PATIENCE, wait_for};
use liveconf_wire::xds::DiscoveryResponse;
use liveconf_wire::{Protocol, Resource};

use crate::source::Source;
use crate::support::*;

const DESTINATIONS: &str = "networking.istio.io/v1/DestinationRule";

pub fn response(type_url: &str, version: &str, resources: &[Resource]) -> DiscoveryResponse {
    DiscoveryResponse {
        version_info: version.into(),
        resources: resources.iter().map(|resource| resource.to_entry(Protocol::Xds)).collect(),
        type_url: type_url.into(),
        nonce: format!("nonce-{version}"),
        ..DiscoveryResponse::default()
    }
}

#[test]
fn bodies_follow_todays_api_and_a_nack_repeats_the_accepted_version() {
    let source = Source::start();
    let store = open(&source.url("xds"), &["DestinationRule"]);
    let mut stream = source.xds();
    let first = stream.request();
    assert_eq!((&*first.type_url, &*first.response_nonce), (DESTINATIONS, ""));
    let node = first.node.unwrap();
    assert_eq!(node.id, "router~127.0.0.1~liveconf.istio-system~istio-system.svc.cluster.local");
    assert!(node.is_liveconf());
    assert_eq!(node.metadata.unwrap().fields["GENERATOR"], "api".into());

    // traffic_policy { load_balancer { simple: 4 } }
    let message = "istio.networking.v1alpha3.DestinationRule";
    let cart = [resource("shop/cart", message, &b"\x12\x04\x0a\x02\x08\x04"[..])];
    let ack = stream.push(&response(DESTINATIONS, "1", &cart));
    assert_eq!((&*ack.version_info, &*ack.response_nonce), ("1", "nonce-1"));
    let expected = r#"{"spec":{"trafficPolicy":{"loadBalancer":{"simple":"ROUND_ROBIN"}}}}"#;
    assert_eq!(body(&store, "cart.DestinationRule.shop"), expected);

    let (_, watcher) = store.watch();
    stream.push(&response(DESTINATIONS, "2", &cart));
    let mut unwrapped = response(DESTINATIONS, "3", &[]);
    unwrapped.resources.push(prost::Message::encode_to_vec(cart[0].body.as_ref().unwrap()).into());
    let nack = stream.push(&unwrapped);
    assert_eq!((&*nack.version_info, &*nack.response_nonce), ("2", "nonce-3"));
    assert!(nack.error_detail.unwrap().message.contains("not an MCP resource"));
    assert!(changes(&watcher).is_empty());

    stream.push(&response(DESTINATIONS, "4", &[]));
    assert_eq!(changes(&watcher), ["-cart.DestinationRule.shop"]);
    assert_healthy(&store);
}

#[test]
fn an_empty_answer_under_another_version_is_not_taken_for_an_empty_kind() {
    let source = Source::start();
    let selector = Selector { version: "v1alpha3".into(), ..Selector::kind("Sidecar") };
    let store = try_open(Store::builder(source.url("xds")).select([selector])).unwrap();
    let mut stream = source.xds();
    let type_url = stream.request().type_url;
    assert_eq!(type_url, "networking.istio.io/v1alpha3/Sidecar");
    stream.push(&response(&type_url, "1", &[]));
    wait_for_fault(&store, FaultCode::Absent, &type_url);

    let sidecar = resource("ns/a", "istio.networking.v1alpha3.Sidecar", "");
    stream.push(&response(&type_url, "2", &[sidecar]));
    assert_eq!(keys(&store), ["a.Sidecar.ns"]);
    stream.push(&response(&type_url, "3", &[]));
    assert!(keys(&store).is_empty());
    assert_healthy(&store);
}

#[test]
fn every_kind_on_istiod_is_the_tables_types_with_only_sidecars_asked_for_as_a_sidecar() {
    let source = Source::start();
    let store = open(&source.url("xds"), &[]);
    let mut probe = source.xds();
    assert_eq!(probe.request().type_url, "*/*/*");
    probe.send(&response("*/*/*", "1", &[]));

    let mut streams = [source.xds(), source.xds()];
    for stream in &mut streams {
        let first = stream.request();
        let is_sidecar = first.node.unwrap().id.starts_with("sidecar~");
        assert_eq!(is_sidecar, first.type_url.ends_with("/Sidecar"));
        let others = (0..if is_sidecar { 0 } else { 13 }).map(|_| stream.request().type_url);
        for type_url in others.chain([first.type_url]).collect::<Vec<_>>() {
            let one = resource("ns/a", "google.protobuf.Struct", "");
            stream.push(&response(&type_url, "1", &[one]));
        }
    }
    assert_eq!(store.wait_for_sync(PATIENCE).unwrap().kinds().len(), 15);
    assert_healthy(&store);
}

#[test]
fn a_change_that_istiod_does_not_push_is_fetched() {
    let source = Source::start();
    let store = open(&(source.url("xds") + "?refresh=100ms"), &["Sidecar"]);
    let mut stream = source.xds();
    let type_url = stream.request().type_url;
    assert_eq!(stream.push(&response(&type_url, "1", &[])).response_nonce, "nonce-1");

    let again = stream.request();
    assert_eq!((&again.type_url, &*again.response_nonce), (&type_url, ""));
    let sidecar = resource("shop/a", "istio.networking.v1alpha3.Sidecar", "");
    stream.send(&response(&type_url, "2", &[sidecar]));
    wait_for("the change", || keys(&store) == ["a.Sidecar.shop"]);
}
