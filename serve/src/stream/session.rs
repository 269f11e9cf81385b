//! The exchange with one client, which is the same in both protocols.

use std::collections::BTreeMap;
use std::fmt;
use std::net::SocketAddr;
use std::sync::Arc;

use futures_util::StreamExt;
use futures_util::stream::BoxStream;
use liveconf_wire::Protocol;
use tokio_stream::StreamMap;
use tokio_stream::wrappers::WatchStream;
use tonic::Status;

use super::Shared;
use super::messages::{Request, Response};
use super::subscription::{Subscription, claimed_size};
use crate::collection::{Edition, Feed};
use crate::logger::clipped;
use crate::publisher::Desk;
use crate::topic::Topic;

/// Galley has 62 collections in all.
const MAX_SUBSCRIPTIONS: usize = 512;
const MAX_NAME_SIZE: usize = 512;
/// Initial versions wait for their collection to have data. Past this, the whole set is sent.
const MAX_CLAIMED_SIZE: usize = 2 * liveconf_wire::MAX_REQUEST_SIZE;
const MAX_LOGGED_CAUSE: usize = 2 << 10;

pub struct Session {
    pub protocol: Protocol,
    pub shared: Arc<Shared>,
    client: Client,
    requests: BoxStream<'static, Result<Request, Status>>,
    subscriptions: BTreeMap<Arc<str>, Subscription>,
    feeds: StreamMap<Arc<str>, WatchStream<Option<Arc<Edition>>>>,
    /// Subscriptions from before the sync. Only then is it known which kind a name means.
    early: BTreeMap<Arc<str>, Topic>,
    /// Set once the client has said that it will send no more.
    is_half_closed: bool,
    responses: u64,
}

struct Client {
    address: SocketAddr,
    id: String,
    is_liveconf: bool,
}

impl Session {
    pub fn new(
        shared: Arc<Shared>,
        protocol: Protocol,
        address: SocketAddr,
        requests: BoxStream<'static, Result<Request, Status>>,
    ) -> Self {
        Self {
            protocol,
            shared,
            client: Client { address, id: String::new(), is_liveconf: false },
            requests,
            subscriptions: BTreeMap::new(),
            feeds: StreamMap::new(),
            early: BTreeMap::new(),
            is_half_closed: false,
            responses: 0,
        }
    }

    /// The next response, or the status that ends the stream.
    ///
    /// It is called only when the last one is on its way, so nothing piles up for a slow client.
    pub async fn next(&mut self) -> Result<Response, Status> {
        loop {
            let nonce = self.responses + 1;
            let mut all = self.subscriptions.iter_mut();
            if let Some(response) = all.find_map(|(name, one)| one.respond(name, nonce)) {
                self.responses = nonce;
                return Ok(response);
            }
            if self.is_half_closed && self.early.is_empty() {
                return Err(Status::ok(""));
            }
            tokio::select! {
                // Editions first, so that an ACK is followed by the newest.
                biased;
                Some((name, edition)) = self.feeds.next() => {
                    self.subscriptions.entry(name).and_modify(|one| one.offer(edition));
                }
                true = self.shared.desk.wait_for_sync(), if !self.early.is_empty() => {
                    for (name, topic) in std::mem::take(&mut self.early) {
                        let feed = feed_after_sync(&self.shared.desk, topic).await?;
                        self.follow(name, feed);
                    }
                }
                request = self.requests.next(), if !self.is_half_closed => match request {
                    Some(request) => self.take(request?).await?,
                    None => self.is_half_closed = true,
                },
                () = self.shared.desk.wait_for_end() => return Err(stopping()),
            }
        }
    }

    async fn take(&mut self, mut request: Request) -> Result<(), Status> {
        // istiod sends its node with only some requests.
        if let Some(node) = request.node.take().filter(|_| self.client.id.is_empty()) {
            self.client.id = clipped(&node.id, MAX_NAME_SIZE).into();
            self.client.is_liveconf |= node.is_liveconf;
        }
        if let Some(error) = &request.error {
            self.log_nack(&request.name, error);
        }
        let Some(subscription) = self.subscriptions.get_mut(request.name.as_str()) else {
            // Mixer NACKs collections that it does not want.
            if request.error.is_some() && self.protocol == Protocol::Mcp {
                return Ok(());
            }
            // The first request subscribes whatever its nonce: istiod's is the time of day.
            return self.subscribe(request).await;
        };
        let is_answer = match (subscription.outstanding_nonce(), request.nonce.as_str()) {
            // As with Galley, an empty nonce does for an ACK if one is awaited.
            (Some(_), "") if !self.client.is_liveconf => true,
            (_, "") => return self.subscribe(request).await,
            (outstanding, nonce) => outstanding == Some(nonce),
        };
        if is_answer && self.client.is_liveconf {
            // Even when it NACKs, it has kept all that was good.
            subscription.settle(false);
        } else if is_answer {
            subscription.incremental = request.incremental && self.protocol == Protocol::Mcp;
            subscription.settle(request.error.is_some());
        }
        Ok(())
    }

