//! Requests to the agent.

mod catalog;
mod cluster;
mod doubts;
mod failure;
mod leaders;
mod read;
mod transaction;

use std::sync::atomic::AtomicBool;

pub use failure::{Failure, Reach};
use liveconf_core::FaultCode;
use liveconf_core::backend::Host;
use liveconf_plugin_support::http::{Client, Reply, Request, StatusCode, header};
pub use read::{Answer, Ask, Known};
pub use transaction::KEYS_PER_TRANSACTION;

use crate::settings::Settings;

pub struct Api {
    pub settings: Settings,
    /// For requests that return at once. Watches cannot take its connections.
    pub reads: Client,
    pub watches: Client,
    clusters: cluster::Clusters,
    leaders: leaders::Leaders,
    listings: catalog::Listings,
    /// Whether an empty first answer has ever turned out to be for lack of a right.
    has_lacked_right: AtomicBool,
}

impl Api {
    pub fn new(host: Host, settings: Settings) -> Result<Self, String> {
        let (endpoint, http) = (settings.endpoint.clone(), settings.http.clone());
        let reads = Client::new(host, endpoint, http, settings.reserved_connections())?;
        let (clusters, leaders, listings, has_lacked_right) = Default::default();
        Ok(Self {
            settings,
            watches: reads.for_watches(),
            reads,
            clusters,
            leaders,
            listings,
            has_lacked_right,
        })
    }

    /// Sends a request with the credentials.
    pub async fn send(&self, client: &Client, mut request: Request) -> Result<Reply, Failure> {
        if let Some(token) = &self.settings.token {
            let unusable = |cause| Failure::new(FaultCode::Denied, Reach::Agent, cause);
            request.headers.insert("x-consul-token", token.header().map_err(unusable)?);
        }
        if let Some(login) = &self.settings.login {
            request.headers.insert(header::AUTHORIZATION, login.clone());
        }
        let reply = client.send(&request).await;
        let is_sound = |reply: &Reply| {
            !reply.status.is_server_error() || Failure::of(reply).reach == Reach::Rate
        };
        if !reply.as_ref().is_ok_and(is_sound) {
            self.leaders.doubt_all();
        }
        Ok(reply?)
    }

    /// Lets any server answer. None if the one that did is too far behind its leader.
    ///
    /// Consul's own `max_stale` parameter is ignored for keys.
    async fn send_stale(
        &self,
        client: &Client,
        request: Request,
    ) -> Result<Option<Reply>, Failure> {
        let max_stale = self.settings.max_stale;
        if max_stale.is_zero() {
            return self.send(client, request).await.map(Some);
        }
        let reply = self.send(client, request.param("stale", "")).await?;
        let lag = reply.number("x-consul-lastcontact").unwrap_or(0);
        let has_data = matches!(reply.status, StatusCode::OK | StatusCode::NOT_FOUND);
        Ok((!has_data || u128::from(lag) <= max_stale.as_millis()).then_some(reply))
    }
}
