//! Compares MCP clients and servers, and measures one edit reaching a fleet.

mod fleet;
pub mod server;
mod sync;

use std::num::NonZeroUsize;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Args;
use liveconf_benches::workload::{Folder, Workload};

use crate::Common;
use crate::files::{Peer, Size};

/// How long to wait for a server to listen, a client to sync, or an edit to arrive.
const TIMEOUT: Duration = Duration::from_secs(120);

const LEGEND: &str = "\
Figures are medians unless marked p99; in brackets, as a multiple of the first column's.
The fleet is one thread of this program. Each of its clients has a connection of its own, takes
every kind, and ACKs as a liveconf store does, but keeps nothing.";

#[derive(Args)]
pub struct Options {
    /// A workload, made under TMPDIR; may be repeated. The last is also the one that clients sync
    #[arg(long = "size", value_name = "RESOURCES/FILES")]
    #[arg(default_values = ["1000/100", "10000/1000"])]
    sizes: Vec<Size>,
    /// Another client; may be repeated
    ///
    /// It is run as `PATH mcp://HOST:PORT KIND,KIND...`. Once it has synced it must print the line
    /// {"type":"synced","resources":COUNT}.
    #[arg(long = "peer", value_name = "NAME=PATH")]
    client_peers: Vec<Peer>,
    /// Another server; may be repeated
    ///
    /// It is run as `PATH FOLDER`, and must print `listening on HOST:PORT` on stderr.
    #[arg(long = "server-peer", value_name = "NAME=PATH")]
    server_peers: Vec<Peer>,
    /// How many times each client syncs from a new process of each server
    #[arg(long, default_value = "5")]
    rounds: NonZeroUsize,
    /// The size of the fleet
    #[arg(long, default_value = "1000")]
    clients: NonZeroUsize,
    /// Edits that the fleet follows
    #[arg(long, default_value = "100")]
    edits: NonZeroUsize,
}

pub fn compare(common: &Common, options: &Options) -> Result<()> {
    let liveconf = common.liveconf()?;
    let create = |size: &Size| {
        Folder::create(Workload { seed: common.seed, resources: size.resources }, size.files)
    };
    let folders: Result<Vec<_>, _> = options.sizes.iter().map(create).collect();
    let mut folders = folders.context("cannot write the workload")?;
    let last = folders.last().context("no size is given")?;
    sync::compare(&liveconf, last, options)?;
    let table = fleet::measure(&liveconf, &mut folders, options)?;
    println!("### One edit reaching {} clients\n\n{table}\n{LEGEND}", options.clients);
    Ok(())
}
