//! One edit to a file, reaching many clients that take differences.

use std::net::SocketAddr;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use liveconf_benches::samples::Samples;
use liveconf_benches::table::{Bytes, Table};
use liveconf_benches::workload::{Folder, SaveStyle};
use liveconf_testkit::grpc::Call;
use liveconf_wire::Protocol;
use liveconf_wire::extension::{ANNOUNCEMENT, EVERY_KIND};
use liveconf_wire::mcp::{RequestResources, Resources, SinkNode};
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio::time::{sleep, timeout};

use super::server::Server;
use super::{Options, TIMEOUT};

/// Lets the server take the ACKs of one edit before the next.
const PAUSE: Duration = Duration::from_millis(30);

/// When a response came and how many resources it had, or why the stream ended.
type Arrival = Result<(Instant, usize)>;

struct Measurements {
    delay: Samples<Duration>,
    cpu_per_edit: Duration,
    peak_memory: Bytes,
}

pub fn measure(liveconf: &Path, folders: &mut [Folder], options: &Options) -> Result<Table> {
    let (_, most_descriptors) = getrlimit(Resource::RLIMIT_NOFILE)?;
    setrlimit(Resource::RLIMIT_NOFILE, most_descriptors, most_descriptors)?;
    let mut results = Vec::new();
    for (folder, size) in folders.iter_mut().zip(&options.sizes) {
        eprintln!("{size}: {} clients", options.clients);
        let server = Server::liveconf(liveconf, &folder.path())?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        results.push(runtime.block_on(follow_edits(&server, folder, options))?);
    }
    let each = || results.iter();
    let mut table = Table::new(options.sizes.iter().map(ToString::to_string));
    table.figures("Edit to client", each().map(|of| of.delay.median()));
    table.figures("Edit to client, p99", each().map(|of| of.delay.percentile(99)));
    table.figures("Server CPU time per edit, mean", each().map(|of| Some(of.cpu_per_edit)));
    table.figures("Server's peak memory", each().map(|of| Some(of.peak_memory)));
    Ok(table)
}

async fn follow_edits(
    server: &Server,
    folder: &mut Folder,
    options: &Options,
) -> Result<Measurements> {
    let (sender, mut arrivals) = mpsc::unbounded_channel();
    for _ in 0..options.clients.get() {
        tokio::spawn(client(server.address, sender.clone()));
        next_arrival(&mut arrivals, folder.workload().resources).await?;
    }
    sleep(PAUSE).await;

    let (mut delay, cpu_before) = (Samples::default(), server.process.cpu_time()?);
    let indexes = folder.workload().shuffled_indexes().into_iter().cycle();
    for index in indexes.take(options.edits.get()) {
        let saved = folder.edit(index, SaveStyle::Rename)?;
        for _ in 0..options.clients.get() {
            delay.push(next_arrival(&mut arrivals, 1).await? - saved);
        }
        sleep(PAUSE).await;
    }
    let cpu_per_edit =
        (server.process.cpu_time()? - cpu_before) / u32::try_from(options.edits.get())?;
    Ok(Measurements { delay, cpu_per_edit, peak_memory: Bytes(server.process.peak_memory()?) })
}

async fn next_arrival(
    arrivals: &mut UnboundedReceiver<Arrival>,
    expected: usize,
) -> Result<Instant> {
    let arrival = timeout(TIMEOUT, arrivals.recv()).await.ok().flatten();
    let (arrived, resources) = arrival.context("a client got no response")??;
    ensure!(resources == expected, "a client got {resources} resources, not {expected}");
    Ok(arrived)
}

async fn client(server: SocketAddr, arrivals: UnboundedSender<Arrival>) {
    let mut call = Call::open(server, Protocol::Mcp.method(), None).await;
    let annotations = [(ANNOUNCEMENT.0.into(), ANNOUNCEMENT.1.into())].into();
    let mut request = RequestResources {
        sink_node: Some(SinkNode { id: "fleet".into(), annotations }),
        collection: EVERY_KIND.into(),
        incremental: true,
        ..RequestResources::default()
    };
    let code = loop {
        call.send(&request).await;
        match call.receive::<Resources>().await {
            Ok(response) => {
                // These fail only once the measurement is over.
                let _ = arrivals.send(Ok((Instant::now(), response.resources.len())));
                request.response_nonce = response.nonce;
            }
            Err(code) => break code,
        }
    };
    let _ = arrivals.send(Err(anyhow!("a stream ended with status {code}")));
}
