//! The tables, descriptors and conversions that both ends rely on.

use liveconf_core::{Item, Selector};
use liveconf_wire::extension::{self, Document};
use liveconf_wire::kinds::Table;
use liveconf_wire::{Protocol, bodies};
use prost::Message;

#[test]
fn each_protocol_has_its_own_number_for_round_robin() {
    for (protocol, number) in [(Protocol::Mcp, 0), (Protocol::Xds, 4)] {
        let name = "istio.networking.v1alpha3.LoadBalancerSettings.SimpleLB";
        let simple = bodies::pool(protocol).get_enum_by_name(name).unwrap();
        assert_eq!(simple.get_value_by_name("ROUND_ROBIN").unwrap().number(), number);
    }
}

#[test]
fn kinds_are_found_by_name_plural_and_group() {
    let table = Table::built_in();
    let find = |protocol, group, kind| Some(&*table.by_kind(protocol, group, kind)?.collection);
    assert_eq!(find(Protocol::Mcp, "", "rule"), Some("istio/policy/v1beta1/rules"));
    assert_eq!(find(Protocol::Mcp, "core", "pods"), Some("k8s/core/v1/pods"));
    assert_eq!(find(Protocol::Xds, "", "gateway"), Some("networking.istio.io/v1/Gateway"));
    assert_eq!(find(Protocol::Xds, "gateway.networking.k8s.io", "Gateway"), None);
    assert_eq!(find(Protocol::Mcp, "", ""), None);
}

#[test]
fn added_rows_win_and_bad_ones_name_their_line() {
    let mut table = Table::built_in();
    table.extend("# ours\nmcp rule - acme.example/v1 acme/rules acme.Rule").unwrap();
    assert_eq!(table.by_kind(Protocol::Mcp, "", "rule").unwrap().collection, "acme/rules");
    assert!(table.extend("\nmcp rule").unwrap_err().starts_with("line 2: "));
}

#[test]
fn patterns_and_selectors_convert_both_ways() {
    let selector = Selector { group: "apps".into(), ..Selector::kind("deploy") };
    assert_eq!(extension::to_pattern(&selector), "apps/*/deploy");
    assert_eq!(extension::from_pattern("apps//deploy"), Some(selector));
    assert_eq!(extension::from_pattern(extension::EVERY_KIND), Some(Selector::all()));
    assert_eq!(extension::from_pattern("istio/policy/v1beta1/rules"), None);
}

#[test]
fn a_document_loses_nothing() {
    let item = Item {
        api_version: "v1",
        kind: "ConfigMap",
        name: "a/b",
        metadata: r#"{"annotations":{"q":"\""},"generation":9007199254740993,"labels":{}}"#,
        body: r#"{"data":{"n":18446744073709551615}}"#,
        revision: "7",
        origin: "a.yaml",
        line: 3,
        created: Some(std::time::SystemTime::now()),
        sensitive: true,
        ..Item::default()
    };
    let sent = liveconf_core::Resource::try_from(&item).unwrap();
    let document = Document::decode(Document::from(&sent).to_any().value).unwrap();
    let got = liveconf_core::Resource::try_from(&document.as_item().unwrap()).unwrap();
    assert_eq!(got.to_json(), sent.to_json());
    assert_eq!((got.origin(), got.line(), got.created()), ("a.yaml", 3, item.created));
    assert!(got.is_sensitive());
}
