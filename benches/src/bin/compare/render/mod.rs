//! Compares `liveconf render` with consul-template, on one real Consul.
//!
//! They take turns with the same data and the same changes. Every file that either writes is
//! checked against one expected text, so their outputs are identical or there are no figures.

pub mod renderer;
mod site;
mod turn;

use std::num::NonZeroU32;
use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};
use liveconf_benches::table::{Bytes, Figure, Table};
use liveconf_testkit::consul::{self, Consul};
use liveconf_testkit::vault::Vault;

use self::renderer::{Renderer, Servers};
use self::site::{Site, Size};
use self::turn::{Bench, Measurements};
use crate::Common;

/// consul-template holds a connection for each query.
const NO_CONNECTION_LIMIT: &str = "limits { http_max_conns_per_client = 30000 }";

const LEGEND: &str = "\
Times are medians unless marked p99, and CPU per change is a mean; in brackets, as a multiple of
liveconf's. All wrote identical files. The time to a new file includes Consul's write. A net figure
has what an idle vault agent uses taken off the agent's, and nothing off the others'. Consul runs in
development mode, with its limit on connections lifted.";

#[derive(Clone, Copy, ValueEnum)]
enum Workload {
    /// Many small templates
    Small,
    /// One large file
    Proxy,
    /// One file that reads more services than liveconf has connections
    Wide,
}

#[derive(Args)]
pub struct Options {
    /// Which workloads to run
    #[arg(long, value_delimiter = ',', default_value = "small,proxy,wide")]
    workloads: Vec<Workload>,
    /// The size of `small`
    #[arg(long, value_name = "TEMPLATES/SERVICES", default_value = "200/100")]
    small: Size,
    /// The size of `proxy`
    #[arg(long, value_name = "SERVICES/INSTANCES", default_value = "100/60")]
    proxy: Size,
    /// The size of `wide`
    #[arg(long, value_name = "SERVICES/INSTANCES", default_value = "600/3")]
    wide: Size,
    /// A consul-template binary to measure, besides the one in `vault agent`
    #[arg(long, value_name = "PATH")]
    consul_template: Option<PathBuf>,
    /// Runs with -once by each contender
    #[arg(long, default_value = "7")]
    runs: NonZeroU32,
    /// Changes that are followed one at a time
    #[arg(long, default_value = "60")]
    changes: NonZeroU32,
    /// The rest after each of those. consul-template waits up to 120 ms before it asks again
    #[arg(long, value_name = "MILLISECONDS", default_value = "150")]
    pause: u64,
    /// Changes that are then made at a steady rate, for Consul's own CPU time
    #[arg(long, default_value = "100")]
    churn: NonZeroU32,
    /// How many of those come in a second
    #[arg(long, default_value = "20")]
    rate: NonZeroU32,
    /// How long to wait for a file
    #[arg(long, value_name = "SECONDS", default_value = "120")]
    timeout: u64,
}

pub fn compare(common: &Common, options: &Options) -> Result<()> {
    let liveconf = Renderer::Liveconf(common.liveconf()?);
    let vault = Vault::start(&[]);
    let mut renderers = vec![liveconf, Renderer::VaultAgent];
    renderers.extend(options.consul_template.clone().map(Renderer::ConsulTemplate));
    let hcl = NO_CONNECTION_LIMIT.into();
    let consul = Consul::start(consul::Options { hcl, ..consul::Options::default() });
    let servers = Servers { consul: Some(consul.address()), vault: vault.address() };
    let bench = Bench { consul: &consul, servers, options };

    let idle = bench.idle(&renderers[1])?;
    for workload in &options.workloads {
        let (site, cpu_target) = match workload {
            Workload::Small => (Site::small(options.small, common.seed), Some(20)),
            Workload::Proxy => (Site::proxy(options.proxy, common.seed), Some(8)),
            Workload::Wide => (Site::proxy(options.wide, common.seed), None),
        };
        eprintln!("{}", site.title());
        let results = measure(&bench, &renderers, &site)?;
        bench.reset(&site);
        let unwatched = bench.churn(&mut site.clone(), None)?.written();
        let table = tabulate(&renderers, &results, &idle, cpu_target);
        println!("### {}\n\n{table}", site.title());
        println!("With nobody watching, Consul's CPU per change is {unwatched}.\n");
    }
    let mut table = Table::new(["vault agent".into()]);
    table.figures("`-once`, wall time", [idle.once_wall.median()].into_iter());
    table.figures("`-once`, CPU time", [idle.once_cpu.median()].into_iter());
    table.figures("Peak memory", [idle.memory].into_iter());
    println!("### Idle, with one template that reads nothing\n\n{table}\n{LEGEND}");
    Ok(())
}

fn measure(bench: &Bench, renderers: &[Renderer], site: &Site) -> Result<Vec<Measurements>> {
    let mut results: Vec<_> = renderers.iter().map(|_| Measurements::default()).collect();
    let (templates, files) = (site.templates(), site.files());
    bench.reset(site);
    for _ in 0..bench.options.runs.get() {
        for (renderer, into) in renderers.iter().zip(&mut results) {
            bench.once(renderer, (&templates, &files), into)?;
        }
    }
    for (renderer, into) in renderers.iter().zip(&mut results) {
        eprintln!("  changes: {}", renderer.name());
        bench.watch(renderer, site.clone(), into)?;
    }
    Ok(results)
}

/// A workload with no target for its CPU time has no other either.
fn tabulate(
    renderers: &[Renderer],
    results: &[Measurements],
    idle: &Measurements,
    cpu_target: Option<u32>,
) -> Table {
    let aim = |label: &str, target| match cpu_target {
        Some(_) => format!("{label} (target: {target}x)"),
        None => label.into(),
    };
    let (each, none) = (|| results.iter(), Measurements::default());
    let overhead = |renderer| if let &Renderer::VaultAgent = renderer { idle } else { &none };
    let with_overhead = || each().zip(renderers.iter().map(overhead));
    let net_time = |time: fn(&Measurements) -> Option<std::time::Duration>| {
        with_overhead()
            .map(move |(of, idle)| Some(time(of)?.saturating_sub(time(idle).unwrap_or_default())))
    };
    let net_memory = with_overhead().map(|(of, idle)| {
        Some(Bytes(of.memory?.0.saturating_sub(idle.memory.map_or(0, |bytes| bytes.0))))
    });

    let mut table = Table::new(renderers.iter().map(|renderer| renderer.name().into()));
    let per_change = aim("CPU per change", cpu_target.unwrap_or_default());
    table.figures(&per_change, each().map(|of| of.change_cpu));
    table.figures(&aim("From a write to the new file", 3), each().map(|of| of.delay.median()));
    table.figures("The same, p99", each().map(|of| of.delay.percentile(99)));
    table.figures("`-once`, wall time", each().map(|of| of.once_wall.median()));
    table.figures(&aim("`-once`, wall time, net", 2), net_time(|of| of.once_wall.median()));
    table.figures("`-once`, CPU time", each().map(|of| of.once_cpu.median()));
    table.figures(&aim("`-once`, CPU time, net", 4), net_time(|of| of.once_cpu.median()));
    table.figures("Peak memory", each().map(|of| of.memory));
    table.figures(&aim("Peak memory, net", 2), net_memory);
    table.figures("Connections held", each().map(|of| of.connections));
    table.figures("Consul's CPU per change, under churn", each().map(|of| of.consul_cpu));
    table
}
