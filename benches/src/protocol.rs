//! The lines of `liveconf watch -o jsonl --changes-only`, as far as a comparison reads them.
//!
//! A contender prints `{"type":"synced","resources":10000}` once it has loaded, and then a line
//! such as `{"type":"update","key":"name.kind.namespace"}` for each change, flushed at once.
//! Other fields are ignored.

use serde::{Deserialize, Serialize};

/// One line of a contender's output.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Line {
    /// The first load is over.
    Synced {
        /// How many resources it found, if the contender says.
        resources: Option<usize>,
    },
    /// A resource is new or has changed. Mixer does not tell the two apart.
    #[serde(alias = "add")]
    Update {
        /// Written `name.kind.namespace`.
        key: String,
    },
    /// A resource is gone.
    Delete {
        /// Written `name.kind.namespace`.
        key: String,
    },
    /// Something is wrong, which ends the comparison.
    Error {
        /// The contender's own words.
        message: String,
    },
    /// What was wrong is mended.
    Recovered,
}
