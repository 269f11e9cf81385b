//! Stores, messages and expectations.

use bytes::Bytes;
use liveconf_core::{Change, Fault, FaultCode, Registry, Status, Store, StoreBuilder, Watcher};
use liveconf_testkit::wait_for;
use liveconf_wire::mcp::Resources;
use liveconf_wire::{Any, Metadata, Protocol, Resource};
use prost::Message;

use crate::source::{McpStream, Source};

pub const RULES: &str = "istio/policy/v1beta1/rules";
pub const HANDLERS: &str = "istio/policy/v1beta1/handlers";
pub const RULE: &str = "istio.policy.v1beta1.Rule";

pub fn try_open(builder: StoreBuilder) -> Result<Store, liveconf_core::Error> {
    builder.open(&Registry::new().link(&liveconf_plugin_mcp::PLUGIN))
}

pub fn open(url: &str, kinds: &[&str]) -> Store {
    try_open(kinds.iter().fold(Store::builder(url), |builder, kind| builder.kind(*kind))).unwrap()
}

/// A store that has had these rules, and its stream.
pub fn with_rules(source: &Source, url: &str, rules: &[Resource]) -> (Store, McpStream) {
    let store = open(url, &["rule"]);
    let stream = answer(source, rules);
    assert_eq!(store.health().status, Status::Live);
    (store, stream)
}

/// Answers the next stream's subscription to rules.
pub fn answer(source: &Source, rules: &[Resource]) -> McpStream {
    let mut stream = source.mcp();
    assert_eq!(stream.request().collection, RULES);
    assert_eq!(stream.push(&whole(RULES, rules)).error_detail, None);
    stream
}

pub fn resource(name: &str, message: &str, body: impl Into<Bytes>) -> Resource {
    let metadata = Metadata { name: name.into(), version: "v0".into(), ..Metadata::default() };
    Resource { metadata: Some(metadata), body: Some(Any::new(message, body)) }
}

/// A rule with only `match`, which is field 1, as a string's value is.
pub fn rule(name: &str, condition: &str) -> Resource {
    resource(name, RULE, condition.to_owned().encode_to_vec())
}

pub fn whole(collection: &str, resources: &[Resource]) -> Resources {
    Resources {
        collection: collection.into(),
        resources: resources.iter().map(|resource| resource.to_entry(Protocol::Mcp)).collect(),
        nonce: "nonce".into(),
        ..Resources::default()
    }
}

pub fn increment(collection: &str, resources: &[Resource], removed: &[&str]) -> Resources {
    let removed_resources = removed.iter().map(|name| name.to_string()).collect();
    Resources { incremental: true, removed_resources, ..whole(collection, resources) }
}

pub fn keys(store: &Store) -> Vec<String> {
    store.snapshot().iter().map(|resource| resource.key().to_string()).collect()
}

#[track_caller]
pub fn body(store: &Store, key: &str) -> String {
    store.snapshot().find(key).unwrap().expect(key).body().into()
}

/// The changes so far, as `+key`, `~key` and `-key`.
pub fn changes(watcher: &Watcher) -> Vec<String> {
    let describe = |change: &Change| match change {
        Change::Added(_) => format!("+{}", change.key()),
        Change::Updated { .. } => format!("~{}", change.key()),
        Change::Deleted(_) => format!("-{}", change.key()),
    };
    let updates = std::iter::from_fn(|| watcher.try_recv().ok());
    updates.flat_map(|update| update.changes().iter().map(describe).collect::<Vec<_>>()).collect()
}

#[track_caller]
pub fn wait_for_fault(store: &Store, code: FaultCode, text: &str) -> Fault {
    let mut found = None;
    wait_for(&format!("a fault with {text:?}"), || {
        let fits = |fault: &Fault| fault.code == code && fault.to_string().contains(text);
        found = store.health().faults.into_iter().find(fits);
        found.is_some()
    });
    found.unwrap()
}

#[track_caller]
pub fn assert_healthy(store: &Store) {
    let health = store.health();
    assert_eq!((health.status, health.faults), (Status::Live, vec![]));
}
