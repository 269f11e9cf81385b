//! A TCP proxy that plays a bad network.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::thread;

use parking_lot::Mutex;

/// Stands between a client and a server on loopback. It starts by forwarding.
pub struct Proxy {
    address: SocketAddr,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    mode: Mode,
    links: Vec<Arc<Link>>,
    accepted: usize,
    traffic: Arc<Mutex<Traffic>>,
}

#[derive(Default)]
struct Traffic {
    requests: Vec<String>,
    downloaded: usize,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Mode {
    #[default]
    Forward,
    Refuse,
    Swallow,
}

struct Link {
    ends: [TcpStream; 2],
    swallowing: AtomicBool,
    traffic: Arc<Mutex<Traffic>>,
}

impl Proxy {
    /// Listens on a port of its own.
    pub fn to(server: SocketAddr) -> Self {
        assert!(server.ip().is_loopback(), "{server} is not a test server");
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let proxy = Self { address: listener.local_addr().unwrap(), state: Arc::default() };
        let state = Arc::downgrade(&proxy.state);
        thread::spawn(move || accept(&listener, server, &state));
        proxy
    }

    /// Where clients connect.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// How many connections there have been, refused ones included.
    pub fn connections(&self) -> usize {
        self.state.lock().accepted
    }

    /// The method and target of each plain HTTP/1.1 request so far, such as `GET /v1/kv/a?stale`.
    pub fn requests(&self) -> Vec<String> {
        self.state.lock().traffic.lock().requests.clone()
    }

    /// How many bytes the server has sent.
    pub fn downloaded(&self) -> usize {
        self.state.lock().traffic.lock().downloaded
    }

    /// Closes every open connection.
    pub fn cut(&self) {
        self.state.lock().links.drain(..).for_each(|link| link.close());
    }

    /// Closes every open connection, and each new one at once.
    pub fn refuse(&self) {
        self.state.lock().mode = Mode::Refuse;
        self.cut();
    }

    /// Makes open and new connections silent for good: nothing arrives, not even their end.
    pub fn swallow(&self) {
        let mut state = self.state.lock();
        state.mode = Mode::Swallow;
        state.links.iter().for_each(|link| link.swallowing.store(true, Ordering::SeqCst));
    }

    /// Lets new connections work again.
    pub fn forward(&self) {
        self.state.lock().mode = Mode::Forward;
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.refuse();
        // The listener's thread ends at the first connection that finds the state gone.
        self.state = Arc::default();
        let _ = TcpStream::connect(self.address);
    }
}

fn accept(listener: &TcpListener, server: SocketAddr, state: &Weak<Mutex<State>>) {
    for client in listener.incoming().flatten() {
        let Some(state) = state.upgrade() else { return };
        let mut state = state.lock();
        state.accepted += 1;
        if state.mode != Mode::Refuse
            && let Ok(server) = TcpStream::connect(server)
        {
            let swallowing = AtomicBool::new(state.mode == Mode::Swallow);
            let traffic = state.traffic.clone();
            let link = Arc::new(Link { ends: [client, server], swallowing, traffic });
            for (from, link) in [link.clone(), link.clone()].into_iter().enumerate() {
                thread::spawn(move || link.pump(from));
            }
            state.links.push(link);
        }
    }
}

impl Link {
    fn pump(&self, from: usize) {
        let (mut source, mut sink) = (&self.ends[from], &self.ends[1 - from]);
        let _ = sink.set_nodelay(true);
        let swallowing = || self.swallowing.load(Ordering::SeqCst);
        let mut buffer = [0; 16 << 10];
        while let Ok(length @ 1..) = source.read(&mut buffer) {
            self.record(from, &buffer[..length]);
            if !swallowing() && sink.write_all(&buffer[..length]).is_err() {
                break;
            }
        }
        if !swallowing() {
            self.close();
        }
    }

    fn record(&self, from: usize, bytes: &[u8]) {
        if from == 1 {
            self.traffic.lock().downloaded += bytes.len();
        } else if let Some((request, _)) = String::from_utf8_lossy(bytes).split_once(" HTTP/1.1\r")
        {
            self.traffic.lock().requests.push(request.into());
        }
    }

    fn close(&self) {
        for end in &self.ends {
            let _ = end.shutdown(Shutdown::Both);
        }
    }
}
