//! Why a message cannot be converted.

use std::fmt;

use liveconf_core::json::Trail;

/// A field that cannot be converted.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Error {
    /// The field, such as `http[0].timeout`. It is empty for the message itself.
    pub path: String,
    /// What is wrong. It never quotes a value.
    pub cause: String,
}

impl Error {
    #[cold]
    pub(crate) fn at(trail: &Trail, cause: impl fmt::Display) -> Self {
        Self { path: trail.to_string(), cause: cause.to_string() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.path.as_str() {
            "" => f.write_str(&self.cause),
            path => write!(f, "{path}: {}", self.cause),
        }
    }
}
