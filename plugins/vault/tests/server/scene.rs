//! A store on a Vault, and ways to wait for what it shows.

use std::fmt::Display;
use std::ops::Deref;
use std::time::SystemTime;

use liveconf_core::{Selector, Store, StoreBuilder, SubscriptionId};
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

pub struct Scene(liveconf_testkit::Scene);

impl Scene {
    /// A store with no subscriptions.
    pub fn open(builder: StoreBuilder) -> Self {
        Self(liveconf_testkit::Scene::open(&liveconf_plugin_vault::PLUGIN, builder.select([])))
    }

    pub fn start(&self, selector: Selector) -> SubscriptionId {
        self.subscribe(selector).unwrap()
    }

    pub fn expiry(&self, id: SubscriptionId) -> SystemTime {
        self.resources(id)[0].expires().unwrap()
    }

    #[track_caller]
    pub fn await_change(&self, id: SubscriptionId, pointer: &str, old: &Value) {
        wait_for(&format!("a new {pointer}"), || self.field(id, pointer) != *old);
    }
}

impl Deref for Scene {
    type Target = liveconf_testkit::Scene;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}
