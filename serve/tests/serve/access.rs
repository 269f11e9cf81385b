//! What is served, and from when.

use std::sync::mpsc;
use std::time::Duration;

use liveconf_core::backend::{Backend, Subscription};
use liveconf_core::{Fault, FaultCode, Registry, Status, Store, SubscriptionId};
use liveconf_serve::Options;
use liveconf_testkit::{Port, Scratch, wait_for};
use liveconf_wire::Protocol::{Mcp, Xds};
use liveconf_wire::mcp::{RequestResources, Resources};
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::{HealthCheckRequest, HealthCheckResponse};

use crate::sink::{RULES, Sink};
use crate::support::{SCHEMES, Served, any_port, next_changes, rule, source_of, store_of, synced};

const SECRET: &str = "---\n{apiVersion: v1, kind: Secret, metadata: {name: db}, data: {k: dg==}}\n";

fn health(served: &Served) -> ServingStatus {
    let mut prober = Sink::open(served.address(), "/grpc.health.v1.Health/Check", None);
    prober.send(&HealthCheckRequest::default());
    prober.finish();
    prober.receive::<HealthCheckResponse>().unwrap().status()
}

#[track_caller]
fn assert_denied(client: &Store) {
    wait_for("a fault", || !client.health().faults.is_empty());
    let health = client.health();
    assert_eq!((health.status, health.faults[0].code), (Status::Syncing, FaultCode::Denied));
    assert!(client.snapshot().is_empty());
}

#[test]
fn an_incomplete_first_load_is_not_served_until_it_is_mended() {
    let scratch = Scratch::default();
    scratch.write("good.yaml", rule("a", "1"));
    scratch.write("bad.yaml", "kind: rule\nmetadata: {name: b}\nspec: \"open\n");
    let served = Served::of_store(store_of(scratch.path("").to_str().unwrap(), &[]), any_port());
    served.wait_for_log("bad.yaml");
    let client = served.client("xds", &[]);
    let mut mixer = Sink::new(served.address(), Mcp);
    mixer.subscribe(RULES, false);
    assert_eq!(mixer.receive_within::<Resources>(Duration::from_millis(300)), None);
    assert_eq!(health(&served), ServingStatus::NotServing);
    assert_eq!((client.health().status, client.snapshot().len()), (Status::Syncing, 0));

    scratch.write("bad.yaml", rule("b", "1"));
    assert_eq!(mixer.mcp().resources.len(), 2);
    assert_eq!(synced(&client).len(), 2);
    wait_for("health", || health(&served) == ServingStatus::Serving);
}

#[test]
fn a_stale_server_is_still_healthy() {
    let served = Served::new(&rule("a", "1"));
    wait_for("health", || health(&served) == ServingStatus::Serving);
    served.source.fail("down");
    served.wait_for_log("down");
    assert_eq!(health(&served), ServingStatus::Serving);
}

#[test]
fn sensitive_resources_are_withheld_unless_their_kind_is_named() {
    let served = Served::new(&(rule("a", "1") + SECRET));
    for scheme in SCHEMES {
        assert_eq!(synced(&served.client(scheme, &[])).kinds(), ["rule"]);
        assert_denied(&served.client(scheme, &["Secret"]));
    }
    let mut typed = Sink::new(served.address(), Xds);
    typed.subscribe_xds("core/v1/Secret");
    assert!(typed.xds().resources.is_empty());

    let served = Served::with(served.source.clone(), &["Secret"], any_port());
    for kinds in [&["Secret"][..], &[]] {
        let snapshot = synced(&served.client("mcp", kinds));
        assert_eq!(snapshot.kinds(), ["Secret"]);
        assert!(snapshot.get("Secret", "", "db").unwrap().is_sensitive());
    }
}

#[test]
fn a_kind_that_is_not_served_is_denied_and_holds_up_no_other() {
    let source = source_of(&(rule("a", "1") + "---\n{kind: handler, metadata: {name: h}}"));
    let served = Served::with(source, &["rule"], any_port());
    for scheme in SCHEMES {
        assert_denied(&served.client(scheme, &["handler"]));
        let both = served.client(scheme, &["handler", "rule"]);
        wait_for("the served kind", || both.snapshot().kinds() == ["rule"]);
    }
}

