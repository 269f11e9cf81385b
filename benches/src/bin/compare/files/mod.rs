//! Compares programs that watch a folder of YAML files.
//!
//! Only one contender runs at a time, and they take turns, so that a machine's drift falls on all
//! of them. In a round, all get the same edits.

pub mod baseline;
mod options;
mod turn;

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Context, Result};
use fastrand::Rng;
use liveconf_benches::contender::Contender;
use liveconf_benches::table::Table;
use liveconf_benches::workload::{Folder, Workload};
pub use options::{Options, Peer, Size};
use turn::Measurements;

use crate::Common;

const LEGEND: &str = "\
Figures are medians unless marked p99; in brackets, as a multiple of liveconf's, unless that is 0.
The baseline has Mixer's design, but is not Mixer: on one thread, every 500 ms, it reads every file,
parses each document with serde_yaml and hashes it.";

pub fn compare(common: &Common, options: &Options) -> Result<()> {
    let liveconf = common.liveconf()?;
    for &size in &options.sizes {
        let table = compare_at(size, &liveconf, common.seed, options)?;
        println!("### {size}\n\n{table}");
    }
    println!("{LEGEND}");
    Ok(())
}

fn compare_at(size: Size, liveconf: &Path, seed: u64, options: &Options) -> Result<Table> {
    let workload = Workload { seed, resources: size.resources };
    let mut folder = Folder::create(workload, size.files).context("cannot write the workload")?;
    let contenders = contenders(liveconf, &folder.path(), options)?;
    let mut results: Vec<_> = contenders.iter().map(|_| Measurements::default()).collect();
    let mut rng = Rng::with_seed(seed);
    for round in 1..=options.rounds.get() {
        let edits = turn::plan_edits(workload, options.edits, &mut rng);
        for (contender, measurements) in contenders.iter().zip(&mut results) {
            eprintln!("{size}, round {round} of {}: {}", options.rounds, contender.name);
            let turn = measurements.take_turn(contender, &mut folder, &edits, options);
            turn.with_context(|| format!("cannot measure {}", contender.name))?;
        }
    }
    Ok(tabulate(size, contenders, &results))
}

fn contenders(liveconf: &Path, folder: &Path, options: &Options) -> Result<Vec<Contender>> {
    let contender = |name: &str, program: &Path, before: &[&str], after: &[&str]| {
        let [before, after] = [before, after].map(|words| words.iter().map(OsString::from));
        let arguments = before.chain([folder.into()]).chain(after).collect();
        Contender { name: name.into(), program: program.into(), arguments }
    };
    let mut all = vec![
        contender("liveconf", liveconf, &["watch"], &["-o", "jsonl", "--changes-only"]),
        contender("baseline", &std::env::current_exe()?, &[baseline::SUBCOMMAND], &[]),
    ];
    all.extend(options.peers.iter().map(|peer| contender(&peer.name, &peer.program, &[], &[])));
    Ok(all)
}

fn tabulate(size: Size, contenders: Vec<Contender>, results: &[Measurements]) -> Table {
    let each = || results.iter();
    let mut table = Table::new(contenders.into_iter().map(|contender| contender.name));
    table.figures("Load, from start to synced (target: 5x)", each().map(|of| of.load.median()));
    table.figures("CPU time of the load", each().map(|of| of.load_cpu.median()));
    table.figures(
        "Peak memory while watching (target: 5x)",
        each().map(|of| of.peak_memory.median()),
    );
    table.figures("Edit to event, in place (target: 50x)", each().map(|of| of.in_place.median()));
    table.figures("Edit to event, in place, p99", each().map(|of| of.in_place.percentile(99)));
    table.figures("Edit to event, by rename", each().map(|of| of.by_rename.median()));
    table.figures("Edit to event, by rename, p99", each().map(|of| of.by_rename.percentile(99)));
    table.figures("Idle CPU time per second", each().map(|of| of.idle_cpu.median()));
    let count = |counted| if counted { size.resources.to_string() } else { "not said".into() };
    table.texts("Resources found", each().map(|of| count(of.counted)));
    table
}
