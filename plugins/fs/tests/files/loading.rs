//! The first load, the URL, and later subscriptions.

use std::fs;
use std::io::Write;
use std::process::Command;

use liveconf_core::{Error, Registry, Selector, Store};

use crate::scene::{Folder, TIMEOUT, open, rule, summary};

#[test]
fn config_files_are_read_and_everything_else_is_skipped() {
    let json = r#"{"kind":"rule","metadata":{"name":"c"},"spec":{"v":3}}"#;
    let skipped =
        [".h.yaml", ".git/h.yaml", "#h.yaml", "h.yaml~", "h.yaml.swp", "h.txt", "h~/h.yml"];
    let mut files = skipped.map(|name| (name, "{ not yaml".to_owned())).to_vec();
    files.extend([
        ("a.YAML", rule("a", 1)),
        ("x/y.yaml/b.yml", rule("b", 2)),
        ("c.Json", json.into()),
    ]);
    let folder = Folder::with(&files);
    assert!(Command::new("mkfifo").arg(folder.path("pipe.yaml")).status().unwrap().success());
    folder.link(".#a.yaml", "someone@host.123");
    folder.link("loop.yaml", "loop.yaml");
    folder.link("x/up", "../..");
    folder.link("x/here", ".");
    folder.link("again.yaml", "a.YAML");
    folder.link("also-x", "x");

    let scene = folder.watch();
    assert_eq!(summary(&scene.start), "a=1 b=2 c=3");
    assert_eq!(scene.start.health().faults, []);
    let b = scene.start.get("rule", "default", "b").unwrap();
    assert_eq!((b.origin(), b.line()), (folder.path("x/y.yaml/b.yml").to_str().unwrap(), 2));
}

#[test]
fn the_url_sets_the_default_namespace_and_a_bare_path_stays_text() {
    let folder = Folder::with(&[("a?b #%41/a.yaml", rule("a", 1))]);
    let namespace = |builder| {
        open(builder).wait_for_sync(TIMEOUT).unwrap().iter().next().unwrap().namespace().to_owned()
    };
    assert_eq!(namespace(Store::builder(folder.url("?namespace=shop"))), "shop");
    assert_eq!(namespace(Store::builder(folder.url("?namespace="))), "");
    assert_eq!(namespace(Store::builder(&folder.path("a?b #%41"))), "default");
}

#[test]
fn a_bad_url_is_an_error_that_names_the_cause() {
    let folder = Folder::with(&[]);
    let registry = Registry::new().link(&liveconf_plugin_fs::PLUGIN);
    let error = |url: &str| Store::builder(url).open(&registry).unwrap_err().to_string();
    let used = std::env::current_dir().unwrap().join("etc/config");
    assert!(error("fs://etc/config").contains(&format!("{}: No such file", used.display())));
    assert!(error("fs://").contains("name a file or a folder"));
    assert!(error("/dev/null").contains("not a file or a folder"));
    assert!(error(&folder.url("?pol=1s")).contains("the known ones are: namespace, poll"));
    assert!(error(&folder.url("?poll=0s")).contains("not an interval"));
}

#[test]
fn the_shared_library_loads_and_one_without_its_entry_function_does_not() {
    let built = std::env::current_exe().unwrap().with_file_name("libliveconf_plugin_fs.so");
    let folder = Folder::with(&[("a.yaml", rule("a", 1))]);
    for name in ["fs", "other"] {
        fs::copy(&built, folder.path(&format!("libliveconf_plugin_{name}.so"))).unwrap();
    }
    let registry = Registry::new().plugin_dir(folder.path(""));
    let store = Store::builder(folder.url("")).open(&registry).unwrap();
    assert_eq!(summary(&store.wait_for_sync(TIMEOUT).unwrap()), "a=1");
    let error = Store::builder("other://").open(&registry).unwrap_err().to_string();
    assert!(error.ends_with("it does not export the entry function liveconf_plugin_other"));
}

#[test]
fn a_broken_file_makes_the_load_incomplete_until_it_is_mended() {
    let folder = Folder::with(&[("a.yaml", rule("a", 1) + "---\nkind: [\n" + &rule("b", 2))]);
    let scene = folder.watch();
    assert!(matches!(scene.store.wait_for_sync(TIMEOUT), Err(Error::Incomplete { .. })));
    assert_eq!(summary(&scene.start), "a=1 b=2");
    folder.write("a.yaml", &(rule("a", 1) + &rule("b", 2)));
    assert!(scene.next().starts_with("ok a.yaml:"));
    assert!(scene.store.wait_for_sync(TIMEOUT).is_ok());
}

