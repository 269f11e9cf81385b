//! A store on one backend, and ways to wait for what it shows.

use std::ops::Deref;

use liveconf_core::conformance::Suite;
use liveconf_core::{
    Fault, FaultCode, Plugin, Registry, Resource, Selector, Status, Store, StoreBuilder,
    SubscriptionId,
};
use serde_json::Value;

use crate::{PATIENCE, Proxy, wait_for};

/// A store. If a test fails, it prints the state of each set.
pub struct Scene(Store);

impl Scene {
    /// Opens a store with one backend linked in.
    #[track_caller]
    pub fn open(plugin: &'static Plugin, builder: StoreBuilder) -> Self {
        Self(builder.open(&Registry::new().link(plugin)).unwrap())
    }

    /// Subscribes, and waits until the set is live.
    #[track_caller]
    pub fn load(&self, selector: Selector) -> SubscriptionId {
        let id = self.subscribe(selector).unwrap();
        self.await_live(id);
        id
    }

    /// Subscribes, and waits until the store has synced.
    #[track_caller]
    pub fn load_all(&self, selectors: impl IntoIterator<Item = Selector>) -> Vec<SubscriptionId> {
        let ids = self.subscribe_all(selectors).unwrap();
        self.wait_for_sync(PATIENCE).unwrap();
        ids
    }

    /// A set's resources, in order.
    pub fn resources(&self, id: SubscriptionId) -> Vec<Resource> {
        self.snapshot().subscription(id).unwrap().iter().cloned().collect()
    }

    /// Their names.
    pub fn names(&self, id: SubscriptionId) -> Vec<String> {
        self.resources(id).iter().map(|it| it.name().into()).collect()
    }

    /// Their specs.
    pub fn specs(&self, id: SubscriptionId) -> Vec<Value> {
        let spec = |it: &Resource| serde_json::from_str(it.spec_json().unwrap()).unwrap();
        self.resources(id).iter().map(spec).collect()
    }

    /// A field of the set's first spec, by JSON pointer; null if there is none.
    pub fn field(&self, id: SubscriptionId, pointer: &str) -> Value {
        self.specs(id).first().and_then(|spec| spec.pointer(pointer)).cloned().unwrap_or_default()
    }

    /// A set's status.
    pub fn status(&self, id: SubscriptionId) -> Status {
        self.snapshot().subscription(id).unwrap().status()
    }

    /// Waits until a set is live.
    #[track_caller]
    pub fn await_live(&self, id: SubscriptionId) {
        wait_for("the set to be live", || self.status(id) == Status::Live);
    }

    /// Waits until a set has just these names.
    #[track_caller]
    pub fn await_names(&self, id: SubscriptionId, names: &[&str]) {
        wait_for(&format!("the names {names:?}"), || self.names(id) == names);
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

/// Runs the conformance suite on a `store` that reaches its source through `proxy`.
#[track_caller]
pub fn assert_conforms(
    plugin: &'static Plugin,
    store: StoreBuilder,
    proxy: &Proxy,
    mut change: impl FnMut(u32),
) {
    let switch = |mode: fn(&Proxy)| {
        mode(proxy);
        Ok(())
    };
    Suite::linked(plugin, store)
        .change(|value| {
            change(value);
            Ok(())
        })
        .outage(|| switch(Proxy::refuse), || switch(Proxy::forward))
        .timeout(PATIENCE)
        .shared_process()
        .run()
        .assert_passed();
}
