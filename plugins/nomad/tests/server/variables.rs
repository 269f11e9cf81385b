use std::collections::BTreeMap;
use std::net::TcpStream;

use liveconf_core::conformance::Suite;
use liveconf_core::{FaultCode, Selector};
use liveconf_testkit::nomad::{Nomad, Options};
use liveconf_testkit::{Proxy, wait_for};

use crate::scene::{Scene, at, set, three_ways};

#[test]
fn it_conforms() {
    let nomad = Nomad::start(Options::default());
    set(&nomad, "a", 0);
    Suite::linked(&liveconf_plugin_nomad::PLUGIN, at(nomad.address()))
        .change(|n| {
            set(&nomad, "a", n);
            Ok(())
        })
        .outage(
            || {
                nomad.kill();
                Ok(())
            },
            || {
                nomad.resume();
                Ok(())
            },
        )
        .shared_process()
        .run()
        .assert_passed();
}

#[test]
fn every_budget_follows_random_changes_through_pages() {
    let nomad = Nomad::start(Options::default());
    let paths: Vec<_> = (0..8).map(|n| format!("p{}/{n}", n / 4)).collect();
    // With a watch each, with some on a signal, with all on a signal, and polled.
    let scenes = ["70", "14", "4", "1"].map(|budget| {
        let builder =
            at(nomad.address()).option("max-connections", budget).option("page-size", "3");
        let [_, all, names] = three_ways("p");
        let each = paths.iter().map(|path| Selector::kind("variable").name(path));
        Scene::load(builder, [all, names].into_iter().chain(each))
    });
    let (mut random, mut model) = (fastrand::Rng::with_seed(8), BTreeMap::new());
    for step in 0..60 {
        let path = &paths[random.usize(..paths.len())];
        if random.u8(..3) == 0 && model.remove(path).is_some() {
            nomad.delete(path);
        } else {
            model.insert(path, format!("{path}={step}"));
            set(&nomad, path, step);
        }
        if step % 10 == 9 {
            let all: Vec<_> = model.values().map(String::as_str).collect();
            let names: Vec<_> = model.keys().map(|path| path.as_str()).collect();
            let mut expected = vec![all.join(" "), names.join(" ")];
            expected.extend(paths.iter().map(|path| model.get(path).cloned().unwrap_or_default()));
            scenes.iter().for_each(|scene| scene.becomes(&expected));
        }
    }
    model.keys().for_each(|path| nomad.delete(path));
    scenes.iter().for_each(|scene| scene.becomes(&[""; 10]));
}

#[test]
fn connections_are_bounded_and_a_change_costs_one_read() {
    let nomad = Nomad::start(Options::default());
    let paths: Vec<_> = (0..150).map(|n| format!("v/{n}")).collect();
    paths.iter().for_each(|path| set(&nomad, path, 0));
    let selectors = || paths.iter().map(|path| Selector::kind("variable").name(path));
    let proxy = Proxy::to(nomad.address());
    let count = |word: &str| proxy.requests().iter().filter(|line| line.contains(word)).count();
    let first = Scene::load(at(proxy.address()), selectors());
    wait_for("56 watches and a signal", || count("index=") == 57);
    let reads = || {
        proxy.requests().iter().filter(|it| it.contains("/var/") && !it.contains("index=")).count()
    };
    set(&nomad, "v/149", 1);
    wait_for("the change", || first.shown(149) == "v/149=1");
    assert_eq!(reads(), 151);
    assert!(proxy.connections() <= 70);

    // Together they want more than the server's 100.
    let second = Scene::load(at(nomad.address()), selectors());
    paths.iter().for_each(|path| set(&nomad, path, 2));
    let expected: Vec<_> = paths.iter().map(|path| format!("{path}=2")).collect();
    first.becomes(&expected);
    second.becomes(&expected);
}

#[test]
fn a_server_that_others_have_filled_is_polled() {
    let nomad = Nomad::start(Options::default());
    let scene = Scene::load(at(nomad.address()).once(), three_ways("a"));
    let _crowd: Vec<_> = (0..100).map(|_| TcpStream::connect(nomad.address()).unwrap()).collect();
    let ids = scene.store.subscribe_all(three_ways("a").map(|it| it.param("watch", "true")));
    let scene = Scene { ids: ids.unwrap(), ..scene };
    scene.becomes(&[""; 3]);
    set(&nomad, "a", 1);
    scene.becomes(&["a=1", "a=1", "a"]);
}

