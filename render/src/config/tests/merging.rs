//! Several sources, and folders.

use std::fs;
use std::os::unix::fs::symlink;

use tempfile::TempDir;

use super::super::schema::{Reader, Setting, Syslog};
use super::*;
use crate::exit::Exit;

fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

/// `~` in `flags`, and in a problem, is the folder.
fn load_in(folder: &TempDir, flags: &str, variables: &[(&str, &str)]) -> Result<Config, Refusal> {
    let path = folder.path().to_str().unwrap();
    load(&flags.replace('~', path), variables).map_err(|(why, exit)| (why.replace(path, "~"), exit))
}

fn sources(config: &Config) -> String {
    let name = |template: &TemplateConfig| match &template.text {
        Text::File(path) => path.display().to_string(),
        Text::Inline(_) => unreachable!(),
    };
    config.templates.iter().map(name).collect::<Vec<_>>().join(" ")
}

#[test]
fn later_sources_win_and_templates_add_up() {
    let says = |name| format!("log_level = \"{name}\" template {{ source = \"{name}\" }}");
    let (files, local) = (folder(&[("a", &says("a")), ("b", &says("b"))]), says("local"));
    let variables = [("CT_LOG", "variable"), ("CT_LOCAL_CONFIG", &local)];
    for (flags, variable_count, level, templates) in [
        ("", 1, "variable", ""),
        ("-config ~/b -config ~/a", 1, "a", "b a"),
        ("-config ~/a", 2, "local", "a local"),
        ("-log-level flag -template flag -config ~/a", 2, "flag", "a local flag"),
    ] {
        let it = load_in(&files, flags, &variables[..variable_count]).unwrap();
        assert_eq!((it.log.level.as_deref(), sources(&it).as_str()), (Some(level), templates));
    }
}

#[test]
fn blocks_merge_between_files_within_one_and_in_json() {
    let (retry, auth) =
        ("consul { retry { attempts = 3 } }", r#"consul { auth { username = "a" } }"#);
    let whole = config(r#"consul { retry { attempts = 3 } auth { username = "a" } }"#);
    assert!(load_in(&folder(&[("a", retry), ("b", auth)]), "-config ~", &[]).unwrap() == whole);
    assert!(config(&format!("{retry}\n{auth}")) == whole);
    assert!(
        config(r#"{"consul": {"retry": {"attempts": 3}, "auth": {"username": "a"}}}"#) == whole
    );
    assert!(
        config(r#"{"consul": [{"retry": [{"attempts": 3}]}, {"auth": {"username": "a"}}]}"#)
            == whole
    );
}

#[test]
fn environment_lists_add_up_and_a_command_is_replaced() {
    let text = r#"exec { command = ["a", "b"] env { whitelist = ["A"] allowlist = "B,C" } }"#;
    let flags = "-exec c -exec-env-allowlist D -exec-env-allowlist E";
    let child = load(flags, &[("CT_LOCAL_CONFIG", text)]).unwrap().exec.unwrap();
    assert_eq!(Some(child.command), Command::from_line(b"c"));
    assert_eq!(child.environment.allowlist, ["A", "B", "C", "D", "E"]);
}

#[test]
fn failed_lookups_stay_errors() {
    let it = config(
        r#"err_on_failed_lookup = true err_on_failed_lookup = false block_query_wait = "3s""#,
    );
    assert_eq!(it.failed_lookup_patience, Some(seconds(3)));
}

#[test]
fn error_fatal_is_a_default_as_a_key_and_an_override_as_a_flag() {
    let text = r#"template_error_fatal = false
        template = [{ source = "a" }, { source = "b" error_fatal = true }]"#;
    let fatal = |flags| {
        let it = load(flags, &[("CT_LOCAL_CONFIG", text)]).unwrap();
        it.templates.iter().map(|template| template.error_fatal).collect::<Vec<_>>()
    };
    assert_eq!(fatal(""), [false, true]);
    assert_eq!(fatal("-template-error-fatal=false"), [false, false]);
    assert_eq!(fatal("-template-error-fatal"), [true, true]);
}

#[test]
fn labelled_blocks_merge_by_label() {
    let text = br#"a { name = "1" } "B" { name = "2" } a { enabled = true }"#;
    let mut blocks = BTreeMap::<String, Syslog>::new();
    Setting::merge(&mut blocks, &syntax::read(text).unwrap(), &mut Reader::new("")).unwrap();
    let read: Vec<_> =
        blocks.iter().map(|(label, it)| (label.as_str(), it.name.as_deref(), it.enabled)).collect();
    assert_eq!(read, [("B", Some("2"), None), ("a", Some("1"), Some(true))]);
}

#[test]
fn a_folder_is_read_whole_in_the_order_of_its_names() {
    let names = ["c.json", "b/z", "b/a/a", "b.hcl", "B", ".hidden"];
    let texts = names.map(|name| format!("template {{ source = \"{name}\" }}"));
    let files =
        folder(&names.into_iter().zip(texts.iter().map(|it| it.as_str())).collect::<Vec<_>>());
    symlink("B", files.path().join("link")).unwrap();
    assert_eq!(
        sources(&load_in(&files, "-config ~", &[]).unwrap()),
        ".hidden B b/a/a b/z b.hcl c.json B"
    );
}

#[test]
fn a_mounted_config_map_is_read_once() {
    let files = folder(&[("..2027_01_02/a.hcl", r#"template { source = "a" }"#)]);
    symlink("..2027_01_02", files.path().join("..data")).unwrap();
    symlink("..data/a.hcl", files.path().join("a.hcl")).unwrap();
    for flags in ["-config ~", "-config ~/..data"] {
        assert_eq!(sources(&load_in(&files, flags, &[]).unwrap()), "a");
    }
}

#[test]
fn what_is_no_config_is_refused() {
    let files = folder(&[("docs/README", "\nRead me."), ("loop/a", "")]);
    symlink(".", files.path().join("loop/self")).unwrap();
    rustix::fs::mkfifoat(rustix::fs::CWD, files.path().join("pipe"), 0o600.into()).unwrap();
    fs::File::create(files.path().join("huge")).unwrap().set_len(1 << 34).unwrap();
    for (path, expected) in [
        ("docs", "~/docs/README:2: expected = or { after the key"),
        ("loop", "~/loop/self: cannot read the config: not a regular file"),
        ("pipe", "~/pipe: cannot read the config: not a regular file"),
        ("huge", "~/huge:1: larger than 16 MiB"),
        ("none", "~/none: cannot read the config: No such file or directory (os error 2)"),
    ] {
        let refusal = load_in(&files, &format!("-config ~/{path}"), &[]).err();
        assert_eq!(refusal, Some((expected.into(), Exit::BadConfig)));
    }
}