#[test]
fn the_load_waits_for_a_file_that_is_being_written() {
    let folder = Folder::with(&[]);
    let mut file = fs::File::create(folder.path("a.yaml")).unwrap();
    file.write_all(rule("a", 1).trim_end().as_bytes()).unwrap();
    let store = open(Store::builder(folder.url("")));
    assert!(matches!(store.wait_for_sync(TIMEOUT / 100), Err(Error::Timeout { .. })));
    file.write_all(b"23\n").unwrap();
    drop(file);
    assert_eq!(summary(&store.wait_for_sync(TIMEOUT).unwrap()), "a=123");
}

#[test]
fn a_file_that_its_writer_never_closes_is_loaded_once_it_is_quiet() {
    let folder = Folder::with(&[]);
    let mut file = fs::File::create(folder.path("a.yaml")).unwrap();
    file.write_all(rule("a", 1).as_bytes()).unwrap();
    let store = open(Store::builder(folder.url("")));
    assert_eq!(summary(&store.wait_for_sync(TIMEOUT).unwrap()), "a=1");
}

#[test]
fn other_kinds_are_ignored_even_if_invalid_and_a_near_miss_gets_a_warning() {
    let folder =
        Folder::with(&[("a.yaml", rule("a", 1)), ("k.yaml", "kind: Kustomization".into())]);
    let scene = folder.watch_with(Store::builder(folder.url("")).kind("Rules").kind("handler"));
    assert_eq!((scene.start.len(), scene.start.health().faults), (0, vec![]));
    assert_eq!(*scene.log.lock().unwrap(), ["no resource has the kind Rules; did you mean rule?"]);
}

#[test]
fn a_kind_that_is_mistyped_in_a_file_gets_a_warning_each_time() {
    let folder = Folder::with(&[("a.yaml", rule("a", 1))]);
    let scenes = [folder.watch_with(Store::builder(folder.url("")).kind("rule")), folder.watch()];
    for (name, kind) in [("b", "Rule"), ("c", "Rule"), ("d", "rul")] {
        let text = rule(name, 1).replace("rule", kind) + &rule(&format!("{name}2"), 1);
        folder.write(&format!("{name}.yaml"), &text);
        scenes.iter().for_each(|scene| drop(scene.next()));
    }
    let warning = |file, kind, state| {
        format!("{}:2: the kind {kind} is {state}; did you mean rule?", folder.path(file).display())
    };
    let ignored = [("b.yaml", "Rule"), ("c.yaml", "Rule"), ("d.yaml", "rul")];
    assert_eq!(
        *scenes[0].log.lock().unwrap(),
        ignored.map(|(file, kind)| warning(file, kind, "ignored"))
    );
    assert_eq!(*scenes[1].log.lock().unwrap(), [warning("b.yaml", "Rule", "new")]);
}

#[test]
fn a_root_that_is_or_becomes_empty_gets_a_warning() {
    let folder = Folder::with(&[]);
    let scene = folder.watch();
    let warning = format!("{} holds no resources", folder.path("").display());
    assert_eq!(*scene.log.lock().unwrap(), [&*warning]);
    scene.expect_nothing();
    assert_eq!(*scene.log.lock().unwrap(), [&*warning, &*warning]);
}

#[test]
fn a_dangling_link_that_may_be_a_folder_makes_the_load_incomplete() {
    let folder = Folder::with(&[("a.yaml", rule("a", 1)), ("../away/b.yaml", rule("b", 1))]);
    folder.link("team", "../team");
    folder.link("README.md", "../README.md");
    let scene = folder.watch();
    assert!(matches!(scene.store.wait_for_sync(TIMEOUT), Err(Error::Incomplete { .. })));
    folder.rename("../away", "../team");
    scene.expect(&["+b=1", "ok team:0"]);
    assert_eq!(scene.store.health().faults, []);
}

#[test]
fn a_group_keeps_kinds_of_the_same_name_apart() {
    let of_group = |group, v| rule("a", v) + &format!("apiVersion: {group}/v1\n");
    let folder = Folder::with(&[("a.yaml", of_group("one", 1) + &of_group("two", 2))]);
    let scene = folder.watch_with(Store::builder(folder.url("")).group("two"));
    assert_eq!((summary(&scene.start), scene.start.health().faults), ("a=2".into(), vec![]));
}

#[test]
fn subscriptions_come_and_go_while_it_runs() {
    let other = rule("h", 2).replace("rule", "handler");
    let folder =
        Folder::with(&[("a.yaml", rule("a", 1) + &other), ("b.yaml", "kind: handler".into())]);
    let scene = folder.watch_with(Store::builder(folder.url("")).kind("rule"));
    let id = scene.store.subscribe(Selector::kind("handler")).unwrap();
    assert_eq!([scene.next(), scene.next()], ["", "+h=2, !b.yaml:1"]);
    scene.store.unsubscribe(id);
    scene.expect(&["-h", "ok b.yaml:1"]);
    scene.expect_nothing();
}
