//! `max_shrink`, and the small settings beside it.

use std::fs;
use std::os::unix::fs::MetadataExt;

use super::daemon::Site;
use crate::support::Scratch;

fn guarded(read: &str, more: &str) -> String {
    format!(
        "template {{\n contents = \"{{{{ {read} `lines` }}}}\"\n destination = \"out\"\n\
         max_shrink = \"50%\"\n {more}\n}}"
    )
}

#[test]
fn a_great_loss_is_held_until_the_data_recovers_or_the_operator_accepts_it() {
    let site = Site::with(&[("config", &guarded("key", ""))]);
    let daemon = site.daemon("-config config", &[]);
    site.put("lines", "1\n2\n3\n4\n", ("out", "1\n2\n3\n4\n"));
    site.consul.put_key("lines", "1\n\n \n\n");
    daemon.logs("is held back: it would go from 4 lines to 1, and max_shrink is 50%; liveconf accept \"out\"");
    assert_eq!(site.scratch.read("out"), "1\n2\n3\n4\n");
    site.put("lines", "1\n2\n", ("out", "1\n2\n"));

    site.consul.put_key("lines", "");
    daemon.logs("from 2 lines to 0");
    site.scratch.run("accept out").success();
    site.scratch.becomes("out", "");

    // The word is spent.
    site.put("lines", "1\n2\n3\n", ("out", "1\n2\n3\n"));
    site.consul.put_key("lines", "");
    daemon.logs("from 3 lines to 0");
    assert_eq!(site.scratch.names(), "config out");
}

#[test]
fn the_hold_can_end_by_itself() {
    let config = guarded("file", "max_shrink_hold = \"100ms\"");
    let scratch = Scratch::with(&[("config", &config), ("lines", "1"), ("out", "1\n2\n3")]);
    let daemon = scratch.daemon("-config config", &[]);
    scratch.becomes("out", "1");
    daemon.logs("is held back");
    daemon.logs("goes through after max_shrink_hold");
}

#[test]
fn a_single_run_fails_unless_it_was_just_accepted() {
    let scratch =
        Scratch::with(&[("config", &guarded("file", "")), ("lines", "1"), ("out", "1\n2\n3")]);
    scratch.run("accept out").success();
    let word = fs::File::open(scratch.path(".out.liveconf-accept")).unwrap();
    word.set_modified(std::time::UNIX_EPOCH).unwrap();
    scratch.render("-once -config config", &[]).fails(14, "is held back");
    scratch.run("accept out").success();
    scratch.render("-once -config config", &[]).fails(0, "on the operator's word");
    assert_eq!(scratch.read("out"), "1");
    scratch.run("accept typo").fails(1, "cannot accept typo");
}

#[test]
fn a_share_needs_its_sign() {
    for share in ["0.5", "\"50\"", "\"150%\"", "\"NaN%\""] {
        let scratch =
            Scratch::with(&[("config", &guarded("print", &format!("max_shrink = {share}")))]);
        scratch.render("-once -config config", &[]).fails(15, "config:5");
    }
}

#[test]
fn the_example_guards_a_folder() {
    let scratch = Scratch::with_rollout_examples();
    let render = || scratch.render("-once -config many.hcl", &[]);
    render().success();
    assert_eq!(
        scratch.read("out/services/cart.conf"),
        "upstream cart { server 127.0.0.1:7001; }\n"
    );
    scratch.write("site.yaml", "services: [{name: cart, port: 1}]");
    render().fails(14, "from 4 lines to 1");
    scratch.run("accept out/services").success();
    assert_eq!((render().code, scratch.files_in("out")), (0, "services/cart.conf".into()));
}

#[test]
fn writing_in_place_keeps_the_inode_and_backs_up_a_copy() {
    let scratch = Scratch::with_rollout_examples();
    let render =
        |flags| scratch.render(&format!("-once -config mounted.hcl {flags}"), &[]).success();
    render("-timeout 10m");
    fs::hard_link(scratch.path("out/greeting.txt"), scratch.path("mounted")).unwrap();
    scratch.write("site.yaml", "greeting: hi");
    assert_eq!(
        render("-diff"),
        "--- out/greeting.txt\n+++ out/greeting.txt\n@@ -1 +1 @@\n-hello\n+hi\n"
    );

    let more = "in_place    = true\nbackup = true\nperms = \"0640\"";
    scratch.write("mounted.hcl", &scratch.read("mounted.hcl").replace("in_place    = true", more));
    render("");
    assert_eq!((scratch.read("mounted"), scratch.mode("mounted")), ("hi\n".into(), 0o640));
    assert_eq!(scratch.read("out/greeting.txt.bak"), "hello\n");
    assert_eq!(scratch.path("mounted").metadata().unwrap().nlink(), 2);
    assert_eq!(scratch.files_in("out"), "greeting.txt greeting.txt.bak");
}

#[test]
fn a_timeout_names_what_is_missing() {
    let site = Site::with(&[("in", "{{ key `here` }}{{ key `late` }}"), ("plain", "text")]);
    site.consul.put_key("here", "1");
    let mut daemon = site.daemon("-once -timeout 3s", &["in:out", "plain:other"]);
    assert_eq!(daemon.exit_code(), Some(14));
    daemon.logs("timed out after 3s: \"in\" => \"out\" waits for ");
    assert!(daemon.log().lines().last().unwrap().contains("kv.block(late)"));
    assert_eq!(site.scratch.names(), "in other plain");
}

#[test]
fn the_word_outlasts_a_checker_that_gives_no_verdict() {
    let check = "check_command = \"test -e tried || { touch tried; kill -9 $$; }\"";
    let scratch =
        Scratch::with(&[("config", &guarded("file", check)), ("lines", "1"), ("out", "1\n2\n3")]);
    scratch.run("accept out").success();
    let _daemon = scratch.daemon("-config config", &[]);
    scratch.becomes("out", "1");
    liveconf_testkit::wait_for("the word to go", || scratch.names() == "config lines out tried");
}
