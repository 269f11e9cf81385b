//! SIGHUP.

use liveconf_testkit::Proxy;
use rustix::process::Signal;

use super::daemon::Site;

fn config(templates: &[(&str, &str)]) -> String {
    let block = |(text, path): &(&str, &str)| {
        format!("template {{ contents = {text:?}  destination = {path:?} }}\n")
    };
    templates.iter().map(block).collect()
}

#[test]
fn new_templates_start_and_unchanged_watches_go_on() {
    let site = Site::with(&[("config", &config(&[("{{ key (key `a`) }}", "out")]))]);
    site.consul.put_keys([("a", "b"), ("b", "1")]);
    let proxy = Proxy::to(site.consul.address());
    let daemon = site.daemon(&format!("-config config -consul-addr {}", proxy.address()), &[]);
    site.scratch.becomes("out", "1");
    let subscribed = daemon.log().matches("new watches").count();

    let templates = [("{{ key `b` }}", "other"), ("<{{ key (key `a`) }}>", "out")];
    site.scratch.write("config", &config(&templates));
    daemon.signal(Signal::HUP);
    site.scratch.becomes("out", "<1>");
    site.put("b", "2", ("other", "2"));
    assert_eq!(daemon.log().matches("new watches").count(), subscribed);
    daemon.logs("Reloading configuration...\n");
}

#[test]
fn a_bad_new_config_leaves_the_old_one_running() {
    let site = Site::with(&[("config", &config(&[("{{ key `a` }}", "out")]))]);
    let daemon = site.daemon("-config config", &[]);
    site.put("a", "0", ("out", "0"));
    let faults = [
        "templat {}".into(),
        config(&[("{{ key `a`", "out")]),
        config(&[("{{ key `a` | len | toUpper }}", "out")]),
        "template { source = \"absent\"  destination = \"out\" }".into(),
        config(&[("{{ key `a` }}", "out")]) + "consul { token_file = \"absent\" }",
    ];
    for (number, fault) in (1..).zip(faults) {
        site.scratch.write("config", &fault);
        daemon.signal(Signal::HUP);
        daemon.logs_times("the old configuration stays in use", number);
        site.put("a", &number.to_string(), ("out", &number.to_string()));
    }
}

#[test]
fn a_new_template_that_fails_on_new_data_does_not_end_the_run() {
    let kept = ("{{ key `a` }}", "out");
    let site = Site::with(&[("config", &config(&[kept]))]);
    let daemon = site.daemon("-config config", &[]);
    site.consul.put_key("b", "text");
    site.put("a", "0", ("out", "0"));
    site.scratch.write("config", &config(&[kept, ("{{ key `b` | parseInt }}", "number")]));
    daemon.signal(Signal::HUP);
    daemon.logs(r#"the template for "number": (dynamic):1:"#);
    site.put("a", "1", ("out", "1"));
    site.put("b", "2", ("number", "2"));
}

#[test]
fn a_new_address_is_read_afresh() {
    let (site, other) = (Site::with(&[("in", "{{ key `a` }}")]), Site::with(&[]));
    let point_at = |to: &Site| format!("consul {{ address = \"{}\" }}", to.consul.address());
    site.scratch.write("config", &point_at(&site));
    let daemon = site.scratch.daemon("-config config", &["in:out"]);
    site.put("a", "first", ("out", "first"));
    other.consul.put_key("a", "second");
    site.scratch.write("config", &point_at(&other));
    daemon.signal(Signal::HUP);
    site.scratch.becomes("out", "second");
}

#[test]
fn the_child_waits_for_a_round_of_commands_that_a_reload_interrupts() {
    let config = r#"
        exec { command = "cat first second >> seen; sleep 600" }
        template {
            contents = "{{ key `a` }}"  destination = "one"
            command = "cp one begun; until test -e go; do sleep 0.02; done; cp one first"
        }
        template { contents = "{{ key `a` }}"  destination = "two"  command = "sleep 0.3; cp two second" }"#;
    let site = Site::with(&[("config", config), ("go", "")]);
    let daemon = site.daemon("-config config", &[]);
    site.put("a", "1", ("seen", "11"));
    std::fs::remove_file(site.scratch.path("go")).unwrap();
    site.put("a", "2", ("begun", "2"));
    daemon.signal(Signal::HUP);
    daemon.logs("reloaded");
    site.scratch.write("go", "");
    site.scratch.becomes("seen", "1122");
}
