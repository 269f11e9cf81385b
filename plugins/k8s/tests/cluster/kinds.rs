//! Finding kinds, and kinds that come and go.

use std::time::{Duration, Instant};

use liveconf_core::{FaultCode, Status, StoreBuilder};
use liveconf_testkit::kubernetes::{Cluster, definition};
use liveconf_testkit::wait_for;
use serde_json::json;

use crate::scene::{Scene, builder};
use crate::space::{ONE_WATCH, SHARED, Space};

fn anywhere() -> StoreBuilder {
    builder(&SHARED.admin_kubeconfig(), "")
}

/// The API version and kind of the first resource.
#[track_caller]
fn found(builder: StoreBuilder) -> String {
    let snapshot = Scene::synced(builder.once()).store.snapshot();
    let first = snapshot.iter().next().unwrap_or_else(|| panic!("{:?}", snapshot.health()));
    format!("{} {}", first.api_version(), first.kind())
}

#[test]
fn a_kind_is_taken_in_any_form_that_kubectl_takes() {
    let space = Space::new(&SHARED, "forms");
    space.add("a", 1);
    for form in ["ConfigMap", "configmap", "CONFIGMAPS", "cm", "configmaps.v1."] {
        assert_eq!(found(anywhere().kind(form)), "v1 ConfigMap");
    }
    SHARED.kubectl(&["create", "deployment", "web", "--image=none", "--namespace=forms"]);
    for form in ["deploy", "deployments.apps", "Deployment.v1.apps"] {
        assert_eq!(found(anywhere().kind(form)), "apps/v1 Deployment");
    }
    assert_eq!(found(anywhere().option("ns", "forms").kind("ns")), "v1 Namespace");
}

#[test]
fn a_kind_in_several_groups_needs_one_named() {
    for name in ["north", "south"] {
        let space = Space::custom(&SHARED, name, "Twin");
        space.define();
        space.add("a", 1);
    }
    let scene = Scene::opening(anywhere().kind("twin"));
    let fault = scene.fault(FaultCode::Invalid, "several API groups");
    assert!(fault.cause.contains("twins.north.test") && fault.cause.contains("twins.south.test"));
    assert_eq!(scene.status(), Status::Incomplete);

    assert_eq!(found(anywhere().kind("twins.north.test")), "north.test/v1 Twin");
    assert_eq!(found(anywhere().kind("twin").group("south.test")), "south.test/v1 Twin");
}

#[test]
fn the_preferred_version_is_the_default_and_another_can_be_named() {
    let mut crd = definition("versions.test", "Dial");
    let mut beta = crd["spec"]["versions"][0].clone();
    (beta["name"], beta["storage"]) = (json!("v1beta1"), json!(false));
    crd["spec"]["versions"].as_array_mut().unwrap().insert(0, beta);
    crd["spec"]["scope"] = json!("Cluster");
    SHARED.admin.define(&crd);
    let dial = json!({"apiVersion": "versions.test/v1", "kind": "Dial", "metadata": {"name": "a"}});
    SHARED.admin.create("/apis/versions.test/v1/dials", &dial);

    assert_eq!(found(anywhere().kind("dial")), "versions.test/v1 Dial");
    let in_version = |version| anywhere().kind("dial").api_version(version);
    assert_eq!(found(in_version("versions.test/v1beta1")), "versions.test/v1beta1 Dial");
    Scene::opening(in_version("versions.test/v2")).fault(FaultCode::Absent, "served only as");
}

#[test]
fn what_cannot_be_mirrored_is_refused() {
    Scene::opening(anywhere()).fault(FaultCode::Invalid, "name the ones that you need");
    Scene::opening(anywhere().kind("TokenReview")).fault(FaultCode::Invalid, "cannot be listed");
}

