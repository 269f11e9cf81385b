//! Plugins written in C, compiled by the tests and loaded by the real binary.

mod conformance;
mod distrust;
mod env;
mod loading;

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{Run, Scratch, in_repository};

/// Builds `source` as `library` within the scratch folder, with a `-D` for each of `defines`.
fn compile(scratch: &Scratch, source: &Path, library: &str, defines: &[&str]) {
    let library = scratch.path(library);
    std::fs::create_dir_all(library.parent().unwrap()).unwrap();
    let mut cc = Command::new("cc");
    cc.args(["-shared", "-fPIC", "-pthread", "-std=c99", "-Wall", "-Wextra", "-Werror"]);
    cc.args(defines.iter().map(|define| format!("-D{define}")));
    Run::of(cc.arg("-I").arg(in_repository("include")).arg(source).arg("-o").arg(library))
        .success();
}

fn fixture(name: &str) -> PathBuf {
    in_repository(&format!("cli/tests/cli/plugins/fixtures/{name}.c"))
}

/// A scratch folder with the plugin in `plugins/`, named after its source file.
fn with_plugin(source: &Path, defines: &[&str]) -> Scratch {
    let name = source.file_stem().unwrap().display();
    let scratch = Scratch::with(&[]);
    compile(&scratch, source, &format!("plugins/libliveconf_plugin_{name}.so"), defines);
    scratch
}

/// The checks that a report of `plugin test` marks with `verdict`.
fn marked<'a>(report: &'a str, verdict: &str) -> Vec<&'a str> {
    let lines = report.lines().filter_map(|line| line.strip_prefix(verdict));
    lines.map(|line| line.split(':').next().unwrap().trim()).collect()
}
