//! What can go wrong in a run.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use crate::data::SourceError;
use crate::process;

/// What makes a run fail. None holds a secret.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("{0} needs either a source or contents")]
    NoText(String),
    #[error("cannot read the template {0:?}: {1}")]
    Text(PathBuf, io::Error),
    #[error("cannot use the sandbox {0:?}: {1}")]
    Sandbox(PathBuf, io::Error),
    #[error("{0}")]
    Template(String),
    #[error("cannot render {0}: {1}")]
    Write(String, io::Error),
    #[error("{0} cannot share its destination with another template")]
    SharedDestination(String),
    #[error("the check of {0} {1}")]
    Check(String, String),
    #[error("{0} is held back: {1}")]
    Held(String, String),
    #[error("timed out after {0:?}: {1} {2}")]
    TimedOut(Duration, String, String),
    #[error("the command of {0} {1}")]
    Command(String, process::Failure),
    #[error(transparent)]
    Source(#[from] SourceError),
    #[error("{0} needs what no fixture has: {1}")]
    NoFixture(String, String),
    #[error(transparent)]
    Record(#[from] crate::fixtures::RecordError),
    #[error("gave up on {0}: {1}")]
    GaveUp(String, String),
}
