//! After any file operations, every watcher's replayed state equals a fresh load.

use std::collections::BTreeMap;
use std::fs;
use std::time::{Duration, Instant};

use liveconf_core::{Fault, KeyBuf, Resource, Store, Watcher};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use crate::scene::{Folder, TIMEOUT, open, rule};

const FOLDERS: [&str; 5] = ["x", "y", "x/z", "y/z", "../outside"];
const FILES: [&str; 9] = [
    "a.yaml",
    "b.yml",
    "c.bak",
    "x/a.yaml",
    "x/b.yaml",
    "y/a.yaml",
    "x/z/a.yaml",
    "y/z/b.yaml",
    "../outside/a.yaml",
];

#[derive(Clone, Debug)]
enum Step {
    Write(&'static str, String),
    Replace(&'static str, String),
    Break(&'static str),
    Remove(&'static str),
    Rename(&'static str, &'static str),
    Link(&'static str, &'static str),
    /// Lets the backend see the state so far.
    Pause(Duration),
}

fn step() -> impl Strategy<Value = Step> {
    let file = || prop::sample::select(&FILES[..]);
    let folder = || prop::sample::select(&FOLDERS[..]);
    let text = || {
        let rules = prop::collection::vec(("[a-h]", 0..3u32), 0..4);
        rules.prop_map(|rules| rules.iter().map(|(name, v)| rule(name, *v)).collect::<String>())
    };
    prop_oneof![
        8 => (file(), text()).prop_map(|(file, text)| Step::Write(file, text)),
        4 => (file(), text()).prop_map(|(file, text)| Step::Replace(file, text)),
        2 => file().prop_map(Step::Break),
        3 => prop_oneof![file(), folder()].prop_map(Step::Remove),
        4 => prop_oneof![(file(), file()), (folder(), folder())].prop_map(|(a, b)| Step::Rename(a, b)),
        1 => prop_oneof![(file(), file()), (folder(), folder())].prop_map(|(a, b)| Step::Link(a, b)),
        8 => prop_oneof![20 => 0..5u64, 1 => 450..550u64].prop_map(|ms| Step::Pause(Duration::from_millis(ms))),
    ]
}

/// An operation that the state does not allow, such as renaming what is not there, does nothing.
fn perform(folder: &Folder, step: &Step) -> std::io::Result<()> {
    let prepared =
        |name| fs::create_dir_all(folder.path(name).parent().unwrap()).map(|()| folder.path(name));
    match step {
        Step::Write(file, text) => fs::write(prepared(file)?, text),
        Step::Replace(file, text) => {
            folder.write(".new", text);
            fs::rename(folder.path(".new"), prepared(file)?)
        }
        Step::Break(file) => fs::write(prepared(file)?, rule("a", 9) + "---\nname: b\n["),
        Step::Remove(name) => {
            fs::remove_file(folder.path(name)).or_else(|_| fs::remove_dir_all(folder.path(name)))
        }
        Step::Rename(from, to) => fs::rename(folder.path(from), prepared(to)?),
        Step::Link(name, target) => {
            std::os::unix::fs::symlink(folder.path(target), prepared(name)?)
        }
        Step::Pause(time) => {
            std::thread::sleep(*time);
            Ok(())
        }
    }
}

/// Last good data is not what a fresh load gives, so remove what is broken or leads nowhere.
fn mend(path: &std::path::Path) {
    let is_link = path.is_symlink();
    if path.is_dir() && !is_link {
        fs::read_dir(path).unwrap().for_each(|entry| mend(&entry.unwrap().path()));
    } else if !path.exists() || fs::read_to_string(path).is_ok_and(|text| text.ends_with('[')) {
        fs::remove_file(path).unwrap();
    }
}

type State = BTreeMap<KeyBuf, Resource>;

fn catch_up(watcher: &Watcher, state: &mut State) {
    while let Ok(update) = watcher.try_recv() {
        for change in update.changes() {
            let old = match change.after() {
                Some(new) => state.insert(change.key().into(), new.clone()),
                None => state.remove(&change.key().into()),
            };
            assert_eq!(old.as_ref(), change.before());
        }
    }
}

fn check(seed: u8) {
    let mut runner = TestRunner::new_with_rng(
        Config::default(),
        TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]),
    );
    let steps = prop::collection::vec(step(), 40..120).new_tree(&mut runner).unwrap().current();
    let folder = Folder::with(&[]);
    let scene = folder.watch_with(Store::builder(folder.url(if seed.is_multiple_of(4) {
        "?poll=5ms"
    } else {
        ""
    })));
    let slow = scene.store.watch().1;
    let (mut prompt_state, mut slow_state) = (State::new(), State::new());
    for step in &steps {
        let _ = perform(&folder, step);
        catch_up(&scene.watcher, &mut prompt_state);
    }
    // Removing a file can leave a link to it dangling, and removing that link another.
    (0..3).for_each(|_| mend(&folder.path("../")));

    let fresh = open(Store::builder(folder.url(""))).wait_for_sync(TIMEOUT).unwrap();
    let expected: State =
        fresh.iter().map(|resource| (resource.key().into(), resource.clone())).collect();
    let expected: (State, Vec<Fault>) = (expected, fresh.health().faults);
    let started = Instant::now();
    loop {
        catch_up(&scene.watcher, &mut prompt_state);
        let found = (prompt_state.clone(), scene.store.health().faults);
        if found == expected {
            catch_up(&slow, &mut slow_state);
            if slow_state == expected.0 {
                return;
            }
        }
        assert!(
            started.elapsed() < TIMEOUT,
            "seed {seed}: {found:#?} and not {expected:#?} after {steps:?}"
        );
        let _ = scene.watcher.ready().recv_timeout(TIMEOUT / 30);
    }
}

#[test]
fn replayed_state_equals_a_fresh_load() {
    let seeds: u8 = std::env::var("LIVECONF_TEST_SEEDS").map_or(32, |count| count.parse().unwrap());
    // The cases mostly wait, so they run side by side.
    std::thread::scope(|scope| (0..seeds).for_each(|seed| drop(scope.spawn(move || check(seed)))));
}
