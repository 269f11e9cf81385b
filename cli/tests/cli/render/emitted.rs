//! One template, many files.

use std::fs;
use std::os::unix::fs::symlink;

use crate::support::{Run, Scratch};

const SOURCE: &str = r#"{{ range file "names" | split " " }}{{ emit . (print . "\n") }}{{ end }}"#;

fn site(settings: &str) -> Scratch {
    let config = format!("template {{\nsource = \"in\"\ndestination_dir = \"dir\"\n{settings}\n}}");
    Scratch::with(&[("config", &config), ("in", SOURCE)])
}

impl Scratch {
    fn emit(&self, names: &str) -> Run {
        self.write("names", names);
        self.render("-once -config config", &[])
    }

    /// Every file below a folder, sorted and separated by spaces.
    pub(super) fn files_in(&self, folder: &str) -> String {
        let (mut folders, mut files) = (vec![self.path(folder)], Vec::new());
        while let Some(next) = folders.pop() {
            for path in fs::read_dir(next).unwrap().map(|entry| entry.unwrap().path()) {
                if path.is_dir() && !path.is_symlink() {
                    folders.push(path);
                } else {
                    files.push(path.strip_prefix(self.path(folder)).unwrap().display().to_string());
                }
            }
        }
        files.sort();
        files.join(" ")
    }
}

#[test]
fn only_files_of_ours_are_removed_across_restarts() {
    let scratch = site("command = \"echo ran\"\nperms = \"0640\"");
    scratch.write("dir/theirs", "kept");
    assert_eq!(scratch.emit("a b sub/c edited").success(), "ran\n");
    assert_eq!((scratch.read("dir/sub/c"), scratch.mode("dir/a")), ("sub/c\n".into(), 0o640));
    assert_eq!(scratch.emit("a b sub/c edited").success(), "");

    scratch.write("dir/edited", "by hand");
    let run = scratch.emit("a");
    run.fails(0, "no longer emitted, but was changed, so it stays");
    assert_eq!((run.stdout, scratch.files_in("dir")), ("ran\n".into(), "a edited theirs".into()));

    // A name that was once ours is not ours for ever.
    scratch.write("dir/b", "b\n");
    scratch.emit("").success();
    assert_eq!(scratch.files_in("dir"), "b edited theirs");
}

#[test]
fn damaged_or_missing_state_deletes_nothing() {
    let damages: [fn(&str) -> String; 4] = [
        |_| String::new(),
        |record| record[..record.len() / 2].into(),
        |record| record.replace("\"version\":1", "\"version\":2"),
        |record| record.replace("\"b\"", "\"../names\""),
    ];
    for damage in damages.map(Some).into_iter().chain([None]) {
        let scratch = site("");
        scratch.emit("a b").success();
        let folder = scratch.outside("state/liveconf/destinations");
        let record = fs::read_dir(folder).unwrap().next().unwrap().unwrap().path();
        match damage {
            Some(damage) => fs::write(&record, damage(&fs::read_to_string(&record).unwrap())),
            None => fs::remove_file(&record),
        }
        .unwrap();
        assert_eq!(scratch.emit("a").code, 0);
        assert_eq!((scratch.files_in("dir"), scratch.read("names")), ("a b".into(), "a".into()));
    }
}

#[test]
fn a_name_cannot_leave_the_folder() {
    let scratch = site("");
    scratch.emit("a").success();
    fs::create_dir(scratch.path("elsewhere")).unwrap();
    symlink("../elsewhere", scratch.path("dir/door")).unwrap();
    let absolute = scratch.path("elsewhere/x").display().to_string();
    for name in [
        "../x",
        "sub/../../x",
        &absolute,
        "..",
        "x/",
        "x\0y",
        ".a.liveconf-tmp",
        "door/x",
        "door/new/x",
    ] {
        assert_eq!(scratch.emit(&format!("b {name}")).code, 14, "{name}");
        assert_eq!(
            (scratch.files_in("dir"), scratch.files_in("elsewhere")),
            ("a door".into(), "".into())
        );
    }
    symlink("../elsewhere/x", scratch.path("dir/link")).unwrap();
    scratch.emit("link").success();
    assert_eq!(scratch.files_in("elsewhere"), "");
}

#[test]
fn mistakes_are_named() {
    let scratch = site("");
    scratch.write("in", "{{ emit `a` `1` }}{{ emit `a` `1` }}\n{{ emit `a` `2` }}");
    scratch.emit("").fails(14, "in:2:4: emit: the name was emitted already");
    scratch.render("-once", &["in:out"]).fails(14, "has no destination_dir");
}

