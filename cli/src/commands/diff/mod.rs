//! `liveconf diff`

mod actions;

use std::process::ExitCode;

use anyhow::bail;
use clap::ValueHint;
use itertools::Itertools;
use liveconf_core::{Change, FaultCode, Resource, Selector, SourceUrl, View};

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
        // What to ask each for depends on what the other is.
        let open = |url| self.flags.open_selected(url, Vec::new(), Span::FirstLoad);
        let (old, new) = (open(&self.old)?, open(&self.new)?);
        let pairs = match [&old, &new].map(|source| actions::are_offered_by(source.store)) {
            [false, false] => self.pair_by_key(&old, &new)?,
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

    fn pair_by_key(&self, old: &Source, new: &Source) -> anyhow::Result<Pairs> {
        let [old, new] = sound(self.load_alike([old, new])?)?.map(|loaded| loaded.snapshot);
        let pairs = old.iter().merge_join_by(new.iter(), |old, new| old.key().cmp(&new.key()));
        let pairs = pairs.map(|pair| pair.left_and_right()).filter(|(old, new)| old != new);
        Ok(pairs.map(|(old, new)| [old.cloned(), new.cloned()]).collect())
    }

    /// Lets `ours` say what differs. Its resource comes first in each pair.
    fn pair_by_judge(&self, ours: &Source, theirs: &Source, peer: bool) -> anyhow::Result<Pairs> {
        let judge = Judge { source: ours, scope: self.flags.scope(), peer };
        let [ours, theirs] = match (peer, self.flags.names_kinds()) {
            (true, _) => sound(self.load_alike([ours, theirs])?.map(unmerged))?,
            (false, true) => self.load_named_kinds(&judge, ours, theirs)?,
            (false, false) => self.load_their_kinds(&judge, ours, theirs)?,
        };
        judge.pairs(&resources(&ours), &resources(&theirs))
    }

    fn load_alike(&self, sources: [&Source; 2]) -> anyhow::Result<[Loaded; 2]> {
        // Both are asked before either is waited for, so that they load at the same time.
        for source in sources {
            source.store.subscribe_all(self.flags.selectors())?;
        }
        Ok(sources.map(Source::load))
    }

    fn load_named_kinds(
        &self,
        judge: &Judge,
        ours: &Source,
        theirs: &Source,
    ) -> anyhow::Result<[Loaded; 2]> {
        let [named] = sound([unmerged(ours.load_more(self.flags.selectors())?)])?;
        // Files know a `Deployment`, but no `deploy`.
        let renamed = |view: View| Selector { kind: view.kind().into(), ..view.selector().clone() };
        let [theirs] =
            sound([theirs.load_more(named.snapshot.subscriptions().map(renamed).collect())?])?;
        // They may be written in another API version than the one that was just read.
        let mut versions = judge.selectors(&resources(&theirs))?;
        versions.retain(|selector| named.snapshot.list(selector).next().is_none());
        Ok([load_allowing_absence(ours, versions)?, theirs])
    }

    fn load_their_kinds(
        &self,
        judge: &Judge,
        ours: &Source,
        theirs: &Source,
    ) -> anyhow::Result<[Loaded; 2]> {
        let [loaded] = sound([theirs.load_more(self.flags.selectors())?])?;
        let selectors = judge.selectors(&resources(&loaded))?;
        if selectors.is_empty() {
            bail!("{} has no resource to take the kinds from; give --kind", theirs.store.url());
        }
        Ok([load_allowing_absence(ours, selectors)?, loaded])
    }
}

fn load_allowing_absence(source: &Source, selectors: Vec<Selector>) -> anyhow::Result<Loaded> {
    let mut loaded = unmerged(source.load_more(selectors)?);
    for fault in loaded.faults.extract_if(.., |fault| fault.code == FaultCode::Absent) {
        messages::warning(format_args!("{fault}, so its resources count as missing"));
    }
    sound([loaded]).map(|[loaded]| loaded)
}

/// Unlike the snapshot's own listing, this keeps namesakes from different API groups or versions.
fn resources(loaded: &Loaded) -> Vec<&Resource> {
    let all = loaded.snapshot.subscriptions().flat_map(|view| view.iter());
    all.unique_by(|resource| (resource.api_version(), resource.key())).collect()
}

/// Leaves out the faults about those namesakes.
fn unmerged(loaded: Loaded) -> Loaded {
    let faults = loaded.snapshot.subscriptions().flat_map(|view| view.faults());
    Loaded { faults: faults.sorted().dedup().collect(), ..loaded }
}

fn sound<const N: usize>(sides: [Loaded; N]) -> anyhow::Result<[Loaded; N]> {
    if !sides.iter().all(Loaded::is_sound) {
        sides.iter().for_each(Loaded::report);
        bail!("nothing was compared, because missing data would look like differences");
    }
    Ok(sides)
}
