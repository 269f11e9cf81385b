//! The author's ways to act on the source.

use super::rig::{Trial, contents};
use crate::SubscriptionId;
use crate::backend::BoxError;

pub(super) type Action<'a> = Box<dyn FnOnce() -> Result<(), BoxError> + 'a>;
type Change<'a> = Box<dyn FnMut(u32) -> Result<(), BoxError> + 'a>;

#[derive(Default)]
pub(super) struct Source<'a> {
    pub change: Option<Change<'a>>,
    /// Stop, then start.
    pub outage: Option<(Action<'a>, Action<'a>)>,
    changes_made: u32,
}

impl Source<'_> {
    /// Changes the source, if there is a way to, and waits until one of `ids` shows it.
    ///
    /// `otherwise` ends the message if none does.
    pub fn send_change(
        &mut self,
        trial: &Trial,
        ids: &[SubscriptionId],
        otherwise: &str,
    ) -> Result<(), String> {
        let Some(change) = &mut self.change else { return Ok(()) };
        let before = contents(&trial.store.snapshot(), ids);
        self.changes_made += 1;
        change(self.changes_made).map_err(|error| format!("the change command failed: {error}"))?;
        match trial.wait_until(|now| contents(now, ids) != before) {
            Ok(_) => Ok(()),
            Err(timeout) => Err(format!("no change arrived within {timeout:?} {otherwise}")),
        }
    }
}
