//! The checks of opening and closing.

use std::thread;
use std::time::{Duration, Instant};

use super::rig::{QUIET, Rig};
use super::source::Source;

const ROUNDS: usize = 3;
const RECOUNT_INTERVAL: Duration = Duration::from_millis(10);

/// Each round closes a backend in its first load, one that is live, and one that need not watch.
pub(super) fn reopen(rig: &Rig) -> Result<(), String> {
    let round = || {
        rig.open(rig.store.clone())?.close()?;
        rig.open_synced()?.close()?;
        let once = rig.open(rig.store.clone().once())?;
        once.expect_sync(&once.ids)?;
        once.close()
    };
    (0..ROUNDS).try_for_each(|_| round()).map_err(|why| format!("on a later opening, {why}"))
}

/// It runs after [`reopen`], so what a plugin sets up once for the process is not counted.
pub(super) fn leaks(rig: &Rig) -> Result<(), String> {
    let before = census()?;
    reopen(rig)?;
    // A thread that was joined can stay listed for a moment.
    let started = Instant::now();
    loop {
        let now = census()?;
        let [threads, descriptors] = [0, 1].map(|sort| now[sort].saturating_sub(before[sort]));
        if threads + descriptors == 0 {
            return Ok(());
        }
        if started.elapsed() > rig.prompt() {
            return Err(format!(
                "opening and closing left {threads} threads and {descriptors} descriptors behind; \
                 close must join and release all that the backend made"
            ));
        }
        thread::sleep(RECOUNT_INTERVAL);
    }
}

/// The numbers of threads and of descriptors in this process.
fn census() -> Result<[usize; 2], String> {
    let count = |folder: &str| {
        let entries = std::fs::read_dir(folder);
        entries.map(Iterator::count).map_err(|error| format!("cannot read {folder}: {error}"))
    };
    Ok([count("/proc/self/task")?, count("/proc/self/fd")?])
}

/// The verdict covers every backend that the run has closed.
pub(super) fn silence(rig: &Rig, source: &mut Source) -> Result<(), String> {
    let (trial, witness) = (rig.open_synced()?, rig.open_synced()?);
    trial.close()?;
    let otherwise = "after another backend was closed; keep each backend's state apart";
    source.send_change(&witness, &witness.ids, otherwise)?;
    witness.close()?;
    thread::sleep(QUIET);
    rig.evidence().silence()
}
