//! A stream that carries some feeds, and is reopened for as long as any of them is wanted.
//!
//! Neither protocol can fail one collection without ending its stream. So a collection that may be
//! the cause moves to a lane of its own, where it is tried again without disturbing the rest.

mod exchange;
mod messages;

use std::sync::Arc;
use std::time::Duration;

use liveconf_core::{Fault, FaultCode};
use liveconf_plugin_support::Backoff;
use liveconf_wire::Protocol;
use tokio::sync::mpsc;
use tokio::time::Instant;
use tonic::Code;

use self::exchange::Exchange;
pub use self::messages::Response;
use self::messages::Stream;
use crate::Client;
use crate::grpc::Failure;
use crate::mirror::FeedId;
use crate::target::Target;

/// Galley reads 100 requests on a stream at once and then one a second. A feed's first load takes
/// up to three.
pub const MAX_FEEDS: usize = 32;

/// A stream that lasted this long was a success, and not a server that fails after each answer.
const SETTLED: Duration = Duration::from_secs(2);

/// The feeds of a new lane.
pub struct Route {
    pub feeds: Vec<(FeedId, Arc<Target>)>,
    /// Each feed holds a sender, so this closes with the last of them.
    pub wanted: mpsc::Receiver<()>,
    /// Its feed has only just failed.
    pub pause_first: bool,
}

pub struct Lane {
    client: Arc<Client>,
    feeds: Vec<(FeedId, Arc<Target>)>,
    /// Those of the current or last stream.
    exchanges: Vec<Exchange>,
    after_outage: Backoff,
    after_refusal: Backoff,
    /// Streams in a row that the server ended with a feed unanswered, not saying which is to blame.
    strikes: u8,
}

impl Lane {
    pub async fn run(client: Arc<Client>, Route { feeds, mut wanted, pause_first }: Route) {
        let mut lane = Self {
            client,
            feeds,
            exchanges: Vec::new(),
            after_outage: Backoff::new(Duration::from_millis(100), Duration::from_secs(8)),
            after_refusal: Backoff::new(Duration::from_secs(1), Duration::from_mins(1)),
            strikes: 0,
        };
        tokio::select! {
            biased;
            _ = wanted.recv() => {}
            () = lane.keep_open(pause_first) => {}
        }
    }

    async fn keep_open(&mut self, pause_first: bool) {
        if pause_first {
            self.after_refusal.pause(None).await;
        }
        while !self.feeds.is_empty() {
            let opened = Instant::now();
            let Err(failure) = self.converse().await else { return };
            if opened.elapsed() >= SETTLED && self.exchanges.iter().any(|one| one.answered) {
                self.after_outage.reset();
                self.after_refusal.reset();
            }
            self.recover(&failure).await;
        }
    }

    /// Runs one stream. It ends well only if the host reads once, and has its first load.
    async fn converse(&mut self) -> Result<(), Failure> {
        self.exchanges.clear();
        let Client { settings, link, mirror } = &*self.client;
        let as_router = !self.feeds.iter().any(|(_, target)| target.needs_sidecar());
        let mut stream = Stream::new(link.call().await?, settings, as_router);
        self.feeds.retain(|(feed, _)| mirror.lock().has(*feed));
        for (feed, target) in &self.feeds {
            self.exchanges.push(Exchange::start(
                *feed,
                target.clone(),
                &mirror.lock(),
                &mut stream,
            ));
        }
        while !(settings.once && self.exchanges.iter().all(|one| one.has_data)) {
            while settings.protocol == Protocol::Xds && stream.stays_quiet(settings.refresh).await?
            {
                self.exchanges.iter().for_each(|one| one.refresh(&mut stream));
            }
            let response = stream.receive().await?;
            let mut exchanges = self.exchanges.iter_mut();
            match exchanges.find(|one| one.target.collection == response.collection) {
                Some(exchange) => exchange.answer(response, &mut mirror.lock(), &mut stream),
                None => stream.send(exchange::unasked(response)),
            }
        }
        Ok(())
    }

    async fn recover(&mut self, failure: &Failure) {
        let unanswered = self.exchanges.iter().any(|one| !one.answered);
        let suspicious = failure.may_be_one_collection();
        self.strikes = if suspicious && unanswered { self.strikes.saturating_add(1) } else { 0 };
        let named = self.feeds.iter().position(|(_, target)| failure.names(&target.collection));
        let unreadable = matches!(failure, Failure::Unreadable(_));

        if let ([(feed, target)], true) = (&self.feeds[..], suspicious) {
            self.blame(*feed, target, failure);
            self.after_refusal.pause(None).await;
        } else if let Some(index) = named.filter(|_| suspicious) {
            let (feed, target) = self.feeds.remove(index);
            self.blame(feed, &target, failure);
            self.client.mirror.lock().reroute(feed, true);
            self.strikes = 0;
        } else if unreadable || self.strikes >= 2 {
            self.fail_all(failure);
            for (feed, _) in self.feeds.drain(..) {
                self.client.mirror.lock().reroute(feed, false);
            }
        } else {
            self.fail_all(failure);
            self.after_outage.pause(None).await;
        }
    }

    fn fail_all(&self, failure: &Failure) {
        let fault = Fault::new(failure.fault_code(), &self.client.settings.address, failure);
        self.client.mirror.lock().fail(self.feeds.iter().map(|(feed, _)| *feed), &fault);
    }

    fn blame(&self, feed: FeedId, target: &Target, failure: &Failure) {
        let mut mirror = self.client.mirror.lock();
        if let Failure::Status(Code::ResourceExhausted | Code::OutOfRange, _) = failure {
            mirror.forgo_resumption(feed);
        }
        if failure.is_refusal_of(&target.collection) {
            let cause = "the server has no such collection";
            mirror.refuse(feed, Fault::new(FaultCode::Absent, &target.collection, cause));
        } else {
            mirror.fail([feed], &Fault::new(failure.fault_code(), &target.collection, failure));
        }
    }
}
