//! Each client's first sync from each server.

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use liveconf_benches::contender::Contender;
use liveconf_benches::samples::Samples;
use liveconf_benches::table::{Bytes, Table};
use liveconf_benches::workload::{self, Folder};

use super::server::Server;
use super::{Options, TIMEOUT};
use crate::files::Peer;

/// What one client and one server used together.
#[derive(Clone, Default)]
struct Pairing {
    client_cpu: Samples<Duration>,
    client_memory: Samples<Bytes>,
    server_cpu: Samples<Duration>,
    server_memory: Samples<Bytes>,
}

/// Prints a table of the clients and one of the servers.
pub fn compare(liveconf: &Path, folder: &Folder, options: &Options) -> Result<()> {
    let [servers, clients] =
        [&options.server_peers, &options.client_peers].map(|peers| sides(peers));
    let mut results = vec![vec![Pairing::default(); clients.len()]; servers.len()];
    for round in 1..=options.rounds.get() {
        for (&server, row) in servers.iter().zip(&mut results) {
            for (&client, pairing) in clients.iter().zip(row) {
                let names = format!("{} from {}", name(client), name(server));
                eprintln!("round {round} of {}: {names}", options.rounds);
                let measured = pairing.measure(liveconf, server, client, folder);
                measured.with_context(|| format!("cannot measure {names}"))?;
            }
        }
    }

    let table_of = |sides: &[Side]| Table::new(sides.iter().map(|&side| name(side).into()));
    let (mut of_clients, mut of_servers) = (table_of(&clients), table_of(&servers));
    for (&server, row) in servers.iter().zip(&results) {
        let label = |figure| format!("{figure}, from {} (target: 3x)", name(server));
        of_clients.figures(&label("CPU time to sync"), row.iter().map(|of| of.client_cpu.median()));
        of_clients.figures(&label("Peak memory"), row.iter().map(|of| of.client_memory.median()));
    }
    for (column, &client) in clients.iter().enumerate() {
        let label = |figure| format!("{figure}, to {}", name(client));
        let each = || results.iter().map(|row| &row[column]);
        of_servers
            .figures(&label("CPU time to load and serve"), each().map(|of| of.server_cpu.median()));
        of_servers.figures(
            &(label("Peak memory") + " (target: 3x)"),
            each().map(|of| of.server_memory.median()),
        );
    }
    let resources = folder.workload().resources;
    println!("### Clients of {resources} resources\n\n{of_clients}");
    println!("### Servers of {resources} resources\n\n{of_servers}");
    Ok(())
}

/// A peer, or `None` for liveconf.
type Side<'a> = Option<&'a Peer>;

fn sides(peers: &[Peer]) -> Vec<Side<'_>> {
    [None].into_iter().chain(peers.iter().map(Some)).collect()
}

fn name(side: Side<'_>) -> &str {
    side.map_or("liveconf", |peer| &peer.name)
}

impl Pairing {
    fn measure(
        &mut self,
        liveconf: &Path,
        server: Side,
        client: Side,
        folder: &Folder,
    ) -> Result<()> {
        let server = match server {
            None => Server::liveconf(liveconf, &folder.path()),
            Some(peer) => Server::peer(&peer.program, &folder.path()),
        }?;
        let url = format!("mcp://{}", server.address);
        let kinds = workload::kinds().collect::<Vec<_>>().join(",");
        let (program, arguments) = match client {
            None => (liveconf, vec!["watch", &url, "-k", &kinds, "-o", "jsonl", "--changes-only"]),
            Some(peer) => (&*peer.program, vec![&*url, &kinds]),
        };
        let arguments = arguments.into_iter().map(OsString::from).collect();
        let contender = Contender { name: name(client).into(), program: program.into(), arguments };
        let (running, load) = contender.start(folder.workload().resources, TIMEOUT)?;
        self.client_cpu.push(load.cpu_time);
        self.client_memory.push(Bytes(running.process.peak_memory()?));
        self.server_cpu.push(server.process.cpu_time()?);
        self.server_memory.push(Bytes(server.process.peak_memory()?));
        Ok(())
    }
}
