//! One read of one query, blocking or not.

use std::sync::Arc;
use std::time::Duration;

use liveconf_plugin_support::blocking::block;
use liveconf_plugin_support::http::{Client, Error, Method, Reply, Request, StatusCode};
use serde_json::Value;

use super::{Api, Failure, Reach};
use crate::items;
use crate::query::{Family, Query, What};

pub struct Ask {
    pub query: Arc<Query>,
    /// The index to block on, and for how long.
    pub block: Option<(u64, Duration)>,
    pub max_size: Option<usize>,
    /// First list the tree's names, and fail if they take more bytes than this.
    pub max_names_size: Option<usize>,
    pub known: Known,
}

/// What was known when the read began, by which a doubtful answer is told.
#[derive(Default)]
pub struct Known {
    /// The index of the query's last answer.
    pub index: u64,
    /// The highest index of any answer in its family.
    pub floor: u64,
    /// Whether a connection has been lost since its last answer.
    pub interrupted: bool,
    /// Grows whenever any connection is lost.
    pub last_interruption: u64,
    /// The name of one item, if there are any to lose.
    pub sample: Option<String>,
    /// For a list that always has the servers: what it held before Consul lost its state.
    pub doubted: Option<Vec<String>>,
}

#[derive(Default)]
pub struct Answer {
    /// None from an endpoint that cannot block.
    pub index: Option<u64>,
    /// Blank if it has no items.
    pub body: String,
    /// Consul says that ACLs have hidden some of it.
    pub filtered: bool,
    /// It is empty, and was checked against what was held.
    pub confirmed: bool,
    /// Consul has lost writes that it had shown.
    pub state_lost: bool,
    /// How often its cluster is known to have been replaced by a new one.
    pub replacements: u32,
}

impl Answer {
    pub fn is_empty(&self) -> bool {
        self.body.is_empty()
    }

    pub(super) fn new(what: &What, reply: Reply) -> Result<Self, Failure> {
        let index = reply.number("x-consul-index");
        let filtered = reply.headers.get("x-consul-results-filtered-by-acls");
        let filtered = filtered.is_some_and(|value| value == "true");
        let body = match reply.status {
            StatusCode::OK => String::from_utf8(reply.body)
                .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()),
            // Without an index, it is not Consul that says so.
            StatusCode::NOT_FOUND if what.family() == Family::Keys && index.is_some() => {
                return Ok(Self { index, filtered, ..Self::default() });
            }
            _ => return Err(Failure::of(&reply)),
        };
        if body.is_empty() {
            return Err(Failure::unexpected("the reply has no body"));
        }
        let body = if items::has_none(what, &body) { String::new() } else { body };
        if body.is_empty() && index.is_none() && what.family() != Family::Other {
            return Err(Failure::unexpected("the reply is empty, and lacks Consul's index"));
        }
        Ok(Self { index, body, filtered, ..Self::default() })
    }
}

impl Api {
    /// Every request that this takes goes on the same connection, one after another.
    pub async fn read(&self, ask: Ask) -> Result<Answer, Failure> {
        let client = if ask.block.is_some() { &self.watches } else { &self.reads };
        // A watch may not return for long, and a plain read shows first that Consul is back.
        let before = if ask.block.is_some() { self.replacements(client, &ask).await? } else { 0 };
        let mut answer = self.answer(client, &ask).await?;
        if let Some(held) = &ask.known.doubted
            && Box::pin(self.is_down_to_servers(client, &ask.query, held, &answer)).await?
        {
            answer.body.clear();
        }
        let is_reread = ask.block.is_none() && ask.known.index > 0;
        let replacements = if is_reread { self.replacements(client, &ask).await? } else { before };
        Ok(Answer { replacements, ..answer })
    }

