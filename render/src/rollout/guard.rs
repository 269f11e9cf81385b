//! Holds back an output that has lost too many of the lines that are on disk.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fmt, fs, io};

use super::{Manifest, Output};
use crate::config::TemplateConfig;
use crate::write;

/// A word that nobody took up must not let some later loss through.
const WORD_LASTS: Duration = Duration::from_mins(5);

/// A loss past `max_shrink`, in lines that are not blank.
#[derive(Clone, Copy, PartialEq)]
pub struct Shrinkage {
    old: usize,
    new: usize,
    limit: f64,
}

pub fn shrinkage(config: &TemplateConfig, output: &Output, known: &Manifest) -> Option<Shrinkage> {
    let limit = config.rollout.max_shrink?;
    let folder = config.rollout.destination_dir.as_deref();
    let leftovers = folder.map(|folder| known.leftovers(folder, output)).unwrap_or_default();
    let on_disk = |path: &Path| lines(&write::read_regular(path).unwrap_or_default());
    let (mut old, mut new) = (leftovers.iter().map(|path| on_disk(path)).sum::<usize>(), 0);
    for (destination, contents) in output.files(config) {
        old += on_disk(&destination.path);
        new += lines(contents);
    }
    let lost = old.saturating_sub(new);
    (lost as f64 * 100.0 > limit * old as f64).then_some(Shrinkage { old, new, limit })
}

fn lines(text: &[u8]) -> usize {
    text.split(|byte| *byte == b'\n').filter(|line| !line.trim_ascii_start().is_empty()).count()
}

/// Tells the run that renders `target`, a destination or a `destination_dir`, to let through the
/// output that `max_shrink` is holding back. Whoever may write the folder may give this word.
pub fn accept(target: &Path) -> io::Result<()> {
    target.symlink_metadata()?;
    let word = word_for(target);
    let _ = fs::remove_file(&word);
    fs::File::create_new(word).map(drop)
}

pub fn has_word(target: &Path) -> bool {
    let given = word_for(target).symlink_metadata().and_then(|word| word.modified());
    given.is_ok_and(|given| given.elapsed().unwrap_or_default() < WORD_LASTS)
}

/// Spends the word, or withdraws one that turned out not to be needed.
pub fn clear_word(target: &Path) {
    let _ = fs::remove_file(word_for(target));
}

fn word_for(target: &Path) -> PathBuf {
    write::companion(target, ".liveconf-accept")
}

impl fmt::Display for Shrinkage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { old, new, limit } = self;
        write!(f, "it would go from {old} lines to {new}, and max_shrink is {limit}%")
    }
}
