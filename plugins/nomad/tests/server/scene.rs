//! A store on a server, and ways to wait for what it shows.

use std::fmt::Display;

use liveconf_core::{FaultCode, Registry, Selector, Status, Store, StoreBuilder, SubscriptionId};
use liveconf_testkit::nomad::Nomad;
use liveconf_testkit::{PATIENCE, wait_for};
use serde_json::{Value, json};

/// It ignores the environment and retries quickly. No watch ends by itself within a test.
pub fn at(address: impl Display) -> StoreBuilder {
    let builder = Store::builder(format!("nomad://?address={address}")).option("env", "false");
    builder.option("wait", "5m").option("backoff", "20ms").option("max-backoff", "300ms")
}

pub fn set(nomad: &Nomad, path: &str, value: impl Display) {
    nomad.put(path, &json!({"n": value.to_string()}));
}

/// One variable, those under it as a prefix, and their metadata.
pub fn three_ways(path: &str) -> [Selector; 3] {
    let variable = || Selector::kind("variable");
    [
        variable().name(path),
        variable().name_prefix(path),
        Selector::kind("variable-metadata").name_prefix(path),
    ]
}

pub struct Scene {
    pub store: Store,
    pub ids: Vec<SubscriptionId>,
}

impl Scene {
    pub fn open(builder: StoreBuilder, selectors: impl IntoIterator<Item = Selector>) -> Self {
        let store =
            builder.select([]).open(&Registry::new().link(&liveconf_plugin_nomad::PLUGIN)).unwrap();
        Self { ids: store.subscribe_all(selectors).unwrap(), store }
    }

    #[track_caller]
    pub fn load(builder: StoreBuilder, selectors: impl IntoIterator<Item = Selector>) -> Self {
        let scene = Self::open(builder, selectors);
        scene.store.wait_for_sync(PATIENCE).unwrap();
        scene
    }

    /// The nth set, each resource as its name, and then `=` and its item `n` if it has one.
    pub fn shown(&self, nth: usize) -> String {
        let snapshot = self.store.snapshot();
        let all = snapshot.subscription(self.ids[nth]).unwrap().iter().map(|it| {
            let body: Value = serde_json::from_str(it.body()).unwrap();
            let item = body["spec"]["Items"]["n"].as_str();
            assert_eq!(it.is_sensitive(), item.is_some());
            item.map_or(it.name().into(), |item| format!("{}={item}", it.name()))
        });
        all.collect::<Vec<_>>().join(" ")
    }

    /// Waits until the sets are live, and show this.
    #[track_caller]
    pub fn becomes(&self, expected: &[impl AsRef<str>]) {
        for (nth, expected) in expected.iter().map(AsRef::as_ref).enumerate() {
            wait_for(&format!("set {nth} to be {expected:?}"), || {
                let status = self.store.snapshot().subscription(self.ids[nth]).unwrap().status();
                status == Status::Live && self.shown(nth) == expected
            });
        }
    }

    /// Waits until the sets have a fault, and checks that they then show this.
    #[track_caller]
    pub fn keeps(&self, code: FaultCode, expected: &[&str]) {
        for (nth, expected) in expected.iter().enumerate() {
            wait_for(&format!("a {code:?} fault of set {nth}"), || {
                let faults = self.store.snapshot().subscription(self.ids[nth]).unwrap().faults();
                faults.iter().any(|fault| fault.code == code)
            });
            assert_eq!(self.shown(nth), *expected);
        }
    }
}
