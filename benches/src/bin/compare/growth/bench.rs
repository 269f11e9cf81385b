//! Runs whole programs on an input at two sizes, and tabulates what they cost.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use liveconf_benches::table::Table;
use tempfile::TempDir;

use super::meter::{HEADINGS, cells, cost_of};
use super::{Options, load};
use crate::Common;
use crate::c_program::CProgram;

/// The cheapest of these is taken.
const RUNS: usize = 2;

pub const RENDER: &str = "render -once -config config";

/// Paths with their contents.
pub type Files = Vec<(String, String)>;

/// A program to measure.
pub struct Job {
    pub name: &'static str,
    pub program: PathBuf,
    pub arguments: String,
}

pub struct Bench<'a> {
    options: &'a Options,
    pub liveconf: PathBuf,
    rust_host: PathBuf,
    c_host: CProgram,
    pub table: Table,
}

impl<'a> Bench<'a> {
    pub fn new(common: &Common, options: &'a Options) -> Result<Self> {
        Ok(Self {
            options,
            liveconf: common.liveconf()?,
            rust_host: std::env::current_exe()?,
            c_host: CProgram::compile(include_str!("load.c"), &common.library()?)?,
            table: Table::new(HEADINGS.map(String::from)),
        })
    }

    /// A run of the command line.
    pub fn command(&self, name: &'static str, arguments: &str) -> Job {
        Job { name, program: self.liveconf.clone(), arguments: arguments.into() }
    }

    /// Loading a source through each interface.
    pub fn loads(&self, url: &str, kind: Option<&str>) -> Vec<Job> {
        let with_kind = |flag| kind.map_or(url.into(), |kind| format!("{url} {flag}{kind}"));
        let rust = format!("{} {}", load::SUBCOMMAND, with_kind(""));
        vec![
            Job { name: "Rust", program: self.rust_host.clone(), arguments: rust },
            Job { name: "C", program: self.c_host.path(), arguments: with_kind("") },
            self.command("`list`", &format!("list {} -o jsonl", with_kind("--kind "))),
        ]
    }

    /// Adds a row for each job. `input` makes what they read, at a given size. Whatever they write
    /// goes under `out`, which each run finds empty.
    pub fn rows(
        &mut self,
        (usual, shape): (usize, &str),
        jobs: impl IntoIterator<Item = Job>,
        mut input: impl FnMut(usize) -> Result<Files>,
    ) -> Result<()> {
        let (jobs, sizes) = (Vec::from_iter(jobs), self.options.sizes(usual));
        let mut costs = vec![Vec::new(); jobs.len()];
        for size in sizes {
            eprintln!("  {size} {shape}");
            let folder = written(input(size)?)?;
            for (job, costs) in jobs.iter().zip(&mut costs) {
                let runs = (0..RUNS).map(|_| {
                    let _ = fs::remove_dir_all(folder.path().join("out"));
                    cost_of(&job.program, &job.arguments, folder.path())
                });
                let runs = runs.collect::<Result<Vec<_>>>()?;
                costs.extend(runs.into_iter().min_by_key(|it| it.wall));
            }
        }
        for (Job { name, .. }, costs) in jobs.iter().zip(costs) {
            self.table.texts(&format!("{name}, {} {shape}", sizes[0]), cells([costs[0], costs[1]]));
        }
        Ok(())
    }
}

pub fn written(files: Files) -> Result<TempDir> {
    let folder = TempDir::with_prefix("liveconf-bench-")?;
    for (path, text) in files {
        let path = folder.path().join(path);
        fs::create_dir_all(path.parent().unwrap_or(Path::new("")))?;
        fs::write(path, text)?;
    }
    nix::unistd::syncfs(fs::File::open(folder.path())?)?;
    Ok(folder)
}

pub fn template(contents: &str, target: &str) -> String {
    format!("template {{\n contents = {contents:?}\n {target}\n}}\n")
}

/// A config with a template for each of `size` things, whose number stands for `N` in `call`.
pub fn one_template_each(size: usize, call: &str) -> Files {
    let block = |n: usize| {
        template(&call.replace('N', &n.to_string()), &format!("destination = \"out/{n}\""))
    };
    vec![("config".into(), (0..size).map(block).collect())]
}
