//! What the network backends share.

mod backoff;
pub mod blocking;
pub mod http;
pub mod options;
mod secret;
mod tasks;

use std::error::Error;

pub use backoff::{Backoff, jitter};
pub use secret::Secret;
pub use tasks::Tasks;

/// The innermost cause of an error. Network libraries wrap it in layers that say little.
pub fn root_cause(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| (*error).source())
        .last()
        .unwrap_or(error)
        .to_string()
}
