//! One state of a collection, as all of its clients share it.

use std::borrow::Cow;
use std::sync::OnceLock;

use liveconf_wire::extension::Report;

use super::pages::{Difference, Pages, Version};

pub struct Edition {
    /// `None` if the report says that there is no data.
    pub pages: Option<Pages>,
    /// For liveconf clients alone.
    pub report: Option<Report>,
    /// Whether a client's words about it may quote a secret.
    pub is_sensitive: bool,
    /// The difference from the version of the first client to ask. Most have that same one.
    step: OnceLock<(Version, Difference)>,
}

impl Edition {
    pub fn new(pages: Option<Pages>, report: Option<Report>, is_sensitive: bool) -> Self {
        Self { pages, report, is_sensitive, step: OnceLock::new() }
    }

    pub fn version(&self) -> Option<Version> {
        self.pages.as_ref().map(Pages::version)
    }

    pub fn since(&self, held: &Pages) -> Cow<'_, Difference> {
        let work_out = || self.pages.as_ref().map(|pages| pages.since(held)).unwrap_or_default();
        match self.step.get_or_init(|| (held.version(), work_out())) {
            (from, step) if *from == held.version() => Cow::Borrowed(step),
            _ => Cow::Owned(work_out()),
        }
    }
}
