//! Compares liveconf with a kube-rs reflector, on one real kube-apiserver.
//!
//! They take turns at loading. Then both stay connected and get the very same events.

mod population;
pub mod reflector;

use std::collections::HashSet;
use std::ffi::OsString;
use std::net::SocketAddr;
use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clap::Args;
use liveconf_benches::contender::{Contender, Running};
use liveconf_benches::protocol::Line;
use liveconf_benches::samples::Samples;
use liveconf_benches::table::{Bytes, Table};
use liveconf_benches::workload::Workload;
use liveconf_testkit::Proxy;
use liveconf_testkit::kubernetes::{ADMIN_TOKEN, Cluster};
use population::{KIND, Population};

use crate::Common;

const PATIENCE: Duration = Duration::from_mins(3);

const LEGEND: &str = "\
Load figures are medians; in brackets, as a multiple of liveconf's. kube-rs is a reflector of
DynamicObject with its default settings and backoff, on a current-thread runtime. For each event it
prints the key, and liveconf the whole resource. The relist follows a 410 from a restarted server.";

#[derive(Args)]
pub struct Options {
    /// Custom resources in the cluster
    #[arg(long, default_value = "10000")]
    resources: NonZeroUsize,
    /// Loads by each contender
    #[arg(long, default_value = "7")]
    loads: NonZeroUsize,
    /// Updates, made one after another, each to a resource of its own
    #[arg(long, default_value = "2000")]
    edits: NonZeroUsize,
}

#[derive(Default)]
struct Measurements {
    load_cpu: Samples<Duration>,
    load_memory: Samples<Bytes>,
    event_cpu: Option<Duration>,
    relist_memory: Option<Bytes>,
}

pub fn compare(common: &Common, options: &Options) -> Result<()> {
    let workload = Workload { seed: common.seed, resources: options.resources.get() };
    common.liveconf()?;
    let cluster = Cluster::start(&[]);
    eprintln!("creating {} resources", workload.resources);
    let population = Population::create(&cluster.admin, workload);

    let mut results = <[Measurements; 2]>::default();
    let direct = contenders(common, &cluster, cluster.address())?;
    for round in 1..=options.loads.get() {
        eprintln!("load {round} of {}", options.loads);
        for (contender, measurements) in direct.iter().zip(&mut results) {
            let (running, cpu_time) = start(contender, workload)?;
            measurements.load_cpu.push(cpu_time);
            measurements.load_memory.push(Bytes(running.process.peak_memory()?));
        }
    }

    let proxy = Proxy::to(cluster.address());
    let [ours, theirs] = contenders(common, &cluster, proxy.address())?;
    let both = [start(&ours, workload)?.0, start(&theirs, workload)?.0];
    eprintln!("churn");
    let event_cpu = churn(&both, &population, options.edits.get())?;
    eprintln!("relist");
    relist(&both, &population, &cluster, &proxy)?;
    for ((measurements, running), cpu) in results.iter_mut().zip(&both).zip(event_cpu) {
        measurements.event_cpu = Some(cpu);
        measurements.relist_memory = Some(Bytes(running.process.peak_memory()?));
    }

    let each = || results.iter();
    let mut table = Table::new([ours.name, theirs.name]);
    table.figures("CPU time to synced (target: 1.5x)", each().map(|of| of.load_cpu.median()));
    table.figures("Peak memory when synced (target: 3x)", each().map(|of| of.load_memory.median()));
    table.figures("CPU time per event", each().map(|of| of.event_cpu));
    table.figures("Peak memory during a relist", each().map(|of| of.relist_memory));
    println!("### {} custom resources, all found by both\n\n{table}\n{LEGEND}", workload.resources);
    Ok(())
}

fn contenders(common: &Common, cluster: &Cluster, address: SocketAddr) -> Result<[Contender; 2]> {
    let kubeconfig = cluster.kubeconfig_file(address, ADMIN_TOKEN);
    let url = format!("k8s://{}", kubeconfig.display());
    let watch = ["watch", &url, "--kind", KIND, "-o", "jsonl", "--changes-only"];
    Ok([
        Contender {
            name: "liveconf".into(),
            program: common.liveconf()?.into(),
            arguments: watch.map(OsString::from).into(),
        },
        Contender {
            name: "kube-rs".into(),
            program: std::env::current_exe()?.into(),
            arguments: vec![reflector::SUBCOMMAND.into(), kubeconfig.into()],
        },
    ])
}

/// Also gives the CPU time of the load.
fn start(contender: &Contender, workload: Workload) -> Result<(Running, Duration)> {
    let started = contender.start(workload.resources, PATIENCE);
    let (running, load) = started.with_context(|| format!("cannot measure {}", contender.name))?;
    ensure!(load.counted, "{} did not say how many resources it found", contender.name);
    Ok((running, load.cpu_time))
}

/// The CPU time that each spends on one event.
fn churn(both: &[Running; 2], population: &Population, edits: usize) -> Result<[Duration; 2]> {
    let mut spent = [both[0].process.cpu_time()?, both[1].process.cpu_time()?];
    let indexes = population.workload.shuffled_indexes().into_iter().take(edits);
    let keys: HashSet<_> = indexes.map(|index| population.edit(index, 1)).collect();
    for (running, spent) in both.iter().zip(&mut spent) {
        await_updates(running, keys.clone())?;
        *spent = (running.process.cpu_time()? - *spent) / u32::try_from(keys.len())?;
    }
    Ok(spent)
}

/// A restarted server has no history, so it answers 410 to a client that missed a write.
fn relist(
    both: &[Running; 2],
    population: &Population,
    cluster: &Cluster,
    proxy: &Proxy,
) -> Result<()> {
    let lists_before = population.lists_begun(cluster);
    proxy.refuse();
    let missed = population.edit(0, 2);
    cluster.restart();
    proxy.forward();
    // liveconf tells what the list changed, and the reflector only that it is over.
    let deadline = Instant::now() + PATIENCE;
    let ends = [
        Line::Update { key: missed },
        Line::Synced { resources: Some(population.workload.resources) },
    ];
    for (running, end) in both.iter().zip(ends) {
        while running.next_line_or_error(deadline).context("a relist did not end")?.1 != end {}
    }
    ensure!(population.lists_begun(cluster) >= lists_before + both.len(), "there was no relist");
    Ok(())
}

fn await_updates(running: &Running, mut keys: HashSet<String>) -> Result<()> {
    let deadline = Instant::now() + PATIENCE;
    while !keys.is_empty() {
        let next = running.next_line(deadline);
        let (_, line) = next.with_context(|| format!("{} edits got no event", keys.len()))?;
        if let Line::Update { key } = line {
            keys.remove(&key);
        }
    }
    Ok(())
}
