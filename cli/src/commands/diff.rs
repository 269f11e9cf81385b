//! `liveconf diff`

use std::process::ExitCode;

use anyhow::bail;
use clap::ValueHint;
use itertools::Itertools;
use liveconf_core::{Change, SourceUrl};

use super::success_if;
use crate::changes;
use crate::flags::{SecretFlags, SourceFlags, Span, url_parser};
use crate::output::Output;

const EXAMPLES: &str = "\
Examples:
  liveconf diff ./staging ./production
  liveconf diff old.yaml new.yaml -k VirtualService";

/// Print what differs between two sources, field by field
///
/// Exits 1 if anything differs. If either source has faults, they are reported and nothing is
/// compared. The source options, credentials included, apply to both.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Diff {
    /// The source to compare from: a URL or a path
    #[arg(value_parser = url_parser(), value_hint = ValueHint::AnyPath)]
    old: SourceUrl,
    /// The source to compare to
    #[arg(value_parser = url_parser(), value_hint = ValueHint::AnyPath)]
    new: SourceUrl,
    #[command(flatten)]
    secrets: SecretFlags,
    #[command(flatten)]
    flags: SourceFlags,
}

impl Diff {
    pub fn run(self, out: &mut Output) -> anyhow::Result<ExitCode> {
        // Both are open before either is waited for, so that they load at the same time.
        let sources = [
            self.flags.open(&self.old, Span::FirstLoad)?,
            self.flags.open(&self.new, Span::FirstLoad)?,
        ];
        let [old, new] = sources.map(|source| source.load());
        if !(old.is_sound() && new.is_sound()) {
            old.report();
            new.report();
            bail!("nothing was compared, because missing data would look like differences");
        }

        let pairs = old
            .snapshot
            .iter()
            .merge_join_by(new.snapshot.iter(), |old, new| old.key().cmp(&new.key()));
        let mut same = true;
        for (old, new) in pairs.map(|pair| pair.left_and_right()) {
            if let Some(change) = Change::between(old, new) {
                changes::write(out, &change, self.secrets.secrecy(None))?;
                same = false;
            }
        }
        Ok(success_if(same))
    }
}
