//! Random writes among cuts, compactions and restarts.

use std::collections::BTreeMap;

use liveconf_core::Change;
use liveconf_testkit::kubernetes::Cluster;
use liveconf_testkit::wait_for;
use serde_json::Value;

use crate::scene::{Scene, builder, values};
use crate::space::Space;

type State = BTreeMap<String, String>;

#[derive(Clone, Copy)]
enum Upset {
    Cut,
    Outage,
    Compaction,
    Restart,
}

/// Writes at random, and notes every state that the server passes through.
struct Writer<'a> {
    space: &'a Space<'a>,
    random: fastrand::Rng,
    history: Vec<State>,
}

impl Writer<'_> {
    fn write_some(&mut self) {
        for _ in 0..self.random.u32(5..25) {
            let mut state = self.history.last().unwrap().clone();
            // No value is used twice, so a state that never was cannot pass for one that was.
            let (name, value) = (format!("n{}", self.random.u32(..20)), self.history.len() as u32);
            match state.insert(name.clone(), value.to_string()) {
                None => self.space.add(&name, value),
                Some(_) if self.random.u32(..3) > 0 => self.space.set(&name, value),
                Some(_) => {
                    self.space.delete(&name);
                    state.remove(&name);
                }
            }
            self.history.push(state);
        }
    }

    fn wait_for(&self, scene: &Scene) {
        wait_for("the store to catch up", || {
            self.history.last() == Some(&values(&scene.store.snapshot()))
        });
    }
}

#[test]
fn every_view_is_a_state_that_the_server_had_and_the_last_is_what_kubectl_gets() {
    use Upset::*;
    let seed = std::env::var("LIVECONF_TEST_SEED").map_or(1, |seed| seed.parse().unwrap());
    let cluster = Cluster::start(&["--watch-cache=false"]);
    let space = Space::custom(&cluster, "churn", "Rule");
    space.define();
    let scenes =
        [space.watch(), Scene::synced(builder(&cluster.admin_kubeconfig(), "").kind("rules"))];

    let mut writer = Writer {
        space: &space,
        random: fastrand::Rng::with_seed(seed),
        history: vec![State::new()],
    };
    let mut upsets = [Cut, Cut, Outage, Compaction, Compaction, Restart].repeat(2);
    writer.random.shuffle(&mut upsets);
    for upset in upsets {
        writer.write_some();
        match upset {
            Cut => space.proxy.cut(),
            _ => space.proxy.refuse(),
        }
        writer.write_some();
        match upset {
            Compaction => cluster.compact(),
            Restart => {
                cluster.restart();
                let is_served = || cluster.admin.send("GET", &space.collection(), None).is_ok();
                wait_for("the kind to be served", is_served);
            }
            Cut | Outage => {}
        }
        space.proxy.forward();
        // Sometimes the next upset strikes while the store is still recovering.
        if writer.random.bool() {
            writer.wait_for(&scenes[0]);
        }
    }

    let listed: Value = cluster.kubectl(&["get", "rules", "-A", "-ojson"]).parse().unwrap();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let listed = listed["items"].as_array().unwrap().iter();
    let listed = listed.map(|item| (text(&item["metadata"]["name"]), text(&item["data"]["v"])));
    let listed: State = listed.collect();
    for scene in &scenes {
        writer.wait_for(scene);
        scene.wait_until_healthy();
        scene.store.stop();
        assert_eq!(replay(scene, &writer.history), listed);
    }
}

/// Applies a stopped store's changes, and checks that they only ever move forward through history.
fn replay(scene: &Scene, mut history: &[State]) -> State {
    let mut state = State::new();
    for update in &scene.watcher {
        let after = values(update.snapshot());
        for change in update.changes() {
            let name = change.key().name;
            let old = match after.get(name) {
                Some(value) => state.insert(name.into(), value.clone()),
                None => state.remove(name),
            };
            assert_ne!(old.as_ref(), after.get(name), "{change:?} changes nothing");
            assert_eq!(old.is_none(), matches!(change, Change::Added(_)));
        }
        assert_eq!(state, after);
        let position = history.iter().position(|real| *real == state);
        history = &history[position.unwrap_or_else(|| panic!("{state:?} is old or never was"))..];
    }
    state
}
