//! Where plugins come from.

use std::path::PathBuf;

use anyhow::Context;
use clap::ValueHint;
use liveconf_core::{Plugin, Registry};

/// Each is used when no shared library with its name is found, as after `cargo install`.
static LINKED_IN: &[&Plugin] = &[&liveconf_plugin_fs::PLUGIN];

#[derive(clap::Args)]
pub struct PluginFlags {
    /// Look for plugins in this folder first; may be repeated
    #[arg(long = "plugin-dir", value_name = "DIR", value_hint = ValueHint::DirPath)]
    plugin_dirs: Vec<PathBuf>,
}

impl PluginFlags {
    pub fn registry(&self) -> anyhow::Result<Registry> {
        let mut registry = LINKED_IN.iter().copied().fold(Registry::new(), Registry::link);
        for folder in &self.plugin_dirs {
            // The registry would pass over it, and quietly use another copy of the plugin.
            let context = || format!("cannot read the plugin folder {}", folder.display());
            folder.read_dir().with_context(context)?;
            registry = registry.plugin_dir(folder);
        }
        Ok(registry)
    }
}
