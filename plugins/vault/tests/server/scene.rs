//! A store on a Vault, and ways to wait for what it shows.

use std::fmt::Display;
use std::ops::Deref;
use std::time::SystemTime;

use liveconf_core::{
    Fault, FaultCode, Registry, Resource, Selector, Status, Store, StoreBuilder, SubscriptionId,
};
use liveconf_testkit::vault::{ROOT_TOKEN, Vault};
use liveconf_testkit::{Proxy, wait_for};
use serde_json::{Value, json};

pub fn secret(path: &str) -> Selector {
    Selector::kind("secret").name(path)
}

pub fn listing(path: &str) -> Selector {
    Selector::kind("listing").name(path)
}

pub fn write(path: &str) -> Selector {
    Selector::kind("write").name(path)
}

pub fn certificate(ttl: &str) -> Selector {
    write("pki/issue/any").param("data.common_name", "web.test").param("data.ttl", ttl)
}

/// It ignores the environment, retries quickly and has no token.
pub fn builder(url: String) -> StoreBuilder {
    let builder = Store::builder(url).option("env", "false");
    builder.option("backoff", "20ms").option("max-backoff", "300ms")
}

pub fn at(address: impl Display) -> StoreBuilder {
    builder(format!("vault://{address}"))
}

pub fn as_root(address: impl Display) -> StoreBuilder {
    at(address).credential("token", ROOT_TOKEN)
}

/// A Vault where each read of `leased/db` makes a lease, and the policy `all` allows anything.
pub fn leasing_vault(ttl: &str, maximum: &str) -> Vault {
    let vault = Vault::start(&["-dev-leased-kv"]);
    vault.put("sys/mounts/leased", &json!({"type": "kv", "config": {"max_lease_ttl": maximum}}));
    vault.put("leased/db", &json!({"password": "p", "ttl": ttl}));
    allow(&vault, "all", "*");
    vault
}

pub fn allow(vault: &Vault, policy: &str, path: &str) {
    let rule =
        format!(r#"path "{path}" {{ capabilities = ["read", "list", "create", "update"] }}"#);
    vault.put(&format!("sys/policies/acl/{policy}"), &json!({"policy": rule}));
}

/// How many of the requests so far have held `words`.
pub fn count(proxy: &Proxy, words: &str) -> usize {
    proxy.requests().iter().filter(|line| line.contains(words)).count()
}

pub struct Scene(Store);

impl Scene {
    /// A store with no subscriptions.
    pub fn open(builder: StoreBuilder) -> Self {
        let registry = Registry::new().link(&liveconf_plugin_vault::PLUGIN);
        Self(builder.select([]).open(&registry).unwrap())
    }

    pub fn start(&self, selector: Selector) -> SubscriptionId {
        self.subscribe(selector).unwrap()
    }

    /// Subscribes, and waits until the set is live.
    #[track_caller]
    pub fn load(&self, selector: Selector) -> SubscriptionId {
        let id = self.start(selector);
        self.await_live(id);
        id
    }

    pub fn resources(&self, id: SubscriptionId) -> Vec<Resource> {
        self.snapshot().subscription(id).unwrap().iter().cloned().collect()
    }

    pub fn names(&self, id: SubscriptionId) -> Vec<String> {
        self.resources(id).iter().map(|it| it.name().into()).collect()
    }

    /// A field of the set's first spec, by JSON pointer; null if there is none.
    pub fn field(&self, id: SubscriptionId, pointer: &str) -> Value {
        let spec = self
            .resources(id)
            .first()
            .map(|it| serde_json::from_str::<Value>(it.spec_json().unwrap()).unwrap());
        spec.and_then(|spec| spec.pointer(pointer).cloned()).unwrap_or_default()
    }

    pub fn expiry(&self, id: SubscriptionId) -> SystemTime {
        self.resources(id)[0].expires().unwrap()
    }

    pub fn status(&self, id: SubscriptionId) -> Status {
        self.snapshot().subscription(id).unwrap().status()
    }

    #[track_caller]
    pub fn await_live(&self, id: SubscriptionId) {
        wait_for("the set to be live", || self.status(id) == Status::Live);
    }

    #[track_caller]
    pub fn await_change(&self, id: SubscriptionId, pointer: &str, old: &Value) {
        wait_for(&format!("a new {pointer}"), || self.field(id, pointer) != *old);
    }

    /// Waits for a fault whose cause holds `words`.
    #[track_caller]
    pub fn await_fault(&self, id: SubscriptionId, code: FaultCode, words: &str) -> Fault {
        let mut found = None;
        wait_for(&format!("a {code:?} fault about {words:?}"), || {
            let mut faults = self.snapshot().subscription(id).unwrap().faults().into_iter();
            found = faults.find(|fault| fault.code == code && fault.cause.contains(words));
            found.is_some()
        });
        found.unwrap()
    }
}

impl Deref for Scene {
    type Target = Store;

    fn deref(&self) -> &Store {
        &self.0
    }
}

impl Drop for Scene {
    fn drop(&mut self) {
        if std::thread::panicking() {
            for set in self.snapshot().subscriptions() {
                eprintln!("{}: {:?}, {:?}", set.selector(), set.status(), set.faults());
            }
        }
    }
}
