//! A scripted HTTP/1.1 server, for what the real servers cannot be made to do.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Weak};
use std::thread;

use parking_lot::Mutex;
use serde_json::Value;
use url::form_urlencoded;

/// A server on loopback. Each connection has a thread, so the handler may block.
pub struct Mock {
    address: SocketAddr,
    script: Arc<Script>,
}

struct Script {
    handler: Box<dyn Fn(&Request) -> Response + Send + Sync>,
    requests: Mutex<Vec<Request>>,
    /// Set when the mock is dropped, since a blocked handler keeps the script alive.
    is_over: Mutex<bool>,
}

/// What a client sent.
#[derive(Clone, Debug)]
pub struct Request {
    /// Such as `GET`.
    pub method: String,
    /// The path as it was sent, without the query.
    pub path: String,
    /// The query's decoded names and values, in order.
    pub query: Vec<(String, String)>,
    /// The headers' names and values, in order.
    pub headers: Vec<(String, String)>,
    /// The body.
    pub body: Vec<u8>,
}

/// What to answer.
#[derive(Clone)]
pub struct Response {
    /// With none, the connection is closed instead.
    status: Option<u16>,
    headers: String,
    body: Vec<u8>,
}

impl Mock {
    /// Listens on a port of its own.
    pub fn start(handler: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let (requests, is_over) = Default::default();
        let script = Arc::new(Script { handler: Box::new(handler), requests, is_over });
        let (address, shared) = (listener.local_addr().unwrap(), Arc::downgrade(&script));
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                if running(&shared).is_none() {
                    return;
                }
                let script = shared.clone();
                thread::spawn(move || serve(&client, &script));
            }
        });
        Self { address, script }
    }

    /// Where clients connect.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Every request so far, answered or not, oldest first.
    pub fn requests(&self) -> Vec<Request> {
        self.script.requests.lock().clone()
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        *self.script.is_over.lock() = true;
        // Wakes the listener's thread.
        let _ = TcpStream::connect(self.address);
    }
}

fn running(script: &Weak<Script>) -> Option<Arc<Script>> {
    script.upgrade().filter(|script| !*script.is_over.lock())
}

fn serve(mut client: &TcpStream, script: &Weak<Script>) -> io::Result<()> {
    client.set_nodelay(true)?;
    let mut reader = BufReader::new(client);
    while let Some(request) = Request::read(&mut reader)
        && let Some(script) = running(script)
    {
        script.requests.lock().push(request.clone());
        let Response { status: Some(status), headers, body } = (script.handler)(&request) else {
            break;
        };
        let head = format!("HTTP/1.1 {status} \r\ncontent-length: {}\r\n{headers}\r\n", body.len());
        client.write_all(&[head.as_bytes(), &body].concat())?;
    }
    Ok(())
}

impl Request {
    /// The first value of a query parameter. One with no value has an empty one.
    pub fn parameter(&self, name: &str) -> Option<&str> {
        self.query.iter().find(|(found, _)| found == name).map(|(_, value)| &**value)
    }

    /// The first value of a header.
    pub fn header(&self, name: &str) -> Option<&str> {
        let mut headers = self.headers.iter();
        headers.find(|(found, _)| found.eq_ignore_ascii_case(name)).map(|(_, value)| &**value)
    }

    fn read(reader: &mut impl BufRead) -> Option<Self> {
        let mut lines = reader.lines().map_while(Result::ok).take_while(|line| !line.is_empty());
        let first = lines.next()?;
        let mut words = first.split(' ');
        let (method, target) = (words.next()?, words.next()?);
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let header = |line: String| line.split_once(':').map(|(n, v)| (n.into(), v.trim().into()));
        let mut request = Self {
            method: method.into(),
            path: path.into(),
            query: form_urlencoded::parse(query.as_bytes()).into_owned().collect(),
            headers: lines.map(header).collect::<Option<_>>()?,
            body: Vec::new(),
        };
        let length = request.header("content-length").unwrap_or("0").parse().ok()?;
        reader.take(length).read_to_end(&mut request.body).ok()?;
        Some(request)
    }
}

impl Response {
    /// A status and a body.
    pub fn new(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self { status: Some(status), headers: String::new(), body: body.into() }
    }

    /// A 200 with JSON.
    pub fn json(body: &Value) -> Self {
        Self::new(200, body.to_string()).header("content-type", "application/json")
    }

    /// No answer: the connection is closed.
    pub fn hang_up() -> Self {
        Self { status: None, ..Self::new(0, []) }
    }

    /// Adds a header.
    pub fn header(mut self, name: &str, value: impl std::fmt::Display) -> Self {
        self.headers += &format!("{name}: {value}\r\n");
        self
    }
}
