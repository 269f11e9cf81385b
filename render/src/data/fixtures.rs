//! What fixtures lack, and what a recording takes.

use liveconf_core::FaultCode;

use super::{Data, ReaderId};
use crate::fixtures::Observed;

impl Data {
    /// Whether a reader waits for something that fixtures do not have, and that it asked for with
    /// no placeholder.
    pub fn lacks_fixture(&self, reader: ReaderId) -> bool {
        let mut absent =
            self.read_by(reader).filter(|it| it.is_firm && it.absent_since().is_some());
        absent.any(|it| self.is_from_fixtures(&self.watches[it.watch].source))
    }

    pub fn is_from_fixtures(&self, source: &str) -> bool {
        self.sources.config(source).is_some_and(|config| config.stands_in(source))
    }

    /// Whether every query has an answer, even if that is that there is nothing.
    pub fn is_answered(&self) -> bool {
        let mut troubled = self.watches.troubled();
        !self.is_loading()
            && troubled
                .all(|(it, trouble)| it.resources.is_some() || trouble.code == FaultCode::Absent)
    }

    pub fn observed(&self) -> Vec<Observed<'_>> {
        let observed = self.watches.iter().filter_map(|watch| {
            let (source, selector, private) = (&*watch.source, &*watch.selector, watch.private);
            Some(Observed { source, selector, private, resources: watch.resources.as_deref()? })
        });
        observed.collect()
    }
}
