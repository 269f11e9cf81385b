//! Which libraries load, and where they are looked for.

use liveconf_core::{Registry, Store};

use super::{compile, fixture, with_plugin};
use crate::support::{Run, Scratch};

const LIBRARY: &str = "libliveconf_plugin_table.so";

fn state_in_plugin_list(scratch: &Scratch) -> (i32, String) {
    let run = scratch.run("plugin list --plugin-dir plugins");
    let state = run.stdout.lines().find_map(|row| row.split_once(LIBRARY)).unwrap().1;
    (run.code, state.trim().into())
}

#[test]
fn a_shorter_and_a_longer_table_both_work() {
    let no_call = "the action echo failed: this backend has no actions";
    for (shape, answer) in [("SHORTER", Err(no_call.into())), ("LONGER", Ok(b"hi".to_vec()))] {
        let scratch = with_plugin(&fixture("table"), &[shape]);
        assert!(scratch.run("list --plugin-dir plugins table://").success().contains("served"));
        assert_eq!(state_in_plugin_list(&scratch), (0, "ok".into()));
        scratch.run(&format!("plugin test plugins/{LIBRARY} table://")).success();

        let registry = Registry::new().plugin_dir(scratch.path("plugins"));
        let store = Store::builder("table://").open(&registry).unwrap();
        assert_eq!(store.call("echo", b"hi").map_err(|error| error.to_string()), answer);
    }
}

#[test]
fn a_library_that_cannot_be_used_gives_one_line() {
    for (shape, cause) in [
        ("NEXT_MAJOR", "it was built for ABI version 2, and this host has 1"),
        ("NULL_TABLE", "its entry function returned null"),
        ("NO_ENTRY", "it does not export the entry function liveconf_plugin_table"),
        ("UNRESOLVED", "undefined symbol: defined_nowhere"),
    ] {
        let scratch = with_plugin(&fixture("table"), &[shape]);
        let path = scratch.path("plugins").canonicalize().unwrap().join(LIBRARY);
        let run = scratch.run("list --plugin-dir plugins table://");
        let expected = format!("error: cannot load {}: {cause}\n", path.display());
        assert_eq!((run.code, run.stderr), (1, expected));
        assert_eq!(state_in_plugin_list(&scratch), (1, format!("cannot load: {cause}")));
    }
}

#[test]
fn the_working_directory_is_never_searched() {
    let scratch = Scratch::with(&[]);
    compile(&scratch, &fixture("table"), LIBRARY, &[]);
    // To the system's loader, an empty entry means the working directory.
    for path in ["", ":", "missing:"] {
        let mut command = scratch.command("list table://");
        let run = Run::of(command.env("LIVECONF_PLUGIN_PATH", path).env("LD_LIBRARY_PATH", ":"));
        assert!(run.stderr.starts_with("error: no backend for table://"), "{}", run.stderr);
    }
    assert!(scratch.run("list --plugin-dir . table://").success().contains("served"));
}

#[test]
fn plugin_dir_comes_before_each_folder_of_the_plugin_path() {
    let scratch = with_plugin(&fixture("table"), &[]);
    compile(&scratch, &fixture("table"), &format!("bad/{LIBRARY}"), &["NULL_TABLE"]);
    let list = |flags: &str, path: &str| {
        let mut command = scratch.command(&format!("list table:// {flags}"));
        Run::of(command.env("LIVECONF_PLUGIN_PATH", path))
    };
    assert!(list("", "missing:plugins:bad").success().contains("served"));
    assert!(list("", "bad:plugins").stderr.contains("returned null"));
    assert!(list("--plugin-dir plugins", "bad").success().contains("served"));
}
