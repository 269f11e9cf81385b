//! However a file is saved, there is no false delete and no half of a file.

use std::fs::{self, File};
use std::io::Write;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use liveconf_core::Store;

use crate::scene::{Folder, Gate, TIMEOUT, rule};

fn two_rules() -> Folder {
    Folder::with(&[("a.yaml", rule("a", 1) + &rule("b", 1))])
}

#[test]
fn each_way_that_editors_save_is_one_update() {
    let folder = two_rules();
    for rest in ["", "/a.yaml", "?poll=20ms"] {
        let scene = folder.watch_with(Store::builder(folder.url(rest)));
        let text = |value| rule("a", value) + &rule("b", 1);

        folder.write("a.yaml", &text(2));
        assert_eq!(scene.next(), "~a=2");

        folder.write("a.yaml.tmp", &text(3));
        folder.rename("a.yaml.tmp", "a.yaml");
        assert_eq!(scene.next(), "~a=3");

        folder.rename("a.yaml", "a.yaml~");
        folder.write("a.yaml", &text(4));
        folder.remove("a.yaml~");
        assert_eq!(scene.next(), "~a=4");

        folder.remove("a.yaml");
        folder.write("a.yaml", &text(5));
        assert_eq!(scene.next(), "~a=5");

        folder.write("a.yaml", &rule("a", 5));
        assert_eq!(scene.next(), "-b");
        folder.write("a.yaml", &text(1));
        assert_eq!(scene.next(), "~a=1, +b=1");
    }
}

#[test]
fn a_slow_write_is_read_only_when_it_is_closed() {
    for (rest, recreate) in [("", false), ("", true), ("?poll=20ms", false)] {
        let folder = two_rules();
        let scene = folder.watch_with(Store::builder(folder.url(rest)));
        if recreate {
            folder.remove("a.yaml");
        }
        let mut file = File::create(folder.path("a.yaml")).unwrap();
        file.write_all(rule("a", 2).trim_end().as_bytes()).unwrap();
        assert!(scene.watcher.recv_timeout(TIMEOUT / 20).is_err());
        file.write_all(format!("3\n{}", rule("b", 1)).as_bytes()).unwrap();
        drop(file);
        assert_eq!(scene.next(), "~a=23");
        scene.expect_nothing();
    }
}

#[test]
fn a_file_that_is_half_written_when_its_folder_appears_is_not_read_yet() {
    let folder = two_rules();
    let scene = folder.watch();
    fs::create_dir(folder.path("../new")).unwrap();
    let mut file = File::create(folder.path("../new/c.yaml")).unwrap();
    file.write_all(rule("c", 1).trim_end().as_bytes()).unwrap();
    folder.rename("../new", "new");
    assert!(scene.watcher.recv_timeout(TIMEOUT / 30).is_err());
    file.write_all(b"2\n").unwrap();
    drop(file);
    assert_eq!(scene.next(), "+c=12");
}

#[test]
fn a_writer_that_never_finishes_is_reported() {
    let folder = two_rules();
    let scene = folder.watch();
    let mut file = File::create(folder.path("a.yaml")).unwrap();
    assert_eq!(scene.next(), "!a.yaml:0");
    file.write_all((rule("a", 2) + &rule("b", 1)).as_bytes()).unwrap();
    drop(file);
    assert_eq!(scene.next(), "~a=2, ok a.yaml:0");
}

#[test]
fn comments_key_order_and_moves_between_files_are_no_event() {
    let folder = two_rules();
    let scene = folder.watch();
    let respelt = "# b\r\nspec: {v: 1}\r\nmetadata: {name: b}\r\nkind: rule\r\n";
    folder.write("a.yaml", &format!("# note\n{}---\n{respelt}", rule("a", 1)));
    scene.expect_nothing();

    folder.write("a.yaml", &rule("a", 1));
    folder.write("z.yaml", respelt);
    scene.expect_nothing();
    folder.write("0/0.yaml", respelt);
    folder.remove("z.yaml");
    folder.rename("a.yaml", "renamed.yml");
    scene.expect_nothing();
    assert!(
        scene.store.snapshot().get("rule", "default", "b").unwrap().origin().ends_with("0.yaml")
    );
}

#[test]
fn line_numbers_follow_an_edit_above_a_document() {
    let folder = two_rules();
    let scene = folder.watch();
    folder.write("a.yaml", &format!("{}  w: 1\n{}", rule("a", 2), rule("b", 1)));
    assert_eq!(scene.next(), "~a=2");
    scene.expect_nothing();
    scene.expect_nothing();
    assert_eq!(scene.store.snapshot().get("rule", "default", "b").unwrap().line(), 9);
}

#[test]
fn a_deleted_or_emptied_file_deletes_its_resources() {
    let files = ["a", "b", "c"].map(|name| (format!("{name}.yaml"), rule(name, 1)));
    let folder = Folder::with(&files.each_ref().map(|(name, text)| (name.as_str(), text.clone())));
    let scene = folder.watch();
    folder.remove("a.yaml");
    folder.write("b.yaml", "");
    folder.write("c.yaml", "# nothing for now\n");
    scene.expect(&["-a", "-b", "-c"]);
}

#[test]
fn a_file_that_is_edited_all_the_time_still_loses_what_was_removed_from_it() {
    let folder = two_rules();
    let scene = folder.watch();
    let deleted = (2..2000).any(|value| {
        folder.write("a.yaml", &rule("a", value));
        let mut updates = std::iter::from_fn(|| scene.watcher.recv_timeout(TIMEOUT / 1000).ok());
        updates.any(|update| update.snapshot().len() == 1)
    });
    assert!(deleted);
}

