//! A backend that does nothing by itself, so that each test plays its part.

use std::sync::{Arc, OnceLock};

use liveconf_core::backend::{Backend, Batch, Host, Subscription};
use liveconf_core::{
    Change, Item, Key, Registry, Resource, Selector, Store, StoreBuilder, SubscriptionId, Update,
};

pub struct Idle;

impl Backend for Idle {
    fn subscribe(&self, _: Vec<Subscription>) {}
    fn unsubscribe(&self, _: SubscriptionId) {}
}

pub struct Script {
    pub store: Store,
    pub host: Host,
    /// The first subscription.
    pub id: SubscriptionId,
}

impl Script {
    /// A store of the kind `rule`.
    pub fn new() -> Self {
        Self::of([Selector::kind("rule")])
    }

    pub fn of(selectors: impl IntoIterator<Item = Selector>) -> Self {
        Self::with(Store::builder("script://").select(selectors))
    }

    pub fn with(builder: StoreBuilder) -> Self {
        let slot = Arc::new(OnceLock::new());
        let opened = slot.clone();
        let registry = Registry::new().register("script", move |_, host| {
            opened.get_or_init(|| host);
            Ok(Idle)
        });
        let store = builder.open(&registry).unwrap();
        let id = store.snapshot().subscriptions().next().unwrap().id();
        Self { store, host: *slot.get().unwrap(), id }
    }

    pub fn ids(&self) -> Vec<SubscriptionId> {
        self.store.snapshot().subscriptions().map(|view| view.id()).collect()
    }

    pub fn send(&self, fill: impl FnOnce(&Batch, SubscriptionId)) {
        let batch = self.host.batch();
        fill(&batch, self.id);
        batch.commit();
    }

    /// Sends a full set of rules, and says that the store is synced.
    pub fn load(&self, rules: &[(&str, &str)]) {
        self.send(|batch, id| {
            batch.replace(id);
            rules.iter().for_each(|(name, body)| batch.put(id, &rule(name, body)));
            batch.synced(id);
        });
    }

    pub fn put(&self, name: &str, body: &str) {
        self.send(|batch, id| batch.put(id, &rule(name, body)));
    }

    pub fn body(&self, name: &str) -> Option<String> {
        self.store.snapshot().get("rule", "shop", name).map(|found| found.body().into())
    }

    pub fn faults(&self) -> Vec<String> {
        self.store.health().faults.iter().map(ToString::to_string).collect()
    }
}

pub fn rule<'a>(name: &'a str, body: &'a str) -> Item<'a> {
    Item { kind: "rule", namespace: "shop", name, body, ..Item::default() }
}

pub fn key(name: &str) -> Key<'_> {
    Key::new("rule", "shop", name)
}

pub fn keys<'a>(resources: impl Iterator<Item = &'a Resource>) -> Vec<String> {
    resources.map(|resource| resource.key().to_string()).collect()
}

/// Each change as `+name`, `~name` or `-name`.
pub fn changes(update: &Update) -> Vec<String> {
    let sign = |change: &Change| match change {
        Change::Added(_) => '+',
        Change::Updated { .. } => '~',
        Change::Deleted(_) => '-',
    };
    update.changes().iter().map(|change| format!("{}{}", sign(change), change.key().name)).collect()
}