#[test]
fn outages_and_a_lost_state_keep_the_data() {
    let nomad = Nomad::start(Options::default());
    set(&nomad, "a", 1);
    (0..30).for_each(|n| set(&nomad, "filler", n));
    let scenes = ["70", "4"].map(|budget| {
        Scene::load(at(nomad.address()).option("max-connections", budget), three_ways("a"))
    });
    nomad.kill();
    scenes.iter().for_each(|it| it.keeps(FaultCode::Unavailable, &["a=1", "a=1", "a"]));
    nomad.wipe();
    scenes.iter().for_each(|it| it.keeps(FaultCode::Stale, &["a=1", "a=1", "a"]));
    // The index passes the old one.
    (0..50).for_each(|n| set(&nomad, "filler", n));
    scenes.iter().for_each(|it| it.keeps(FaultCode::Stale, &["a=1", "a=1", "a"]));
    set(&nomad, "a", 2);
    scenes.iter().for_each(|it| it.becomes(&["a=2", "a=2", "a"]));
    nomad.delete("a");
    scenes.iter().for_each(|it| it.becomes(&[""; 3]));
}

#[test]
fn namespaces_regions_and_bad_selectors() {
    let nomad = Nomad::start(Options::default());
    nomad.create_namespace("shop");
    set(&nomad, "a", "own");
    set(&nomad, "a?namespace=shop", "shop");
    let one = || Selector::kind("vars").name("a");
    let selectors = [
        one(),
        one().namespace("default"),
        one().param("namespace", "*"),
        one().param("region", "global"),
        Selector::all(),
    ];
    let scene = Scene::load(at(nomad.address()).option("namespace", "shop"), selectors);
    scene.becomes(&["a=shop", "a=own", "a=own a=shop", "a=shop", "a=shop"]);

    let bad = [
        one().name("a/../b"),
        one().namespace("*"),
        one().param("choose", "1|a"),
        one().param("dc", "a"),
    ];
    Scene::open(at(nomad.address()), bad).keeps(FaultCode::Invalid, &[""; 4]);
    Scene::open(at(nomad.address()), [Selector::kind("job")]).keeps(FaultCode::Absent, &[""]);
    Scene::open(at(nomad.address()), [one().param("region", "mars")])
        .keeps(FaultCode::Unavailable, &[""]);
}

#[test]
fn every_namespace_is_listed_whole_although_one_name_starts_another() {
    let nomad = Nomad::start(Options::default());
    for namespace in ["shop", "shop-eu"] {
        nomad.create_namespace(namespace);
        ["a", "b"].iter().for_each(|it| set(&nomad, &format!("{it}?namespace={namespace}"), 1));
    }
    let builder = at(nomad.address()).option("page-size", "1").option("namespace", "*");
    Scene::open(builder, [Selector::kind("variable-metadata")]).becomes(&["a b a b"]);
}

#[test]
fn a_new_cluster_is_told_although_its_index_has_passed_the_old_one() {
    let nomad = Nomad::start(Options::default());
    set(&nomad, "a", 1);
    let proxy = Proxy::to(nomad.address());
    let scene = Scene::load(at(proxy.address()), three_ways("a"));
    proxy.refuse();
    nomad.wipe();
    (0..50).for_each(|n| set(&nomad, "filler", n));
    proxy.forward();
    scene.keeps(FaultCode::Stale, &["a=1", "a=1", "a"]);
    set(&nomad, "a", 2);
    scene.becomes(&["a=2", "a=2", "a"]);

    // The same cluster is believed.
    proxy.refuse();
    nomad.delete("a");
    proxy.forward();
    scene.becomes(&[""; 3]);
}

#[test]
fn data_that_a_host_has_from_before_a_loss_of_state_is_not_emptied() {
    let nomad = Nomad::start(Options::default());
    let scene =
        Scene::open(at(nomad.address()), three_ways("a").map(|it| it.param("kept", "stale")));
    scene.keeps(FaultCode::Stale, &[""; 3]);
    assert!(scene.store.snapshot().subscriptions().all(|set| !set.status().is_synced()));
    set(&nomad, "a", 1);
    scene.becomes(&["a=1", "a=1", "a"]);
    nomad.delete("a");
    scene.becomes(&[""; 3]);
}
