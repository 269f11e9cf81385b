//! Queries that a template makes only because it lacks some other answer.

use super::daemon::Site;

/// Consul refuses the query of the last branch, as namespaces are not in its free edition.
const SOURCE: &str =
    r#"{{ if key "first" }}{{ key "second" }}{{ else }}{{ key "x?ns=n" }}{{ end }}"#;

#[test]
fn a_refused_query_from_a_placeholder_does_not_end_a_single_run() {
    let site = Site::with(&[("in", SOURCE)]);
    let mut daemon = site.daemon("-once -consul-retry-attempts 0", &["in:out"]);
    daemon.logs("waits for kv.block(first) (absent), kv.block(x");
    site.consul.put_keys([("first", "1"), ("second", "2")]);
    assert_eq!(daemon.exit_code(), Some(0));
    assert_eq!(site.scratch.read("out"), "2");
}

#[test]
fn a_refused_query_that_is_needed_ends_a_single_run() {
    let site = Site::with(&[("in", SOURCE)]);
    site.consul.put_key("first", "");
    let mut daemon = site.daemon("-once -consul-retry-attempts 0", &["in:out"]);
    assert_eq!(daemon.exit_code(), Some(14));
    daemon.logs("gave up on kv.block(x");
}

#[test]
fn a_query_from_a_placeholder_is_dropped_while_the_template_still_waits() {
    let site = Site::with(&[("in", SOURCE)]);
    site.consul.put_key("first", "1");
    let daemon = site.daemon("-consul-retry-attempts 0", &["in:out"]);
    daemon.logs("is no longer needed");
    site.put("second", "2", ("out", "2"));
}