#[test]
fn a_checker_sees_the_whole_set_and_can_refuse_it() {
    let scratch = site("check_command = \"cd $LIVECONF_CANDIDATE && cat * && ! test -e bad\"");
    scratch.emit("a b").success();
    scratch.write("in", &SOURCE.replace("file \"names\"", "\"b bad\""));
    scratch.emit("").fails(14, "and printed:\nb\nbad\n");
    assert_eq!(scratch.files_in("dir"), "a b");
}

#[test]
fn templates_that_share_a_folder_keep_to_their_own_files() {
    let scratch = site("");
    let other = "\ntemplate { contents = \"{{ emit `other` `` }}\"  destination_dir = \"dir\" }";
    scratch.write("config", &(scratch.read("config") + other));
    scratch.emit("a b").success();
    scratch.emit("b").success();
    assert_eq!(scratch.files_in("dir"), "b other");
    scratch.emit("b other").fails(0, r#"replaces "dir/other", which"#);
}

#[test]
fn more_files_than_descriptors_are_written() {
    let scratch = site("");
    scratch.write("names", &(0..600).map(|number| format!("{number} ")).collect::<String>());
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", r#"ulimit -n 200; exec "$0" render -once -config config -state-dir state"#]);
    Run::of(shell.arg(env!("CARGO_BIN_EXE_liveconf")).current_dir(scratch.path(""))).success();
    assert_eq!(scratch.files_in("dir").split(' ').count(), 600);
}

#[test]
fn a_dry_run_shows_what_would_come_and_go() {
    let scratch = site("");
    scratch.emit("a b").success();
    scratch.write("names", "b c");
    let printed = |flag| scratch.render(&format!("-once -config config {flag}"), &[]).success();
    assert_eq!(printed("-dry"), "> dir/c\nc\n> dir/a (removed)\n");
    let diff = "--- /dev/null\n+++ dir/c\n@@ -0,0 +1 @@\n+c\n--- dir/a\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n";
    assert_eq!(printed("-dry -diff"), diff);
    assert_eq!(scratch.files_in("dir"), "a b");
}

#[test]
fn writing_in_place_follows_no_link() {
    let scratch = site("in_place = true");
    scratch.emit("a").success();
    scratch.write("outside", "kept");
    symlink("../outside", scratch.path("dir/link")).unwrap();
    scratch.emit("link").fails(0, "emitted over a file not known to be ours");
    assert_eq!(
        (scratch.read("outside"), scratch.read("dir/link")),
        ("kept".into(), "link\n".into())
    );
}

#[test]
fn a_file_can_become_a_folder_and_a_folder_a_file() {
    for settings in ["", "bundle = \"b\"\ncheck_command = \"true\""] {
        let scratch = site(settings);
        for names in ["a a-z", "a/b/c a/d", "a/b", "a"] {
            scratch.emit(names).success();
            assert_eq!(scratch.files_in("dir"), names);
        }
        for names in ["x x/y", "x/y x-y x"] {
            scratch.emit(names).fails(14, "both a file and a folder");
        }
        scratch.emit("a/b").success();
        scratch.write("dir/a/theirs", "");
        scratch.emit("a").fails(14, "not a regular file");
        assert_eq!(scratch.files_in("dir"), "a/b a/theirs");
    }
}

#[test]
fn a_file_that_is_edited_during_the_check_stays() {
    let scratch = site("check_command = \"test ! -e dir/b || echo edited > dir/b\"");
    scratch.emit("a b").success();
    scratch.emit("a").fails(0, "so it stays");
    assert_eq!(scratch.read("dir/b"), "edited\n");
}

/// Two templates for one folder, which emit the names in `first` and in `second`.
fn neighbours(settings: [&str; 2]) -> Scratch {
    let scratch = Scratch::with(&[]);
    let template = |(name, settings)| {
        scratch.write(format!("{name}.tpl"), &SOURCE.replace("names", name));
        format!("template {{\nsource = \"{name}.tpl\"\ndestination_dir = \"dir\"\n{settings}\n}}\n")
    };
    let config: String = ["first", "second"].into_iter().zip(settings).map(template).collect();
    scratch.write("config", &config);
    scratch
}

impl Scratch {
    fn emit_both(&self, first: &str, second: &str) -> Run {
        self.write("first", first);
        self.write("second", second);
        self.render("-once -config config", &[])
    }
}

#[test]
fn a_file_can_pass_from_one_template_to_another() {
    for settings in ["", "bundle = \"both\""] {
        let scratch = neighbours([settings; 2]);
        for (first, second) in [("a x", "b"), ("a", "b x"), ("a x", "b")] {
            scratch.emit_both(first, second).success();
            assert_eq!(scratch.files_in("dir"), "a b x");
        }
    }
}

#[test]
fn each_checker_of_a_shared_folder_sees_its_own_files() {
    let scratch = neighbours([
        "check_command = \"until test -e go; do sleep 0.02; done; ! test -e $LIVECONF_CANDIDATE/bad\"",
        "check_command = \"touch go\"",
    ]);
    scratch.emit_both("bad", "good").fails(14, "the check of \"first.tpl\"");
    assert_eq!(scratch.files_in("dir"), "good");
}

#[test]
fn a_neighbour_does_not_withdraw_the_operators_word() {
    let scratch = neighbours(["max_shrink = \"10%\""; 2]);
    scratch.emit_both("a", "b c").success();
    scratch.run("accept dir").success();
    scratch.emit_both("a", "b").fails(0, "on the operator's word");
    assert_eq!(scratch.files_in("dir"), "a b");
}

#[test]
fn what_was_emitted_in_one_folder_is_not_removed_from_another() {
    let scratch = site("destination = \"index\"");
    scratch.emit("a b c").success();
    scratch.emit("a b").success();
    assert_eq!(scratch.files_in("dir"), "a b");
    scratch.write("other/b", "b\n");
    scratch.write("config", &scratch.read("config").replace("\"dir\"", "\"other\""));
    scratch.emit("a").success();
    assert_eq!(scratch.files_in("other"), "a b");
}

#[test]
fn the_child_does_not_start_on_a_folder_that_was_never_filled() {
    let scratch = site("check_command = \"! test -e $LIVECONF_CANDIDATE/bad\"");
    scratch.write("config", &(scratch.read("config") + "\nexec { command = \"cp -r dir seen\" }"));
    scratch.write("names", "bad");
    let mut daemon = scratch.daemon("-config config", &[]);
    daemon.logs("the check of");
    scratch.write("names", "good");
    assert_eq!((daemon.exit_code(), scratch.files_in("seen")), (Some(0), "good".into()));
}

#[test]
fn a_diff_withholds_a_private_file_that_would_go() {
    let scratch = site("perms = \"0600\"");
    scratch.write("in", "{{ emit `key` `hush` }}");
    scratch.emit("").success();
    scratch.write("in", "nothing");
    let shows = |flags| {
        let printed = scratch.render(&format!("-once -config config {flags}"), &[]).success();
        (printed.contains("hush"), printed.contains("withheld"))
    };
    assert_eq!((shows("-diff"), shows("-diff -show-secrets")), ((false, true), (true, false)));
}

#[test]
fn a_name_that_a_backup_would_replace_is_refused() {
    let scratch = site("backup = true");
    scratch.emit("a a.bak").fails(14, "is also the backup of another file");
    scratch.emit("a b.bak").success();
    assert_eq!(scratch.files_in("dir"), "a b.bak");
}

#[test]
fn a_strangers_file_is_kept_when_its_name_is_emitted() {
    for settings in ["", "in_place = true", "check_command = \"true\""] {
        let scratch = site(settings);
        for text in ["first", "second", "third"] {
            scratch.write("dir/a", text);
            scratch.emit("a b").fails(0, "kept as \"dir/.a.liveconf-");
            assert_eq!(scratch.read("dir/a"), "a\n");
            scratch.emit("b").success();
        }
        assert_eq!(scratch.files_in("dir"), ".a.liveconf-kept .a.liveconf-last b");
        let kept = ["kept", "last"].map(|it| scratch.read(&format!("dir/.a.liveconf-{it}")));
        assert_eq!(kept, ["first", "third"]);
    }
}

#[test]
fn a_neighbours_file_is_no_strangers() {
    let scratch = neighbours([""; 2]);
    scratch.write("first.tpl", &scratch.read("first.tpl").replace("\\n", "!"));
    scratch.emit_both("", "x").success();
    assert_eq!(scratch.emit_both("x", "").code, 0);
    assert_eq!((scratch.files_in("dir"), scratch.read("dir/x")), ("x".into(), "x!".into()));
}

#[test]
fn a_destination_cannot_be_emitted() {
    let scratch = site("destination = \"./dir/index\"");
    let other = "\ntemplate { contents = \"text\"  destination = \"dir/other\" }";
    scratch.write("config", &(scratch.read("config") + other));
    scratch.emit("a").success();
    for name in ["index", "other"] {
        scratch.emit(name).fails(14, "is emitted, and is also a destination");
    }
    assert_eq!(scratch.files_in("dir"), "a index other");
    assert_eq!(scratch.read("dir/other"), "text");
}

#[test]
fn a_template_reads_what_an_earlier_one_has_just_emitted() {
    let scratch = site("");
    scratch.write("reader", "<{{ file `dir/a` }}>");
    for text in ["new", "newer"] {
        scratch.write("in", &format!("{{{{ emit `a` `{text}` }}}}"));
        scratch.render("-once -config config", &["reader:whole"]).success();
        assert_eq!(scratch.read("whole"), format!("<{text}>"));
    }
}
