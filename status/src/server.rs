//! The listener, and its way to the program's loop.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::io;
use std::net::{self, SocketAddr};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::oneshot;
use tokio::time::{sleep, timeout};
use tokio::{runtime, select, task};

use crate::{Report, routes};

/// One more takes the place of the oldest, so that silent clients cannot keep others out.
const MOST_CONNECTIONS: usize = 64;
/// A connection carries one request, and has this long for all of it.
const CONNECTION_TIME: Duration = Duration::from_secs(30);
/// The least that hyper allows.
const MOST_REQUEST_BYTES: usize = 8 << 10;
/// A loop that has not answered by then counts as stuck.
const ANSWER_TIME: Duration = Duration::from_secs(5);
/// A failure to accept, such as running out of descriptors, would otherwise spin.
const ACCEPT_PAUSE: Duration = Duration::from_millis(200);

/// How much of a report is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    /// Only whether it is ready, and why not.
    Readiness,
    /// All of it.
    Full,
}

/// A client's wait for a report.
pub struct Question {
    depth: Depth,
    reply: oneshot::Sender<Arc<Report>>,
}

/// Serves `/healthz`, `/readyz`, `/metrics` and `/status` from a thread of its own, until dropped.
pub struct Server {
    address: SocketAddr,
    questions: Receiver<Question>,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

/// The connections' end of the questions.
#[derive(Clone)]
pub(crate) struct Asker(Sender<Question>);

impl Server {
    /// Binds `HOST:PORT`. The error names the address and the cause.
    pub fn start(address: &str) -> Result<Self, String> {
        Self::bind(address).map_err(|error| match error.kind() {
            io::ErrorKind::InvalidInput => {
                format!("the status address {address:?} is not HOST:PORT")
            }
            _ => format!("cannot listen on the status address {address:?}: {error}"),
        })
    }

    fn bind(address: &str) -> io::Result<Self> {
        if address.starts_with(':') {
            return Err(io::ErrorKind::InvalidInput.into());
        }
        let listener = net::TcpListener::bind(address)?;
        listener.set_nonblocking(true)?;
        let address = listener.local_addr()?;
        let runtime = runtime::Builder::new_current_thread().enable_all().build()?;
        let listener = {
            let _context = runtime.enter();
            TcpListener::from_std(listener)?
        };
        let (asker, questions) = crossbeam_channel::bounded(4 * MOST_CONNECTIONS);
        let (stop, stopped) = oneshot::channel();
        let serve = async {
            select! { _ = stopped => {}, () = accept(listener, Asker(asker)) => {} }
        };
        let thread = thread::Builder::new().name("status".into());
        let thread = thread.spawn(move || runtime.block_on(serve))?;
        Ok(Self { address, questions, running: Some((stop, thread)) })
    }

    /// The address that was bound.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Ready when there is something to [`answer`](Self::answer).
    pub fn questions(&self) -> &Receiver<Question> {
        &self.questions
    }

    /// Gives one report to all who are waiting, if any are. With `None` they hear that the program
    /// is stuck.
    pub fn answer(&self, report: impl FnOnce(Depth) -> Option<Report>) {
        let asked = self.questions.try_iter().take(self.questions.len());
        let waiting: Vec<_> = asked.filter(|question| !question.reply.is_closed()).collect();
        let depth = waiting.iter().map(|question| question.depth).max();
        if let Some(report) = depth.and_then(report).map(Arc::new) {
            waiting.into_iter().for_each(|question| drop(question.reply.send(report.clone())));
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            // The port is free once this returns. A panic has been printed already.
            let _ = thread.join();
        }
    }
}

impl Asker {
    /// `None` if the loop is stuck.
    pub async fn ask(&self, depth: Depth) -> Option<Arc<Report>> {
        let (reply, report) = oneshot::channel();
        self.0.try_send(Question { depth, reply }).ok()?;
        timeout(ANSWER_TIME, report).await.ok()?.ok()
    }
}

async fn accept(listener: TcpListener, asker: Asker) {
    let mut connections = VecDeque::<task::JoinHandle<()>>::new();
    loop {
        let Ok((socket, _)) = listener.accept().await else {
            sleep(ACCEPT_PAUSE).await;
            continue;
        };
        connections.retain(|connection| !connection.is_finished());
        if connections.len() == MOST_CONNECTIONS
            && let Some(oldest) = connections.pop_front()
        {
            oldest.abort();
        }
        connections.push_back(task::spawn(converse(socket, asker.clone())));
        // Each gets its turn before a burst of others can push it out.
        task::yield_now().await;
    }
}

async fn converse(socket: TcpStream, asker: Asker) {
    let service = service_fn(|request: http::Request<_>| {
        let (head, asker) = (request.into_parts().0, &asker);
        async move { Ok::<_, Infallible>(routes::respond(&head, asker).await) }
    });
    let connection = http1::Builder::new()
        .keep_alive(false)
        .half_close(true)
        .max_buf_size(MOST_REQUEST_BYTES)
        .serve_connection(TokioIo::new(socket), service);
    // A client's failure is its own affair.
    let _ = timeout(CONNECTION_TIME, connection).await;
}

#[cfg(test)]
mod tests {
    use std::io::{Read, Write};

    use super::*;

    /// The response, or as much as came before the connection was cut.
    fn exchange(address: SocketAddr, request: &str) -> String {
        let mut socket = net::TcpStream::connect(address).unwrap();
        let mut response = String::new();
        let _ = socket.write_all(request.as_bytes());
        let _ = socket.read_to_string(&mut response);
        response
    }

    #[test]
    fn a_loop_that_does_not_answer_is_unhealthy_until_it_does() {
        let server = Server::start("127.0.0.1:0").unwrap();
        let address = server.address();
        let health = move || exchange(address, "GET /healthz HTTP/1.0\r\n\r\n");
        assert!(health().starts_with("HTTP/1.0 503 "));
        server.answer(|_| panic!("a report was built for a client that has left"));

        let client = thread::spawn(health);
        let mut select = crossbeam_channel::Select::new();
        select.recv(server.questions());
        while server.questions().is_empty() {
            select.ready();
        }
        server.answer(|depth| (depth == Depth::Readiness).then(|| Report::new("test", None)));
        assert!(client.join().unwrap().starts_with("HTTP/1.0 200 "));
    }

    #[test]
    fn silent_clients_give_way_and_bad_requests_are_refused() {
        let server = Server::start("127.0.0.1:0").unwrap();
        let connect = |_| net::TcpStream::connect(server.address()).unwrap();
        let mut silent: Vec<_> = (0..MOST_CONNECTIONS + 10).map(connect).collect();
        silent[0].set_read_timeout(Some(CONNECTION_TIME / 2)).unwrap();
        assert_eq!(silent[0].read(&mut [0]).unwrap(), 0);

        let long = format!("GET /status HTTP/1.1\r\nx: {}", "y".repeat(MOST_REQUEST_BYTES));
        for (request, status) in [
            ("GET /other HTTP/1.1\r\n\r\n", "404"),
            ("POST /status HTTP/1.1\r\n\r\n", "405"),
            ("\u{1}\r\n\r\n", "400"),
            (&long[..MOST_REQUEST_BYTES], "431"),
        ] {
            let response = exchange(server.address(), request);
            assert!(response.starts_with(&format!("HTTP/1.1 {status} ")), "{response}");
        }
    }
}
