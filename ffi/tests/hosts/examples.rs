//! The example hosts, as a user would run them.

use std::fs;

use crate::running::Running;
use crate::toolchain::{Host, Language, project};

fn document(kind: &str, name: &str, spec: u8) -> String {
    format!("--- {{kind: {kind}, metadata: {{name: {name}}}, spec: {spec}}}\n")
}

#[test]
fn watch_prints_changes_until_it_is_interrupted() {
    let host = Host::example(Language::C99, "examples/c/watch.c");
    host.save("a.yaml", &(document("rule", "a", 1) + &document("other", "ignored", 1)));
    host.save("b.yaml", "{ broken");
    let watch = Running::start(host.command().args(["config", "rule"]));
    assert_eq!(watch.stdout.line(), "add a.rule.default");
    watch.stderr.expect("config/b.yaml:");

    host.save("b.yaml", &document("rule", "b", 1));
    assert_eq!(watch.stdout.line(), "add b.rule.default");
    watch.stderr.expect("cleared: config/b.yaml:");
    host.save("b.yaml", &document("rule", "b", 2));
    assert_eq!(watch.stdout.line(), "update b.rule.default");
    fs::remove_file(host.path("config/a.yaml")).unwrap();
    assert_eq!(watch.stdout.line(), "delete a.rule.default");
    watch.interrupt();
    watch.finish().assert_clean();

    let watch = Running::start(host.command().arg("fs://config?namespace="));
    assert_eq!(watch.stdout.line(), "add b.rule");
    watch.interrupt();
    watch.finish().assert_clean();

    let failed = Running::start(host.command().arg("nowhere")).finish();
    assert!(failed.code == Some(1) && failed.stderr.lines().count() == 1, "{failed:?}");
}

#[test]
fn the_router_reloads_good_rules_and_keeps_them_through_bad_ones() {
    let host = Host::example(Language::Cpp17, "examples/cpp/router.cpp");
    let routes = fs::read_to_string(project("examples/cpp/routes.yaml")).unwrap();
    let expect_route = |router: &mut Running, path: &str, backend: &str| {
        router.type_line(path);
        assert_eq!(router.stdout.line(), format!("{path} -> {backend}"));
    };
    host.save("routes.yaml", &routes);
    let mut router = Running::start(host.command().arg("config/routes.yaml"));
    expect_route(&mut router, "/api/users", "api-1:8080");
    expect_route(&mut router, "/api/users", "api-2:8080");
    expect_route(&mut router, "/about", "web:80");
    expect_route(&mut router, "about", "no route");

    host.save("routes.yaml", &routes.replace("port: 80}", "port: 81}"));
    router.stderr.expect("reloaded");
    expect_route(&mut router, "/about", "web:81");
    host.save("routes.yaml", &routes.replace("port: 80}", "port: 80000}"));
    router.stderr.expect("port is out of range");
    expect_route(&mut router, "/about", "web:81");
    router.finish().assert_clean();

    let failed = Running::start(host.command().arg("config/routes.yaml")).finish();
    assert!(failed.code == Some(1) && failed.stderr.contains("is incomplete"), "{failed:?}");
    assert!(!failed.stderr.contains("Sanitizer"), "{failed:?}");
}
