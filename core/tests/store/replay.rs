//! After any batches, every watcher's replayed state is the store's, and the store's is the model's.

use std::collections::BTreeMap;

use liveconf_core::{Selector, Watcher};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::script::{Script, key, rule};

pub fn seeded(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(20);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

type Bodies = BTreeMap<String, String>;

#[derive(Clone, Debug)]
enum Step {
    Put(u8, u8),
    Remove(u8),
    Replace(BTreeMap<u8, u8>),
    Resubscribe,
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        20 => (0..120u8, 0..3u8).prop_map(|(name, value)| Step::Put(name, value)),
        10 => (0..120u8).prop_map(Step::Remove),
        2 => prop::collection::btree_map(0..120u8, 0..3u8, 0..100).prop_map(Step::Replace),
        1 => Just(Step::Resubscribe),
    ]
}

fn body(value: u8) -> String {
    format!(r#"{{"value":{value}}}"#)
}

fn catch_up(watcher: &Watcher, replayed: &mut Bodies) {
    while let Ok(update) = watcher.try_recv() {
        for change in update.changes() {
            let name = change.key().name.to_owned();
            let old = match change.after() {
                Some(new) => replayed.insert(name, new.body().into()),
                None => replayed.remove(&name),
            };
            assert_eq!(old.as_deref(), change.before().map(|old| old.body()));
        }
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn watchers_of_any_speed_end_at_the_true_state(steps in prop::collection::vec((0..3usize, step()), 0..700)) {
        let script = Script::of(["0", "1", "2"].map(|n| Selector::kind("rule").param("n", n)));
        let mut sets: Vec<_> = script.ids().into_iter().map(|id| (id, Bodies::new())).collect();
        let mut watchers = [1, 17, usize::MAX].map(|pace| (pace, script.store.watch().1, Bodies::new()));

        for (turn, (which, step)) in steps.into_iter().enumerate() {
            let (id, model) = &mut sets[which];
            let batch = script.host.batch();
            let put = |model: &mut Bodies, name: u8, value| {
                batch.put(*id, &rule(&name.to_string(), &body(value)));
                model.insert(name.to_string(), body(value));
            };
            match step {
                Step::Put(name, value) => put(model, name, value),
                Step::Remove(name) => {
                    batch.remove(*id, key(&name.to_string()));
                    model.remove(&name.to_string());
                }
                Step::Replace(all) => {
                    batch.replace(*id);
                    model.clear();
                    all.into_iter().for_each(|(name, value)| put(model, name, value));
                }
                Step::Resubscribe => {
                    script.store.unsubscribe(sets.remove(which).0);
                    sets.push((script.store.subscribe(Selector::all()).unwrap(), Bodies::new()));
                }
            }
            batch.commit();
            for (_, watcher, replayed) in watchers.iter_mut().filter(|w| (turn + 1) % w.0 == 0) {
                catch_up(watcher, replayed);
            }
        }

        let expected: Bodies = sets.into_iter().rev().flat_map(|(_, model)| model).collect();
        let snapshot = script.store.snapshot();
        let listed: Bodies = snapshot.iter().map(|r| (r.name().into(), r.body().into())).collect();
        prop_assert_eq!(&listed, &expected);
        prop_assert_eq!(snapshot.len(), expected.len());
        for (_, watcher, replayed) in &mut watchers {
            catch_up(watcher, replayed);
            prop_assert_eq!(&*replayed, &expected);
        }
    }
}
