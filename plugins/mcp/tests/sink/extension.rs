//! What a liveconf server adds.

use liveconf_core::{Fault, FaultCode, Status};
use liveconf_wire::Resource;
use liveconf_wire::extension::{Document, EVERY_KIND, Report};
use liveconf_wire::mcp::Resources;
use liveconf_wire::xds::DiscoveryResponse;

use crate::source::Source;
use crate::support::*;
use crate::xds::response;

const DATA: &str = r#"{"data":{"big":9007199254740993}}"#;

fn document(kind: &str, name: &str) -> Resource {
    let document = Document {
        kind: kind.into(),
        name: name.into(),
        body: DATA.into(),
        origin: "all.yaml".into(),
        sensitive: true,
        ..Document::default()
    };
    Resource { body: Some(document.to_any()), ..rule(&format!("{kind}//{name}"), "") }
}

#[test]
fn every_kind_resumes_with_differences_on_xds() {
    let source = Source::start();
    let store = open(&source.url("xds"), &[]);
    let mut stream = source.xds();
    assert_eq!(stream.request().kinds, EVERY_KIND);
    let all = [document("ConfigMap", "a/b"), document("Node", "n")];
    let report = Some(Report::default());
    stream.push(&DiscoveryResponse { report: report.clone(), ..response(EVERY_KIND, "1", &all) });
    let snapshot = store.snapshot();
    let map = snapshot.get("ConfigMap", "", "a/b").unwrap();
    assert_eq!((map.body(), map.origin(), map.is_sensitive()), (DATA, "all.yaml", true));

    stream.interrupt();
    let mut stream = source.xds();
    let resumed = stream.request();
    assert!(resumed.incremental && resumed.response_nonce.is_empty());
    assert_eq!(
        Vec::from_iter(resumed.initial_resource_versions.keys()),
        ["ConfigMap//a/b", "Node//n"]
    );
    let difference = DiscoveryResponse {
        report,
        incremental: true,
        removed_resources: vec!["Node//n".into()],
        ..response(EVERY_KIND, "2", &[])
    };
    assert!(stream.push(&difference).incremental);
    assert_eq!(keys(&store), ["a/b.ConfigMap"]);
    assert_healthy(&store);
}

#[test]
fn reports_name_the_kind_and_pass_on_the_health_of_the_servers_source() {
    let source = Source::start();
    let store = open(&source.url("mcp"), &["cm"]);
    let mut stream = source.mcp();
    assert_eq!(stream.request().collection, "*/*/cm");
    let mut tell = |resources: &[Resource], report: Report| {
        let report = Some(Report { kind: "ConfigMap".into(), ..report });
        stream.push(&Resources { report, ..increment("*/*/cm", resources, &[]) });
        store.health()
    };

    let denied = Fault::new(FaultCode::Denied, "configmaps", "cannot list");
    let no_data = Report { no_data: true, faults: vec![(&denied).into()], ..Report::default() };
    let health = tell(&[], no_data.clone());
    assert_eq!((health.status, health.faults), (Status::Syncing, vec![denied]));

    let typo = Fault::new(FaultCode::Invalid, "all.yaml", "bad indent").at_line(3);
    let stale = Report { stale: true, faults: vec![(&typo).into()], ..Report::default() };
    let health = tell(&[document("ConfigMap", "a")], stale);
    assert_eq!(
        (health.status, health.faults),
        (Status::Stale, vec![Fault { code: FaultCode::Stale, ..typo }])
    );

    assert_eq!(tell(&[], Report::default()).status, Status::Live);
    assert_eq!(tell(&[], Report { stale: true, ..Report::default() }).status, Status::Stale);
    assert_eq!(tell(&[], no_data).status, Status::Stale);
    assert_eq!(keys(&store), ["a.ConfigMap"]);
}

#[test]
fn a_key_that_comes_under_a_new_name_is_not_deleted() {
    let source = Source::start();
    let (store, stream) = with_rules(&source, &source.url("mcp"), &[rule("a", "1")]);
    let (_, watcher) = store.watch();
    stream.interrupt();
    let mut stream = source.mcp();
    assert_eq!(stream.request().kinds, "*/*/rule");
    let difference = increment(RULES, &[document("rule", "a")], &["a"]);
    stream.push(&Resources { report: Some(Report::default()), ..difference });
    assert_eq!(changes(&watcher), ["~a.rule"]);
}
