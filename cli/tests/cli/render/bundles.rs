//! Files that change together.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::process::Command;

use liveconf_testkit::output_of;
use serde_json::json;
use sha2::{Digest, Sha256};

use super::daemon::Site;
use crate::support::{Run, Scratch};

/// The members `a` and `b`, which print what `read` gives for their names.
fn pair(read: &str, settings: [&str; 2]) -> String {
    let member = |(name, settings)| {
        format!(
            "template {{\n bundle = \"pair\"\n contents = \"{{{{ {read} `in-{name}` }}}}\"\n\
             destination = \"{name}\"\n {settings}\n}}\n"
        )
    };
    ["a", "b"].into_iter().zip(settings).map(member).collect()
}

const RELOAD: &str = r#"command = "cat a b >> reloads; echo >> reloads""#;

#[test]
fn no_member_is_written_until_all_are_complete_and_the_command_runs_once() {
    let site = Site::with(&[("config", &pair("key", [RELOAD, RELOAD]))]);
    site.consul.put_key("in-a", "1");
    let daemon = site.daemon("-config config", &[]);
    daemon.logs("waits for kv.block(in-b)");
    assert_eq!(site.scratch.names(), "config");
    site.put("in-b", "1", ("reloads", "11\n"));
}

#[test]
fn one_members_change_is_checked_by_the_other_and_runs_its_command() {
    let check = r#"check_command = "cmp $LIVECONF_CANDIDATE $LIVECONF_CANDIDATE_DIR/b""#;
    let config = pair("file", [&format!("{RELOAD}\n{check}"), ""]);
    let scratch =
        Scratch::with(&[("config", &config), ("in-a", "1"), ("in-b", "2"), ("a", "1"), ("b", "0")]);
    scratch.render("-once -config config", &[]).fails(14, "differ");
    assert_eq!((scratch.read("b"), scratch.names()), ("0".into(), "a b config in-a in-b".into()));
    scratch.write("in-b", "1");
    scratch.render("-once -config config", &[]).success();
    assert_eq!(scratch.read("reloads"), "11\n");
}

#[test]
fn a_member_that_fails_in_any_way_keeps_all_as_they_are() {
    let failures = [
        "contents = \"{{ len 1 }}\"\nerror_fatal = false",
        "user = \"no such name\"",
        "check_command = \"false\"",
        "max_shrink = \"10%\"",
        // Its candidate is gone when its turn comes, and the first has been replaced by then.
        "check_command = \"rm $LIVECONF_CANDIDATE\"",
    ];
    for failure in failures {
        let config = pair("file", [RELOAD, failure]);
        let scratch = Scratch::with(&[
            ("config", &config),
            ("in-a", "1"),
            ("in-b", "1"),
            ("a", "0"),
            ("b", "0\n0"),
        ]);
        let inode = scratch.path("a").metadata().unwrap().ino();
        assert!(scratch.render("-once -config config", &[]).stderr.contains("[ERR]"), "{failure}");
        assert_eq!(scratch.path("a").metadata().unwrap().ino(), inode, "{failure}");
        assert_eq!(
            (scratch.read("b"), scratch.names()),
            ("0\n0".into(), "a b config in-a in-b".into())
        );
    }
}

#[test]
fn a_running_command_never_sees_the_files_change() {
    let slow = r#"command = "cat a >> seen; until test -e go; do sleep 0.02; done; cat b >> seen""#;
    let site = Site::with(&[
        ("config", &pair("key", [slow, ""])),
        ("in", "{{ key `in-a` }}{{ key `in-b` }}"),
    ]);
    site.consul.put_keys([("in-a", "1"), ("in-b", "1")]);
    let _daemon = site.daemon("-config config", &["in:other"]);
    site.scratch.becomes("seen", "1");
    site.consul.put_keys([("in-a", "2"), ("in-b", "2")]);
    site.scratch.becomes("other", "22");
    assert_eq!(site.scratch.read("a") + &site.scratch.read("b"), "11");
    site.scratch.write("go", "");
    site.scratch.becomes("b", "2");
    assert!(site.scratch.read("seen").starts_with("11"));
}

#[test]
fn a_crash_in_the_middle_is_completed_before_any_command() {
    let config = pair("key", [RELOAD, ""]);
    let site = Site::with(&[
        ("config", &config),
        ("in", "text"),
        ("a", "new"),
        ("b", "old"),
        (".b.liveconf-tmp", "new"),
    ]);
    let folder = site.scratch.path("").canonicalize().unwrap();
    let hex = |bytes: &[u8]| {
        Sha256::digest(bytes).iter().map(|it| format!("{it:02x}")).collect::<String>()
    };
    let step = |name| {
        json!({"staged": folder.join(format!(".{name}.liveconf-tmp")), "destination": folder.join(name),
            "sha256": hex(b"new"), "in_place": false})
    };
    let record = json!({"version": 1, "destination": folder.join("a"), "unfinished": [step("a"), step("b")]});
    let name = hex(folder.join("a").to_str().unwrap().as_bytes());
    site.scratch.write(format!("state/destinations/{name}.json"), &record.to_string());

    // The bundle's own data is absent, so only the record can mend it.
    let _daemon = site.daemon("-config config -state-dir state", &["in:out:cat a b > seen"]);
    site.scratch.becomes("seen", "newnew");
    site.consul.put_keys([("in-a", "new"), ("in-b", "new")]);
    site.scratch.becomes("reloads", "newnew\n");
}

