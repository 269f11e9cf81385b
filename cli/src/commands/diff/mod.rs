//! `liveconf diff`

mod actions;

use std::process::ExitCode;

use anyhow::bail;
use clap::ValueHint;
use itertools::Itertools;
use liveconf_core::{Change, FaultCode, Resource, Selector, SourceUrl, Status, View};

use self::actions::Judge;
use super::success_if;
use crate::changes;
use crate::flags::{SecretFlags, SourceFlags, Span, url_parser};
use crate::output::{Output, messages};
use crate::source::{Loaded, Source};

const EXAMPLES: &str = "\
Examples:
  liveconf diff ./staging ./production
  liveconf diff old.yaml new.yaml -k VirtualService
  liveconf diff ./config k8s://";

/// Print what differs between two sources, field by field
///
/// Exits 1 if anything differs. If either source has faults, they are reported and nothing is
/// compared. The source options, credentials included, apply to both.
///
/// Against a Kubernetes cluster, what the server adds is ignored. With no --kind, the kinds and
/// namespaces are those of the other source.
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

/// The old and the new value of each resource that may differ.
type Pairs = Vec<[Option<Resource>; 2]>;

impl Diff {
    pub fn run(self, out: &mut Output) -> anyhow::Result<ExitCode> {
        // Both are open before either is waited for, so that they load at the same time.
        let old = self.flags.open(&self.old, Span::FirstLoad)?;
        let new = self.flags.open(&self.new, Span::FirstLoad)?;
        let pairs = match [&old, &new].map(|source| actions::are_offered_by(&source.store)) {
            [false, false] => pair_by_key(&old, &new)?,
            [true, false] => self.pair_by_judge(&old, &new, false)?,
            [peer, true] => {
                let pairs = self.pair_by_judge(&new, &old, peer)?;
                pairs.into_iter().map(|[new, old]| [old, new]).collect()
            }
        };

        let mut same = true;
        for [old, new] in pairs {
            if let Some(change) = Change::between(old.as_ref(), new.as_ref()) {
                changes::write(out, &change, self.secrets.secrecy(None))?;
                same = false;
            }
        }
        Ok(success_if(same))
    }

    /// Lets `ours` say what differs. Its resource comes first in each pair.
    fn pair_by_judge(&self, ours: &Source, theirs: &Source, peer: bool) -> anyhow::Result<Pairs> {
        let judge = Judge { store: &ours.store, scope: self.flags.scope(), peer };
        let (mut our_load, mut their_load) = (ours.load(), theirs.load());
        let was_refused = our_load.snapshot.health().status == Status::Incomplete;
        if !peer && self.flags.names_kinds() {
            // Files know a `Deployment`, but no `deploy`.
            let renamed = |view: View| Selector { kind: view.kind().into(), ..view.selector().clone() };
            their_load = theirs.reload(our_load.snapshot.subscriptions().map(renamed).collect())?;
        } else if !peer && was_refused {
            require_sound(&[&their_load])?;
            let selectors = judge.selectors(&resources(&their_load))?;
            if selectors.is_empty() {
                bail!("{} has no resource to take the kinds from; give --kind", theirs.store.url());
            }
            our_load = ours.reload(selectors)?;
            for fault in our_load.faults.extract_if(.., |fault| fault.code == FaultCode::Absent) {
                messages::warning(format_args!("{fault}, so its resources count as missing"));
            }
        }
        require_sound(&[&our_load, &their_load])?;
        judge.pairs(&resources(&our_load), &resources(&their_load))
    }
}

fn pair_by_key(old: &Source, new: &Source) -> anyhow::Result<Pairs> {
    let (old, new) = (old.load(), new.load());
    require_sound(&[&old, &new])?;
    let pairs =
        old.snapshot.iter().merge_join_by(new.snapshot.iter(), |old, new| old.key().cmp(&new.key()));
    Ok(pairs.map(|pair| pair.left_and_right()).map(|(old, new)| [old.cloned(), new.cloned()]).collect())
}

/// Unlike the snapshot's own listing, this keeps namesakes from different API groups or versions.
fn resources(loaded: &Loaded) -> Vec<&Resource> {
    let all = loaded.snapshot.subscriptions().flat_map(|view| view.iter());
    all.unique_by(|resource| (resource.api_version(), resource.key())).collect()
}

fn require_sound(sides: &[&Loaded]) -> anyhow::Result<()> {
    if !sides.iter().all(|side| side.is_sound()) {
        sides.iter().for_each(|side| side.report());
        bail!("nothing was compared, because missing data would look like differences");
    }
    Ok(())
}