#[test]
fn neither_a_fault_nor_a_nack_quotes_a_secret() {
    let mut options = any_port();
    options.table.extend("xds Secret - v1 typed/secrets google.protobuf.Empty").unwrap();
    let empty = "syntax = 'proto3'; import 'google/protobuf/empty.proto';";
    let file = Scratch::default();
    options.descriptors.push(liveconf_protojson::load(file.write("e.proto", empty)).unwrap());
    let secret = "{apiVersion: v1, kind: Secret, metadata: {name: db}, hunter2: x}";
    let served =
        Served::with(source_of(&(rule("a", "1") + "---\n" + secret)), &["Secret"], options);

    let mut typed = Sink::new(served.address(), Xds);
    typed.subscribe_xds("typed/secrets");
    typed.assert_quiet(Xds);

    let mut sink = Sink::new(served.address(), Mcp);
    sink.subscribe("core/v1/Secret", false);
    let Resources { collection, nonce: response_nonce, .. } = sink.mcp();
    let error_detail = Some(liveconf_wire::Status { code: 3, message: "bad key hunter2".into() });
    sink.send(&RequestResources { collection, response_nonce, error_detail, ..<_>::default() });
    sink.assert_quiet(Mcp);
    served.wait_for_log("NACK of core/v1/Secret");
    served.wait_for_log("db.Secret: it does not fit its message");
    assert!(!served.log().contains("hunter2"), "{}", served.log());
}

#[test]
fn a_server_that_is_held_back_tells_liveconf_clients_why() {
    for scheme in SCHEMES {
        let port = Port::reserve();
        let served = Served::with(source_of(&rule("a", "1")), &[], Options::new(port.address()));
        let running = served.client(scheme, &["rule"]);
        synced(&running);
        let (_, watcher) = running.watch();
        served.stop();

        let scratch = Scratch::default();
        scratch.write("good.yaml", rule("a", "1") + &rule("b", "1"));
        scratch.write("bad.yaml", "kind: rule\nmetadata: {name: c}\nspec: \"open\n");
        let store = store_of(scratch.path("").to_str().unwrap(), &[]);
        let served = Served::of_store(store, Options::new(port.address()));
        let fresh = served.client(scheme, &["rules"]);
        for (client, status, held) in [(&running, Status::Stale, 1), (&fresh, Status::Syncing, 0)] {
            let names_the_file = |fault: &Fault| fault.to_string().contains("bad.yaml");
            wait_for("the cause", || client.health().faults.iter().any(names_the_file));
            let health = client.health();
            let codes: Vec<_> = health.faults.iter().map(|fault| fault.code).collect();
            assert_eq!(codes, [FaultCode::Unavailable]);
            assert_eq!((health.status, client.snapshot().len()), (status, held));
        }

        scratch.write("bad.yaml", rule("c", "1"));
        assert_eq!(next_changes(&watcher), ["+b.rule.shop", "+c.rule.shop"]);
        assert_eq!(synced(&fresh).len(), 3);
        wait_for("the fault to clear", || running.health().faults.is_empty());
    }
}

#[test]
fn a_fault_that_clears_during_the_first_load_is_taken_back() {
    struct Loading;
    impl Backend for Loading {
        fn subscribe(&self, _: Vec<Subscription>) {}
        fn unsubscribe(&self, _: SubscriptionId) {}
    }

    for scheme in SCHEMES {
        let (tell, hosts) = mpsc::channel();
        let registry = Registry::new().register("loading", move |_, host| {
            tell.send(host).unwrap();
            Ok(Loading)
        });
        let store = Store::builder("loading://").open(&registry).unwrap();
        let (host, served) = (hosts.recv().unwrap(), Served::of_store(store, any_port()));
        let client = served.client(scheme, &["rule"]);
        let wait_for_cause = |cause: &str| {
            wait_for(cause, || matches!(&client.health().faults[..], [only] if only.cause == cause))
        };

        let batch = host.batch();
        batch.raise(SubscriptionId::EVERY, &Fault::new(FaultCode::Unavailable, "db", "refused"));
        batch.commit();
        wait_for_cause("refused");
        let batch = host.batch();
        batch.clear(SubscriptionId::EVERY, "db");
        batch.commit();
        wait_for_cause("the server's own source has not synced");
        assert_eq!(client.health().status, Status::Syncing);
    }
}
