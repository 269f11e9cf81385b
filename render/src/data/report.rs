//! What the status says of the data. Whatever the log withholds is withheld here.

use foldhash::HashSet;
use liveconf_core::{Fault, Resource, Status};
use liveconf_status::Time;

use super::faults::{describe, names_no_query};
use super::sources::Source;
use super::{Data, Guess, ReaderId};

impl Data {
    /// The names of what a reader's last run read.
    pub fn queries_of(&self, reader: ReaderId) -> impl Iterator<Item = &str> {
        self.read_by(reader).map(|reading| reading.name.as_str())
    }

    /// Whether a reader's last run was given a secret.
    pub fn knows_secrets(&self, reader: ReaderId) -> bool {
        self.readers.get(reader).is_some_and(|reader| reader.before_secret.is_some())
    }

    pub fn failing_queries(&self) -> usize {
        self.watches.troubled().count()
    }

    pub fn describe_sources(&self) -> Vec<liveconf_status::Source> {
        self.sources.open.iter().map(|(name, it)| self.describe_source(name, it)).collect()
    }

    fn describe_source(&self, name: &str, source: &Source) -> liveconf_status::Source {
        // Not the last one taken in, since a renewal moves an expiry with no update.
        let snapshot = source.store.snapshot();
        let watches = || source.watches.values().map(|&id| &self.watches[id]);
        let (mut public, mut guessed) = (HashSet::<Fault>::default(), HashSet::default());
        let mut status = Status::Live;
        for view in snapshot.subscriptions() {
            let watch = source.watches.get(&view.id()).map(|&id| &self.watches[id]);
            let guess = watch.map_or(Guess::No, |watch| watch.guess);
            guessed.extend(guess.excused(view));
            if view.status() != Status::Absent && !guess.is_turned_down(view) {
                status = status.max(view.status());
            }
            if watch.map_or(source.harmless.contains(&view.id()), |watch| !watch.private) {
                public.extend(view.faults());
            }
        }
        let mut health = snapshot.health();
        health.faults.retain(|fault| !guessed.contains(fault));

        let answered = watches().filter(|watch| watch.resources.is_some());
        let ages =
            answered.map(|it| it.trouble.as_ref().map(|it| it.since.elapsed()).unwrap_or_default());
        let resources = snapshot.subscriptions().flat_map(|view| view.iter());
        let report = liveconf_status::Source {
            name: name.into(),
            health: status.to_string(),
            age_seconds: ages.max().map(|age| age.as_secs_f64()),
            last_change: source.changed_at,
            watches: source.watches.len(),
            next_expiry: resources.filter_map(Resource::expires).min().map(Time::from),
            ..Default::default()
        };
        report.with_faults(
            health
                .faults
                .iter()
                .map(|it| describe(it, !public.contains(it) && !names_no_query(name, it))),
        )
    }
}
