//! Starts and stops the listener and the threads behind it.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use liveconf_core::Store;
use liveconf_wire::Protocol;
use liveconf_wire::tls::{Identity, Pem, Rotating};
use rustls::ServerConfig;
use tokio::net::{TcpListener, TcpSocket};
use tokio::runtime;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tonic_health::ServingStatus;
use tonic_health::pb::health_server::HealthServer;
use tonic_health::server::{HealthReporter, HealthService};

use crate::activity::{Activity, Counters};
use crate::connection::Services;
use crate::options::{Options, Tls};
use crate::publisher::{Desk, Publisher};
use crate::stream::Shared;

/// A whole fleet redials at once after a restart.
const BACKLOG: u32 = 4096;

/// A failure to accept, such as running out of descriptors, would otherwise spin.
const ACCEPT_PAUSE: Duration = Duration::from_millis(500);

/// How long clients have to hear that the server is stopping.
const GRACE: Duration = Duration::from_secs(1);

/// Why a server cannot start.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The address is not loopback, and clients would not be authenticated.
    #[error("{0} is not a loopback address, so clients must have certificates")]
    Exposed(SocketAddr),
    /// The TLS files are not usable.
    #[error("{0}")]
    Tls(String),
    /// The address cannot be bound.
    #[error("cannot listen on {0}")]
    Listen(SocketAddr, #[source] io::Error),
    /// The system has no thread to spare.
    #[error("cannot start the server's threads")]
    Threads(#[source] io::Error),
}

/// A running server, with threads of its own. It stops when it is dropped or its store stops.
///
/// It serves what the store subscribes to, but sensitive resources only of the kinds that a
/// subscription names.
pub struct Server {
    address: SocketAddr,
    desk: Desk,
    counters: Arc<Counters>,
    threads: Vec<JoinHandle<()>>,
}

impl Server {
    /// Binds the address and returns. Clients get nothing until the store has a whole first load.
    pub fn start(store: &Store, options: Options) -> Result<Self, Error> {
        if options.is_exposed() {
            return Err(Error::Exposed(options.listen));
        }
        let Options { listen, tls, table, descriptors, logger, .. } = options;
        let tls = tls.map(load_tls).transpose()?;
        let cannot_listen = |error| Error::Listen(listen, error);
        let socket = bind(listen).map_err(cannot_listen)?;
        let address = socket.local_addr().map_err(cannot_listen)?;
        let runtime =
            runtime::Builder::new_multi_thread().thread_name("serve").enable_all().build();
        let runtime = runtime.map_err(Error::Threads)?;
        let listener = {
            let _context = runtime.enter();
            socket.listen(BACKLOG).map_err(cannot_listen)?
        };

        let (publisher, desk) = Publisher::new(store, table.clone(), descriptors, logger.clone());
        let counters = Arc::<Counters>::default();
        let shared =
            Arc::new(Shared { desk: desk.clone(), table, logger, counters: counters.clone() });
        let mut server = Self { address, desk, counters, threads: Vec::new() };
        server.spawn("serve-publisher", move || publisher.run())?;
        server.spawn("serve-listener", move || runtime.block_on(run(listener, shared, tls)))?;
        Ok(server)
    }

    /// The address that was bound.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// What it is doing. `None` if the thread that follows the store has ended, or does not answer
    /// within `patience`.
    pub fn activity(&self, patience: Duration) -> Option<Activity> {
        self.desk.activity(patience).map(|activity| self.counters.add_to(activity))
    }

    fn spawn(&mut self, name: &str, work: impl FnOnce() + Send + 'static) -> Result<(), Error> {
        let thread = thread::Builder::new().name(name.into()).spawn(work);
        self.threads.push(thread.map_err(Error::Threads)?);
        Ok(())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.desk.stop();
        // A thread's panic has been printed already.
        self.threads.drain(..).for_each(|thread| drop(thread.join()));
    }
}

fn load_tls(Tls { certificate, key, client_ca }: Tls) -> Result<Rotating<ServerConfig>, Error> {
    let identity = Identity { certificate: Pem::File(certificate), key: Pem::File(key) };
    let rotating = Rotating::server(identity, client_ca.map(Pem::File));
    rotating.current().map_err(Error::Tls)?;
    Ok(rotating)
}

fn bind(address: SocketAddr) -> io::Result<TcpSocket> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    Ok(socket)
}

/// Serves until the publisher ends.
async fn run(listener: TcpListener, shared: Arc<Shared>, tls: Option<Rotating<ServerConfig>>) {
    let reporter = HealthReporter::new();
    set_health(&reporter, ServingStatus::NotServing).await;
    let health = HealthServer::new(HealthService::from_health_reporter(reporter.clone()));
    let services = Arc::new(Services { shared: shared.clone(), health, tls });
    let lifetime = async {
        if shared.desk.wait_for_sync().await {
            set_health(&reporter, ServingStatus::Serving).await;
        }
        shared.desk.wait_for_end().await;
    };
    let mut connections = JoinSet::new();
    tokio::select! {
        biased;
        () = lifetime => {}
        () = accept(listener, services, &mut connections) => {}
    }
    set_health(&reporter, ServingStatus::NotServing).await;
    // Those that are still there afterwards are cut off.
    let _ = timeout(GRACE, async { while connections.join_next().await.is_some() {} }).await;
}

async fn accept(listener: TcpListener, services: Arc<Services>, connections: &mut JoinSet<()>) {
    loop {
        tokio::select! {
            accepted = listener.accept() => match accepted {
                Ok((socket, client)) => drop(connections.spawn(services.clone().serve(socket, client))),
                Err(error) => {
                    services.shared.logger.warn(format_args!("cannot accept a client: {error}"));
                    sleep(ACCEPT_PAUSE).await;
                }
            },
            Some(_) = connections.join_next() => {}
        }
        services.shared.counters.clients.store(connections.len(), Ordering::Relaxed);
    }
}

/// For the whole server, whose name is empty, and for each protocol's service.
async fn set_health(reporter: &HealthReporter, status: ServingStatus) {
    let services = [Protocol::Mcp, Protocol::Xds].map(|one| one.method().split('/').nth(1));
    for service in services.into_iter().flatten().chain([""]) {
        reporter.set_service_status(service, status).await;
    }
}
