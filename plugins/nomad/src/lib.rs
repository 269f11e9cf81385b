//! The `nomad://` backend: variables and services.
//!
//! A selector becomes a `query`, which a `feed` keeps current through the `api`. A feed blocks on
//! its own query while it can get one of the `seats`, and otherwise listens to a shared `signal`.

mod api;
mod cluster;
mod failure;
mod feed;
mod items;
mod query;
mod seats;
mod settings;
mod signal;
mod variables;

use std::sync::Arc;

use liveconf_core::SubscriptionId;
use liveconf_core::backend::{Backend, BoxError, Config, Host, Subscription};
use liveconf_plugin_support::Tasks;

use crate::api::Api;
use crate::feed::Feed;
use crate::query::Query;
use crate::settings::Settings;
use crate::signal::Signals;

liveconf_core::export_backend!(nomad, Nomad::open);

struct Nomad {
    api: Arc<Api>,
    signals: Arc<Signals>,
    tasks: Tasks,
}

impl Nomad {
    fn open(config: Config, host: Host) -> Result<Self, BoxError> {
        let settings = Settings::new(&config, |name| std::env::var(name).ok())?;
        let api = Arc::new(Api::new(host, settings)?);
        Ok(Self { api, signals: Arc::default(), tasks: Tasks::start(host, "liveconf-nomad")? })
    }
}

impl Backend for Nomad {
    fn subscribe(&self, subscriptions: Vec<Subscription>) {
        let host = self.api.host;
        for Subscription { id, selector } in subscriptions {
            match Query::new(&selector, &self.api.settings) {
                Ok(query) => {
                    if !selector.kind.is_empty() && selector.kind != query.what.kind() {
                        host.name_kind(id, query.what.kind());
                    }
                    let feed = Feed::new(id, query, self.api.clone(), self.signals.clone());
                    self.tasks.spawn(id, feed.run());
                }
                Err(fault) => {
                    let batch = host.batch();
                    batch.raise(id, &fault);
                    batch.commit();
                }
            }
        }
    }

    fn unsubscribe(&self, id: SubscriptionId) {
        self.tasks.cancel(id);
    }
}
