//! What ten times the input costs: for each command and backend, for the store, and for each
//! template function. There is no peer; the aim is at most about ten times the time and memory.

mod bench;
mod files;
mod functions;
pub mod load;
pub mod meter;
mod servers;
mod store;

use anyhow::Result;
use clap::{Args, ValueEnum};

use crate::Common;

#[derive(Clone, Copy, ValueEnum)]
enum Part {
    /// The command line, Rust and C, on files
    Files,
    /// The same, on real servers
    Servers,
    /// The Rust API
    Store,
    /// Each template function
    Functions,
}

#[derive(Args)]
pub struct Options {
    /// Which parts to run
    #[arg(long, value_delimiter = ',', default_value = "files,servers,store,functions")]
    parts: Vec<Part>,
    /// Divides every size
    #[arg(long, default_value = "1")]
    shrink: usize,
}

impl Options {
    /// The usual size, and ten times that.
    fn sizes(&self, usual: usize) -> [usize; 2] {
        let usual = (usual / self.shrink.max(1)).max(1);
        [usual, 10 * usual]
    }
}

pub fn compare(common: &Common, options: &Options) -> Result<()> {
    for part in &options.parts {
        match part {
            Part::Files => files::measure(common, options)?,
            Part::Servers => servers::measure(common, options)?,
            Part::Store => store::measure(options)?,
            Part::Functions => functions::measure(options),
        }
    }
    Ok(())
}
