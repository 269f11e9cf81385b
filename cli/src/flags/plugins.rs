//! Where plugins come from.

use std::path::PathBuf;

use anyhow::Context;
use clap::ValueHint;
use liveconf_core::Registry;

#[derive(clap::Args)]
pub struct PluginFlags {
    /// Look for plugins in this folder first; may be repeated
    #[arg(long = "plugin-dir", value_name = "DIR", value_hint = ValueHint::DirPath)]
    plugin_dirs: Vec<PathBuf>,
}

impl PluginFlags {
    pub fn registry(&self) -> anyhow::Result<Registry> {
        let mut registry = liveconf_bundled::registry();
        for folder in &self.plugin_dirs {
            // The registry would pass over it, and quietly use another copy of the plugin.
            let context = || format!("cannot read the plugin folder {}", folder.display());
            folder.read_dir().with_context(context)?;
            registry = registry.plugin_dir(folder);
        }
        Ok(registry)
    }
}
