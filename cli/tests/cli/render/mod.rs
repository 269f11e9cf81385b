//! `liveconf render`.

mod access;
mod bundles;
mod cases;
mod checks;
mod commands;
mod config;
mod consul_functions;
mod daemon;
mod dedup;
mod emitted;
mod exec;
mod files;
mod fixtures;
mod guard;
mod lint;
mod live;
mod logging;
mod manual;
mod nomad;
mod outages;
mod owed;
mod placeholders;
mod recording;
mod reload;
mod resources;
mod secrecy;
mod signals;
mod status;
mod usage;
mod vault;

use std::fs;
use std::process::Command;

use crate::support::{Run, Scratch};

impl Scratch {
    /// `flags` is split at spaces, and each of `templates` is the value of one `-template`.
    fn render_command(&self, flags: &str, templates: &[&str]) -> Command {
        let mut command = self.command(&format!("render {flags}"));
        command.args(templates.iter().flat_map(|template| ["-template", template]));
        command.env("PATH", std::env::var_os("PATH").unwrap()).env("TZ", "UTC");
        command.env("XDG_STATE_HOME", self.outside("state"));
        command
    }

    fn render(&self, flags: &str, templates: &[&str]) -> Run {
        Run::of(&mut self.render_command(flags, templates))
    }

    #[track_caller]
    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    /// The names at its top, sorted and separated by spaces.
    fn names(&self) -> String {
        let entries = fs::read_dir(self.path("")).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names.join(" ")
    }
}

impl Run {
    #[track_caller]
    fn fails(&self, code: i32, complaint: &str) {
        assert!(
            self.code == code && self.stderr.contains(complaint),
            "{} {}",
            self.code,
            self.stderr
        );
    }
}
