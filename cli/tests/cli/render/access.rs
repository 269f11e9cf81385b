//! Modes, owners, backups, folders, and what a template may touch.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::process::Command;

use liveconf_testkit::consul::Options;
use rustix::process::{getegid, geteuid};

use super::daemon::Site;
use crate::support::{Run, Scratch};

const NOBODY: u32 = 65534;

impl Scratch {
    /// Renders one template with these settings to `out`.
    fn render_with(&self, contents: &str, settings: &str) -> Run {
        let template = format!("contents = {contents:?}\ndestination = \"out\"\n{settings}");
        self.write(self.outside("config"), &format!("template {{\n{template}\n}}"));
        Run::of(self.render_command("-once -config", &[]).arg(self.outside("config")))
    }

    pub(super) fn mode(&self, path: &str) -> u32 {
        self.path(path).metadata().unwrap().mode() & 0o7777
    }
}

#[test]
fn a_new_mode_alone_is_applied_and_runs_no_command() {
    let scratch = Scratch::with(&[]);
    let render = |perms| scratch.render_with("text", &format!("{perms}\ncommand = \"echo ran\""));
    assert_eq!((render("perms = 0640").success(), scratch.mode("out")), ("ran\n".into(), 0o640));
    assert_eq!((render("perms = \"2750\"").success(), scratch.mode("out")), ("".into(), 0o2750));
    assert_eq!((render("").success(), scratch.mode("out")), ("".into(), 0o2750));
}

#[test]
fn the_owner_is_set_and_an_unknown_one_writes_nothing() {
    let scratch = Scratch::with(&[("out", "text")]);
    let own = (geteuid().as_raw(), getegid().as_raw());
    let (user, group) = if geteuid().is_root() { (1234, 5678) } else { own };
    scratch.render_with("text", &format!("user = \"{user}\"\ngroup = \"{group}\"")).success();
    let file = scratch.path("out").metadata().unwrap();
    assert_eq!((file.uid(), file.gid()), (user, group));

    scratch.render_with("new", "user = \"no such name\"").fails(14, "there is no user");
    assert_eq!((scratch.read("out"), scratch.names()), ("text".into(), "out".into()));
}

#[test]
fn a_backup_is_the_last_different_file_with_its_mode() {
    let scratch = Scratch::with(&[]);
    scratch.render_with("1", "backup = true\nperms = 0600").success();
    assert_eq!(scratch.names(), "out");
    for contents in ["2", "3", "3"] {
        scratch.render_with(contents, "backup = true").success();
    }
    assert_eq!((scratch.read("out.bak"), scratch.mode("out.bak")), ("2".into(), 0o600));
    assert_eq!(scratch.names(), "out out.bak");
}

#[test]
fn folders_are_made_only_if_that_is_allowed() {
    let scratch = Scratch::with(&[]);
    let settings = "destination = \"new/out\"\ncreate_dest_dirs = false";
    scratch.render_with("text", settings).fails(14, "No such file");
    assert_eq!(scratch.names(), "");
}

#[test]
fn two_templates_may_share_a_destination() {
    let scratch = Scratch::with(&[("one", "1"), ("two", "2")]);
    scratch.render("-once", &["one:out", "two:./out"]).success();
    assert_eq!(scratch.read("out"), "2");
}

#[test]
fn the_sandbox_and_the_denylist_are_obeyed() {
    let scratch = Scratch::with(&[("box/a", "in"), ("b", "out")]);
    let sandbox = "sandbox_path = \"box\"";
    scratch.render_with("{{ file `box/a` }}", sandbox).success();
    for source in ["{{ file `b` }}", "{{ writeToFile `b` `` `` `0600` `x` }}"] {
        scratch.render_with(source, sandbox).fails(14, "outside the sandbox");
    }
    let denylist = "function_denylist = [\"plug*\", \"sprig_**\"]";
    scratch
        .render_with("{{ if false }}{{ plugin `true` }}{{ end }}{{ toUpper `a` }}", denylist)
        .success();
    for source in ["{{ plugin `true` }}", "{{ sprig_upper `a` }}"] {
        scratch.render_with(source, denylist).fails(14, "function is disabled");
    }
    assert_eq!(scratch.read("out"), "A");
}

#[test]
fn a_user_who_can_write_only_the_destination_is_warned_and_served() {
    let scratch = Scratch::with(&[("in", "text"), ("open/.keep", "")]);
    let set_mode =
        |path, mode| fs::set_permissions(scratch.path(path), Permissions::from_mode(mode));
    // The build folder may be closed to others.
    fs::copy(env!("CARGO_BIN_EXE_liveconf"), scratch.path("liveconf")).unwrap();
    set_mode("open", 0o777).and(set_mode("", 0o555)).unwrap();
    let mut command = Command::new("sh");
    // Another test's fork may hold the copy open for a moment, which makes it busy.
    command.args([
        "-c",
        r#"until ./liveconf -V >/dev/null 2>&1; do :; done; exec ./liveconf "$@""#,
        "sh",
    ]);
    command.args(["render", "-once", "-template", "in:open/out:echo ran"]);
    command.current_dir(scratch.path("")).env_clear().env("HOME", scratch.path(""));
    if geteuid().is_root() {
        command.uid(NOBODY).gid(NOBODY);
    }
    let run = Run::of(&mut command);
    set_mode("", 0o755).unwrap();
    run.fails(0, "[WARN] (state) cannot keep state");
    assert_eq!((run.stderr.lines().count(), run.stdout), (1, "ran\n".into()));
    assert_eq!(scratch.read("open/out"), "text");
}

#[test]
fn only_a_new_file_with_a_secret_and_no_perms_is_private() {
    let config = r#"template { source = "secret"  destination = "chosen"  perms = 0640 }"#;
    let secret = r#"{{ with caLeaf "db" }}{{ .PrivateKeyPEM }}{{ end }}"#;
    let files = [("secret", secret), ("plain", "text"), ("config", config), ("old", "")];
    let site = Site::on(Options { connect: true, ..Options::default() }, &files);
    fs::set_permissions(site.scratch.path("old"), Permissions::from_mode(0o440)).unwrap();
    let templates = ["secret:new", "secret:old", "plain:public"];
    assert_eq!(site.daemon("-once -config config", &templates).exit_code(), Some(0));
    assert!(site.scratch.read("old").contains("PRIVATE KEY"));
    let modes = ["new", "old", "chosen", "public"].map(|name| site.scratch.mode(name));
    assert_eq!(modes, [0o600, 0o440, 0o640, 0o644]);
}
