//! Typed bodies over xDS, asked for as istiod does.

use liveconf_core::Key;
use liveconf_serve::Options;
use liveconf_testkit::Scratch;
use liveconf_wire::Protocol::Xds;
use liveconf_wire::kinds::Table;
use liveconf_wire::xds::{DiscoveryRequest, DiscoveryResponse, Node};
use serde_json::{Value, json};

use crate::sink::{Sink, decoded, decoded_with, versions};
use crate::support::{Served, any_port, rule, source_of};

const DESTINATIONS: &str = "networking.istio.io/v1/DestinationRule";
const PEER_AUTHENTICATIONS: &str = "security.istio.io/v1/PeerAuthentication";

const PEER_AUTHENTICATION: &str = "---
apiVersion: security.istio.io/v1beta1
kind: PeerAuthentication
metadata: {name: strict, namespace: shop}
spec: {mtls: {mode: STRICT}}
";

fn destination(name: &str, spec: &str) -> String {
    format!(
        "---\napiVersion: networking.istio.io/v1alpha3\nkind: DestinationRule\n\
         metadata: {{name: {name}, namespace: shop}}\nspec: {spec}\n"
    )
}

fn subscribed(served: &Served, type_url: &str) -> Sink {
    let mut istiod = Sink::new(served.address(), Xds);
    istiod.subscribe_xds(type_url);
    istiod
}

/// Takes a response, ACKs it, and gives each spec by name.
#[track_caller]
fn specs(istiod: &mut Sink) -> Value {
    let response = istiod.xds();
    istiod.ack_xds(&response);
    let Value::Object(all) = decoded(Xds, &response.resources) else { unreachable!() };
    all.into_iter().map(|(name, one)| (name, one["spec"].clone())).collect()
}

#[test]
fn all_of_its_types_are_answered_once_and_a_change_resends_only_its_own() {
    let spec = "{host: a, trafficPolicy: {loadBalancer: {simple: ROUND_ROBIN}}}";
    let source = source_of(&(destination("a", spec) + &destination("b", "{host: b}")));
    let served = Served::with(source, &["DestinationRule"], any_port());
    let table = Table::built_in();
    let types: Vec<_> = table.rows(Xds).rev().map(|row| row.collection.as_str()).collect();
    assert_eq!((types.len(), types[0]), (16, "core/v1alpha1/MeshConfig"));

    let mut istiod = Sink::new(served.address(), Xds);
    let node =
        Node { id: "sidecar~10.0.0.1~istiod.ns~ns.svc.cluster.local".into(), ..<_>::default() };
    istiod.send(&DiscoveryRequest {
        node: Some(node),
        type_url: types[0].into(),
        ..<_>::default()
    });
    types[1..].iter().for_each(|type_url| istiod.subscribe_xds(type_url));
    let responses: Vec<DiscoveryResponse> = types.iter().map(|_| istiod.xds()).collect();
    for (response, type_url) in responses.iter().zip(types) {
        assert_eq!(response.type_url, type_url);
        assert_eq!(response.resources.len(), if type_url == DESTINATIONS { 2 } else { 0 });
        assert_eq!((response.incremental, &response.report), (false, &None));
    }
    responses[1..].iter().for_each(|response| istiod.ack_xds(response));
    istiod.assert_quiet(Xds);

    served.apply(&destination("b", "{host: c}"));
    let a = json!({"host": "a", "trafficPolicy": {"loadBalancer": {"simple": "ROUND_ROBIN"}}});
    assert_eq!(specs(&mut istiod), json!({"shop/a": a, "shop/b": {"host": "c"}}));
    istiod.assert_quiet(Xds);
}

