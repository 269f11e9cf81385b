//! Compares the C API with the Rust API.
//!
//! Each side has its own store of one folder, and they take turns at each task. Both add up the
//! bodies that they touch, and the sums must agree.

mod c_side;
mod rust_side;

use std::num::NonZeroUsize;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use c_side::CSide;
use clap::Args;
use liveconf_benches::samples::Samples;
use liveconf_benches::table::{Picoseconds, Table};
use liveconf_benches::workload::{Folder, SaveStyle, Workload};
use rust_side::RustSide;

use crate::Common;

const RESOURCES_PER_FILE: usize = 10;
/// Fewer than a watcher holds before it merges them.
const UPDATES_PER_ROUND: usize = 50;
/// Enough for a turn to dwarf reading the clock and warming the cache.
const READS_PER_TURN: usize = 200_000;

const LEGEND: &str = "\
Figures are medians, for one resource or update; in brackets, as a multiple of Rust's. Each task
reads each body's length and last byte. Delivery is taking a waiting update of one change, reading
it and freeing it. Rust's strings always have lengths. A body had one address, however C got it.";

#[derive(Args)]
pub struct Options {
    /// The size of a workload, made under TMPDIR; may be repeated
    #[arg(long, default_values = ["10000", "100000"])]
    resources: Vec<NonZeroUsize>,
    /// How many times the sides take turns
    #[arg(long, default_value = "51")]
    rounds: NonZeroUsize,
}

/// `driver.c` knows these by their names.
#[derive(Clone, Copy, Debug)]
enum Task {
    /// Gets every key, in a random order.
    Get,
    GetTerminated,
    /// Goes through every resource.
    Iterate,
    IterateSingly,
    /// Takes one update from the measured watcher.
    Deliver,
    /// Waits for one update on a second watcher, without reading it.
    Await,
    /// Finds no update.
    Poll,
}

const ROWS: [(Task, &str); 6] = [
    (Task::Get, "Get, `liveconf_snapshot_get_key`"),
    (Task::GetTerminated, "Get, `liveconf_snapshot_get`"),
    (Task::Iterate, "Iterate, `liveconf_iter_fill`"),
    (Task::IterateSingly, "Iterate, `liveconf_iter_next`"),
    (Task::Deliver, "Deliver an update"),
    (Task::Poll, "Poll and find none"),
];

struct Turn {
    elapsed: Duration,
    sum: u64,
}

trait Side {
    fn run(&mut self, task: Task, times: usize) -> Result<Turn>;
}

pub fn compare(common: &Common, options: &Options) -> Result<()> {
    let library = common.library()?;
    for resources in &options.resources {
        let workload = Workload { seed: common.seed, resources: resources.get() };
        let files = workload.resources.div_ceil(RESOURCES_PER_FILE);
        let mut folder = Folder::create(workload, files).context("cannot write the workload")?;
        let mut rust = RustSide::open(&folder)?;
        let mut c = CSide::start(&library, &folder)?;
        let table = measure([&mut rust, &mut c], &mut folder, options.rounds.get())?;
        queue_updates(&mut [&mut c], &mut folder, 0..1)?;
        c.finish()?;
        println!("### {resources} resources\n\n{table}");
    }
    println!("{LEGEND}");
    Ok(())
}

fn measure(mut sides: [&mut dyn Side; 2], folder: &mut Folder, rounds: usize) -> Result<Table> {
    let resources = folder.workload().resources;
    let passes = READS_PER_TURN.div_ceil(resources);
    let mut edits = folder.workload().shuffled_indexes().into_iter().cycle();
    let mut table = Table::new(["Rust".into(), "C".into()]);
    for (task, label) in ROWS {
        let (times, operations) = match task {
            Task::Deliver => (UPDATES_PER_ROUND, UPDATES_PER_ROUND),
            Task::Poll => (READS_PER_TURN, READS_PER_TURN),
            _ => (passes, passes * resources),
        };
        let mut samples = [Samples::default(), Samples::default()];
        for round in 0..rounds {
            if matches!(task, Task::Deliver) {
                queue_updates(&mut sides, folder, edits.by_ref().take(times))?;
            }
            let mut sums = [0; 2];
            // Whichever goes first may find a warmer or a colder cache.
            for side in [round % 2, 1 - round % 2] {
                let Turn { elapsed, sum } = sides[side].run(task, times)?;
                samples[side].push(Picoseconds::each(elapsed, operations));
                sums[side] = sum;
            }
            ensure!(sums[0] == sums[1], "Rust and C saw different data in {task:?}");
        }
        table.figures(&format!("{label} (at most: 1.2x)"), samples.iter().map(Samples::median));
    }
    Ok(table)
}

/// Leaves one update for each edit waiting in each side's measured watcher.
fn queue_updates(
    sides: &mut [&mut dyn Side],
    folder: &mut Folder,
    edits: impl Iterator<Item = usize>,
) -> Result<()> {
    for index in edits {
        folder.edit(index, SaveStyle::InPlace)?;
        sides.iter_mut().try_for_each(|side| side.run(Task::Await, 1).map(drop))?;
    }
    Ok(())
}
