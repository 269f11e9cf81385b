//! A new leader answers stale reads before it has applied its log, and so with old data.
//!
//! A later answer gives itself away by its index, but a first has nothing to fall behind. So first
//! answers from a leader are asked for again as consistent reads, which wait for the log, until
//! one of those has succeeded.

use foldhash::HashSet;
use liveconf_plugin_support::http::{Client, Reply, Request};
use parking_lot::Mutex;

use super::{Api, Failure};
use crate::query::Params;

/// The datacenters whose leader has answered a consistent read since anything last failed.
#[derive(Default)]
pub(super) struct Leaders(Mutex<HashSet<String>>);

impl Leaders {
    pub fn doubt_all(&self) {
        self.0.lock().clear();
    }
}

impl Api {
    /// As [`send_stale`](Self::send_stale), for a query that has had no answer yet.
    pub(super) async fn send_first(
        &self,
        client: &Client,
        scope: &Params,
        request: Request,
    ) -> Result<Option<Reply>, Failure> {
        let datacenter = scope.get("dc").unwrap_or_default();
        let was_proven = self.leaders.0.lock().contains(datacenter);
        let reply = self.send_stale(client, request.clone()).await?;
        let is_from_leader = |reply: &Reply| reply.number("x-consul-lastcontact") == Some(0);
        if was_proven || !reply.as_ref().is_some_and(is_from_leader) {
            return Ok(reply);
        }
        let reply = self.send(client, request.param("consistent", "")).await?;
        if is_from_leader(&reply) && !reply.status.is_server_error() {
            self.leaders.0.lock().insert(datacenter.into());
        }
        Ok(Some(reply))
    }
}
