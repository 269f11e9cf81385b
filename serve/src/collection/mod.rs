//! The resources of one topic, kept encoded as the store changes.

mod edition;
mod encoder;
mod pages;
mod scope;

use std::collections::BTreeSet;
use std::sync::Arc;

pub use edition::Edition;
use encoder::Encoder;
use itertools::Itertools;
use liveconf_core::{Change, Fault, FaultCode, Resource, Snapshot, Update};
use liveconf_protojson::DescriptorPool;
pub use pages::{Difference, Pages, Version};
use pages::{Edits, Name};
use scope::Scope;
pub use scope::{loading_report, served_name};
use tokio::sync::watch;

use crate::logger::Logger;
use crate::topic::{Form, Topic, Typed};

/// Bounds how much of a large load exists twice, as loose entries and as pages.
const EDITS_AT_ONCE: usize = 256;

/// Always has the newest edition alone, so a slow client queues nothing. `None` until the first.
pub type Feed = watch::Receiver<Option<Arc<Edition>>>;

pub struct Collection {
    topic: Topic,
    encoder: Encoder,
    scope: Scope,
    contents: Contents,
    editions: watch::Sender<Option<Arc<Edition>>>,
    logger: Logger,
}

#[derive(Default)]
struct Contents {
    /// Each resource's last good encoding.
    pages: Pages,
    /// The resources that have none. While there is one, the pages are not the whole collection.
    missing: BTreeSet<Name>,
    withheld: BTreeSet<Name>,
    was_sensitive: bool,
    /// Whether it has ever had a resource, which proves that the kind is spelt right.
    was_filled: bool,
}

impl Collection {
    pub fn new(
        topic: Topic,
        snapshot: &Snapshot,
        descriptors: &[DescriptorPool],
        logger: Logger,
    ) -> Self {
        let mut collection = Self {
            encoder: Encoder::new(&topic, descriptors),
            scope: Scope::new(&topic.kinds, snapshot),
            topic,
            contents: Contents::default(),
            editions: watch::Sender::new(None),
            logger,
        };
        collection.load(snapshot);
        // Every `name.kind.namespace` can also be read as a name and a kind with a group.
        if collection.topic.form == Form::Document
            && let Some((own, near)) = collection.scope.near_miss(snapshot)
            && !own.contains('.')
        {
            let hint = format_args!("did you mean {}?", near.kind);
            collection
                .logger
                .warn(format_args!("a client asks for {own:?}, which has no resource; {hint}"));
        }
        collection
    }

    pub fn feed(&self) -> Feed {
        self.editions.subscribe()
    }

    /// Typed entries outlive their clients, since a last good encoding cannot be made again.
    pub fn is_needed(&self) -> bool {
        let is_typed = self.topic.form != Form::Document;
        !self.editions.is_closed() || (is_typed && !self.contents.pages.is_empty())
    }

    pub fn follow(&mut self, update: &Update) {
        let snapshot = update.snapshot();
        let scope = Scope::new(&self.topic.kinds, snapshot);
        if scope != self.scope {
            self.scope = scope;
            return self.load(snapshot);
        }
        let changes = update.changes().iter().filter(|change| scope.covers(change.resource()));
        let mut changes = changes.peekable();
        // A change to any kind can show that this one is misspelt, or take that doubt away.
        let is_in_doubt = self.topic.form == Form::Document && !self.contents.was_filled;
        if changes.peek().is_some() || update.health_changed() || is_in_doubt {
            self.take(changes.map(|change| (change.resource(), Change::after(change).is_some())));
            self.publish(snapshot);
        }
    }

    fn load(&mut self, snapshot: &Snapshot) {
        self.contents = Contents::default();
        let resources = self.scope.resources(snapshot).collect_vec();
        self.take(resources.into_iter().map(|resource| (resource, true)));
        self.publish(snapshot);
    }

    /// Takes resources, each with whether it still exists.
    fn take<'a>(&mut self, resources: impl Iterator<Item = (&'a Resource, bool)>) {
        let was_held = !self.contents.missing.is_empty();
        let mut faults = Vec::new();
        for some in &resources.chunks(EDITS_AT_ONCE) {
            let mut edits = Edits::new();
            for (resource, exists) in some {
                faults.extend(self.edit(resource, exists, &mut edits).err());
            }
            self.contents.pages.apply(edits);
        }
        self.contents.was_filled |= !self.contents.pages.is_empty();
        self.logger.faults(&faults);
        if was_held && self.contents.missing.is_empty() {
            self.logger.info(format_args!("{} is no longer held back", self.topic));
        }
    }

    fn edit(&mut self, resource: &Resource, exists: bool, edits: &mut Edits) -> Result<(), Fault> {
        let name = self.encoder.name(resource);
        let Contents { pages, missing, withheld, was_sensitive, .. } = &mut self.contents;
        missing.remove(&name);
        withheld.remove(&name);
        let belongs = exists && self.topic.form.takes(resource);
        if let Form::Typed(Typed { group, listed: true, .. }) = &self.topic.form
            && exists
            && !belongs
            && !self.scope.withholds(resource)
        {
            // It may be a typo, or a namesake such as the Gateway API's, which must hold nothing up.
            let (code, effect) = if pages.contains(&name) {
                (FaultCode::Invalid, "keeps its last good version")
            } else {
                (FaultCode::Warning, "leaves it out")
            };
            let (key, topic) = (resource.key(), &self.topic);
            let cause = format!("{key}: apiVersion: the group is not {group}; {topic} {effect}");
            return Err(Fault::new(code, resource.origin(), cause).at_line(resource.line()));
        }
        if !belongs || self.scope.withholds(resource) {
            withheld.extend(belongs.then(|| name.clone()));
            edits.insert(name, None);
            return Ok(());
        }
        *was_sensitive |= resource.is_sensitive();
        match self.encoder.encode(&name, resource) {
            Ok(entry) => {
                edits.insert(name, Some(entry));
                Ok(())
            }
            Err(cause) => {
                // A path through a map names its keys, which may be secret too.
                let cause =
                    if resource.is_sensitive() { "it does not fit its message" } else { &cause };
                let effect = if pages.contains(&name) {
                    "keeps its last good version"
                } else {
                    missing.insert(name);
                    "is held back"
                };
                let cause = format!("{}: {cause}; {} {effect}", resource.key(), self.topic);
                Err(Fault::new(FaultCode::Invalid, resource.origin(), cause)
                    .at_line(resource.line()))
            }
        }
    }

    fn publish(&self, snapshot: &Snapshot) {
        let Contents { pages, missing, withheld, was_sensitive, was_filled } = &self.contents;
        let report = match self.topic.form {
            Form::Document => Some(self.scope.report(snapshot, !withheld.is_empty(), *was_filled)),
            // A typed client would take a part for the whole, and delete the rest.
            Form::Typed(_) if !missing.is_empty() || !self.scope.is_loaded(snapshot) => return,
            Form::Typed(_) => None,
        };
        let has_data = report.as_ref().is_none_or(|report| !report.no_data);
        let edition = Edition::new(has_data.then(|| pages.clone()), report, *was_sensitive);
        self.editions.send_if_modified(|current| {
            let is_same =
                |old: &Edition| old.version() == edition.version() && old.report == edition.report;
            let is_news = !current.as_deref().is_some_and(is_same);
            if is_news {
                *current = Some(Arc::new(edition));
            }
            is_news
        });
    }
}
