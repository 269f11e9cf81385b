//! The stores, each opened when a template first reads from it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::HashMap;
use liveconf_core::{Registry, Snapshot, SourceUrl, Store, SubscriptionId, Watcher};

use super::watch::WatchId;
use crate::config::SourceConfig;

/// Each is a thread and some connections.
const MOST_UNNAMED: usize = 64;

/// Begins the name of a source whose URL may have come from a secret.
const WITHHELD: &str = "[withheld URL ";

#[derive(Debug, thiserror::Error)]
#[error("{}: {}", .0, self.cause())]
pub struct SourceError(pub(super) String, pub(super) liveconf_core::Error);

impl SourceError {
    fn cause(&self) -> String {
        match self.0.starts_with(WITHHELD) {
            true => "it cannot be read; the rest is withheld, as the URL may hold a secret".into(),
            false => self.1.to_string(),
        }
    }
}

#[derive(Default)]
pub(super) struct Sources {
    registry: Registry,
    configs: BTreeMap<String, SourceConfig>,
    /// The names of those among them that a template gave by URL. They last while they are read.
    unnamed: BTreeSet<String>,
    once: bool,
    pub open: BTreeMap<String, Source>,
}

pub(super) struct Source {
    pub store: Arc<Store>,
    pub watcher: Watcher,
    /// The last state that was taken in.
    pub snapshot: Snapshot,
    pub watches: HashMap<SubscriptionId, WatchId>,
    /// Subscriptions that are no watches, and whose faults hold no secret.
    pub harmless: Vec<SubscriptionId>,
    /// When a watch last got new resources.
    pub changed_at: Option<liveconf_status::Time>,
}

/// The sources of a new config, with those open that replace an open one.
pub struct Opened(Sources);

impl Sources {
    pub fn new(registry: Registry, configs: &BTreeMap<String, SourceConfig>, once: bool) -> Self {
        Self { registry, configs: configs.clone(), once, ..Self::default() }
    }

    pub fn has(&self, name: &str) -> bool {
        self.configs.contains_key(name)
    }

    /// The name of the source with this URL, which is added if it is new and `may_add`. The name
    /// shows no credential, and nothing at all of a URL that `is_private`.
    pub fn name_for(
        &mut self,
        url: &SourceUrl,
        may_add: bool,
        is_private: bool,
    ) -> Result<Option<String>, String> {
        let known = self.unnamed.iter().find(|name| self.configs[*name].url == url.expose());
        if known.is_some() || !may_add {
            return Ok(known.cloned());
        }
        if self.unnamed.len() == MOST_UNNAMED {
            return Err(format!("templates may read from {MOST_UNNAMED} URLs at once"));
        }
        let mut name = match is_private {
            true => format!("{WITHHELD}{}]", self.unnamed.len() + 1),
            false => url.to_string(),
        };
        while self.has(&name) {
            name.push('\'');
        }
        let config = SourceConfig { url: url.expose().into(), ..SourceConfig::default() };
        self.configs.insert(name.clone(), config);
        self.unnamed.insert(name.clone());
        Ok(Some(name))
    }

    pub fn drop_unnamed(&mut self, is_awaited: impl Fn(&str) -> bool) {
        self.unnamed.retain(|name| {
            let is_read = self.open.get(name).is_some_and(|source| !source.watches.is_empty());
            let is_kept = is_read || is_awaited(name);
            if !is_kept {
                self.open.remove(name);
                self.configs.remove(name);
            }
            is_kept
        });
    }

    pub fn config(&self, name: &str) -> Option<&SourceConfig> {
        self.configs.get(name)
    }

    pub fn watchers(&self) -> impl Iterator<Item = &Watcher> {
        self.open.values().map(|source| &source.watcher)
    }

    /// `None` if a reload has removed it.
    pub fn get_or_open(&mut self, name: &str) -> Result<Option<&mut Source>, SourceError> {
        if let Some(config) = self.configs.get(name).filter(|_| !self.open.contains_key(name)) {
            let (builder, registry) = crate::fixtures::opening(name, config, &self.registry);
            // A backend names its URL when it logs.
            let builder = builder.logger(if name.starts_with(WITHHELD) {
                |_: &log::Record| {}
            } else {
                log_all_but_faults
            });
            let builder = if self.once { builder.once() } else { builder };
            let store = builder.open(&registry).map_err(|e| SourceError(name.into(), e))?;
            let (snapshot, watcher) = store.watch();
            let (store, watches) = (Arc::new(store), HashMap::default());
            self.open.insert(
                name.into(),
                Source {
                    store,
                    watcher,
                    snapshot,
                    watches,
                    harmless: Vec::new(),
                    changed_at: None,
                },
            );
        }
        Ok(self.open.get_mut(name))
    }

    pub fn prepare(
        &self,
        registry: Registry,
        configs: &BTreeMap<String, SourceConfig>,
    ) -> Result<Opened, SourceError> {
        let mut next = Self::new(registry, configs, self.once);
        for name in self.open.keys().filter(|name| !self.unnamed.contains(*name)) {
            if !self.opens_alike(&next, name) {
                next.get_or_open(name)?;
            }
        }
        Ok(Opened(next))
    }

    /// Has each store that will stay read again what it only polls. Few have this action.
    pub fn reread(&self, Opened(next): &Opened) {
        for (name, source) in &self.open {
            if self.unnamed.contains(name) || self.opens_alike(next, name) {
                let _ = source.store.call("reread", b"{}");
            }
        }
    }

    /// Returns the names of the stores that were closed.
    pub fn replace(&mut self, Opened(mut next): Opened) -> Vec<String> {
        let mut closed = Vec::new();
        next.unnamed = std::mem::take(&mut self.unnamed);
        next.configs
            .extend(next.unnamed.iter().map(|name| (name.clone(), self.configs[name].clone())));
        for (name, source) in std::mem::take(&mut self.open) {
            if self.opens_alike(&next, &name) {
                next.open.insert(name, source);
            } else {
                closed.push(name);
            }
        }
        *self = next;
        closed
    }

    fn opens_alike(&self, other: &Self, name: &str) -> bool {
        self.config(name).zip(other.config(name)).is_some_and(|(a, b)| {
            (&a.url, &a.options, &a.credentials) == (&b.url, &b.options, &b.credentials)
        })
    }
}

/// Faults are logged as they are taken in, when it is known whether they may name a secret.
fn log_all_but_faults(record: &log::Record) {
    if record.target() != "liveconf::fault" && record.level() <= log::max_level() {
        log::logger().log(record);
    }
}
