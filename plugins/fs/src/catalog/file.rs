//! What is remembered about one file.

use std::time::Instant;

use liveconf_core::{KeyBuf, document};
use smallvec::SmallVec;

use super::owners::Position;
use crate::read::{Content, Digest, Parsed, Section, Stamp};

/// A key, and where in the file it is defined.
pub type Claim = (KeyBuf, Position);

#[derive(Default)]
pub struct File {
    pub stamp: Option<Stamp>,
    pub sections: Vec<Known>,
    /// Keys that have left the file, and since when.
    pub departed: Vec<(KeyBuf, Instant)>,
    pub errors: Vec<document::Error>,
    /// Whether any of its keys may have another owner.
    pub contested: bool,
}

/// A section that has been parsed.
pub struct Known {
    /// `None` makes the next read parse it again.
    pub digest: Option<Digest>,
    pub line: u32,
    /// Whether it has moved since it was parsed, so that its resources have the wrong lines.
    pub shifted: bool,
    pub claims: SmallVec<[Claim; 1]>,
}

impl File {
    /// Gives the new sections with their indexes, still without claims, and those that are gone.
    pub fn replace_sections(
        &mut self,
        sections: Vec<Section>,
    ) -> (Vec<(usize, Parsed)>, Vec<Known>) {
        let mut old: Vec<_> = std::mem::take(&mut self.sections).into_iter().map(Some).collect();
        let mut fresh = Vec::new();
        self.sections.reserve_exact(sections.len());
        for Section { line, content } in sections {
            let known = match content {
                Content::Known(index) => old[index].take().map(|known| Known {
                    line,
                    shifted: known.shifted || known.line != line,
                    ..known
                }),
                Content::Fresh(parsed) => {
                    let digest = parsed.digest;
                    fresh.push((self.sections.len(), parsed));
                    Some(Known { digest, line, shifted: false, claims: SmallVec::new() })
                }
            };
            self.sections.extend(known);
        }
        (fresh, old.into_iter().flatten().collect())
    }
}