    async fn subscribe(&mut self, mut request: Request) -> Result<(), Status> {
        if request.name.len().max(request.pattern.len()) > MAX_NAME_SIZE {
            return Err(self.refuse(format!("a type's name is over {MAX_NAME_SIZE} bytes")));
        }
        self.subscriptions.remove(request.name.as_str());
        if self.subscriptions.len() == MAX_SUBSCRIPTIONS {
            return Err(self.refuse(format!("a stream may have {MAX_SUBSCRIPTIONS} types")));
        }
        let claimed: usize = self.subscriptions.values().map(Subscription::claimed_size).sum();
        if claimed + claimed_size(&request.initial_versions) > MAX_CLAIMED_SIZE {
            request.initial_versions.clear();
        }

        let topic = self.topic(&request);
        let name = Arc::<str>::from(request.name);
        // Only a liveconf client can be told why there is no data yet.
        let feed = match self.shared.desk.loading_feed().filter(|_| self.client.is_liveconf) {
            Some(loading) => {
                self.early.insert(name.clone(), topic);
                loading
            }
            None => {
                self.early.remove(&name);
                feed_after_sync(&self.shared.desk, topic).await?
            }
        };
        let has_increments = self.client.is_liveconf || self.protocol == Protocol::Mcp;
        let incremental = request.incremental && has_increments;
        let subscription = Subscription::new(incremental, request.initial_versions);
        self.shared.logger.info(format_args!("{} subscribed to {name}", self.client));
        self.subscriptions.insert(name.clone(), subscription);
        self.follow(name, feed);
        Ok(())
    }

    fn follow(&mut self, name: Arc<str>, mut feed: Feed) {
        let edition = feed.borrow_and_update().clone();
        self.subscriptions.entry(name.clone()).and_modify(|one| one.offer(edition));
        self.feeds.insert(name, WatchStream::from_changes(feed));
    }

    fn topic(&self, Request { name, pattern, .. }: &Request) -> Topic {
        let Shared { table, logger, .. } = &*self.shared;
        if self.client.is_liveconf {
            return Topic::of_documents(table, self.protocol, name, pattern);
        }
        // Galley ends the stream instead, which keeps Mixer from ever syncing.
        Topic::of_messages(table, self.protocol, name).unwrap_or_else(|| {
            logger.warn(format_args!("{} asks for {name}, which is unknown", self.client));
            Topic::of_nothing(self.protocol)
        })
    }

    fn log_nack(&self, name: &str, error: &liveconf_wire::Status) {
        let cause = if self.subscriptions.get(name).is_some_and(Subscription::is_sensitive) {
            "the cause is withheld because the resources are sensitive"
        } else {
            clipped(&error.message, MAX_LOGGED_CAUSE)
        };
        let (name, code) = (clipped(name, MAX_NAME_SIZE), tonic::Code::from(error.code));
        self.shared
            .logger
            .warn(format_args!("NACK of {name} by {}: {code:?}: {cause}", self.client));
    }

    fn refuse(&self, cause: String) -> Status {
        self.shared.logger.warn(format_args!("ending the stream of {}: {cause}", self.client));
        Status::resource_exhausted(cause)
    }
}

async fn feed_after_sync(desk: &Desk, topic: Topic) -> Result<Feed, Status> {
    if !desk.wait_for_sync().await {
        return Err(stopping());
    }
    desk.feed(topic).await.ok_or_else(stopping)
}

fn stopping() -> Status {
    Status::unavailable("the server is stopping")
}

impl fmt::Display for Client {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.id.as_str() {
            "" => write!(f, "{}", self.address),
            id => write!(f, "{id} at {}", self.address),
        }
    }
}
