//! Kernel limits, permissions and threads. Tests that need a process of their own run again in one.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use liveconf_core::{FaultCode, Store};

use crate::scene::{Folder, Gate, TIMEOUT, rule};

/// Says whether this is the process to run the test in; if not, runs that process under `wrapper`.
fn is_isolated(wrapper: &[&str]) -> bool {
    if std::env::var_os("LIVECONF_TEST_ISOLATED").is_some() {
        return true;
    }
    let command = || {
        let mut command = Command::new(wrapper[0]);
        command.args(&wrapper[1..]).env("LIVECONF_TEST_ISOLATED", "1");
        command
    };
    if !command().arg("true").status().is_ok_and(|status| status.success()) {
        eprintln!("skipped: this machine does not allow {wrapper:?}");
        return false;
    }
    let test = std::thread::current().name().unwrap().to_owned();
    let output = command().arg(std::env::current_exe().unwrap()).args(["--exact", &test]).output();
    let printed = String::from_utf8(output.unwrap().stdout).unwrap();
    assert!(printed.contains("ok. 1 passed"), "{printed}");
    false
}

#[test]
fn polling_takes_over_when_watches_run_out() {
    if !is_isolated(&["unshare", "--map-root-user"]) {
        return;
    }
    fs::write("/proc/sys/user/max_inotify_watches", "12").unwrap();
    let folder = Folder::with(&[("a.yaml", rule("a", 1))]);
    let scene = folder.watch();
    assert!(scene.log.lock().unwrap().is_empty());
    (0..20).for_each(|n| fs::create_dir(folder.path(&n.to_string())).unwrap());
    folder.write("19/b.yaml", &rule("b", 1));
    assert_eq!(scene.next(), "+b=1");
    scene.expect_nothing();
    assert!(scene.log.lock().unwrap()[0].contains("is polled every 1s"));
}

#[test]
fn an_unreadable_file_or_folder_keeps_its_resources() {
    // In a namespace with no user mapped, even root is bound by permissions.
    if !is_isolated(&["unshare", "--user"]) {
        return;
    }
    let folder = Folder::with(&[("a.yaml", rule("a", 1)), ("sub/b.yaml", rule("b", 1))]);
    let scene = folder.watch();
    let allow = |mode| {
        for name in ["a.yaml", "sub"] {
            fs::set_permissions(folder.path(name), Permissions::from_mode(mode)).unwrap();
        }
    };
    allow(0o000);
    scene.expect(&["!a.yaml:0", "!sub:0"]);
    assert_eq!(scene.store.health().faults[0].code, FaultCode::Denied);
    scene.expect_nothing();
    allow(0o700);
    scene.expect(&["ok a.yaml:0", "ok sub:0"]);
    scene.expect_nothing();
}

#[test]
fn an_unmounted_root_is_not_an_empty_one() {
    if !is_isolated(&["unshare", "--map-root-user", "--mount"]) {
        return;
    }
    let folder = Folder::with(&[]);
    let run = |program, arguments: &[&str]| {
        assert!(
            Command::new(program).args(arguments).arg(folder.path("")).status().unwrap().success()
        );
    };
    run("mount", &["-t", "tmpfs", "none"]);
    folder.write("a.yaml", &rule("a", 1));
    let scene = folder.watch();
    run("umount", &[]);
    assert_eq!(scene.next(), "!root:0");
    folder.write("a.yaml", &rule("a", 2));
    scene.expect(&["~a=2", "ok root:0"]);
}

#[test]
fn dropping_the_store_ends_every_thread_and_closes_every_descriptor() {
    if !is_isolated(&["env"]) {
        return;
    }
    let files: Vec<_> = (0..50).map(|n| (format!("{n}.yaml"), rule(&format!("r{n}"), n))).collect();
    let folder = Folder::with(&[]);
    files.iter().for_each(|(name, text)| folder.write(name, text));
    let in_use =
        || ["task", "fd"].map(|of| fs::read_dir(format!("/proc/self/{of}")).unwrap().count());
    let before = in_use();
    (0..20).for_each(|_| assert_eq!(folder.watch().start.len(), 50));
    // A joined thread leaves the kernel's list a moment later.
    let started = std::time::Instant::now();
    while in_use() != before {
        assert!(started.elapsed() < TIMEOUT, "{:?} and not {before:?}", in_use());
    }
}

#[test]
fn an_overflowed_event_queue_means_a_rescan() {
    let folder = Folder::with(&[("a.yaml", rule("a", 1)), ("b.yaml", rule("b", 1))]);
    let (builder, gate) = Gate::on(Store::builder(folder.url("")), |it| it.name() == "gate");
    let scene = folder.watch_with(builder);
    folder.write("gate.yaml", &rule("gate", 0));
    gate.hold(|| {
        let capacity = fs::read_to_string("/proc/sys/fs/inotify/max_queued_events").unwrap();
        folder.write("x", "");
        for _ in 0..capacity.trim().parse::<u32>().unwrap() / 4 + 1 {
            folder.rename("x", "y");
            folder.rename("y", "x");
        }
        folder.write("a.yaml", &rule("a", 2));
        folder.remove("b.yaml");
        folder.write("new/c.yaml", &rule("c", 1));
    });
    scene.expect(&["+gate=0", "~a=2", "-b", "+c=1"]);
    assert!(scene.log.lock().unwrap()[0].contains("scanning everything"));
}
