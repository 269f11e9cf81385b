//! A bare gRPC call, for scripting a client message by message.
//!
//! It keeps no buffer between messages, so one process can hold a thousand calls to a large source.

use std::net::SocketAddr;
use std::time::Duration;

use bytes::{Buf, BufMut, Bytes};
use http_body_util::BodyExt;
use http_body_util::channel::{Channel, Sender};
use hyper::body::Incoming;
use hyper::client::conn::http2;
use hyper::{HeaderMap, Request, Response};
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use prost::Message;
use tokio::net::TcpStream;
use tokio::task::JoinHandle;

const QUEUED_REQUESTS: usize = 1024;

/// A two-way stream on a connection of its own.
pub struct Call {
    requests: Sender<Bytes>,
    /// A unary method sends not even its headers before it has the request.
    headers: Option<JoinHandle<hyper::Result<Response<Incoming>>>>,
    body: Option<Incoming>,
    /// What has arrived and is not yet part of a message.
    unread: Bytes,
    status: Option<i32>,
}

impl Call {
    /// Calls the method with this path. With an interval, it pings that often.
    pub async fn open(server: SocketAddr, method: &str, ping_interval: Option<Duration>) -> Self {
        let socket = TcpStream::connect(server).await.expect("cannot connect");
        socket.set_nodelay(true).expect("cannot set TCP_NODELAY");
        let mut builder = http2::Builder::new(TokioExecutor::new());
        builder.timer(TokioTimer::new()).keep_alive_interval(ping_interval);
        let handshake = builder.handshake(TokioIo::new(socket)).await;
        let (mut client, connection) = handshake.expect("no HTTP/2");
        tokio::spawn(connection);

        let (requests, body) = Channel::<Bytes>::new(QUEUED_REQUESTS);
        let request = Request::post(format!("http://{server}{method}"));
        let request = request.header("content-type", "application/grpc").header("te", "trailers");
        let response = client.send_request(request.body(body).expect("a bad method"));
        let headers = Some(tokio::spawn(response));
        Self { requests, headers, body: None, unread: Bytes::new(), status: None }
    }

    /// Sends a message. If the stream is over, [`receive`](Self::receive) tells why.
    pub async fn send(&mut self, message: &impl Message) {
        self.send_bytes(&message.encode_to_vec()).await;
    }

    /// Sends a message that is encoded already, well or not.
    pub async fn send_bytes(&mut self, message: &[u8]) {
        let length = u32::try_from(message.len()).expect("the message is too long");
        let framed = [&[0][..], &length.to_be_bytes(), message].concat();
        let _ = self.requests.send_data(framed.into()).await;
    }

    /// Says that nothing more will be sent.
    pub fn finish(&mut self) {
        self.requests = Channel::new(1).0;
    }

    /// The next message, or the gRPC status code that ended the stream.
    pub async fn receive<M: Message + Default>(&mut self) -> Result<M, i32> {
        if let Some(headers) = &mut self.headers {
            let (head, body) =
                headers.await.expect("it panicked").expect("no response").into_parts();
            (self.headers, self.body, self.status) = (None, Some(body), status_in(&head.headers));
        }
        let length = self.read(5).await?.slice(1..).get_u32();
        Ok(M::decode(self.read(length as usize).await?).expect("the response does not decode"))
    }

    async fn read(&mut self, length: usize) -> Result<Bytes, i32> {
        let mut taken = Vec::with_capacity(length);
        loop {
            let wanted = length - taken.len();
            taken.put((&mut self.unread).take(wanted));
            if taken.len() == length {
                return Ok(taken.into());
            }
            self.status.map_or(Ok(()), Err)?;
            let body = self.body.as_mut().expect("the headers came first");
            let frame = body.frame().await.expect("the stream ended with no status");
            match frame.expect("the stream broke").into_data() {
                Ok(data) => self.unread = data,
                Err(frame) => self.status = frame.trailers_ref().and_then(status_in),
            }
        }
    }
}

fn status_in(headers: &HeaderMap) -> Option<i32> {
    headers.get("grpc-status")?.to_str().ok()?.parse().ok()
}