    async fn answer(&self, client: &Client, ask: &Ask) -> Result<Answer, Failure> {
        let what = &ask.query.what;
        let mut request = match what {
            What::NodeServices(node) if node.is_empty() => {
                let own = What::NodeServices(self.own_node(client).await?);
                Query::new(own, &ask.query.scope).request()
            }
            What::Datacenters { reachable } => return self.datacenters(client, *reachable).await,
            _ => ask.query.request(),
        };
        request.max_size = ask.max_size;
        if let (What::Tree(prefix), Some(limit)) = (what, ask.max_names_size) {
            let names = Query::new(What::Key(prefix.clone()), &ask.query.scope).request();
            let mut names = names.param("keys", "").param("stale", "");
            names.max_size = Some(limit);
            Answer::new(what, self.send(client, names).await?)?;
        }

        let is_first = ask.known.index == 0;
        let reply = match ask.block {
            Some((index, wait)) => {
                self.send_stale(client, block(request.clone(), index, wait)).await?
            }
            None if is_first && what.family() != Family::Other => {
                self.send_first(client, &ask.query.scope, request.clone(), Some(what)).await?
            }
            None => self.send_stale(client, request.clone()).await?,
        };
        let backend = reply.as_ref().and_then(|it| it.headers.get("x-consul-query-backend"));
        let is_streamed = backend.is_some_and(|name| name == "streaming");
        let answer = reply.map(|reply| Answer::new(what, reply)).transpose()?;
        let mut answer = match answer {
            // A stream does not say what ACLs hid. A read that does not block is never streamed.
            Some(answer) if is_streamed && answer.is_empty() && ask.known.sample.is_some() => {
                Answer::new(what, self.send(client, request.clone()).await?)?
            }
            Some(answer) if !ask.known.is_ahead_of(&answer) => answer,
            // It may be from a follower, or from a new leader that has yet to apply its log.
            Some(_) if what.family() != Family::Other => Answer::new(
                what,
                self.send(client, request.clone().param("consistent", "")).await?,
            )?,
            _ => Answer::new(what, self.send(client, request.clone()).await?)?,
        };
        if answer.is_empty()
            && is_first
            && Box::pin(self.check_first_emptiness(client, ask, &answer)).await?
        {
            answer = Answer::new(what, self.send(client, request).await?)?;
        }
        // Most answers raise no doubt, and so need not carry that future's size.
        if ask.known.is_ahead_of(&answer) || (answer.is_empty() && ask.known.sample.is_some()) {
            return Box::pin(self.settle_doubts(client, ask, answer)).await;
        }
        Ok(answer)
    }

    async fn own_node(&self, client: &Client) -> Result<String, Failure> {
        let agent: Value = self.get_json(client, "/v1/agent/self").await?;
        let name = agent["Config"]["NodeName"].as_str().filter(|name| !name.is_empty());
        name.map(String::from).ok_or_else(|| Failure::unexpected("the agent names no node"))
    }

    async fn datacenters(&self, client: &Client, reachable: bool) -> Result<Answer, Failure> {
        let all: Vec<String> = self.get_json(client, "/v1/catalog/datacenters").await?;
        let mut kept = Vec::new();
        for name in all {
            if !reachable || self.is_reachable(client, &name).await? {
                kept.push(name);
            }
        }
        // The agent's own is always there, and is out of reach only while it has no leader.
        if kept.is_empty() {
            return Err(Failure::unexpected("no datacenter answers"));
        }
        Ok(Answer { body: Value::from(kept).to_string(), ..Answer::default() })
    }

    async fn is_reachable(&self, client: &Client, datacenter: &str) -> Result<bool, Failure> {
        let request = Request::new(Method::GET, "/v1/catalog/services");
        match self.send(client, request.param("dc", datacenter).param("consistent", "")).await {
            Ok(reply) if reply.status.is_server_error() => Ok(false),
            Ok(reply) => Answer::new(&What::Services, reply).map(|_| true),
            Err(Failure { reach: Reach::Link(Error::Silent), .. }) => Ok(false),
            Err(failure) => Err(failure),
        }
    }

    async fn get_json<T: serde::de::DeserializeOwned>(
        &self,
        client: &Client,
        path: &str,
    ) -> Result<T, Failure> {
        let reply = self.send(client, Request::new(Method::GET, path)).await?;
        if reply.status != StatusCode::OK {
            return Err(Failure::of(&reply));
        }
        serde_json::from_slice(&reply.body).map_err(Failure::malformed)
    }
}

impl Known {
    pub(super) fn is_ahead_of(&self, answer: &Answer) -> bool {
        answer.index.is_some_and(|index| index < self.index)
    }
}
