//! The `Get…` functions, which start a pipeline.

use liveconf_template::{Error, Result};
use nix::net::if_::InterfaceFlags;

use super::machine::{Entry, Machine};
use super::order::sort;
use super::ranges::{is_forwardable, is_private};
use super::select::{Keep, select};

#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    Private,
    Public,
}

impl Reach {
    fn of(entry: &Entry) -> Self {
        if is_private(entry.address) { Self::Private } else { Self::Public }
    }
}

impl Machine {
    pub fn on_default_interface(&self) -> Result<Vec<Entry>> {
        if self.default_interface.is_none() {
            return Err(Error::new("there is no default route"));
        }
        Ok(self.matching(|entry| self.is_default(entry)))
    }

    /// The addresses that other machines can reach, the best first.
    pub fn usable(&self, reach: Reach) -> Result<Vec<Entry>> {
        let is_up = |entry: &Entry| entry.interface.flags.contains(InterfaceFlags::IFF_UP);
        let usable = self.matching(|entry| is_up(entry) && is_forwardable(entry.address));
        let mut sorted = sort(self, "default,type,size", usable)?;
        sorted.retain(|entry| Reach::of(entry) == reach);
        Ok(sorted)
    }

    /// Unlike [`Self::usable`], it takes in interfaces that are down and ignores the default route.
    pub fn assigned(&self, reach: Reach) -> Result<Vec<Entry>> {
        let wanted = |entry: &Entry| Reach::of(entry) == reach && is_forwardable(entry.address);
        sort(self, "type,size", self.matching(wanted))
    }

    /// The addresses of the interfaces whose names match a regular expression.
    pub fn named(&self, pattern: &str) -> Result<Vec<Entry>> {
        sort(self, "type,size", select(Keep::Matches, "name", pattern, &self.entries)?)
    }

    fn matching(&self, wanted: impl Fn(&Entry) -> bool) -> Vec<Entry> {
        self.entries.iter().filter(|entry| wanted(entry)).cloned().collect()
    }
}
