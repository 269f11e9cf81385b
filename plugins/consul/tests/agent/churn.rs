//! Random writes, subscriptions and lost connections always end at Consul's own state.

use std::collections::BTreeMap;

use liveconf_core::{Selector, Status};
use liveconf_testkit::consul::instance;
use liveconf_testkit::{Proxy, wait_for};
use serde_json::{Value, json};

use crate::scene::*;

/// A key or a service, by whether it has a slash.
fn selector(name: &str) -> Selector {
    if name.contains('/') { key(name) } else { instances(name) }
}

#[test]
fn every_budget_converges() {
    for (seed, budget) in [(1, "150"), (2, "40"), (3, "16"), (4, "6")] {
        let consul = plain_consul();
        let proxy = Proxy::to(consul.address());
        let scene = Scene::open(at(proxy.address()).option("max-connections", budget));
        let names = [numbered("a/", 30), numbered("b/c/", 15), numbered("s", 20)].concat();
        let ids = scene.load_all(names.iter().map(|name| selector(name)));
        let mut subscribed: BTreeMap<_, _> = names.iter().zip(ids).collect();
        let mut truth = BTreeMap::<&String, Value>::new();
        let mut random = fastrand::Rng::with_seed(seed);

        for step in 1..=400u16 {
            let name = random.choice(&names).unwrap();
            match (random.u8(..100), name.contains('/')) {
                (0, _) => proxy.cut(),
                (1..15, _) => match subscribed.remove(name) {
                    Some(id) => scene.unsubscribe(id),
                    None => drop(subscribed.insert(name, scene.subscribe(selector(name)).unwrap())),
                },
                (15..40, is_key) if truth.remove(name).is_some() => match is_key {
                    true => consul.delete_key(name),
                    false => consul.deregister("a", name),
                },
                (_, true) => {
                    consul.put_key(name, step.to_string());
                    truth.insert(name, json!(step.to_string()));
                }
                (_, false) => {
                    consul.register(&instance(name, "a", step, "passing"));
                    truth.insert(name, json!(step));
                }
            }
            if step % 80 != 0 {
                continue;
            }
            for (name, &id) in &subscribed {
                let field = if name.contains('/') { "/Value" } else { "/Service/Port" };
                wait_for(&format!("{name} at step {step} with the budget {budget}"), || {
                    scene.status(id) == Status::Live
                        && scene.field(id, field) == *truth.get(name).unwrap_or(&Value::Null)
                });
            }
        }
    }
}
