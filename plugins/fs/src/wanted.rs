//! The subscriptions, arranged to answer who wants a resource.

use foldhash::HashMap;
use liveconf_core::backend::Subscription;
use liveconf_core::{Item, Key, SubscriptionId};

#[derive(Default)]
pub struct Wanted {
    /// By the name that each asks for, which is empty for most.
    by_name: HashMap<String, Vec<Subscription>>,
}

impl Wanted {
    pub fn add(&mut self, subscription: Subscription) {
        self.by_name.entry(subscription.selector.name.clone()).or_default().push(subscription);
    }

    pub fn remove(&mut self, id: SubscriptionId) {
        self.by_name.retain(|_, subscriptions| {
            subscriptions.retain(|subscription| subscription.id != id);
            !subscriptions.is_empty()
        });
    }

    /// The subscriptions that could hold this key.
    pub fn covering(&self, key: Key) -> impl Iterator<Item = &Subscription> {
        let candidates = ["", key.name].into_iter().filter_map(|name| self.by_name.get(name));
        candidates.flatten().filter(move |s| fits_kind(s, key.kind) && s.selector.matches_name(key))
    }

    pub fn wants(&self, item: &Item) -> bool {
        self.covering(item.key()).any(|s| s.selector.matches_api_version(item.api_version))
    }

    /// The kind of each subscription that names one.
    pub fn kinds(&self) -> impl Iterator<Item = &str> {
        let kinds = self.by_name.values().flatten().map(|it| it.selector.kind.as_str());
        kinds.filter(|kind| !kind.is_empty())
    }

    pub fn wants_kind(&self, kind: &str) -> bool {
        self.by_name.values().flatten().any(|subscription| fits_kind(subscription, kind))
    }
}

fn fits_kind(subscription: &Subscription, kind: &str) -> bool {
    subscription.selector.kind.is_empty() || subscription.selector.kind == kind
}
