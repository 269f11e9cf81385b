//! Breaks of every sort, after which consumers get exactly the real differences.

use std::time::{Duration, Instant};

use liveconf_core::{FaultCode, Status};
use liveconf_testkit::kubernetes::Cluster;
use liveconf_testkit::wait_for;

use crate::scene::Scene;
use crate::space::{ONE_WATCH, SHARED, Space, UNCACHED};

/// What `change` does to what `fill` made.
const DIFFERENCE: &str = "+added=1 ~changed=2 -deleted";

fn fill(space: &Space) {
    ["changed", "deleted", "same"].iter().for_each(|name| space.add(name, 1));
}

fn change(space: &Space) {
    space.add("added", 1);
    space.set("changed", 2);
    space.delete("deleted");
}

#[test]
fn a_cut_watch_resumes_with_no_new_list() {
    let space = Space::new(&SHARED, "resumed");
    fill(&space);
    let scene = space.watch();
    let lists = space.lists();

    space.proxy.refuse();
    change(&space);
    scene.fault(FaultCode::Unavailable, "configmaps in resumed: cannot watch: 127.0.0.1:");
    assert_eq!(scene.status(), Status::Stale);
    assert_eq!(scene.summary(), "changed=1 deleted=1 same=1");
    space.proxy.forward();
    scene.expect(DIFFERENCE);
    scene.wait_until_healthy();
    assert_eq!(space.lists(), lists);
}

#[test]
fn a_watch_that_times_out_resumes_from_its_bookmark() {
    let space = Space::custom(&SHARED, "bookmarked", "Page");
    space.define();
    let narrowed = space.builder().option("fieldSelector", "metadata.name!=excluded");
    let scene = Scene::synced(narrowed.option("watch-timeout", "7s"));
    // The first watch is refused if the server's cache of the new kind began after the list.
    space.add("first", 1);
    assert_eq!(scene.next(), "+first=1");
    let lists = space.lists();

    space.add("excluded", 1);
    let unseen = space.patch("excluded", serde_json::json!({}));
    let version = unseen["metadata"]["resourceVersion"].as_str().unwrap();
    wait_for("a later watch", || space.requests(&format!("resourceVersion={version}&")) > 0);
    space.add("a", 1);
    assert_eq!(scene.next(), "+a=1");
    assert_eq!(space.lists(), lists);
}

#[test]
fn after_410_the_differences_come_as_one_update() {
    let space = Space::new(&UNCACHED, "compacted");
    fill(&space);
    let scene = space.watch();
    let lists = space.lists();

    space.proxy.refuse();
    change(&space);
    space.add("fleeting", 1);
    space.delete("fleeting");
    UNCACHED.compact();
    space.proxy.forward();
    assert_eq!(scene.next(), DIFFERENCE);
    assert!(space.lists() > lists);
}

#[test]
fn a_silently_dead_connection_is_replaced() {
    let space = Space::new(&SHARED, "silent");
    fill(&space);
    let scene = Scene::synced(space.builder().option("watch-timeout", "2s"));
    space.set("same", 0);
    assert_eq!(scene.next(), "~same=0");

    space.proxy.swallow();
    space.proxy.forward();
    change(&space);
    scene.expect(DIFFERENCE);
    scene.wait_until_healthy();
}

/// One cluster serves four checks, since each start is costly.
#[test]
fn a_server_without_streaming_is_followed_through_a_restart_and_a_restore() {
    let cluster = Cluster::start(&["--feature-gates=WatchList=false"]);
    let space = Space::custom(&cluster, "restarted", "Rule");
    space.define();
    fill(&space);
    cluster.back_up();
    let scene = space.watch();
    assert!(scene.log.lock().contains("using paged lists: 422"));

    space.proxy.refuse();
    change(&space);
    // Takes the store's version further than a restart's own writes will take the restored server.
    space.add("fleeting", 0);
    (1..=100).for_each(|value| space.set("fleeting", value));
    space.delete("fleeting");
    cluster.kill();
    space.proxy.forward();
    scene.fault(FaultCode::Unavailable, "cannot watch");
    let newcomer = Scene::opening(space.builder());
    newcomer.fault(FaultCode::Unavailable, "cannot discover");
    cluster.revive();
    let ready = Instant::now();
    assert_eq!(scene.next(), DIFFERENCE);
    assert!(ready.elapsed() < ONE_WATCH);
    newcomer.wait_until_healthy();
    assert_eq!(newcomer.summary(), scene.summary());

    cluster.restore();
    assert_eq!(scene.next(), "-added ~changed=1 +deleted=1");
    space.add("after", 1);
    assert_eq!(scene.next(), "+after=1");

    // This time the restored server passes the store's version before the store is back.
    let churn = |times| {
        space.add("fleeting", 0);
        (1..=times).for_each(|value| space.set("fleeting", value));
        space.delete("fleeting");
    };
    churn(50);
    let scene = Scene::synced(space.builder().option("watch-timeout", "2s"));
    let (before, cut) = (space.patch("after", serde_json::json!({})), Instant::now());
    space.proxy.refuse();
    cluster.restore();
    space.await_kind();
    churn(200);
    let version = |object: serde_json::Value| -> u64 {
        object["metadata"]["resourceVersion"].as_str().unwrap().parse().unwrap()
    };
    space.set("same", 2);
    assert!(version(space.patch("same", serde_json::json!({}))) > version(before) + 100);
    wait_for("a break longer than a watch", || cut.elapsed() > Duration::from_secs(3));
    space.proxy.forward();
    assert_eq!(scene.next(), "-after ~same=2");
}
