//! A store on an agent, and ways to wait for what it shows.

use std::fmt::Display;
use std::ops::Deref;

use liveconf_core::{FaultCode, Registry, Selector, Status, Store, StoreBuilder, SubscriptionId};
use liveconf_testkit::consul::{Consul, Options};
use liveconf_testkit::{PATIENCE, Proxy, wait_for};
use serde_json::{Value, json};

pub fn plain_consul() -> Consul {
    Consul::start(Options::default())
}

pub fn consul_with_acls(hcl: &str) -> Consul {
    Consul::start(Options { acls: true, hcl: hcl.into(), ..Options::default() })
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

pub struct Scene(Store);

impl Scene {
    /// A store with no subscriptions.
    pub fn open(builder: StoreBuilder) -> Self {
        Self::as_built(builder.select([]))
    }

    pub fn as_built(builder: StoreBuilder) -> Self {
        Self(builder.open(&Registry::new().link(&liveconf_plugin_consul::PLUGIN)).unwrap())
    }

    /// Subscribes, and waits until the set is live.
    #[track_caller]
    pub fn load(&self, selector: Selector) -> SubscriptionId {
        let id = self.subscribe(selector).unwrap();
        self.await_live(id);
        id
    }

    #[track_caller]
    pub fn load_all(&self, selectors: impl IntoIterator<Item = Selector>) -> Vec<SubscriptionId> {
        let ids = self.subscribe_all(selectors).unwrap();
        self.wait_for_sync(PATIENCE).unwrap();
        ids
    }

    pub fn names(&self, id: SubscriptionId) -> Vec<String> {
        self.snapshot().subscription(id).unwrap().iter().map(|it| it.name().into()).collect()
    }

    pub fn specs(&self, id: SubscriptionId) -> Vec<Value> {
        let snapshot = self.snapshot();
        let bodies = snapshot.subscription(id).unwrap().iter().map(|it| it.body());
        bodies.map(|body| serde_json::from_str::<Value>(body).unwrap()["spec"].take()).collect()
    }

    /// A field of the set's first spec, by JSON pointer; null if there is none.
    pub fn field(&self, id: SubscriptionId, pointer: &str) -> Value {
        self.specs(id).first().and_then(|spec| spec.pointer(pointer)).cloned().unwrap_or_default()
    }

    pub fn status(&self, id: SubscriptionId) -> Status {
        self.snapshot().subscription(id).unwrap().status()
    }

    #[track_caller]
    pub fn await_live(&self, id: SubscriptionId) {
        wait_for("the set to be live", || self.status(id) == Status::Live);
    }

    #[track_caller]
    pub fn await_value(&self, id: SubscriptionId, value: &str) {
        wait_for(&format!("the value {value:?}"), || self.field(id, "/Value") == value);
    }

    #[track_caller]
    pub fn await_port(&self, id: SubscriptionId, port: u16) {
        wait_for(&format!("the port {port}"), || self.field(id, "/Service/Port") == port);
    }

    #[track_caller]
    pub fn await_names(&self, id: SubscriptionId, names: &[&str]) {
        wait_for(&format!("the names {names:?}"), || self.names(id) == names);
    }

    /// Waits for a fault whose cause holds `words`.
    #[track_caller]
    pub fn await_fault(&self, id: SubscriptionId, code: FaultCode, words: &str) {
        wait_for(&format!("a {code:?} fault about {words:?}"), || {
            let faults = self.snapshot().subscription(id).unwrap().faults();
            faults.iter().any(|fault| fault.code == code && fault.cause.contains(words))
        });
    }
}

impl Deref for Scene {
    type Target = Store;

    fn deref(&self) -> &Store {
        &self.0
    }
}
