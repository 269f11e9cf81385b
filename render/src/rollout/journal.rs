//! What a bundle is about to do. It is in the state from before the first file is replaced until
//! after the last, so that a later start can do the rest.

use std::path::{self, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::{Part, about};
use crate::digest::digest;
use crate::write;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Step {
    staged: PathBuf,
    destination: PathBuf,
    sha256: String,
    in_place: bool,
}

/// The steps that put a part in place. JSON cannot name a path that is not UTF-8.
pub fn steps(part: &Part) -> impl Iterator<Item = Step> {
    let absolute = |path| path::absolute(path).ok().filter(|path| path.to_str().is_some());
    part.candidates.iter().zip(&part.digests).filter_map(move |(candidate, digest)| {
        Some(Step {
            staged: absolute(candidate.path())?,
            destination: absolute(candidate.destination())?,
            sha256: digest.clone(),
            in_place: candidate.is_in_place(),
        })
    })
}

/// Takes the steps whose staged file is still there as it was checked. The others were taken.
pub fn finish(steps: &[Step]) -> io::Result<()> {
    for Step { staged, destination, sha256, in_place } in steps {
        if write::read_regular(staged).is_ok_and(|contents| digest(&contents) == *sha256) {
            let taken = if *in_place {
                write::overwrite(staged, destination).and_then(|()| fs::remove_file(staged))
            } else {
                fs::rename(staged, destination)
            };
            taken.map_err(|error| about(destination, &error))?;
        }
    }
    write::sync_folders_of(steps.iter().map(|step| &*step.destination));
    Ok(())
}
