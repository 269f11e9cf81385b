//! `liveconf check`

use std::io::Write;
use std::process::ExitCode;

use liveconf_core::{Fault, NearKind, Store};

use super::success_if;
use crate::flags::{SchemaFlags, SourceArgs, Span};
use crate::output::text::{counted, printable};
use crate::output::{Output, messages};
use crate::source::is_warning;

const EXAMPLES: &str = "\
Examples:
  liveconf check ./config
  liveconf check gateway.yaml
  liveconf check ./config --schema crds.yaml --strict
  liveconf check ./config --schema rule=policy.proto#acme.Rule";

/// Print every fault as `file:line: cause`
///
/// The faults go to stdout, sorted, and a summary to stderr. Exits 1 if any is more than a warning.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Check {
    #[command(flatten)]
    source: SourceArgs,
    #[command(flatten)]
    schemas: SchemaFlags,
}

impl Check {
    pub fn run(self, out: &mut Output) -> anyhow::Result<ExitCode> {
        let SourceArgs { url, flags } = self.source;
        let schemas = self.schemas.load()?;
        let builder = schemas.inspect(Store::builder(url).select(flags.selectors()));
        let loaded = flags.open_built(builder, Span::FirstLoad)?.load();
        for fault in &loaded.faults {
            let label = if is_warning(fault) { "warning: " } else { "" };
            let labelled = Fault { cause: format!("{label}{}", fault.cause), ..fault.clone() };
            writeln!(out, "{}", printable(&labelled.to_string()))?;
        }
        out.flush()?;
        if let Some(timeout) = loaded.timeout {
            return Err(timeout.into());
        }
        for schema in schemas.unused() {
            messages::warning(format_args!("the schema {schema} matched no resource"));
        }
        for kind in self.schemas.bound_kinds() {
            if let Some(NearKind { kind: near, .. }) = NearKind::find(kind, loaded.snapshot.kinds())
            {
                messages::warning(format_args!(
                    "no resource has the kind {kind}; did you mean {near}?"
                ));
            }
        }
        messages::plain(summary(loaded.snapshot.len(), &loaded.faults));
        let checked_nothing = self.schemas.strict && loaded.snapshot.is_empty();
        Ok(success_if(loaded.is_sound() && !checked_nothing && !schemas.has_unmet_strict_binding()))
    }
}

fn summary(resources: usize, faults: &[Fault]) -> String {
    let warnings = faults.iter().filter(|fault| is_warning(fault)).count();
    let mut counts =
        vec![counted(resources, "resource"), counted(faults.len() - warnings, "fault")];
    counts.extend((warnings > 0).then(|| counted(warnings, "warning")));
    counts.join(", ")
}
