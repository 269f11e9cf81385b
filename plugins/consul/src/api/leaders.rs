//! A server answers stale reads before it has applied its log, and so with old data or none.
//!
//! A later answer gives itself away by its index, but a first has nothing to fall behind. So some
//! first answers are asked for again as consistent reads, which wait for the log: those that are
//! empty, and a leader's until one such read has succeeded.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use foldhash::HashSet;
use liveconf_plugin_support::http::{Client, Reply, Request, StatusCode};
use parking_lot::Mutex;

use super::{Api, Failure};
use crate::items;
use crate::query::{Params, What};

#[derive(Default)]
pub(super) struct Leaders {
    /// The datacenters whose leader has answered a consistent read since anything last failed.
    proven: Mutex<HashSet<String>>,
    /// Whether the last first answer was empty. Those come in runs, so the next is asked only once.
    expects_empty: AtomicBool,
}

impl Leaders {
    pub fn doubt_all(&self) {
        self.proven.lock().clear();
        self.expects_empty.store(false, Relaxed);
    }
}

impl Api {
    /// As [`send_stale`](Self::send_stale), for what has had no answer yet. A transaction has no
    /// `what`: it is never empty, but fails.
    pub(super) async fn send_first(
        &self,
        client: &Client,
        scope: &Params,
        request: Request,
        what: Option<&What>,
    ) -> Result<Option<Reply>, Failure> {
        let Leaders { proven, expects_empty } = &self.leaders;
        let datacenter = scope.get("dc").unwrap_or_default();
        // A server that has lost its leader is all that there is, and `max-stale` allows it.
        let is_wanting = |reply: &Reply| {
            reply.headers.get("x-consul-knownleader").is_some_and(|it| it == "true")
                && what.is_some_and(|what| is_empty(what, reply))
        };
        if what.is_none() || !expects_empty.load(Relaxed) {
            let was_proven = proven.lock().contains(datacenter);
            match self.send_stale(client, request.clone()).await? {
                Some(reply) if is_wanting(&reply) => expects_empty.store(true, Relaxed),
                Some(reply) if is_from_leader(&reply) && !was_proven => {}
                reply => return Ok(reply),
            }
        }
        let reply = self.send(client, request.param("consistent", "")).await?;
        if is_from_leader(&reply) {
            proven.lock().insert(datacenter.into());
            expects_empty.store(is_wanting(&reply), Relaxed);
        }
        Ok(Some(reply))
    }
}

/// A follower that has only just heard from its leader looks the same.
fn is_from_leader(reply: &Reply) -> bool {
    matches!(reply.status, StatusCode::OK | StatusCode::NOT_FOUND)
        && reply.number("x-consul-lastcontact") == Some(0)
}

fn is_empty(what: &What, reply: &Reply) -> bool {
    reply.status == StatusCode::NOT_FOUND
        || str::from_utf8(&reply.body).is_ok_and(|body| items::has_none(what, body))
}
