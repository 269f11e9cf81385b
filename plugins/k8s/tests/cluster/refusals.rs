//! 401, 403 and 429.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Instant;

use liveconf_core::{FaultCode, Status};
use liveconf_testkit::PATIENCE;
use liveconf_testkit::kubernetes::{ADMIN_TOKEN, Client, NOBODY_TOKEN};
use serde_json::json;

use crate::scene::Scene;
use crate::space::{SHARED, Space};

#[test]
fn a_refused_token_keeps_the_data_until_its_file_is_rotated() {
    let space = Space::new(&SHARED, "rotated");
    space.add("a", 0);
    let file = space.files.write("token", format!("{ADMIN_TOKEN}\n"));
    let by_kubeconfig = space.builder_as(json!({"token": "ignored", "tokenFile": "token"}));
    let scenes = [
        by_kubeconfig,
        space
            .builder_as(json!({"token": "ignored", "tokenFile": "token"}))
            .credential_file("token", file),
    ]
    .map(Scene::synced);

    // A watch that was yet to start would miss the cut, and go out with the old token.
    space.set("a", 1);
    scenes.iter().for_each(|scene| assert_eq!(scene.next(), "~a=1"));

    space.files.write("token", "revoked");
    space.proxy.refuse();
    space.set("a", 2);
    space.proxy.forward();
    for scene in &scenes {
        scene.fault(FaultCode::Denied, "configmaps in rotated: cannot watch: 401");
        assert_eq!((scene.summary().as_str(), scene.status()), ("a=1", Status::Stale));
    }
    let [_, utf16] = liveconf_testkit::saved_on_windows(&format!("{ADMIN_TOKEN}\n"));
    space.files.write("token", utf16);
    for scene in &scenes {
        assert_eq!(scene.next(), "~a=2");
        scene.wait_until_healthy();
    }
}

#[test]
fn a_missing_right_is_named_and_used_once_it_is_given() {
    let space = Space::new(&SHARED, "rights");
    space.add("a", 1);
    let scene = Scene::opening(space.builder_as(space.own_user()));
    scene.fault(FaultCode::Denied, "configmaps in rights: cannot list: 403");
    assert_eq!(scene.status(), Status::Syncing);

    space.allow(&["list"]);
    assert_eq!(scene.next(), "+a=1");
    space.set("a", 2);
    scene.fault(FaultCode::Denied, "configmaps in rights: cannot watch: 403");
    assert_eq!((scene.summary().as_str(), scene.status()), ("a=1", Status::Stale));

    space.allow(&["list", "watch"]);
    assert_eq!(scene.next(), "~a=2");
    scene.wait_until_healthy();
}

#[test]
fn a_throttled_store_keeps_its_data_and_catches_up() {
    let space = Space::new(&SHARED, "throttled");
    space.add("a", 1);
    SHARED.kubectl(&["create", "role", "r", "-nthrottled", "--verb=list,watch", "--resource=cm"]);
    SHARED.kubectl(&["create", "rolebinding", "r", "-nthrottled", "--role=r", "--user=nobody"]);
    let scene = Scene::synced(space.builder_as(json!({"token": NOBODY_TOKEN})));
    give_one_seat(space.name);

    // A list from the future holds the seat for three seconds.
    let rival = Client::new(SHARED.address(), &SHARED.authority.certificate(), NOBODY_TOKEN);
    let slow_list = format!("{}?resourceVersion=99999999", space.collection());
    let (done, started) = (AtomicBool::new(false), Instant::now());
    thread::scope(|threads| {
        threads.spawn(|| {
            while !done.load(Ordering::SeqCst) && started.elapsed() < PATIENCE {
                // A watch that has found the seat free needs it no more, so it is cut again.
                if !rival.send("GET", &slow_list, None).is_err_and(|e| e.starts_with("429")) {
                    space.proxy.cut();
                }
            }
        });
        scene.fault(FaultCode::Unavailable, "configmaps in throttled: cannot watch: 429");
        done.store(true, Ordering::SeqCst);
    });
    assert_eq!(scene.summary(), "a=1");
    space.set("a", 2);
    assert_eq!(scene.next(), "~a=2");
    scene.wait_until_healthy();
}

/// Makes the server run one of `nobody`'s requests in the namespace at a time, and reject the rest.
fn give_one_seat(namespace: &str) {
    let api = "/apis/flowcontrol.apiserver.k8s.io/v1";
    let limits = json!({"nominalConcurrencyShares": 0, "borrowingLimitPercent": 0,
        "limitResponse": {"type": "Reject"}});
    let level =
        json!({"metadata": {"name": namespace}, "spec": {"type": "Limited", "limited": limits}});
    SHARED.admin.create(&format!("{api}/prioritylevelconfigurations"), &level);
    let rule = json!({"subjects": [{"kind": "User", "user": {"name": "nobody"}}], "resourceRules":
        [{"verbs": ["*"], "apiGroups": ["*"], "resources": ["*"], "namespaces": [namespace]}]});
    let schema = json!({"metadata": {"name": namespace}, "spec": {"matchingPrecedence": 100,
        "priorityLevelConfiguration": {"name": namespace}, "rules": [rule]}});
    SHARED.admin.create(&format!("{api}/flowschemas"), &schema);
}