#[test]
fn a_kind_is_served_under_any_version_of_its_own_group() {
    let gateway = |api_version: &str, name: &str, spec: &str| {
        format!(
            "---\n{{apiVersion: {api_version}, kind: Gateway, metadata: {{name: {name}}}, spec: {spec}}}\n"
        )
    };
    let ours = gateway("networking.istio.io/v1beta1", "edge", "{selector: {app: edge}}");
    let theirs = gateway("gateway.networking.k8s.io/v1", "other", "{gatewayClassName: x}");
    let served = Served::new(&(ours + &theirs));
    for version in ["v1", "v1alpha3", "v9"] {
        let type_url = format!("networking.istio.io/{version}/Gateway");
        let response = subscribed(&served, &type_url).xds();
        assert_eq!(response.type_url, type_url);
        let found = decoded(Xds, &response.resources);
        // istiod skips a name with no slash.
        assert_eq!(found["/edge"]["type"], "type.googleapis.com/istio.networking.v1alpha3.Gateway");
        assert_eq!(response.resources.len(), 1);
    }
}

#[test]
fn mixers_kinds_keep_their_messages_and_other_kinds_are_structs() {
    let others = "---
{apiVersion: config.istio.io/v1alpha2, kind: stdio, metadata: {name: a}, spec: {max_days: 7}}
---
{apiVersion: acme.example/v1, kind: Widget, metadata: {name: a}, spec: {size: 2}, status: {}}
---
{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {clusterIP: None}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {k: v}}";
    let served = Served::new(&(rule("a", "x") + others));
    let untyped = "google.protobuf.Struct";
    for (type_url, name, message, spec) in [
        (
            "config.istio.io/v1alpha2/rule",
            "shop/a",
            "istio.policy.v1beta1.Rule",
            json!({"match": "x"}),
        ),
        ("config.istio.io/v1alpha2/stdio", "/a", untyped, json!({"max_days": 7})),
        ("acme.example/v2/Widget", "/a", untyped, json!({"size": 2})),
        ("core/v1/Service", "/a", untyped, json!({"clusterIP": "None"})),
        ("core/v1/ConfigMap", "/a", untyped, json!({"data": {"k": "v"}})),
    ] {
        let found = &decoded(Xds, &subscribed(&served, type_url).xds().resources)[name];
        assert_eq!(found["type"], format!("type.googleapis.com/{message}"), "{type_url}");
        assert_eq!(found["spec"], spec);
    }
}

#[test]
fn a_bad_update_keeps_the_last_good_encoding_even_for_a_later_client() {
    let served = Served::new(&(destination("a", "{host: a}") + &destination("b", "{host: b}")));
    specs(&mut subscribed(&served, DESTINATIONS));
    served.apply(&destination("a", "{host: 5}"));
    served.apply(&destination("b", "{host: c}"));
    served.wait_for_log("a.DestinationRule.shop: host: ");
    served.wait_for_log("DestinationRule over xDS keeps its last good version");

    let mut istiod = subscribed(&served, DESTINATIONS);
    let expected = json!({"shop/a": {"host": "a"}, "shop/b": {"host": "c"}});
    // Its first answer may be from between the two edits.
    assert!(specs(&mut istiod) == expected || specs(&mut istiod) == expected);
}

#[test]
fn a_resource_that_was_never_good_holds_its_type_back_until_it_is_mended_or_gone() {
    let served = Served::new(&(destination("a", "{host: a}") + &destination("b", "{hots: b}")));
    let mut istiod = subscribed(&served, DESTINATIONS);
    istiod.assert_quiet(Xds);
    served.wait_for_log("b.DestinationRule.shop: hots: ");
    served.apply(&destination("b", "{host: b}"));
    assert_eq!(specs(&mut istiod), json!({"shop/a": {"host": "a"}, "shop/b": {"host": "b"}}));

    for (name, bad) in [
        ("c", destination("c", "{host: c}").replace("spec:", "spce:")),
        ("c/d", destination("c/d", "{host: c}")),
    ] {
        served.apply(&(bad + &destination("a", &format!("{{host: {name}}}"))));
        served.wait_for_log(&format!("{name}.DestinationRule.shop: "));
        istiod.assert_quiet(Xds);
        served.source.remove(Key::new("DestinationRule", "shop", name));
        assert_eq!(specs(&mut istiod), json!({"shop/a": {"host": name}, "shop/b": {"host": "b"}}));
    }
}

