//! Tells a cluster that was started afresh from the old one, however far its index has come.

use std::collections::HashMap;

use liveconf_plugin_support::http::{Client, Method, StatusCode};
use serde_json::Value;
use tokio::sync::Mutex;

use super::{Api, Ask, Failure, Reach};
use crate::query::Params;

/// By datacenter. It is locked while asking, since one answer serves all who wait.
pub type Clusters = Mutex<HashMap<String, Cluster>>;

#[derive(Default)]
pub struct Cluster {
    /// Connect's trust domain. It is made once for a cluster, and snapshots keep it.
    identity: Option<String>,
    /// The interruption after which it was last asked for.
    checked: Option<u64>,
    replacements: u32,
}

impl Api {
    /// How often the query's cluster was replaced. Consul is asked once for each interruption.
    pub(super) async fn replacements(&self, client: &Client, ask: &Ask) -> Result<u32, Failure> {
        if self.settings.once {
            return Ok(0);
        }
        let datacenter = ask.query.scope.get("dc").unwrap_or_default();
        let mut clusters = self.clusters.lock().await;
        let cluster = clusters.entry(datacenter.into()).or_default();
        let interruption = Some(ask.known.last_interruption);
        if cluster.checked < interruption {
            if let Some(identity) = Box::pin(self.identity(client, datacenter)).await? {
                let old = cluster.identity.replace(identity.clone());
                cluster.replacements += u32::from(old.is_some_and(|old| old != identity));
            }
            cluster.checked = interruption;
        }
        Ok(cluster.replacements)
    }

    /// None if Connect is off. It takes no right.
    async fn identity(&self, client: &Client, datacenter: &str) -> Result<Option<String>, Failure> {
        let mut scope = Params::default();
        scope.set("dc", datacenter);
        let request = scope.request(Method::GET, "/v1/connect/ca/roots").param("stale", "");
        let reply = self.send(client, request).await?;
        if reply.status != StatusCode::OK {
            let failure = Failure::of(&reply);
            return if failure.reach == Reach::Rate { Err(failure) } else { Ok(None) };
        }
        let roots: Value = serde_json::from_slice(&reply.body).unwrap_or_default();
        Ok(roots["TrustDomain"].as_str().filter(|it| !it.is_empty()).map(String::from))
    }
}
