//! The `k8s://` backend: any kind from a Kubernetes cluster.
//!
//! Each subscription is a `mirror` task, which finds its kind by `discovery`, then lists and
//! watches it through the `api`. Objects pass through as text and are never built into trees,
//! except by `drift`, which compares them with another source.

mod api;
mod discovery;
mod drift;
mod mirror;
mod settings;

use std::sync::Arc;

use liveconf_core::SubscriptionId;
use liveconf_core::backend::{Backend, BoxError, Config, Host, Subscription};
use liveconf_plugin_support::Tasks;

use crate::api::Api;
use crate::discovery::Discovery;
use crate::mirror::Mirror;
use crate::settings::Settings;

liveconf_core::export_backend!(k8s, Kubernetes::open);

/// What every subscription shares.
struct Cluster {
    host: Host,
    settings: Settings,
    api: Api,
    discovery: Discovery,
}

struct Kubernetes {
    cluster: Arc<Cluster>,
    tasks: Tasks,
}

impl Kubernetes {
    fn open(config: Config, host: Host) -> Result<Self, BoxError> {
        let settings = Settings::new(&config)?;
        let api = Api::new(settings.access.clone())?;
        let cluster = Arc::new(Cluster { host, settings, api, discovery: Discovery::default() });
        Ok(Self { cluster, tasks: Tasks::start(host, "liveconf-k8s")? })
    }
}

impl Backend for Kubernetes {
    fn subscribe(&self, subscriptions: Vec<Subscription>) {
        for subscription in subscriptions {
            self.tasks
                .spawn(subscription.id, Mirror::new(self.cluster.clone(), subscription).run());
        }
    }

    fn unsubscribe(&self, id: SubscriptionId) {
        self.tasks.cancel(id);
    }

    fn call(&self, action: &str, input: &[u8]) -> Result<Vec<u8>, BoxError> {
        self.act(action, input)
    }
}