#[test]
fn an_istio_kind_with_no_descriptor_is_a_fault_and_never_empty() {
    let novel = "---\n{apiVersion: networking.istio.io/v1, kind: Novel, metadata: {name: a}}";
    let served = Served::new(&format!("{PEER_AUTHENTICATION}{novel}"));
    subscribed(&served, PEER_AUTHENTICATIONS).assert_quiet(Xds);
    served.wait_for_log(
        "there is no descriptor of istio.security.v1beta1.PeerAuthentication; \
         PeerAuthentication over xDS is held back",
    );
    subscribed(&served, "networking.istio.io/v1/Novel").assert_quiet(Xds);
    served.wait_for_log("a.Novel: the table of collections has no message for it");
}

#[test]
fn descriptors_and_rows_add_types() {
    let proto = "syntax = 'proto3'; package istio.security.v1beta1;
        message PeerAuthentication { Mtls mtls = 2; }
        message Mtls { enum Mode { UNSET = 0; STRICT = 3; } Mode mode = 1; }";
    let pool = liveconf_protojson::load(Scratch::default().write("peer.proto", proto)).unwrap();
    let mut options = Options::new(any_port().listen);
    options.descriptors.push(pool.clone());
    let row = "xds Lock - acme.example/v1 acme/locks istio.security.v1beta1.Mtls";
    options.table.extend(row).unwrap();
    let lock = "---\n{kind: Lock, metadata: {name: a, namespace: shop}, spec: {mode: STRICT}}";
    let served = Served::with(source_of(&format!("{PEER_AUTHENTICATION}{lock}")), &[], options);

    let found = |name| decoded_with(&pool, Xds, &subscribed(&served, name).xds().resources);
    let strict = json!({"mode": "STRICT"});
    assert_eq!(found(PEER_AUTHENTICATIONS)["shop/strict"]["spec"], json!({"mtls": strict}));
    assert_eq!(found("acme/locks")["shop/a"]["spec"], strict);
}

#[test]
fn a_version_follows_what_is_sent_and_nothing_else() {
    let version_of = |yaml: &str| {
        versions(Xds, &subscribed(&Served::new(yaml), DESTINATIONS).xds().resources).remove(0).1
    };
    let plain = destination("a", "{host: a}");
    let version = version_of(&plain);
    assert_eq!(version, version_of(&format!("{plain}status: {{seen: 2}}")));
    assert_ne!(version, version_of(&destination("a", "{host: b}")));
    assert_ne!(version, version_of(&plain.replace("shop}", "shop, labels: {a: b}}")));
}

#[test]
fn fields_that_slip_out_of_the_spec_are_a_fault_and_a_bare_spec_is_empty() {
    let served = Served::new(&destination("a", "{host: a}"));
    let mut istiod = subscribed(&served, DESTINATIONS);
    specs(&mut istiod);
    served.apply(&destination("a", "\nhost: b"));
    served.wait_for_log("keeps its last good version");
    served.apply(&destination("b", ""));
    assert_eq!(specs(&mut istiod), json!({"shop/a": {"host": "a"}, "shop/b": {}}));
}

#[test]
fn a_wrong_group_deletes_nothing_and_holds_nothing_back() {
    for typo in ["networking.istio.oi/", ""] {
        let mistyped = |name| destination(name, "{host: x}").replace("networking.istio.io/", typo);
        let served = Served::new(&destination("a", "{host: a}"));
        let mut istiod = subscribed(&served, DESTINATIONS);
        specs(&mut istiod);
        served.apply(&(mistyped("a") + &mistyped("b") + &destination("c", "{host: c}")));
        assert_eq!(specs(&mut istiod), json!({"shop/a": {"host": "a"}, "shop/c": {"host": "c"}}));
        for (name, effect) in [("a", "keeps its last good version"), ("b", "leaves it out")] {
            served.wait_for_log(&format!(
                "{name}.DestinationRule.shop: apiVersion: the group is not networking.istio.io; \
                 DestinationRule over xDS {effect}"
            ));
        }
        served.source.remove(Key::new("DestinationRule", "shop", "a"));
        assert_eq!(specs(&mut istiod), json!({"shop/c": {"host": "c"}}));
    }
}
