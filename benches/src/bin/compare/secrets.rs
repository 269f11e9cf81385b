//! Compares `liveconf render` with `vault agent`, on the KV secrets of one real Vault.

use std::num::{NonZeroU32, NonZeroUsize};
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use liveconf_benches::samples::Samples;
use liveconf_benches::table::{Bytes, Count, Table};
use liveconf_testkit::Proxy;
use liveconf_testkit::vault::Vault;
use serde_json::json;

use crate::Common;
use crate::render::renderer::{Folder, Renderer, Servers};

const LEGEND: &str = "\
Times are medians; in brackets, as a multiple of liveconf's. Both wrote identical files. Memory is that
of a daemon that has rendered. Requests and connections are counted by a proxy, in a run of their own.";

#[derive(Args)]
pub struct Options {
    /// How many secrets are read
    #[arg(long, default_value = "500")]
    secrets: NonZeroUsize,
    /// How many templates they are divided among; one table for each number
    #[arg(long, value_delimiter = ',', default_value = "1,500")]
    templates: Vec<NonZeroUsize>,
    /// Runs with -once by each contender
    #[arg(long, default_value = "7")]
    runs: NonZeroU32,
    /// How long to wait for the files
    #[arg(long, value_name = "SECONDS", default_value = "120")]
    timeout: u64,
}

#[derive(Default)]
struct Measurements {
    wall: Samples<Duration>,
    cpu: Samples<Duration>,
    memory: Option<Bytes>,
    requests: Option<Count>,
    connections: Option<Count>,
}

pub fn compare(common: &Common, options: &Options) -> Result<()> {
    let renderers = [Renderer::Liveconf(common.liveconf()?), Renderer::VaultAgent];
    let (vault, mut random) = (Vault::start(&[]), fastrand::Rng::with_seed(common.seed));
    let passwords: Vec<_> =
        (0..options.secrets.get()).map(|_| format!("{:032x}", random.u128(..))).collect();
    for (number, password) in passwords.iter().enumerate() {
        vault.put(&format!("secret/data/apps/{number}"), &json!({"data": {"password": password}}));
    }
    for count in &options.templates {
        let count = count.get().min(passwords.len());
        let (mut templates, mut files) = (vec![String::new(); count], vec![String::new(); count]);
        for (number, password) in passwords.iter().enumerate() {
            let read = format!("{{{{ with secret \"secret/apps/{number}\" }}}}");
            templates[number % count] += &(read + "{{ .Data.data.password }}{{ end }}\n");
            files[number % count] += &format!("{password}\n");
        }
        let results = measure(&renderers, &vault, (&templates, &files), options)?;
        let mut table = Table::new(renderers.iter().map(|renderer| renderer.name().into()));
        table.figures("`-once`, wall time (target: 2x)", results.iter().map(|of| of.wall.median()));
        table.figures("`-once`, CPU time (target: 4x)", results.iter().map(|of| of.cpu.median()));
        table.figures("Peak memory (target: 4x)", results.iter().map(|of| of.memory));
        table.figures("Requests (target: 1x)", results.iter().map(|of| of.requests));
        table.figures("Connections opened", results.iter().map(|of| of.connections));
        println!(
            "### {} secrets with {} to a template\n\n{table}",
            passwords.len(),
            passwords.len().div_ceil(count)
        );
    }
    println!("{LEGEND}");
    Ok(())
}

fn measure(
    renderers: &[Renderer],
    vault: &Vault,
    texts: (&[String], &[String]),
    options: &Options,
) -> Result<Vec<Measurements>> {
    let mut results: Vec<_> = renderers.iter().map(|_| Measurements::default()).collect();
    let direct = Servers { consul: None, vault: vault.address() };
    let timeout = Duration::from_secs(options.timeout);
    for _ in 0..options.runs.get() {
        for (renderer, into) in renderers.iter().zip(&mut results) {
            let (wall, cpu) = renderer.once(texts, direct, timeout)?;
            into.wall.push(wall);
            into.cpu.push(cpu);
        }
    }
    for (renderer, into) in renderers.iter().zip(&mut results) {
        let proxy = Proxy::to(vault.address());
        renderer.once(texts, Servers { vault: proxy.address(), ..direct }, timeout)?;
        into.requests = Some(Count(proxy.requests().len()));
        into.connections = Some(Count(proxy.connections()));

        let folder = Folder::create(texts.0)?;
        let daemon = renderer.start(&folder, direct, false)?;
        folder.explain(renderer, folder.await_files(texts.1, timeout))?;
        into.memory = Some(Bytes(daemon.peak_memory()?));
    }
    Ok(results)
}
