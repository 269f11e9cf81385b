//! `liveconf plugin`

mod isolate;
mod test;

use std::process::ExitCode;

use liveconf_core::Error;

use super::success_if;
use crate::flags::PluginFlags;
use crate::output::{Output, table};

const EXAMPLES: &str = "\
Examples:
  liveconf plugin list
  liveconf plugin list --plugin-dir /opt/liveconf/plugins";

#[derive(clap::Subcommand)]
pub enum Plugin {
    /// Print each plugin, where it is, and whether it loads
    ///
    /// Plugins are listed in the order of the search, and the first with each name is used. Exits 1
    /// if one that would be used cannot load.
    #[command(after_help = EXAMPLES)]
    List(PluginFlags),
    Test(test::Test),
}

impl Plugin {
    pub fn run(self, out: &mut Output) -> anyhow::Result<ExitCode> {
        match self {
            Self::List(flags) => list(&flags, out),
            Self::Test(command) => command.run(out),
        }
    }
}

fn list(flags: &PluginFlags, out: &mut Output) -> anyhow::Result<ExitCode> {
    let mut all_load = true;
    let rows = flags.registry()?.backends().into_iter().map(|backend| {
        // Loading runs a library's code, so one that would not be used is left alone.
        let checked = (!backend.shadowed).then(|| backend.check());
        all_load &= !matches!(checked, Some(Err(_)));
        let state = match checked {
            None => "shadowed".into(),
            Some(Ok(())) => "ok".into(),
            Some(Err(Error::Plugin { cause, .. })) => format!("cannot load: {cause}"),
            Some(Err(error)) => error.to_string(),
        };
        let (schemes, location) = (backend.schemes().join(","), backend.location.to_string());
        [backend.name, schemes, location, state].map(Into::into)
    });
    table::write(out, ["NAME", "SCHEMES", "LOCATION", "STATE"], rows)?;
    Ok(success_if(all_load))
}