#[test]
fn folders_are_followed_as_they_come_move_and_go() {
    let folder = two_rules();
    let scene = folder.watch();
    folder.write("x/y/z/c.yaml", &rule("c", 1));
    assert_eq!(scene.next(), "+c=1");
    folder.rename("x", "w");
    folder.write("w/y/z/c.yaml", &rule("c", 2));
    assert_eq!(scene.next(), "~c=2");
    scene.expect_nothing();
    folder.rename("w/y", "../out");
    folder.write("../out/z/c.yaml", &rule("c", 3));
    assert_eq!(scene.next(), "-c");
    folder.rename("../out", "back");
    assert_eq!(scene.next(), "+c=3");
    folder.remove("back");
    assert_eq!(scene.next(), "-c");
}

#[test]
fn git_checkout_and_rsync_give_only_the_real_differences() {
    let folder = two_rules();
    let run = |line: &str| {
        let mut shell = Command::new("sh");
        shell.args(["-ec", line]).current_dir(folder.path("")).env_remove("GIT_DIR");
        assert!(shell.status().unwrap().success(), "{line}");
    };
    // Maintenance would go on in the background, while the folder is copied.
    let commit = "git add -A; git -c user.name=t -c user.email=t@example.test \
                  -c maintenance.auto=false commit -qm t";
    run(&format!("git init -qb one; {commit}; git checkout -qb two"));
    folder.write("a.yaml", &rule("a", 2));
    folder.write("sub/b.yaml", &(rule("b", 1) + &rule("c", 1)));
    run(&format!("{commit}; cp -r . ../two; git checkout -q one"));

    // Once it has seen b leave its file, the backend waits for the program, however slow that is.
    let (builder, gate) = Gate::on(Store::builder(folder.url("")), |it| it.body().contains('2'));
    let scene = folder.watch_with(builder);
    for (there, back) in
        [("git checkout -q two", "git checkout -q one"), ("rsync -aI ../two/ .", "")]
    {
        run(there);
        gate.hold(|| {});
        scene.expect(&["~a=2", "+c=1"]);
        scene.expect_nothing();
        if !back.is_empty() {
            run(back);
            scene.expect(&["~a=1", "-c"]);
        }
    }
}

#[test]
fn a_file_that_is_saved_faster_than_it_parses_keeps_updating_and_loses_nothing() {
    let others: String = (0..2000).map(|n| rule(&format!("r{n}"), 0)).collect();
    let folder = Folder::with(&[]);
    let scene = folder.watch();
    let saving = AtomicBool::new(true);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            for value in (0..20_000).take_while(|_| saving.load(Ordering::Relaxed)) {
                folder.write("a.yaml", &(rule("a", value) + &others));
                std::thread::sleep(Duration::from_millis(2));
            }
        });
        let started = Instant::now();
        let updates = (0..).map(|n| (n, scene.watcher.recv_timeout(TIMEOUT).unwrap()));
        let mut updates = updates.take_while(|(n, _)| *n < 5 || started.elapsed() < TIMEOUT / 15);
        let whole = updates.all(|(_, update)| update.snapshot().len() == 2001);
        saving.store(false, Ordering::Relaxed);
        assert!(whole);
    });
}

#[test]
fn the_close_of_another_writer_does_not_end_a_slow_write() {
    let folder = two_rules();
    let scene = folder.watch();
    let mut file = File::create(folder.path("a.yaml")).unwrap();
    file.write_all(rule("a", 2).trim_end().as_bytes()).unwrap();
    File::options().append(true).open(folder.path("a.yaml")).unwrap();
    assert!(scene.watcher.recv_timeout(TIMEOUT / 30).is_err());
    file.write_all(format!("3\n{}", rule("b", 1)).as_bytes()).unwrap();
    drop(file);
    assert_eq!(scene.next(), "~a=23");
}

#[test]
fn a_resource_that_is_moved_to_a_file_that_stays_open_is_kept() {
    let folder = two_rules();
    let scene = folder.watch();
    let mut file = File::create(folder.path("b.yaml")).unwrap();
    file.write_all(rule("b", 2).as_bytes()).unwrap();
    folder.write("a.yaml", &rule("a", 1));
    assert_eq!(scene.next(), "!b.yaml:0");
    drop(file);
    assert_eq!(scene.next(), "~b=2, ok b.yaml:0");
}

#[test]
fn a_delete_waits_its_longest_while_rsync_receives_a_file() {
    let folder = two_rules();
    let scene = folder.watch();
    let started = std::time::Instant::now();
    let _transfer = File::create(folder.path(".geoip.dat.Xk3f9Q")).unwrap();
    folder.write("a.yaml", &rule("a", 1));
    assert_eq!(scene.next(), "-b");
    assert!(started.elapsed() >= Duration::from_secs(5));
}

#[test]
fn a_resource_that_comes_back_during_a_slow_round_is_not_deleted() {
    for rest in ["", "?poll=200ms"] {
        let folder = two_rules();
        let (builder, gate) =
            Gate::on(Store::builder(folder.url(rest)), |it| it.body().contains('2'));
        let scene = folder.watch_with(builder);
        folder.write("a.yaml", &rule("a", 2));
        gate.hold(|| {
            folder.write("b.yaml", &rule("b", 1));
            // This outlasts the grace of a delete.
            assert!(scene.watcher.recv_timeout(TIMEOUT / 30).is_err());
        });
        assert_eq!(scene.next(), "~a=2");
        scene.expect_nothing();
    }
}
