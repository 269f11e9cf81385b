//! The dialogue about one collection on one stream. Nothing of it outlives the stream.

use std::sync::Arc;

use liveconf_wire::Status;
use tonic::Code;

use super::messages::{Request, Response, Stream};
use crate::mirror::{FeedId, Mirror};
use crate::target::Target;

/// A request for the whole set is lost if it crosses a response, but some servers never heed one.
const REFETCHES: u8 = 3;

pub struct Exchange {
    pub feed: FeedId,
    pub target: Arc<Target>,
    pub answered: bool,
    pub has_data: bool,
    /// The last response was not from a liveconf server.
    is_foreign: bool,
    /// The first request listed what is held, so the first increment is not the whole set.
    resumed: bool,
    /// The server's idea of what is held may be wrong, so its increments cannot be relied on.
    needs_whole: bool,
    refetches_left: u8,
    accepted_version: String,
}

impl Exchange {
    pub fn start(feed: FeedId, target: Arc<Target>, mirror: &Mirror, stream: &mut Stream) -> Self {
        let known_versions = mirror.known_versions(feed);
        let exchange = Self {
            feed,
            target,
            answered: false,
            has_data: false,
            is_foreign: false,
            resumed: !known_versions.is_empty(),
            needs_whole: false,
            refetches_left: 0,
            accepted_version: String::new(),
        };
        stream.send(Request { known_versions, ..exchange.request() });
        exchange
    }

    /// Applies a response, and ACKs or NACKs it.
    pub fn answer(&mut self, mut response: Response, mirror: &mut Mirror, stream: &mut Stream) {
        let is_first = !self.has_data;
        let whole = !response.incremental || (is_first && !self.resumed);
        let is_liveconf = response.report.is_some();
        let (nonce, version) = (response.nonce.clone(), std::mem::take(&mut response.version));
        // With no ACK, a server sends no more of a collection that is no longer wanted.
        let Some(receipt) = mirror.receive(self.feed, response, whole) else { return };
        (self.answered, self.is_foreign) = (true, !is_liveconf);
        self.has_data |= receipt.had_data;

        if whole {
            (self.needs_whole, self.refetches_left) = (false, 0);
        } else if is_first && !is_liveconf && receipt.unmentioned > 0 {
            // Galley's library leaves out what was deleted while the sink was away, and other
            // servers what has a known version, which a restart may have given to other content.
            (self.needs_whole, self.refetches_left) = (true, REFETCHES);
        }
        // The server takes a NACK to mean that none of the response was applied.
        self.needs_whole |= receipt.complaint.is_some() && !is_liveconf;

        if receipt.complaint.is_none() {
            self.accepted_version = version;
        }
        let error = receipt.complaint.map(|cause| status(Code::InvalidArgument, cause));
        stream.send(Request { nonce, error, ..self.request() });
        if self.refetches_left > 0 {
            self.refetches_left -= 1;
            stream.send(self.request());
        }
    }

    /// Asks for the set again. istiod pushes only the changes that it takes a proxy to need, but
    /// answers any request that has no nonce.
    pub fn refresh(&self, stream: &mut Stream) {
        if self.is_foreign {
            stream.send(self.request());
        }
    }

    fn request(&self) -> Request {
        Request {
            collection: self.target.collection.clone(),
            pattern: self.target.pattern.clone(),
            incremental: !self.needs_whole,
            accepted_version: self.accepted_version.clone(),
            ..Request::default()
        }
    }
}

/// The NACK of a collection that was not asked for.
pub fn unasked(Response { collection, nonce, .. }: Response) -> Request {
    let error = Some(status(Code::Unimplemented, format!("unsupported collection {collection}")));
    Request { collection, nonce, error, ..Request::default() }
}

fn status(code: Code, message: String) -> Status {
    Status { code: code.into(), message }
}
