//! A gRPC server whose every move is the test's.

use std::marker::PhantomData;
use std::net::SocketAddr;
use std::sync::{Arc, mpsc};

use bytes::{Buf, BufMut, Bytes, BytesMut};
use h2::server::SendResponse;
use h2::{Reason, RecvStream, SendStream};
use http::HeaderMap;
use liveconf_testkit::PATIENCE;
use liveconf_wire::Protocol;
use liveconf_wire::mcp::RequestResources;
use liveconf_wire::tls::Rotating;
use liveconf_wire::xds::DiscoveryRequest;
use prost::Message;
use rustls::ServerConfig;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;
use tokio::sync::{Notify, oneshot};
use tokio_rustls::TlsAcceptor;

pub type McpStream = Stream<RequestResources>;

pub struct Source {
    pub address: SocketAddr,
    streams: mpsc::Receiver<Stream<()>>,
    _stop: oneshot::Sender<()>,
}

/// One call, whose requests are of type `R`.
pub struct Stream<R> {
    pub head: http::request::Parts,
    requests: mpsc::Receiver<Bytes>,
    respond: SendResponse<Bytes>,
    body: Option<SendStream<Bytes>>,
    go_away: Arc<Notify>,
    request_type: PhantomData<R>,
}

impl Source {
    pub fn start() -> Self {
        Self::start_with(None)
    }

    pub fn start_with(tls: Option<Rotating<ServerConfig>>) -> Self {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let address = listener.local_addr().unwrap();
        let ((opened, streams), (_stop, stopped)) = (mpsc::channel(), oneshot::channel());
        runtime.spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                socket.set_nodelay(true).unwrap();
                let acceptor = tls.as_ref().map(|tls| tls.current().unwrap().config);
                let opened = opened.clone();
                tokio::spawn(async move {
                    let Some(config) = acceptor else { return serve(socket, opened).await };
                    serve(TlsAcceptor::from(config).accept(socket).await.ok()?, opened).await
                });
            }
        });
        std::thread::spawn(move || runtime.block_on(stopped));
        Self { address, streams, _stop }
    }

    pub fn url(&self, scheme: &str) -> String {
        format!("{scheme}://{}", self.address)
    }

    #[track_caller]
    pub fn mcp(&self) -> McpStream {
        self.accept(Protocol::Mcp)
    }

    #[track_caller]
    pub fn xds(&self) -> Stream<DiscoveryRequest> {
        self.accept(Protocol::Xds)
    }

    /// Runs `script` for each stream, on a thread of its own.
    pub fn answer_each(self, script: impl Fn(McpStream) + Clone + Send + 'static) -> impl Sized {
        std::thread::spawn(move || {
            for stream in self.streams {
                let script = script.clone();
                std::thread::spawn(move || script(stream.typed()));
            }
        });
        self._stop
    }

    #[track_caller]
    fn accept<R>(&self, protocol: Protocol) -> Stream<R> {
        let stream = self.streams.recv_timeout(PATIENCE).expect("a new stream");
        assert_eq!(stream.head.uri.path(), protocol.method());
        stream.typed()
    }
}

async fn serve(
    socket: impl AsyncRead + AsyncWrite + Unpin,
    opened: mpsc::Sender<Stream<()>>,
) -> Option<()> {
    let mut connection = h2::server::handshake(socket).await.ok()?;
    let go_away = Arc::new(Notify::new());
    loop {
        let (request, respond) = tokio::select! {
            next = connection.accept() => next?.ok()?,
            () = go_away.notified() => {
                connection.abrupt_shutdown(Reason::ENHANCE_YOUR_CALM);
                continue;
            }
        };
        let ((head, body), (sender, requests)) = (request.into_parts(), mpsc::channel());
        tokio::spawn(read_messages(body, sender));
        let (go_away, request_type) = (go_away.clone(), PhantomData);
        opened.send(Stream { head, requests, respond, body: None, go_away, request_type }).ok()?;
    }
}

async fn read_messages(mut body: RecvStream, messages: mpsc::Sender<Bytes>) -> Option<()> {
    let mut buffer = BytesMut::new();
    loop {
        let chunk = body.data().await?.ok()?;
        body.flow_control().release_capacity(chunk.len()).ok()?;
        buffer.put(chunk);
        while let Some(end) = buffer.get(1..5).map(|mut size| 5 + size.get_u32() as usize)
            && buffer.len() >= end
        {
            messages.send(buffer.split_to(end).freeze().slice(5..)).ok()?;
        }
    }
}

impl Stream<()> {
    fn typed<R>(self) -> Stream<R> {
        let Self { head, requests, respond, body, go_away, .. } = self;
        Stream { head, requests, respond, body, go_away, request_type: PhantomData }
    }
}

impl<R: Message + Default> Stream<R> {
    #[track_caller]
    pub fn request(&self) -> R {
        self.next_request().expect("a request, not the end of the stream")
    }

    /// None once the client has closed the stream.
    #[track_caller]
    pub fn next_request(&self) -> Option<R> {
        match self.requests.recv_timeout(PATIENCE) {
            Ok(bytes) => Some(R::decode(bytes).unwrap()),
            Err(mpsc::RecvTimeoutError::Disconnected) => None,
            Err(timeout) => panic!("{timeout}"),
        }
    }

    pub fn send(&mut self, message: &impl Message) {
        self.send_bytes(&message.encode_to_vec());
    }

    /// Sends a response and returns its ACK or NACK, by which time it is in the store.
    #[track_caller]
    pub fn push(&mut self, message: &impl Message) -> R {
        self.send(message);
        self.request()
    }

    pub fn send_bytes(&mut self, message: &[u8]) {
        let frame = [&[0][..], &(message.len() as u32).to_be_bytes(), message].concat();
        self.body().map(|body| body.send_data(frame.into(), false));
    }

    pub fn end(mut self, code: tonic::Code, message: &str) {
        let mut trailers = HeaderMap::new();
        tonic::Status::new(code, message).add_header(&mut trailers).unwrap();
        self.body().map(|body| body.send_trailers(trailers));
        // Reading on keeps a reset from overtaking the status.
        while self.next_request().is_some() {}
    }

    pub fn interrupt(self) {
        self.end(tonic::Code::Unavailable, "restarting");
    }

    /// Ends the stream as Galley does for a collection that it lacks.
    pub fn refuse(self, collection: &str) {
        self.end(tonic::Code::InvalidArgument, &format!("unsupported collection {collection:?}"));
    }

    pub fn object_to_pings(&self) {
        self.go_away.notify_one();
    }

    /// As with Go's servers, the headers wait for the first response.
    fn body(&mut self) -> Option<&mut SendStream<Bytes>> {
        if self.body.is_none() {
            let head = http::Response::builder().header("content-type", "application/grpc");
            self.body = self.respond.send_response(head.body(()).unwrap(), false).ok();
        }
        self.body.as_mut()
    }
}