#[test]
fn a_broken_aggregated_api_fails_only_its_own_kinds() {
    let cluster = Cluster::start(&[]);
    let service = json!({"metadata": {"name": "v1.broken.test"}, "spec": {"group": "broken.test",
        "version": "v1", "groupPriorityMinimum": 100, "versionPriority": 1,
        "service": {"namespace": "default", "name": "missing"}}});
    cluster.admin.create("/apis/apiregistration.k8s.io/v1/apiservices", &service);
    let space = Space::custom(&cluster, "sound", "Rule");
    space.define();
    space.add("a", 1);

    let broken = Scene::opening(space.builder().kind("things.broken.test"));
    broken.fault(FaultCode::Unavailable, "discovery is failing for broken.test/v1");
    wait_for("the sound kind", || broken.summary() == "a=1");
    assert_eq!(Scene::synced(space.builder().kind("missing")).summary(), "a=1");
}

#[test]
fn a_late_kind_is_picked_up_and_holds_back_sync_only_if_critical() {
    let space = Space::custom(&SHARED, "late", "Latecomer");
    let relaxed = space.watch();
    let strict = Scene::opening(anywhere().critical_kind("latecomers").kind("Namespace"));
    relaxed.fault(FaultCode::Absent, "Latecomer: the cluster has no such kind");
    strict.fault(FaultCode::Absent, "no such kind");
    assert_eq!((relaxed.status(), strict.status()), (Status::Live, Status::Syncing));
    let timeout = strict.store.wait_for_sync(Duration::from_millis(10)).unwrap_err().to_string();
    assert!(timeout.contains("waiting for latecomers"), "{timeout}");

    space.define();
    space.add("a", 1);
    let appeared = Instant::now();
    assert_eq!(relaxed.next(), "+a=1");
    strict.wait_until_healthy();
    wait_for("the object", || strict.store.snapshot().get("Latecomer", "late", "a").is_some());
    assert!(appeared.elapsed() < ONE_WATCH);
    relaxed.wait_until_healthy();
}

#[test]
fn a_deleted_definition_takes_its_objects_whether_or_not_that_is_seen() {
    let space = Space::custom(&SHARED, "passing", "Comet");
    space.define();
    space.add("a", 1);
    let connected = Scene::synced(anywhere().kind("comet"));
    let cut_off = space.watch();

    space.proxy.refuse();
    space.undefine();
    assert_eq!(connected.next(), "-a");
    assert_eq!(cut_off.summary(), "a=1");
    space.proxy.forward();
    assert_eq!(cut_off.next(), "-a");

    let both = [connected, cut_off];
    both.iter().for_each(|scene| drop(scene.fault(FaultCode::Absent, "no such kind")));
    space.define();
    space.add("b", 1);
    for scene in both {
        assert_eq!(scene.next(), "+b=1");
        scene.wait_until_healthy();
    }
}

#[test]
fn a_definition_that_is_replaced_unseen_gives_the_difference() {
    let space = Space::custom(&SHARED, "replaced", "Phoenix");
    space.define();
    space.add("old", 1);
    let scene = space.watch();
    space.proxy.refuse();
    space.undefine();
    space.define();
    space.add("new", 1);
    space.proxy.forward();
    scene.expect("+new=1 -old");
}

#[test]
fn a_kind_that_is_no_longer_served_keeps_its_objects() {
    let space = Space::custom(&SHARED, "unserved", "Dormant");
    space.define();
    space.add("a", 1);
    let scene = space.watch();
    let crd = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/dormants.unserved.test";
    let serve = |served: bool| {
        let mut versions = SHARED.admin.get(crd)["spec"]["versions"].take();
        versions[0]["served"] = served.into();
        SHARED.admin.patch(crd, &serde_json::json!({"spec": {"versions": versions}}));
    };
    serve(false);
    scene.fault(FaultCode::Absent, "no such kind");
    // The definition is looked at just before the objects would be deleted.
    let looks = || SHARED.requests(crd).len();
    let before = looks();
    liveconf_testkit::wait_for("two looks at the definition", || looks() >= before + 2);
    serve(true);
    scene.wait_until_healthy();
    space.set("a", 2);
    assert_eq!(scene.next(), "~a=2");
}
