//! Files that follow Consul.

use std::fs;

use liveconf_testkit::consul::instance;
use liveconf_testkit::wait_for;

use super::daemon::Site;
use crate::support::Scratch;

/// Counts a template's complete runs in a file.
fn counted(source: &str, counter: &str) -> String {
    format!(r#"{source}{{{{ writeToFile "{counter}" "" "" "0600" "append" "." }}}}"#)
}

#[test]
fn only_the_templates_that_read_a_change_run() {
    let sources = [counted(r#"{{ key "a" }}"#, "runs-a"), counted(r#"{{ key "b" }}"#, "runs-b")];
    let site = Site::with(&[("in-a", &sources[0]), ("in-b", &sources[1])]);
    site.consul.put_keys([("a", "0"), ("b", "0")]);
    let _daemon = site.daemon("", &["in-a:out-a", "in-b:out-b"]);
    site.scratch.becomes("out-b", "0");
    for value in ["1", "2", "3"] {
        site.put("a", value, ("out-a", value));
    }
    assert_eq!(site.scratch.read("runs-b"), ".");
}

#[test]
fn nested_lookups_are_followed_and_unused_ones_dropped() {
    let source = r#"{{ range service (key "which") }}{{ .Name }}:{{ .Port }}{{ end }}"#;
    let site = Site::with(&[("in", &counted(source, "runs"))]);
    site.consul.register(&instance("web", "n2", 80, "passing"));
    site.consul.register(&instance("api", "n2", 90, "passing"));
    site.consul.put_key("which", "web");
    let daemon = site.daemon("", &["in:out"]);
    site.scratch.becomes("out", "web:80");
    site.put("which", "api", ("out", "api:90"));
    daemon.logs("health.service(web|passing) is no longer needed");

    site.consul.register(&instance("web", "n2", 81, "passing"));
    site.consul.register(&instance("api", "n2", 91, "passing"));
    site.scratch.becomes("out", "api:91");
    assert_eq!(site.scratch.read("runs"), "...");
}

#[test]
fn nothing_is_written_from_incomplete_data_and_the_wait_is_explained() {
    let source =
        r#"{{ key "here" }} {{ key "late" }} {{ range safeLs "list" }}{{ .Value }}{{ end }}"#;
    let site = Site::with(&[("in", &counted(source, "runs"))]);
    site.consul.put_keys([("here", "1"), ("list/", "")]);
    let mut daemon = site.daemon("-once", &["in:out"]);
    daemon.logs(r#""in" => "out" waits for kv.block(late) (absent), kv.list(list) (absent)"#);
    assert_eq!(site.scratch.names(), "in");

    site.consul.put_keys([("late", "2"), ("list/x", "3")]);
    assert_eq!(daemon.exit_code(), Some(0));
    assert_eq!((site.scratch.read("out"), site.scratch.read("runs")), ("1 2 3".into(), ".".into()));
}

#[test]
fn errors_count_only_once_the_data_is_complete() {
    let site = Site::with(&[
        ("good", r#"{{ (index (service "web") 0).Port }} {{ add 1 (key "n" | parseJSON).n }}"#),
        ("bad", r#"{{ (index (service "none") 0).Port }}"#),
    ]);
    site.consul.register(&instance("web", "n2", 80, "passing"));
    site.consul.put_key("n", r#"{"n": 1}"#);
    assert_eq!(site.daemon("-once", &["good:out"]).exit_code(), Some(0));
    assert_eq!(site.scratch.read("out"), "80 2");
    assert_eq!(site.daemon("-once", &["bad:out"]).exit_code(), Some(14));
}

#[test]
fn a_template_that_may_fail_recovers_with_its_data() {
    let site = Site::with(&[("in", r#"{{ key "n" | parseInt }}"#)]);
    site.consul.put_key("n", "one");
    let daemon = site.daemon("-template-error-fatal=false", &["in:out"]);
    daemon.logs("parseInt");
    site.put("n", "2", ("out", "2"));
    site.consul.put_key("n", "three");
    daemon.logs("\"three\"");
    assert_eq!(site.scratch.read("out"), "2");
    site.put("n", "4", ("out", "4"));
}

#[test]
fn a_deleted_key_keeps_its_value_and_says_so() {
    let site = Site::with(&[("in", r#"{{ key "a" }} {{ keyOrDefault "a" "none" }}"#)]);
    site.consul.put_key("a", "1");
    let daemon = site.daemon("", &["in:out"]);
    site.scratch.becomes("out", "1 1");
    daemon.logs("1 new watches, 1 in all");
    site.consul.delete_key("a");
    site.scratch.becomes("out", "1 none");
    daemon.logs("[WARN] (view) kv.block(a) was deleted; its last value is kept");
    site.put("a", "2", ("out", "2 2"));
}

#[test]
fn a_destination_that_was_deleted_or_edited_is_restored() {
    let site = Site::with(&[("in", r#"{{ key "a" | len }}"#)]);
    site.consul.put_key("a", "1");
    let _daemon = site.daemon("", &["in:out"]);
    site.scratch.becomes("out", "1");
    fs::remove_file(site.scratch.path("out")).unwrap();
    site.put("a", "2", ("out", "1"));
    site.scratch.write("out", "x");
    site.put("a", "3", ("out", "1"));
}

#[test]
fn a_wait_holds_back_later_changes_but_not_the_first() {
    let config = r#"
        wait { min = "1h" }
        template { contents = "{{ key `a` }}" destination = "held" }
        template { contents = "{{ key `a` }}" destination = "brief" wait = "10ms" }
        template { contents = "{{ key `a` }}" destination = "bounded" wait = "2s:2s" }"#;
    let site = Site::with(&[("config", config)]);
    site.consul.put_key("a", "0");
    let _daemon = site.daemon("-config config", &[]);
    site.scratch.becomes("held", "0");
    site.scratch.becomes("bounded", "0");
    site.put("a", "1", ("brief", "1"));

    // The changes never pause for `min`, so only `max` lets one through.
    let mut value = 1;
    wait_for("the bound", || {
        value += 1;
        site.consul.put_key("a", value.to_string());
        site.scratch.read("bounded") != "0"
    });
    assert_eq!(site.scratch.read("held"), "0");
}

#[test]
fn a_dry_run_keeps_printing() {
    let site = Site::with(&[("in", r#"value {{ key "a" }};"#)]);
    site.consul.put_key("a", "1");
    let daemon = site.daemon("-dry", &["in:out:touch ran"]);
    daemon.logs("> out\nvalue 1;");
    site.consul.put_key("a", "2");
    daemon.logs("> out\nvalue 2;");
    assert_eq!(site.scratch.names(), "in");
}

#[test]
fn an_absent_key_can_be_made_an_error() {
    let config = "err_on_failed_lookup = true\nblock_query_wait = \"1s\"";
    let site = Site::with(&[("in", r#"{{ key "a" }}"#), ("config", config)]);
    let mut daemon = site.daemon("-config config", &["in:out"]);
    assert_eq!(daemon.exit_code(), Some(14));
    daemon.logs("gave up on kv.block(a): it is absent");
}

#[test]
fn a_file_that_a_template_reads_is_followed_through_its_absence() {
    let scratch = Scratch::with(&[("in", r#"{{ file "data" }}"#), ("data", "1")]);
    let daemon = scratch.daemon("", &["in:out"]);
    scratch.becomes("out", "1");
    scratch.write("data", "2");
    scratch.becomes("out", "2");
    fs::remove_file(scratch.path("data")).unwrap();
    daemon.logs("cannot read the file");
    assert_eq!(scratch.read("out"), "2");
    scratch.write("data", "3");
    scratch.becomes("out", "3");
}

#[test]
fn thousands_of_keys_and_services_stay_live_within_consuls_default_limit() {
    let source = r#"{{ range loop 5000 }}{{ key (printf "app/%d" .) }}{{ end }}
{{- range loop 1000 }}{{ range service (printf "s%d" .) }}{{ .Port }}{{ end }}{{ end }}"#;
    let site = Site::with(&[("in", source)]);
    site.consul.put_keys((0..5000).map(|number| (format!("app/{number}"), "k")));
    for number in 0..1000 {
        site.consul.register(&instance(&format!("s{number}"), "n2", 1, "passing"));
    }
    let expected =
        |key: &str, port: &str| ["k".repeat(4999), key.into(), "1".repeat(999), port.into()];
    let _daemon = site.daemon("", &["in:out"]);
    site.scratch.becomes("out", &expected("k", "1").concat());
    site.put("app/4999", "new", ("out", &expected("new", "1").concat()));
    site.consul.register(&instance("s999", "n2", 2, "passing"));
    site.scratch.becomes("out", &expected("new", "2").concat());
}

#[test]
fn under_a_wait_the_child_starts_and_templates_with_no_news_stay_idle() {
    let sources = [r#"{{ key "a" }}"#.into(), counted(r#"{{ key "b" }}"#, "runs")];
    let site = Site::with(&[("in-a", &sources[0]), ("in-b", &sources[1])]);
    site.scratch.write("config", r#"exec { command = "cp out-a seen; sleep 600" }"#);
    site.consul.put_keys([("a", "0"), ("b", "0")]);
    let _daemon = site.daemon("-config config -wait 20ms:40ms", &["in-a:out-a", "in-b:out-b"]);
    for value in ["0", "1", "2", "3"] {
        site.put("a", value, ("seen", value));
    }
    assert_eq!(site.scratch.read("runs"), ".");
}

#[test]
fn a_key_that_is_changed_and_deleted_within_one_wait_keeps_the_later_value() {
    let config = r#"
        template { contents = "{{ key `a` }}" destination = "slow" wait = "3s:1h" }
        template { contents = "{{ keyOrDefault `a` `none` }}" destination = "quick" }"#;
    let site = Site::with(&[("config", config)]);
    site.consul.put_key("a", "1");
    let _daemon = site.daemon("-config config", &[]);
    site.scratch.becomes("slow", "1");
    site.put("a", "2", ("quick", "2"));
    site.consul.delete_key("a");
    site.scratch.becomes("quick", "none");
    site.scratch.becomes("slow", "2");
}
