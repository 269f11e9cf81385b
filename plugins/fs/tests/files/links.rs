//! Links, and folders that are swapped by one.

use std::os::unix::fs::symlink;

use liveconf_core::Store;

use crate::scene::{Folder, Gate, rule, summary};

/// Updates a mounted ConfigMap in the kubelet's steps.
fn project(folder: &Folder, version: u32, names: &[&str], dropped: &[&str]) {
    for name in names {
        folder.write(&format!("..{version}/{name}.yaml"), &rule(name, version));
    }
    symlink(format!("..{version}"), folder.path("..data_tmp")).unwrap();
    folder.rename("..data_tmp", "..data");
    for name in names.iter().map(|name| format!("{name}.yaml")) {
        let _ = symlink(format!("..data/{name}"), folder.path(&name));
    }
    dropped.iter().for_each(|name| folder.remove(&format!("{name}.yaml")));
    if version > 1 {
        folder.remove(&format!("..{}", version - 1));
    }
}

#[test]
fn each_config_map_swap_is_one_revision() {
    for rest in ["", "?poll=20ms"] {
        let folder = Folder::with(&[]);
        project(&folder, 1, &["a", "b"], &[]);
        let scene = folder.watch_with(Store::builder(folder.url(rest)));
        assert_eq!(
            (summary(&scene.start), scene.start.health().faults),
            ("a=1 b=1".into(), vec![])
        );
        project(&folder, 2, &["a", "b"], &[]);
        assert_eq!(scene.next(), "~a=2, ~b=2");
        project(&folder, 3, &["a", "c"], &["b"]);
        assert_eq!(scene.next(), "~a=3, -b, +c=3");
        project(&folder, 4, &["a", "c"], &[]);
        assert_eq!(scene.next(), "~a=4, ~c=4");
        scene.expect_nothing();
    }
}

/// The kubelet removes a dropped key's link just as the swap has the folder listed. The many kept
/// keys make that moment long enough to hit.
#[test]
fn a_link_that_goes_while_its_folder_is_listed_is_a_delete_of_the_same_revision() {
    let names: Vec<_> = (0..500).map(|n| format!("r{n:03}")).collect();
    let mut names: Vec<_> = names.iter().map(String::as_str).collect();
    let folder = Folder::with(&[]);
    project(&folder, 1, &names, &[]);
    let scene = folder.watch();
    for version in 2..6 {
        let dropped = names.pop().unwrap();
        project(&folder, version, &names, &[dropped]);
        let update = scene.next();
        assert_eq!((update.matches('~').count(), update.matches('-').count()), (names.len(), 1));
    }
}

#[test]
fn swaps_in_quick_succession_are_never_mixed() {
    let names: Vec<_> = (0..30).map(|n| format!("r{n}")).collect();
    let names: Vec<_> = names.iter().map(String::as_str).collect();
    let folder = Folder::with(&[]);
    project(&folder, 1, &names, &[]);
    let scene = folder.watch();
    (2..=40).for_each(|version| project(&folder, version, &names, &[]));
    loop {
        let update = scene.next();
        let version = update.rsplit('=').next().unwrap();
        assert_eq!(update.matches(&format!("={version}")).count(), names.len(), "{update}");
        if version == "40" {
            break;
        }
    }
}

#[test]
fn one_file_of_a_config_map_can_be_the_root() {
    let folder = Folder::with(&[]);
    project(&folder, 1, &["a"], &[]);
    let scene = folder.watch_with(Store::builder(folder.url("/a.yaml")));
    for version in 2..5 {
        project(&folder, version, &["a"], &[]);
        assert_eq!(scene.next(), format!("~a={version}"));
    }
}

#[test]
fn a_swap_of_the_root_link_is_one_revision() {
    let folder = Folder::with(&[
        ("../v1/a.yaml", rule("a", 1)),
        ("../v1/sub/b.yaml", rule("b", 1)),
        ("../v2/sub/a.yaml", rule("a", 2)),
        ("../v2/c.yaml", rule("c", 2)),
    ]);
    folder.remove("");
    folder.link("", "v1");
    let scene = folder.watch();
    folder.link("", "v2");
    assert_eq!(scene.next(), "~a=2, -b, +c=2");
    folder.write("../v1/a.yaml", &rule("a", 7));
    folder.write("../v2/sub/a.yaml", &rule("a", 3));
    assert_eq!(scene.next(), "~a=3");
    scene.expect_nothing();
}

#[test]
fn a_link_is_watched_where_it_points_and_a_dangling_one_keeps_its_resources() {
    let folder = Folder::with(&[("../out/a.txt", rule("a", 1)), ("../more/b.yaml", rule("b", 1))]);
    folder.link("a.yaml", "../out/a.txt");
    folder.link("more", folder.path("../more"));
    let scene = folder.watch();
    folder.write("../out/a.txt", &rule("a", 2));
    folder.write("../more/b.yaml", &rule("b", 2));
    scene.expect(&["~a=2", "~b=2"]);

    folder.remove("../out");
    folder.remove("../more");
    scene.expect(&["!a.yaml:0", "!more:0"]);
    scene.expect_nothing();
    folder.write("../out/a.txt", &rule("a", 3));
    scene.expect(&["~a=3", "ok a.yaml:0"]);
    folder.remove("more");
    scene.expect(&["ok more:0", "-b"]);
}

#[test]
fn a_folder_with_two_links_to_it_is_read_once_and_outlives_either() {
    let folder = Folder::with(&[("../out/a.yaml", rule("a", 1))]);
    folder.link("one", "../out");
    folder.link("two", "../out");
    let scene = folder.watch();
    assert_eq!((summary(&scene.start), scene.start.health().faults), ("a=1".into(), vec![]));
    folder.remove("one");
    scene.expect_nothing();
    folder.remove("two");
    assert_eq!(scene.next(), "-a");
}

#[test]
fn a_link_inside_the_root_that_is_swapped_by_a_visible_one_is_one_revision() {
    let folder = Folder::with(&[
        (".1/a.yaml", rule("a", 1) + &rule("b", 1)),
        (".2/a.yaml", rule("a", 2) + &rule("c", 2)),
        (".first", rule("gate", 1)),
        (".second", rule("gate", 2)),
    ]);
    folder.link("repo", ".1");
    let (builder, gate) = Gate::on(Store::builder(folder.url("")), |it| it.name() == "gate");
    let scene = folder.watch_with(builder);
    folder.rename(".first", "gate.yaml");
    // One round sees the new link, and the next sees it renamed.
    gate.hold(|| {
        symlink(".2", folder.path("next")).unwrap();
        folder.rename(".second", "gate.yaml");
    });
    gate.hold(|| folder.rename("next", "repo"));
    assert_eq!([scene.next(), scene.next()], ["+gate=1", "~gate=2"]);
    assert_eq!(scene.next(), "~a=2, -b, +c=2");
}
