//! Namespaces, names and selectors.

use liveconf_core::{FaultCode, Selector, Status};
use serde_json::json;

use crate::scene::{Scene, builder, refusal};
use crate::space::{SHARED, Space};

#[test]
fn a_role_in_the_namespace_is_enough() {
    let space = Space::new(&SHARED, "role");
    space.add("a", 1);
    space.allow(&["list", "watch"]);
    let scene = Scene::synced(space.builder_as(space.own_user()));
    space.set("a", 2);
    assert_eq!(scene.next(), "~a=2");

    let everywhere = builder(&space.kubeconfig(space.own_user()), "");
    Scene::opening(everywhere.kind("cm")).fault(FaultCode::Denied, "at the cluster scope");
    let subscribed = builder(&space.kubeconfig(space.own_user()), "");
    let subscribed = Scene::synced(subscribed.select([Selector::kind("cm").namespace("role")]));
    assert_eq!(subscribed.summary(), "a=2");
}

#[test]
fn several_namespaces_are_one_set() {
    let spaces = ["left", "right", "outside"].map(|name| Space::new(&SHARED, name));
    spaces.iter().for_each(|space| space.add(space.name, 1));
    let outside = Selector::kind("cm").namespace("outside");
    let both = builder(&SHARED.admin_kubeconfig(), "ns=left,right").kind("cm").select([outside]);
    let scene = Scene::synced(both);
    assert_eq!(scene.summary(), "left=1 right=1");
    spaces.iter().rev().for_each(|space| space.set(space.name, 2));
    scene.expect("~left=2 ~right=2");
    assert_eq!(spaces[2].requests(""), 0);
}

#[test]
fn the_server_applies_selectors_and_objects_enter_and_leave_them() {
    let space = Space::new(&SHARED, "selected");
    let label = |name, app| space.patch(name, json!({"metadata": {"labels": {"app": app}}}));
    for (name, app) in [("a", "web"), ("b", "db"), ("c", "web")] {
        space.add(name, 1);
        label(name, app);
    }
    let narrowed = space.builder().option("labelSelector", "app in (web, x)");
    let scene = Scene::synced(narrowed.option("fieldSelector", "metadata.name!=c"));
    assert_eq!(scene.summary(), "a=1");
    label("b", "web");
    assert_eq!(scene.next(), "+b=1");
    label("a", "db");
    assert_eq!(scene.next(), "-a");
}

#[test]
fn a_selector_that_the_server_rejects_fails_the_first_load() {
    let space = Space::new(&SHARED, "rejected");
    for (name, value) in [("labelSelector", "a=b&limit=1#"), ("fieldSelector", "data.v=1")] {
        let scene = Scene::opening(space.builder().option(name, value));
        scene.fault(FaultCode::Invalid, "configmaps in rejected: cannot list: 400");
        assert_eq!(scene.status(), Status::Incomplete);
    }
}

#[test]
fn odd_names_stay_text() {
    let space = Space::new(&SHARED, "odd");
    space.add("a", 1);
    let names = ["a,metadata.name!=b", "a&watch=true", "a#", "a\\", "../a", "a b\r\n", "%61", "é"];
    let namespaces = ["odd/configmaps/a", "odd/secrets?", "..", "odd#", "%6fdd"];
    let by_name = names.map(|name| Selector::kind("cm").namespace("odd").name(name));
    let by_namespace = namespaces.map(|namespace| Selector::kind("cm").namespace(namespace));
    let all = builder(&SHARED.admin_kubeconfig(), "").select(by_name).select(by_namespace);
    let scene = Scene::synced(all);
    assert_eq!((scene.summary(), scene.store.health().faults), (String::new(), vec![]));

    let roles = "/apis/rbac.authorization.k8s.io/v1/namespaces/odd/roles";
    SHARED.admin.create(roles, &json!({"metadata": {"name": r"a,b=c\&d e#"}}));
    scene.store.subscribe(Selector::kind("Role").namespace("odd").name(r"a,b=c\&d e#")).unwrap();
    assert_eq!(scene.next(), r"+a,b=c\&d e#=none");
}

#[test]
fn a_bad_url_is_refused_when_opening() {
    for (query, complaint) in [
        ("ns=", "names no namespace"),
        ("ns=a/secrets/b", "not a namespace's name"),
        ("watch-timeout=1ms", "from 2s to 1h"),
        ("context=other", "no context \"other\""),
        ("nss=a", "unknown parameter"),
    ] {
        let error = refusal(builder(&SHARED.admin_kubeconfig(), query));
        assert!(error.contains(complaint), "{error}");
    }
}

#[test]
fn a_forbidden_namespace_holds_up_no_other_and_each_is_listed_again_on_its_own() {
    let cluster = liveconf_testkit::kubernetes::Cluster::start(&[]);
    let [open, closed] = ["open", "closed"].map(|name| Space::new(&cluster, name));
    [(&open, "a"), (&open, "b"), (&closed, "c")]
        .iter()
        .for_each(|(space, name)| space.add(name, 1));
    open.allow(&["list", "watch"]);
    let rbac = "/apis/rbac.authorization.k8s.io/v1";
    let binding = json!({"metadata": {"name": "guest"},
        "roleRef": {"kind": "ClusterRole", "name": "cluster-admin"},
        "subjects": [{"kind": "User", "name": "open"}]});
    cluster.admin.create(&format!("{rbac}/namespaces/closed/rolebindings"), &binding);
    let scene =
        Scene::synced(builder(&open.kubeconfig(open.own_user()), "ns=open,closed").kind("cm"));
    assert_eq!(scene.summary(), "a=1 b=1 c=1");

    open.proxy.refuse();
    cluster.admin.delete(&format!("{rbac}/namespaces/closed/rolebindings/guest"));
    open.delete("a");
    closed.delete("c");
    cluster.restart();
    open.proxy.forward();
    assert_eq!(scene.next(), "-a");
    scene.fault(FaultCode::Denied, "configmaps in closed");
    open.set("b", 2);
    assert_eq!((scene.next(), scene.summary()), ("~b=2".into(), "b=2 c=1".into()));

    cluster.admin.create(&format!("{rbac}/namespaces/closed/rolebindings"), &binding);
    assert_eq!(scene.next(), "-c");
    scene.wait_until_healthy();
}
