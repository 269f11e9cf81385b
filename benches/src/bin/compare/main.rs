//! Measures liveconf beside its peers, in one run, and prints Markdown tables.
//!
//! ```text
//! cargo build --release
//! cargo run --release -p liveconf-benches --example compare -- files
//! ```

mod files;
mod templates;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, Parser, Subcommand};
use liveconf_benches::workload::DEFAULT_SEED;

/// Measures liveconf beside its peers, in one run, and prints Markdown tables
#[derive(Parser)]
#[command(name = "compare")]
struct Arguments {
    #[command(flatten)]
    common: Common,
    #[command(subcommand)]
    comparison: Comparison,
}

#[derive(Subcommand)]
enum Comparison {
    /// Watching a folder: load, memory, edit to event, and idle CPU
    Files(files::Options),
    /// The baseline of `files`, which starts it as a child
    #[command(name = files::baseline::SUBCOMMAND, hide = true)]
    FilesBaseline { folder: PathBuf },
    /// Compiling and running templates, beside Go's text/template
    Templates(templates::Options),
}

/// The options of every comparison.
#[derive(Args)]
struct Common {
    /// The liveconf binary [default: the one built with the same profile]
    #[arg(long, global = true, value_name = "PATH")]
    liveconf: Option<PathBuf>,
    /// Decides the resources and the edits
    #[arg(long, global = true, default_value_t = DEFAULT_SEED)]
    seed: u64,
}

impl Common {
    fn liveconf(&self) -> Result<PathBuf> {
        if let Some(given) = &self.liveconf {
            return Ok(given.clone());
        }
        let beside = std::env::current_exe()?.with_file_name("../liveconf");
        ensure!(beside.exists(), "{} is missing; build it, or give --liveconf", beside.display());
        Ok(beside)
    }
}

fn main() -> Result<()> {
    let Arguments { common, comparison } = Arguments::parse();
    match comparison {
        Comparison::Files(options) => files::compare(&common, &options),
        Comparison::FilesBaseline { folder } => files::baseline::watch(&folder),
        Comparison::Templates(options) => templates::compare(common.seed, &options),
    }
}
