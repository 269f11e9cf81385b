//! Decides when `-record` saves what the templates have read.

use log::error;

use super::Runner;
use crate::fixtures;

impl Runner {
    /// A recording is replaced only by a whole one.
    pub(super) fn record(&mut self) {
        let Some(folder) = self.config.record.as_ref().filter(|_| self.is_unrecorded) else {
            return;
        };
        let data = &self.host.data;
        if !self.failures.is_empty()
            || !data.is_answered()
            || self.config.once && self.unfinished > 0
        {
            return;
        }
        self.is_unrecorded = false;
        let texts: Vec<_> = self.jobs.iter().map(|job| &*job.text).collect();
        match fixtures::record(folder, &data.observed(), &texts, |it| !data.is_from_fixtures(it)) {
            Err(error) if self.config.once => self.failures.push(error.into()),
            Err(error) => error!(target: "runner", "{error}"),
            Ok(()) => {}
        }
    }
}
