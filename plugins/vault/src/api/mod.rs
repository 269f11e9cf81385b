//! One exchange with Vault: headers, pacing, a standby's redirect, and what the reply means.

mod answer;
mod failure;
mod rate;
mod redirect;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

pub use answer::Answer;
pub use failure::{Failure, Reason};
use liveconf_core::backend::Host;
use liveconf_plugin_support::http::{
    self, Client, Endpoint, HeaderValue, Method, Reply, Request, StatusCode, header,
};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::Semaphore;
use tokio::time::timeout;

use self::rate::Rate;
use crate::Context;
use crate::clock::Moment;
use crate::query::Verb;
use crate::schedule;
use crate::settings::Settings;

const INDEX: &str = "x-vault-index";

/// A request, before it has a token.
#[derive(Default)]
pub struct Call<'a> {
    /// What follows `/v1/`.
    pub path: &'a str,
    pub arguments: &'a [(String, String)],
    /// Makes it a write.
    pub body: Option<Value>,
    pub list: bool,
    pub wrap_ttl: Option<&'a HeaderValue>,
}

impl<'a> Call<'a> {
    pub fn get(path: &'a str) -> Self {
        Self { path, ..Self::default() }
    }

    pub fn put(path: &'a str, body: Value) -> Self {
        Self { path, body: Some(body), ..Self::default() }
    }

    /// A read or a listing.
    pub fn look(verb: Verb, path: &'a str) -> Self {
        Self { path, list: verb == Verb::List, ..Self::default() }
    }

    /// The values that a fault must not show.
    fn secrets(&self) -> Vec<&str> {
        let mut found: Vec<_> = self.arguments.iter().map(|(_, value)| &**value).collect();
        let mut open = Vec::from_iter(&self.body);
        while let Some(value) = open.pop() {
            found.extend(value.as_str());
            open.extend(value.as_object().into_iter().flat_map(|members| members.values()));
        }
        found
    }
}

pub struct Api {
    client: Client,
    /// The node that a standby last pointed to.
    active: Mutex<Option<(Endpoint, Arc<Client>)>>,
    /// Where our last write stands, so that a node that is behind says so.
    index: Mutex<Option<HeaderValue>>,
    rate: Option<Rate>,
    /// Bounds the fetches under way, so that those that wait hold no buffers, and so that a
    /// renewal never queues behind more than a few.
    pub turns: Semaphore,
    in_flight: AtomicUsize,
}

struct InFlight<'a>(&'a AtomicUsize);

impl Drop for InFlight<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}

impl Api {
    pub fn new(host: Host, settings: &Settings) -> Result<Self, String> {
        Ok(Self {
            client: connect(host, settings, settings.endpoint.clone())?,
            active: Mutex::default(),
            index: Mutex::default(),
            rate: settings.rate_limit.map(Rate::new),
            turns: Semaphore::new(2 * settings.max_connections),
            in_flight: AtomicUsize::new(0),
        })
    }

    fn forget_connections(&self) {
        self.client.forget_connections();
        *self.active.lock() = None;
    }

    pub fn is_busy(&self) -> bool {
        self.in_flight.load(Relaxed) > 0
    }
}

fn connect(host: Host, settings: &Settings, to: Endpoint) -> Result<Client, String> {
    Client::new(host, to, settings.http.clone(), settings.max_connections)
}

impl Context {
    /// Makes a call with the given token.
    pub async fn send(
        &self,
        call: &Call<'_>,
        token: Option<&HeaderValue>,
    ) -> Result<Answer, Failure> {
        self.api.in_flight.fetch_add(1, Relaxed);
        let _in_flight = InFlight(&self.api.in_flight);
        let request = self.request(call, token);
        let mut backoff = self.settings.http.backoff();
        loop {
            if let Some(rate) = &self.api.rate {
                rate.turn().await;
            }
            let (asked, outcome) = (Moment::now(), self.follow(&request).await);
            let may_retry = (backoff.failures() as usize) < self.settings.max_retries;
            match outcome {
                // A node that is behind has done nothing, so even a write can go again.
                Ok(reply) if reply.status == StatusCode::PRECONDITION_FAILED && may_retry => {
                    backoff.pause(None).await
                }
                // An idle connection may close just as it is used.
                Err(http::Error::Cut(_)) if call.body.is_none() && may_retry => {
                    _ = backoff.next(None)
                }
                Ok(reply) => return self.judge(call, token, reply, asked),
                Err(error) => {
                    let reason = match error {
                        http::Error::TooLarge(_) => Reason::Garbled,
                        http::Error::Unsendable(_) => Reason::Refused,
                        _ => Reason::Down,
                    };
                    return Err(Failure::new(
                        reason,
                        format!("{}: {error}", self.settings.endpoint),
                    ));
                }
            }
        }
    }

    /// Gives up on an exchange that hangs, while there is time before `end` for another.
    pub async fn in_time<T>(
        &self,
        end: Option<Moment>,
        exchange: impl Future<Output = Result<T, Failure>>,
    ) -> Result<T, Failure> {
        let Some(left) = end.map(Moment::left).filter(|left| !left.is_zero()) else {
            return exchange.await;
        };
        timeout(schedule::patience(left), exchange).await.unwrap_or_else(|_| {
            // Whatever hung one connection has probably hung the rest.
            self.api.forget_connections();
            Err(Failure::new(Reason::Down, "Vault did not answer in time"))
        })
    }

    fn request(&self, call: &Call, token: Option<&HeaderValue>) -> Request {
        let method = if call.body.is_some() { Method::PUT } else { Method::GET };
        let mut request = Request::new(method, &format!("/v1/{}", call.path));
        for (name, value) in call.arguments {
            request = request.param(name, value);
        }
        if call.list {
            request = request.param("list", "true");
        }
        request.headers = self.settings.headers.clone();
        let index = self.api.index.lock();
        for (name, value) in
            [("x-vault-token", token), ("x-vault-wrap-ttl", call.wrap_ttl), (INDEX, index.as_ref())]
        {
            if let Some(value) = value {
                request.headers.insert(name, value.clone());
            }
        }
        if let Some(body) = &call.body {
            request
                .headers
                .insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
            (request.body, request.only_once) = (body.to_string().into(), true);
        }
        request
    }

    fn judge(
        &self,
        call: &Call,
        token: Option<&HeaderValue>,
        reply: Reply,
        asked: Moment,
    ) -> Result<Answer, Failure> {
        if reply.status == StatusCode::PRECONDITION_FAILED {
            // After a restore, no node may ever reach it.
            *self.api.index.lock() = None;
        } else if let Some(index) = reply.headers.get(INDEX) {
            *self.api.index.lock() = Some(index.clone());
        }
        if !reply.status.is_success() {
            let mut secrets = call.secrets();
            secrets.extend(token.and_then(|token| token.to_str().ok()));
            let failure = Failure::of(&reply, &secrets);
            // After a failover, only a new connection reaches the node that the address now means.
            if failure.reason == Reason::Down && reply.status != StatusCode::TOO_MANY_REQUESTS {
                self.api.forget_connections();
            }
            return Err(failure);
        }
        match reply.body.trim_ascii() {
            _ if reply.status == StatusCode::NO_CONTENT => Answer::new(b"{}".into(), asked),
            // Vault has a 204 for this, so it is a gateway's.
            b"" | b"{}" => Err(Failure::new(Reason::Down, "the reply is empty")),
            _ => Answer::new(reply.body, asked),
        }
    }
}
