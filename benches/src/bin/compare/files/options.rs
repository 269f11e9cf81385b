//! The command line of the comparison.

use std::fmt;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use anyhow::{Context, Error, Result, ensure};
use clap::Args;

#[derive(Args)]
pub struct Options {
    /// A workload, made under TMPDIR; may be repeated
    #[arg(long = "size", value_name = "RESOURCES/FILES")]
    #[arg(default_values = ["10000/1000", "100000/10000"])]
    pub sizes: Vec<Size>,
    /// Another contender; may be repeated
    ///
    /// It is run as `PATH FOLDER`. Once it has loaded it must print
    /// {"type":"synced","resources":COUNT}, and then {"type":"update","key":"NAME.KIND.NAMESPACE"}
    /// for each change, a line each.
    #[arg(long = "peer", value_name = "NAME=PATH")]
    pub peers: Vec<Peer>,
    /// How many times the contenders take turns
    #[arg(long, default_value = "3")]
    pub rounds: NonZeroUsize,
    /// Loads in each turn
    #[arg(long, default_value = "3")]
    pub loads: NonZeroUsize,
    /// Edits in each turn, for each way of saving
    #[arg(long, default_value_t = 100)]
    pub edits: usize,
    /// How long a turn measures idle CPU, and the least that it spreads its edits over
    #[arg(long, value_name = "SECONDS", default_value = "5", value_parser = seconds)]
    pub period: Duration,
    /// How long to wait for a load, or for the last edit's event
    #[arg(long, value_name = "SECONDS", default_value = "120", value_parser = seconds)]
    pub timeout: Duration,
}

fn seconds(text: &str) -> Result<Duration> {
    let duration = Duration::try_from_secs_f64(text.parse()?)?;
    ensure!(!duration.is_zero(), "it must be more than 0");
    Ok(duration)
}

#[derive(Clone, Copy)]
pub struct Size {
    pub resources: usize,
    pub files: usize,
}

impl FromStr for Size {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (resources, files) = text.split_once('/').context("expected RESOURCES/FILES")?;
        let (resources, files) = (resources.parse()?, files.parse()?);
        ensure!((1..=resources).contains(&files), "there must be a file, and a resource for each");
        Ok(Self { resources, files })
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} resources in {} files", self.resources, self.files)
    }
}

#[derive(Clone)]
pub struct Peer {
    pub name: String,
    pub program: PathBuf,
}

impl FromStr for Peer {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, program) = text.split_once('=').context("expected NAME=PATH")?;
        Ok(Self { name: name.into(), program: program.into() })
    }
}
