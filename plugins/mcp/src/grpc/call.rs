//! One stream of length-prefixed messages in each direction.

use std::net::IpAddr;

use bytes::{Buf, BufMut, Bytes};
use h2::client::ResponseFuture;
use h2::{RecvStream, SendStream};
use http::{HeaderMap, StatusCode};
use prost::Message;
use tonic::Code;

use super::Failure;
use super::link::Connection;

/// A flag for compression, then the length.
const PREFIX: usize = 5;

pub struct Call {
    connection: Connection,
    outgoing: SendStream<Bytes>,
    /// A server may hold back its headers until it has a response, so requests do not wait for them.
    headers: ResponseFuture,
    incoming: Option<RecvStream>,
    unread: Bytes,
    limit: usize,
}

impl Call {
    pub(super) fn open(
        mut connection: Connection,
        request: http::Request<()>,
        limit: usize,
    ) -> Result<Self, Failure> {
        let opened = connection.sender.send_request(request, false);
        let (headers, outgoing) = opened.map_err(|error| broken(&connection, &error))?;
        Ok(Self { connection, outgoing, headers, incoming: None, unread: Bytes::new(), limit })
    }

    pub fn local_ip(&self) -> IpAddr {
        self.connection.local_ip
    }

    /// Never waits, since a server that is blocked in sending may have stopped reading.
    pub fn send(&mut self, message: &impl Message) {
        let size = message.encoded_len();
        let mut frame = Vec::with_capacity(PREFIX + size);
        frame.put_u8(0);
        frame.put_u32(size as u32);
        message.encode_raw(&mut frame);
        // If the stream has ended, `receive` will say why.
        let _ = self.outgoing.send_data(frame.into(), false);
    }

    /// Waits until a message has begun to arrive. If the future is dropped, nothing is lost.
    pub async fn readable(&mut self) -> Result<(), Failure> {
        while self.unread.is_empty() {
            self.unread = self.chunk().await?;
        }
        Ok(())
    }

    pub async fn receive<M: Message + Default>(&mut self) -> Result<M, Failure> {
        let mut prefix = self.read(PREFIX).await?;
        let (compressed, size) = (prefix.get_u8() != 0, prefix.get_u32() as usize);
        if compressed {
            return Err(Failure::Unreadable("a response is compressed, unasked".into()));
        }
        if size > self.limit {
            return Err(Failure::Unreadable(format!(
                "a response has {size} bytes, and the limit is {}; raise max-message-size",
                self.limit
            )));
        }
        M::decode(self.read(size).await?)
            .map_err(|error| Failure::Unreadable(format!("a response is malformed: {error}")))
    }

    /// Each message gets a buffer of its own size, which its resources then share.
    async fn read(&mut self, size: usize) -> Result<Bytes, Failure> {
        let mut buffer = Vec::with_capacity(size);
        while buffer.len() < size {
            self.readable().await?;
            buffer.put((&mut self.unread).take(size - buffer.len()));
        }
        Ok(buffer.into())
    }

    async fn chunk(&mut self) -> Result<Bytes, Failure> {
        let connection = &self.connection;
        let broken = |error| broken(connection, &error);
        let incoming = match &mut self.incoming {
            Some(incoming) => incoming,
            None => {
                let response = (&mut self.headers).await.map_err(broken)?;
                if let Some(failure) = status(connection, response.headers()) {
                    return Err(failure);
                }
                if response.status() != StatusCode::OK {
                    return Err(http_failure(response.status()));
                }
                self.incoming.insert(response.into_body())
            }
        };
        if let Some(chunk) = incoming.data().await {
            let chunk = chunk.map_err(broken)?;
            incoming.flow_control().release_capacity(chunk.len()).map_err(broken)?;
            return Ok(chunk);
        }
        let trailers = incoming.trailers().await.map_err(broken)?;
        let failure = trailers.and_then(|trailers| status(connection, &trailers));
        Err(failure.unwrap_or(Failure::Status(Code::Ok, String::new())))
    }
}

fn broken(connection: &Connection, error: &h2::Error) -> Failure {
    connection.end.get().cloned().unwrap_or_else(|| Failure::of_connection(error))
}

fn status(connection: &Connection, headers: &HeaderMap) -> Option<Failure> {
    let status = tonic::Status::from_header_map(headers)?;
    let failure = Failure::Status(status.code(), status.message().into());
    if matches!(status.code(), Code::Unauthenticated | Code::PermissionDenied) {
        // Only a new connection can present a newer certificate.
        let _ = connection.end.set(Failure::Network("the connection was lost".into()));
    }
    Some(failure)
}

fn http_failure(status: StatusCode) -> Failure {
    let code = match status {
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => Code::Unauthenticated,
        StatusCode::NOT_FOUND => Code::Unimplemented,
        _ => Code::Unavailable,
    };
    Failure::Status(code, format!("HTTP {status}"))
}
