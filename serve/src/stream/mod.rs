//! One gRPC stream of either protocol.
//!
//! Responses are framed here and not by tonic, which would copy each into a buffer of the client's
//! own and keep that buffer for as long as the stream lasts.

mod messages;
mod session;
mod subscription;

use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};
use http::HeaderMap;
use http::header::{CONTENT_TYPE, HeaderValue};
use http_body_util::StreamBody;
use hyper::body::{Frame, Incoming};
use itertools::Itertools;
use liveconf_wire::kinds::Table;
use liveconf_wire::mcp::RequestResources;
use liveconf_wire::xds::DiscoveryRequest;
use liveconf_wire::{MAX_REQUEST_SIZE, Protocol};
use messages::Request;
use session::Session;
use tonic::body::Body;
use tonic::codec::BufferSettings;
use tonic::{Status, Streaming};
use tonic_prost::ProstDecoder;

use crate::activity::Counters;
use crate::logger::Logger;
use crate::publisher::Desk;

/// Neighbouring parts are joined up to this size, as copying them costs less than a frame each.
const SMALL_FRAME_SIZE: usize = 4 << 10;

/// Enough for an ACK.
const REQUEST_BUFFER_SIZE: usize = 512;

/// What all streams have in common.
pub struct Shared {
    pub desk: Desk,
    pub table: Table,
    pub logger: Logger,
    pub counters: Arc<Counters>,
}

/// The stream lives in the response's body, and ends when the connection drops that.
pub fn open(
    shared: Arc<Shared>,
    protocol: Protocol,
    client: SocketAddr,
    body: Incoming,
) -> http::Response<Body> {
    let requests = match protocol {
        Protocol::Mcp => decode::<RequestResources>(body),
        Protocol::Xds => decode::<DiscoveryRequest>(body),
    };
    let session = Session::new(shared, protocol, client, requests);
    let frames = stream::unfold(Some(session), |session| async {
        let mut session = session?;
        let parts = session.next().await.map(|response| response.into_parts(session.protocol));
        if let Ok(parts) = &parts {
            session.shared.counters.note_response(parts.iter().map(Bytes::len).sum());
        }
        Some(match parts.and_then(data_frames) {
            Ok(frames) => (stream::iter(frames).left_stream(), Some(session)),
            Err(status) => (stream::iter([trailers(&status)]).right_stream(), None),
        })
    });
    let body = StreamBody::new(frames.flatten().map(Ok::<_, Infallible>));
    let mut response = http::Response::new(Body::new(body));
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/grpc"));
    response
}

fn decode<M>(body: Incoming) -> BoxStream<'static, Result<Request, Status>>
where
    M: prost::Message + Default + Into<Request> + 'static,
{
    let buffer = BufferSettings::new(REQUEST_BUFFER_SIZE, REQUEST_BUFFER_SIZE);
    let decoder = ProstDecoder::<M>::new(buffer);
    Streaming::new_request(decoder, body, None, Some(MAX_REQUEST_SIZE)).map_ok(Into::into).boxed()
}

/// A message's parts behind gRPC's prefix: a byte that says "not compressed", and the length.
fn data_frames(parts: Vec<Bytes>) -> Result<impl Iterator<Item = Frame<Bytes>>, Status> {
    let length = u32::try_from(parts.iter().map(Bytes::len).sum::<usize>())
        .map_err(|_| Status::resource_exhausted("the collection is over gRPC's limit of 4 GiB"))?;
    let prefix = Bytes::from([&[0][..], &length.to_be_bytes()].concat());
    let frames = [prefix].into_iter().chain(parts).peekable().batching(|parts| {
        let first = parts.next()?;
        let mut size = first.len();
        let fits = |part: &Bytes| {
            size += part.len();
            size <= SMALL_FRAME_SIZE
        };
        let run = [first].into_iter().chain(parts.peeking_take_while(fits));
        Some(run.exactly_one().unwrap_or_else(|run| run.collect_vec().concat().into()))
    });
    Ok(frames.map(Frame::data))
}

fn trailers(status: &Status) -> Frame<Bytes> {
    let mut headers = HeaderMap::new();
    // It fails only on metadata or details, and these statuses have none.
    let _ = status.add_header(&mut headers);
    Frame::trailers(headers)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_parts_are_joined_and_pages_are_not_copied() {
        let page = Bytes::from(vec![7; 0x2000]);
        let parts = vec!["a".into(), "b".into(), page.clone(), "c".into()];
        let frames = data_frames(parts).unwrap().map(|frame| frame.into_data().unwrap());
        let frames = frames.collect_vec();
        assert_eq!(frames, [b"\0\0\0\x20\x03ab", &page[..], b"c"]);
        assert_eq!(frames[1].as_ptr(), page.as_ptr());
    }
}
