//! One `liveconf render` follows every backend at once, while the data churns and the servers, the
//! network and liveconf itself fail at random.
//!
//! `LIVECONF_TEST_SEED` picks the faults, and `LIVECONF_SOAK_ROUNDS` is the length. A round is a
//! run of faults, and then a quiet point at which everything is checked.

mod daemon;
mod outputs;
mod servers;
mod sources;
mod usage;

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use fastrand::Rng;
use liveconf_testkit::wait_for;
use rustix::process::{Pid, Signal, kill_process};

use daemon::Daemon;
use outputs::Reader;
use servers::{Backend, Servers};
use sources::{Fault, Source};
use usage::Usage;

const LIVECONF: &str = env!("CARGO_BIN_EXE_liveconf");
const FAULTS_PER_ROUND: usize = 8;
const ACTIONS_SHOWN: usize = 40;

#[test]
fn outputs_stay_whole_and_current_through_every_fault() {
    let (seed, rounds) = (setting("LIVECONF_TEST_SEED", 1), setting("LIVECONF_SOAK_ROUNDS", 3));
    assert!(rounds >= 3, "it takes three rounds to see growth");
    let mut journal = Journal { seed, rounds, actions: Vec::new() };
    let mut random = Rng::with_seed(seed);
    let servers = Servers::start();
    let sources = Backend::ALL.map(|backend| Source::new(&servers, backend, random.fork()));
    let daemon = Daemon::start(&servers);
    let mut reader = Reader::new(daemon.outputs());
    settle(&daemon, &sources);

    // After these rounds one process lives on, so that a leak can add up.
    let deadly_rounds = rounds.div_ceil(3);
    let mut usages = Vec::new();
    for round in 1..=rounds {
        journal.actions.push(format!("round {round}"));
        let (churning, reading) = (AtomicBool::new(true), AtomicBool::new(true));
        thread::scope(|scope| {
            let _reading = Lowered(&reading);
            scope.spawn(|| repeat(&reading, 5, || reader.read()));
            let churn = Lowered(&churning);
            let churning = &churning;
            let churners = sources
                .each_ref()
                .map(|source| scope.spawn(move || repeat(churning, 20, || source.churn())));
            for _ in 0..FAULTS_PER_ROUND {
                strike(&daemon, &sources, round <= deadly_rounds, &mut random, &mut journal);
            }
            // Half of the time the last changes are made while liveconf cannot see them.
            let heal = || sources.iter().for_each(Source::heal);
            if random.bool() {
                heal();
            }
            drop(churn);
            churners.into_iter().for_each(|thread| thread.join().unwrap());
            heal();
            journal.actions.push("all is healed".into());
            settle(&daemon, &sources);
        });
        if round >= deadly_rounds {
            usages.push(Usage::of(daemon.pid()));
            println!("round {round}: {:?}", usages.last().unwrap());
        }
    }
    Usage::assert_flat(&usages[..usages.len().div_ceil(3)], daemon.pid());
    let changes: u64 = sources.iter().map(Source::changes).sum();
    println!("seed {seed}: {changes} changes, {} files read", reader.files_read);
}

/// Hurts or heals one source, and perhaps signals liveconf.
fn strike(
    daemon: &Daemon,
    sources: &[Source],
    deadly: bool,
    random: &mut Rng,
    journal: &mut Journal,
) {
    // A folder that is missing at the start ends the run, unlike a server that is down.
    let may_fail = |source: &&Source| !deadly || source.backend != Backend::Files;
    let source = random.choice(sources.iter().filter(may_fail).collect::<Vec<_>>()).unwrap();
    let fault = Fault::ALL[random.usize(..Fault::ALL.len())];
    if source.is_hurt() {
        journal.actions.push(format!("heal {:?}", source.backend));
        source.heal();
    } else {
        journal.actions.push(format!("{fault:?} {:?}", source.backend));
        source.hurt(fault);
    }
    thread::sleep(Duration::from_millis(random.u64(..500)));
    match random.u8(..3) {
        0 => {
            journal.actions.push("reload liveconf".into());
            signal(daemon.pid(), Signal::HUP);
        }
        1 if deadly => {
            journal.actions.push("kill liveconf".into());
            daemon.kill_and_restart();
        }
        _ => {}
    }
    daemon.keep_running();
}

/// Waits until liveconf has caught up unaided, with nothing left over.
fn settle(daemon: &Daemon, sources: &[Source]) {
    for source in sources {
        let path = daemon.outputs().join(source.backend.name());
        let expected = outputs::framed(&source.lines());
        wait_for(&format!("{} to be\n{expected}", path.display()), || {
            daemon.keep_running();
            std::fs::read_to_string(&path).is_ok_and(|text| text == expected)
        });
    }
    let fresh = daemon.render_afresh();
    outputs::wait_until_equal("the outputs", &daemon.outputs(), &fresh);
    outputs::wait_until_equal("what the commands last saw", &daemon.seen(), &fresh);
    daemon.assert_tidy();
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect(name))
}

fn signal(pid: u32, signal: Signal) {
    kill_process(Pid::from_raw(pid.try_into().unwrap()).unwrap(), signal).unwrap();
}

fn repeat(flag: &AtomicBool, pause_ms: u64, mut step: impl FnMut()) {
    while flag.load(Ordering::Relaxed) {
        step();
        thread::sleep(Duration::from_millis(pause_ms));
    }
}

/// Ends a [`repeat`] when dropped, so that a panic does not wait for it.
struct Lowered<'a>(&'a AtomicBool);

impl Drop for Lowered<'_> {
    fn drop(&mut self) {
        self.0.store(false, Ordering::Relaxed);
    }
}

/// Says how to repeat a failure, and what led to it.
struct Journal {
    seed: u64,
    rounds: u64,
    actions: Vec<String>,
}

impl Drop for Journal {
    fn drop(&mut self) {
        if thread::panicking() {
            let last = &self.actions[self.actions.len().saturating_sub(ACTIONS_SHOWN)..];
            eprintln!("--- the last actions\n{}", last.join("\n"));
            eprintln!("LIVECONF_TEST_SEED={} LIVECONF_SOAK_ROUNDS={}", self.seed, self.rounds);
        }
    }
}
