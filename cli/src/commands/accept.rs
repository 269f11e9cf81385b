//! `liveconf accept`: the operator's word for an output that `max_shrink` holds back.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;

/// Let through an output that render is holding back for max_shrink
#[derive(clap::Args)]
pub struct Accept {
    /// The template's destination, or its destination_dir if it has no other
    destination: PathBuf,
}

impl Accept {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let context = || format!("cannot accept {}", self.destination.display());
        liveconf_render::accept(&self.destination).with_context(context)?;
        Ok(ExitCode::SUCCESS)
    }
}