#[test]
fn a_kill_at_any_step_leaves_the_old_pair_or_the_new_after_a_restart() {
    let mut outcomes = Vec::new();
    for call in ["renameat2", "renameat2:when=2", "unlink"] {
        let config = pair("file", [RELOAD, ""]);
        let scratch = Scratch::with(&[
            ("config", &config),
            ("in-a", "1"),
            ("in-b", "1"),
            ("a", "0"),
            ("b", "0"),
        ]);
        let (name, when) = call.split_once(':').unwrap_or((call, "when=1"));
        let mut traced = Command::new("strace");
        traced.args(["-o/dev/null", &format!("-einject=?{name},?{name}at:signal=KILL:{when}")]);
        traced
            .arg(env!("CARGO_BIN_EXE_liveconf"))
            .args("render -once -config config -state-dir state".split(' '));
        assert!(!traced.current_dir(scratch.path("")).status().unwrap().success());
        let seen = || scratch.read("a") + &scratch.read("b");
        outcomes.push(seen());

        fs::remove_file(scratch.path("in-b")).unwrap();
        scratch.render("-once -config config -state-dir state", &[]).fails(14, "in-b");
        assert_eq!((seen(), scratch.names()), ("11".into(), "a b config in-a state".into()));
    }
    assert_eq!(outcomes, ["00", "10", "11"]);
}

#[test]
fn the_example_takes_only_a_certificate_that_fits_its_key() {
    let scratch = Scratch::with_rollout_examples();
    let issue = |key: &str| {
        let arguments =
            format!("req -x509 -newkey ed25519 -nodes -subj /CN=a -keyout {key} -out new.crt");
        output_of(Command::new("openssl").args(arguments.split(' ')).current_dir(scratch.path("")));
    };
    let render = || Run::of(&mut scratch.render_command("-once -config bundle.hcl", &[]));
    issue("new.key");
    assert_eq!(render().success(), "reloading\n");
    let live = scratch.read("out/tls.crt");
    issue("stray.key");
    render().fails(14, "the check of");
    assert_eq!(scratch.read("out/tls.crt"), live);
}

#[test]
fn a_checked_destination_cannot_be_shared() {
    let scratch = Scratch::with(&[("config", &pair("print", ["", ""])), ("in", "text")]);
    scratch.render("-once -config config", &["in:./a"]).fails(14, "cannot share its destination");
}

#[test]
fn a_write_in_place_is_taken_back_too() {
    let second = "in_place = true\ncheck_command = \"rm $LIVECONF_CANDIDATE\"";
    let config = pair("print", ["in_place = true", second]);
    let scratch = Scratch::with(&[("config", &config), ("a", "0"), ("b", "0")]);
    scratch.render("-once -config config", &[]).fails(14, "another process changed");
    assert_eq!(scratch.read("a") + &scratch.read("b"), "00");
}

/// A slow machine only widens the gap.
#[test]
fn the_child_has_a_second_to_read_before_the_next_replacement() {
    let child = "trap 'cat a b >> seen' USR1; cat a b >> seen; while :; do sleep 0.02; done";
    for signal in ["", "reload_signal = \"SIGUSR1\""] {
        let config = pair("key", [""; 2]) + &format!("exec {{ command = {child:?} {signal} }}");
        let site = Site::with(&[("config", &config)]);
        site.consul.put_keys([("in-a", "1"), ("in-b", "1")]);
        let _daemon = site.daemon("-config config", &[]);
        site.scratch.becomes("seen", "11");
        site.put("in-a", "2", ("seen", "1121"));
        site.put("in-b", "2", ("seen", "112122"));
        // A rename sets the time of the last change, by a clock that ticks in milliseconds.
        let [a, b] = ["a", "b"].map(|name| site.scratch.path(name).metadata().unwrap());
        let apart = (b.ctime() - a.ctime()) * 1000 + (b.ctime_nsec() - a.ctime_nsec()) / 1_000_000;
        assert!(apart > 950, "{apart} ms");
    }
}

#[test]
fn the_files_of_write_to_file_go_in_with_the_output_or_not_at_all() {
    let text = "{{ $in := file `in` }}{{ $in | writeToFile `key` `` `` `0640` }}\
                {{ writeToFile `./key` `` `` `0640` `append` `+` }}\
                {{ writeToFile `log` `` `` `0600` `append` `.` }}{{ file `key` }}";
    let other = "template {\n bundle = \"b\"\n contents = \"{{ file `in` }}\"\n destination = \"other\"\n\
                 max_shrink = \"10%\"\n}";
    let check = r#"check_command = "grep -q 2 $LIVECONF_CANDIDATE_DIR/key""#;
    for (safeguard, rest) in [(check, ""), ("max_shrink = \"10%\"", ""), ("bundle = \"b\"", other)]
    {
        let config = format!(
            "template {{\n contents = \"{text}\"\n destination = \"cert\"\n {safeguard}\n}}\n{rest}"
        );
        let scratch = Scratch::with(&[("config", &config), ("in", "1\n2"), ("log", "old")]);
        let files = || ["cert", "key", "log"].map(|name| scratch.read(name));
        scratch.render("-once -config config", &[]).success();
        assert_eq!(files(), ["1\n2+", "1\n2+", "old."], "{safeguard}");
        assert_eq!(scratch.path("key").metadata().unwrap().mode() & 0o777, 0o640);
        let names = scratch.names();

        scratch.write("in", "3");
        scratch.render("-once -config config", &[]).fails(14, "");
        assert_eq!(files(), ["1\n2+", "1\n2+", "old."], "{safeguard}");
        assert_eq!(scratch.names(), names);
    }
}
