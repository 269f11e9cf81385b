//! One call of a data function, and the value that it last gave.

use std::fmt;
use std::time::Instant;

use foldhash::HashSet;
use liveconf_core::Resource;
use liveconf_template::value::lending;
use liveconf_template::{Result, Value};
use log::{info, warn};

use super::watch::{Watch, WatchId};
use super::{Answer, Lookup, ReaderId, Trouble};

pub(super) struct Reading {
    pub key: Box<[u8]>,
    pub name: String,
    pub watch: WatchId,
    pub readers: HashSet<ReaderId>,
    pub last_run: u64,
    /// Whether some run made the call before it was given any placeholder.
    pub is_firm: bool,
    /// Whether the log has said that the source lacks its kind.
    pub is_absence_logged: bool,
    lookup: &'static Lookup,
    found: Found,
    /// Whether `found` is older than the watch's resources.
    outdated: bool,
    /// Since when the source has said that there is nothing.
    absent_since: Option<Instant>,
    decoded: Vec<(Resource, Value)>,
    /// For a lookup that keeps its last value, the latest answer with one that no run has read.
    unread: Vec<Resource>,
}

/// The result of a call.
#[derive(Clone, Default)]
pub struct Found {
    /// `None` holds back the template.
    pub value: Option<Value>,
    pub sensitive: bool,
}

/// A call that holds back its template.
pub struct Shortfall<'a> {
    pub name: &'a str,
    pub absent_since: Option<Instant>,
    pub trouble: Option<&'a Trouble>,
}

impl Reading {
    pub fn new(lookup: &'static Lookup, key: Box<[u8]>, name: String, watch: WatchId) -> Self {
        Self {
            key,
            name,
            watch,
            readers: HashSet::default(),
            last_run: 0,
            is_firm: false,
            is_absence_logged: false,
            lookup,
            found: Found::default(),
            outdated: true,
            absent_since: None,
            decoded: Vec::new(),
            unread: Vec::new(),
        }
    }

    pub fn outdate(&mut self) {
        self.outdated = true;
    }

    /// Notes a new answer, which may be gone again before any run reads it.
    pub fn note(&mut self, watch: &Watch) {
        self.outdate();
        let is_kept = self.lookup.keeps_last && self.found.value.is_some();
        if let Some(resources) = watch.resources.as_ref().filter(|it| is_kept && !it.is_empty()) {
            self.unread.clone_from(resources);
        }
    }

    pub fn is_outdated(&self) -> bool {
        self.outdated
    }

    /// Drops what came from a source that is no longer the same.
    pub fn forget(&mut self) {
        (self.found, self.outdated, self.absent_since) = (Found::default(), true, None);
        self.unread.clear();
    }

    pub fn find(&mut self, watch: &Watch, arguments: &[&[u8]]) -> Result<Found> {
        if let Some(resources) = watch.resources.as_deref().filter(|_| self.outdated) {
            let unread = std::mem::take(&mut self.unread);
            if resources.is_empty() && !unread.is_empty() {
                self.decode(&unread, arguments)?;
            }
            self.decode(resources, arguments)?;
        }
        Ok(self.found.clone())
    }

    fn decode(&mut self, resources: &[Resource], arguments: &[&[u8]]) -> Result<()> {
        let mut answer = Answer { resources, decoded: &mut self.decoded };
        let value = lending(|| (self.lookup.decode)(&mut answer, arguments))?;
        self.take(Found { value, sensitive: resources.iter().any(Resource::is_sensitive) });
        Ok(())
    }

    fn take(&mut self, found: Found) {
        self.outdated = false;
        let is_kept = self.lookup.keeps_last && self.found.value.is_some();
        if found.value.is_some() {
            if self.absent_since.take().is_some() && is_kept {
                info!(target: "view", "{} exists again", self.name);
            }
        } else if self.absent_since.is_none() {
            self.absent_since = Some(Instant::now());
            if is_kept {
                warn!(target: "view", "{} was deleted; its last value is kept", self.name);
            }
        }
        if found.value.is_some() || !is_kept {
            self.found = found;
        }
    }

    /// Since when it has held back its templates for lack of anything to read.
    pub fn absent_since(&self) -> Option<Instant> {
        self.absent_since.filter(|_| self.found.value.is_none())
    }

    pub fn shortfall<'a>(&'a self, watch: &'a Watch) -> Option<Shortfall<'a>> {
        let (absent_since, trouble) = (self.absent_since(), watch.trouble.as_ref());
        let is_short = watch.resources.is_none() || absent_since.is_some();
        is_short.then_some(Shortfall { name: &self.name, absent_since, trouble })
    }
}

impl Shortfall<'_> {
    pub fn cause(&self) -> &str {
        match (self.trouble, self.absent_since) {
            (Some(trouble), _) => &trouble.cause,
            (None, Some(_)) => "absent",
            (None, None) => "no answer yet",
        }
    }
}

impl fmt::Display for Shortfall<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} ({})", self.name, self.cause())
    }
}
