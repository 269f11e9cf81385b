//! The Rust API under many changes and many watchers, each watcher on a thread of its own.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use liveconf_benches::process::cpu_time_of;
use liveconf_benches::table::Table;
use liveconf_core::{Registry, Store, memory};

use super::Options;

const RESOURCES: usize = 10_000;

pub fn measure(options: &Options) -> Result<()> {
    let mut table = Table::new(["CPU".into(), "CPU, 10x".into()]);
    let (changes, watchers) = (options.sizes(1_000), options.sizes(10));
    let by_changes = [second_of(changes[0], 1)?, second_of(changes[1], 1)?];
    table.figures(
        &format!("{} changes in a second, one watcher", changes[0]),
        by_changes.map(Some).into_iter(),
    );
    let by_watchers = [second_of(changes[0], watchers[0])?, second_of(changes[0], watchers[1])?];
    table.figures(
        &format!("{} watchers of those changes", watchers[0]),
        by_watchers.map(Some).into_iter(),
    );
    println!("### The store, through Rust, holding {RESOURCES} resources\n\n{table}");
    Ok(())
}

/// The CPU time of making changes at an even pace for a second, until every watcher has the last.
fn second_of(changes: usize, watchers: usize) -> Result<Duration> {
    let rule = |name: usize, value| {
        format!("kind: rule\nmetadata: {{name: r{name}}}\nspec: {{v: {value}}}\n")
    };
    let source = memory::Source::new();
    source.apply(&(0..RESOURCES).map(|name| rule(name, 0)).collect::<Vec<_>>().join("---\n"))?;
    let store =
        Store::builder("memory://").open(&Registry::new().register("memory", source.opener()))?;
    let last = store.wait_for_sync(Duration::from_mins(1))?.revision() + changes as u64;
    let edits: Vec<_> = (0..changes).map(|change| rule(change % RESOURCES, change + 1)).collect();

    let cpu = || cpu_time_of(std::process::id());
    let (before, started) = (cpu()?, Instant::now());
    thread::scope(|scope| {
        let follow = |_| {
            let (_, watcher) = store.watch();
            scope.spawn(move || {
                (&watcher).any(|it| !it.changes().is_empty() && it.revision() == last)
            })
        };
        let followers: Vec<_> = (0..watchers).map(follow).collect();
        for (number, edit) in edits.iter().enumerate() {
            let due = Duration::from_secs(1).mul_f64(number as f64 / changes as f64);
            thread::sleep(due.saturating_sub(started.elapsed()));
            source.apply(edit)?;
        }
        ensure!(followers.into_iter().all(|it| it.join().unwrap_or(false)), "a watcher fell short");
        Ok(())
    })?;
    Ok(cpu()? - before)
}
