//! A failure is never a delete.

use std::fs::{self, File};

use liveconf_core::{FaultCode, Status, Store};

use crate::scene::{Folder, Gate, rule, summary};

#[test]
fn a_typo_keeps_the_last_good_resources_and_clears_when_mended() {
    let folder = Folder::with(&[("a.yaml", rule("a", 1) + &rule("b", 1))]);
    let scene = folder.watch();
    folder.write("a.yaml", &(rule("a", 1) + &rule("b", 2).replace("  v", "\tv")));
    assert_eq!(scene.next(), "!a.yaml:12");
    scene.expect_nothing();
    assert_eq!(scene.store.health().status, Status::Stale);

    folder.write("a.yaml", &(rule("a", 1) + &rule("b", 2)));
    assert_eq!(scene.next(), "~b=2, ok a.yaml:12");

    folder.write("a.yaml", "[");
    assert!(scene.next().starts_with("!a.yaml:"));
    folder.remove("a.yaml");
    assert!(scene.next().starts_with("ok a.yaml:"));
    assert_eq!(scene.next(), "-a, -b");
}

#[test]
fn a_resource_that_is_moved_with_a_typo_stays() {
    let folder = Folder::with(&[("a.yaml", rule("a", 1) + &rule("b", 1))]);
    let scene = folder.watch();
    folder.write("b.yaml", &rule("b", 1).replace("  v", "\tv"));
    folder.remove("a.yaml");
    scene.expect(&["!b.yaml:6", "-a"]);
    scene.expect_nothing();
    folder.remove("b.yaml");
    scene.expect(&["ok b.yaml:6", "-b"]);
}

#[test]
fn an_oversized_file_is_refused_unread() {
    let folder = Folder::with(&[("a.yaml", rule("a", 1))]);
    let scene = folder.watch();
    File::options().append(true).open(folder.path("a.yaml")).unwrap().set_len(1 << 40).unwrap();
    assert_eq!(scene.next(), "!a.yaml:0");
    assert!(scene.store.health().faults[0].cause.ends_with("larger than the limit of 128 MiB"));
    scene.expect_nothing();
}

#[test]
fn a_vanished_root_keeps_everything_and_is_picked_up_again() {
    for rest in ["", "?poll=20ms"] {
        let folder = Folder::with(&[("a.yaml", rule("a", 1)), ("sub/b.yaml", rule("b", 1))]);
        let scene = folder.watch_with(Store::builder(folder.url(rest)));
        folder.remove("");
        assert_eq!(scene.next(), "!root:0");
        folder.write("../next/a.yaml", &rule("a", 2));
        folder.rename("../next", "");
        assert_eq!(scene.next(), "~a=2, -b, ok root:0");
        scene.expect_nothing();
    }
}

#[test]
fn a_root_that_is_removed_and_filled_again_gives_only_the_differences() {
    let folder = Folder::with(&[("a.yaml", rule("a", 1)), ("b.yaml", rule("b", 1))]);
    let scene = folder.watch();
    folder.remove("");
    folder.write("a.yaml", &rule("a", 1));
    folder.write("b.yaml", &rule("b", 2));
    assert_eq!(scene.next(), "~b=2");
    scene.expect_nothing();
}

#[test]
fn a_root_whose_parent_moves_has_vanished() {
    let folder = Folder::with(&[("x/y/a.yaml", rule("a", 1))]);
    let scene = folder.watch_with(Store::builder(folder.url("/x/y/a.yaml")));
    folder.rename("x", "old");
    assert_eq!(scene.next(), "!a.yaml:0");
    folder.write("x/y/a.yaml", &rule("a", 2));
    scene.expect(&["~a=2", "ok a.yaml:0"]);
}

#[test]
fn a_collision_has_a_fixed_winner_and_the_loser_takes_over() {
    let folder = Folder::with(&[("b.yaml", rule("x", 2) + &rule("x", 3))]);
    let scene = folder.watch();
    let health = scene.start.health();
    assert_eq!((summary(&scene.start), health.status), ("x=2".into(), Status::Live));
    let b = folder.path("b.yaml");
    let expected =
        format!("{0}:8: x.rule.default is also defined at {0}:2, which is used", b.display());
    assert_eq!(
        (health.faults[0].to_string(), health.faults[0].code),
        (expected, FaultCode::Collision)
    );

    folder.write("b.yaml", &rule("x", 3));
    scene.expect(&["~x=3", "ok b.yaml:8"]);
    folder.write("a.yaml", &rule("x", 1));
    scene.expect(&["~x=1", "!b.yaml:2"]);
    folder.write("b.yaml", &rule("x", 4));
    scene.expect_nothing();
    fs::remove_file(folder.path("a.yaml")).unwrap();
    scene.expect(&["ok b.yaml:2", "~x=4"]);
}

#[test]
fn a_folder_that_is_copied_back_slowly_is_one_revision() {
    for name in ["", "sub"] {
        let folder = Folder::with(&[]);
        let copy =
            |n, value| folder.write(&format!("sub/{n}.yaml"), &rule(&format!("r{n}"), value));
        (0..9).for_each(|n| copy(n, 1));
        let (builder, gate) =
            Gate::on(Store::builder(folder.url("")), |it| it.body().contains('2'));
        let scene = folder.watch_with(builder);
        folder.remove(name);
        copy(0, 2);
        // Each step is in place before the backend goes on, so none can be too late.
        for n in [2, 4, 6] {
            gate.hold(|| {
                std::thread::sleep(std::time::Duration::from_millis(300));
                copy(n - 1, 1);
                copy(n, 2);
            });
        }
        gate.hold(|| copy(7, 1));
        assert_eq!(scene.next(), "~r0=2, ~r2=2, ~r4=2, ~r6=2, -r8");
    }
}

#[test]
fn a_data_dump_gives_a_bounded_number_of_faults() {
    let dumps = [("a.yaml", "a: b\n---\n".repeat(5000)), ("b.json", "{\"a\":1}\n".repeat(5000))];
    let faults = Folder::with(&dumps).watch().start.health().faults;
    assert_eq!(faults.len(), 2 + 1001);
    assert_eq!(faults[1].cause, "more than 1000 of its documents are not resources");
}

#[test]
fn identical_documents_keep_their_own_lines() {
    let folder = Folder::with(&[("a.yaml", rule("a", 0) + &rule("b", 0) + &rule("c", 0))]);
    let scene = folder.watch();
    folder.write("a.yaml", &(rule("c", 0) + &rule("d", 1) + &rule("d", 1)));
    scene.expect(&["-a", "-b", "+d=1", "!a.yaml:14"]);
    scene.expect_nothing();
    assert_eq!(scene.store.snapshot().get("rule", "default", "d").unwrap().line(), 8);
}
