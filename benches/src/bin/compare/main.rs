//! Measures liveconf beside its peers, in one run, and prints Markdown tables.
//!
//! ```text
//! cargo build --release
//! cargo run --release -p liveconf-benches --example compare -- --help
//! ```

mod c_program;
mod ffi;
mod files;
mod growth;
mod kubernetes;
mod mcp;
mod render;
mod report;
mod secrets;
mod templates;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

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
    /// All of the others, written into docs/performance.md with a chart
    Report(report::Options),
    /// Watching a folder: load, memory, edit to event, and idle CPU
    Files(files::Options),
    /// Gets, iteration and event delivery through the C API, beside the Rust API
    Ffi(ffi::Options),
    /// MCP: a client's sync, the server's memory, and one edit reaching a fleet
    Mcp(mcp::Options),
    /// The baseline of `files`, which starts it as a child
    #[command(name = files::baseline::SUBCOMMAND, hide = true)]
    FilesBaseline { folder: PathBuf },
    /// Mirroring custom resources from a real kube-apiserver, beside a kube-rs reflector
    Kubernetes(kubernetes::Options),
    /// The peer of `kubernetes`, which starts it as a child
    #[command(name = kubernetes::reflector::SUBCOMMAND, hide = true)]
    KubernetesReflector { kubeconfig: PathBuf },
    /// Rendering from a real Consul, beside consul-template
    Render(render::Options),
    /// Rendering secrets from a real Vault, beside vault agent
    Secrets(secrets::Options),
    /// Compiling and running templates, beside Go's text/template
    Templates(templates::Options),
    /// What ten times the input costs, for each command, backend and template function
    Growth(growth::Options),
    /// The parent of each command that `growth` measures
    #[command(name = growth::meter::SUBCOMMAND, hide = true)]
    Meter { words: Vec<OsString> },
    /// The Rust host that `growth` measures
    #[command(name = growth::load::SUBCOMMAND, hide = true)]
    Load { url: String, kind: Option<String> },
}

/// The options of every comparison.
#[derive(Args)]
struct Common {
    /// The liveconf binary [default: the one built with the same profile]
    #[arg(long, global = true, value_name = "PATH")]
    liveconf: Option<PathBuf>,
    /// The shared library [default: the one built with the same profile]
    #[arg(long, global = true, value_name = "PATH")]
    library: Option<PathBuf>,
    /// Decides the resources and the edits
    #[arg(long, global = true, default_value_t = DEFAULT_SEED)]
    seed: u64,
}

impl Common {
    fn liveconf(&self) -> Result<PathBuf> {
        given_or_beside(self.liveconf.as_deref(), "liveconf", "--liveconf")
    }

    fn library(&self) -> Result<PathBuf> {
        given_or_beside(self.library.as_deref(), "libliveconf.so", "--library")
    }
}

/// The path that a flag gave, or else the file of that name beside this program.
fn given_or_beside(given: Option<&Path>, name: &str, flag: &str) -> Result<PathBuf> {
    if let Some(given) = given {
        return Ok(given.into());
    }
    let beside = std::env::current_exe()?.with_file_name("..").join(name);
    ensure!(beside.exists(), "{} is missing; build it, or give {flag}", beside.display());
    Ok(beside)
}

fn main() -> Result<()> {
    let Arguments { common, comparison } = Arguments::parse();
    match comparison {
        Comparison::Report(options) => report::write(&common, &options),
        Comparison::Growth(options) => growth::compare(&common, &options),
        Comparison::Meter { words } => growth::meter::run(&words),
        Comparison::Load { url, kind } => growth::load::run(&url, kind),
        Comparison::Files(options) => files::compare(&common, &options),
        Comparison::Ffi(options) => ffi::compare(&common, &options),
        Comparison::Mcp(options) => mcp::compare(&common, &options),
        Comparison::FilesBaseline { folder } => files::baseline::watch(&folder),
        Comparison::Kubernetes(options) => kubernetes::compare(&common, &options),
        Comparison::KubernetesReflector { kubeconfig } => kubernetes::reflector::watch(&kubeconfig),
        Comparison::Render(options) => render::compare(&common, &options),
        Comparison::Secrets(options) => secrets::compare(&common, &options),
        Comparison::Templates(options) => templates::compare(common.seed, &options),
    }
}
