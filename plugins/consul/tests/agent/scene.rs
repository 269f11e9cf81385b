//! A store on an agent, and ways to wait for what it shows.

use std::fmt::Display;
use std::ops::Deref;

use liveconf_core::{Selector, Store, StoreBuilder, SubscriptionId};
use liveconf_testkit::consul::{Consul, Options};
use liveconf_testkit::{Proxy, wait_for};
use serde_json::json;

pub fn plain_consul() -> Consul {
    Consul::start(Options::default())
}

pub fn consul_with_acls(hcl: &str) -> Consul {
    let consul = Consul::start(Options { acls: true, hcl: hcl.into(), ..Options::default() });
    // A lost right is told by an index that has not moved, and this write would move it.
    wait_for("the agent to fill in its node", || {
        consul.get("/v1/catalog/node/n1")["Node"]["TaggedAddresses"].is_object()
    });
    consul
}

/// `PREFIX0000`, `PREFIX0001` and so on.
pub fn numbered(prefix: &str, count: usize) -> Vec<String> {
    (0..count).map(|n| format!("{prefix}{n:04}")).collect()
}

/// Gives each service one instance, on port 80 of the node `a`.
pub fn register_all(consul: &Consul, services: &[String]) {
    consul.register(&json!({"Node": "a", "Address": "127.0.0.1"}));
    consul.transact(services.iter().map(|name| {
        let service = json!({"ID": name, "Service": name, "Port": 80});
        json!({"Service": {"Verb": "set", "Node": "a", "Service": service}})
    }));
}

/// How many of the requests so far have held every one of `words`.
pub fn count(proxy: &Proxy, words: &[&str]) -> usize {
    proxy.requests().iter().filter(|line| words.iter().all(|word| line.contains(word))).count()
}

#[track_caller]
pub fn await_watches(proxy: &Proxy, watches: usize) {
    wait_for("the watches", || count(proxy, &["index="]) >= watches);
}

pub fn key(name: impl Into<String>) -> Selector {
    Selector::kind("key").name(name)
}

pub fn tree(prefix: &str) -> Selector {
    Selector::kind("key").name_prefix(prefix)
}

pub fn instances(service: &str) -> Selector {
    Selector::kind("instance").name_prefix(format!("{service}/"))
}

/// It ignores the environment and retries quickly. No watch ends by itself within a test.
pub fn builder(url: impl Into<String>) -> StoreBuilder {
    let builder = Store::builder(url.into()).option("env", "false");
    builder.option("wait", "10m").option("backoff", "20ms").option("max-backoff", "300ms")
}

pub fn at(address: impl Display) -> StoreBuilder {
    builder(format!("consul://{address}"))
}

pub struct Scene(liveconf_testkit::Scene);

impl Scene {
    /// A store with no subscriptions.
    pub fn open(builder: StoreBuilder) -> Self {
        Self::as_built(builder.select([]))
    }

    pub fn as_built(builder: StoreBuilder) -> Self {
        Self(liveconf_testkit::Scene::open(&liveconf_plugin_consul::PLUGIN, builder))
    }

    #[track_caller]
    pub fn await_value(&self, id: SubscriptionId, value: &str) {
        wait_for(&format!("the value {value:?}"), || self.field(id, "/Value") == value);
    }

    #[track_caller]
    pub fn await_port(&self, id: SubscriptionId, port: u16) {
        wait_for(&format!("the port {port}"), || self.field(id, "/Service/Port") == port);
    }
}

impl Deref for Scene {
    type Target = liveconf_testkit::Scene;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}
