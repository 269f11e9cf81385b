//! One contender's turn: it loads, idles, and then follows edits.

use std::collections::HashMap;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use fastrand::Rng;
use liveconf_benches::contender::{Contender, Running};
use liveconf_benches::protocol::Line;
use liveconf_benches::samples::Samples;
use liveconf_benches::table::Bytes;
use liveconf_benches::workload::{Folder, SaveStyle, Workload};

use super::Options;

/// Keeps the tail of a load out of the idle figure.
const SETTLING_TIME: Duration = Duration::from_millis(500);

/// A poller's scan takes about as long as its load, and edits must fall all over several scans.
const SCANS_TO_COVER: u32 = 3;

/// Everything that one contender's turns have measured.
#[derive(Default)]
pub struct Measurements {
    pub load: Samples<Duration>,
    pub load_cpu: Samples<Duration>,
    pub peak_memory: Samples<Bytes>,
    pub idle_cpu: Samples<Duration>,
    pub in_place: Samples<Duration>,
    pub by_rename: Samples<Duration>,
    pub counted: bool,
}

/// An edit to make.
pub struct Edit {
    /// When, as a share of the time that the edits are spread over.
    moment: f64,
    index: usize,
    style: SaveStyle,
}

/// Picks edits at random moments, each to a resource of its own.
///
/// The moments do not depend on events. An edit made upon the last one's event would always meet a
/// poller at the same point of its cycle.
pub fn plan_edits(workload: Workload, per_style: usize, rng: &mut Rng) -> Vec<Edit> {
    let mut indexes = workload.shuffled_indexes();
    rng.shuffle(&mut indexes);
    let styles = [SaveStyle::InPlace, SaveStyle::Rename].repeat(per_style);
    let edits = indexes.into_iter().zip(styles);
    let mut edits: Vec<_> =
        edits.map(|(index, style)| Edit { moment: rng.f64(), index, style }).collect();
    edits.sort_by(|a, b| a.moment.total_cmp(&b.moment));
    edits
}

impl Measurements {
    pub fn take_turn(
        &mut self,
        contender: &Contender,
        folder: &mut Folder,
        edits: &[Edit],
        options: &Options,
    ) -> Result<()> {
        for _ in 1..options.loads.get() {
            self.measure_load(contender, folder, options)?;
        }
        let (running, load_time) = self.measure_load(contender, folder, options)?;

        thread::sleep(SETTLING_TIME);
        self.idle_cpu.push(running.process.cpu_time_per_second(options.period)?);

        let saves = make_edits(folder, edits, options.period.max(load_time * SCANS_TO_COVER))?;
        self.match_events(&running, saves, Instant::now() + options.timeout)?;
        self.peak_memory.push(Bytes(running.process.peak_memory()?));
        Ok(())
    }

    fn measure_load(
        &mut self,
        contender: &Contender,
        folder: &Folder,
        options: &Options,
    ) -> Result<(Running, Duration)> {
        let (running, load) = contender.start(folder.workload().resources, options.timeout)?;
        self.load.push(load.elapsed);
        self.load_cpu.push(load.cpu_time);
        self.counted = load.counted;
        Ok((running, load.elapsed))
    }

    /// Finds the event of every save. A contender that misses one gets no figures.
    fn match_events(&mut self, running: &Running, mut saves: Saves, until: Instant) -> Result<()> {
        while !saves.is_empty() {
            let next = running.next_line(until);
            let next = next.with_context(|| format!("{} edits got no event", saves.len()))?;
            // A poller that catches a file truncated deletes its resources and adds them again.
            let (arrived, Line::Update { key }) = next else { continue };
            let Some(&(saved, style)) = saves.get(&key) else { continue };
            let Some(delay) = arrived.checked_duration_since(saved) else { continue };
            saves.remove(&key);
            match style {
                SaveStyle::InPlace => self.in_place.push(delay),
                SaveStyle::Rename => self.by_rename.push(delay),
            }
        }
        Ok(())
    }
}

/// When and how each edited key was saved.
type Saves = HashMap<String, (Instant, SaveStyle)>;

fn make_edits(folder: &mut Folder, edits: &[Edit], period: Duration) -> Result<Saves> {
    let started = Instant::now();
    let mut saves = Saves::with_capacity(edits.len());
    for &Edit { moment, index, style } in edits {
        let key = folder.workload().resource(index).key();
        thread::sleep(period.mul_f64(moment).saturating_sub(started.elapsed()));
        saves.insert(key, (folder.edit(index, style)?, style));
    }
    Ok(saves)
}
