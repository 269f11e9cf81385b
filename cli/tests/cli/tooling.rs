use crate::support::Scratch;

#[test]
fn plugin_list_says_what_loads() {
    let scratch = Scratch::with(&[("plugins/libliveconf_plugin_fs.so", "not a library")]);
    let listed = scratch.run("plugin list").success();
    let row = listed.lines().find(|row| row.starts_with("fs ")).unwrap();
    assert!(row.ends_with(" ok"), "{listed}");

    let run = scratch.run("plugin list --plugin-dir plugins");
    assert_eq!(run.code, 1);
    let rows: Vec<_> = run.stdout.lines().filter(|row| row.starts_with("fs ")).collect();
    assert!(
        rows[0].contains("plugins/libliveconf_plugin_fs.so") && rows[0].contains("cannot load: ")
    );
    assert!(rows.last().is_some_and(|row| row.contains("linked in") && row.ends_with("shadowed")));
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "zsh", "fish"] {
        let script = Scratch::with(&[]).run_on("completions", shell).success();
        assert!(script.contains("changes-only"), "{shell}");
    }
}

#[test]
fn one_manual_page_covers_every_command() {
    let page = Scratch::with(&[]).run("man").success();
    assert_eq!(page.matches("\n.TH ").count(), 1);
    for command in ["LIST", "GET", "WATCH", "CHECK", "DIFF", "PLUGIN LIST", "COMPLETIONS"] {
        assert!(page.contains(&format!(".SH \"LIVECONF {command}\"")), "{command}");
    }
    assert!(page.contains(r"\-\-changes\-only"));
}
