//! The runner's side of de-duplication: roles come in, and a leader's answers go out.

use std::time::{Duration, Instant};

use crossbeam_channel::Receiver;
use foldhash::HashSet;
use log::warn;

use super::Runner;
use super::agenda::Task;
use crate::data::ReaderId;
use crate::dedup::{Dedup, Plan};

/// The source that holds the elections.
const SOURCE: &str = "consul";
/// How long a first run waits for its role, to spare Consul the queries of a follower.
const ELECTION: Duration = Duration::from_secs(3);

pub struct Sharing {
    dedup: Dedup,
    /// The jobs whose first run is waiting.
    undecided: HashSet<ReaderId>,
    /// Those that have said that their leader leaves a query unanswered.
    told: HashSet<ReaderId>,
}

impl Sharing {
    pub fn bell(&self) -> &Receiver<()> {
        self.dedup.bell()
    }

    pub fn is_electing(&self) -> bool {
        !self.undecided.is_empty()
    }
}

impl Runner {
    /// Starts, keeps or ends the elections, as the config and its jobs now require.
    pub(super) fn arrange_sharing(&mut self, is_first: bool) {
        let config = &self.config;
        let settings = config.deduplicate.as_ref().filter(|_| !config.once && !config.dry);
        let templates = self.jobs.iter().map(|job| (&*job.name, &*job.text));
        let plan = settings.map(|settings| Plan::new(settings, templates));
        let wanted = plan.and_then(|plan| {
            let store = self.host.data.store(SOURCE).inspect_err(|error| give_up(error));
            Some((plan, store.ok()??))
        });
        if let (Some(sharing), Some((plan, store))) = (&self.sharing, &wanted)
            && sharing.dedup.serves(plan, store)
        {
            return;
        }
        // The old session goes first, as it holds keys that the new one wants.
        self.sharing = None;
        let dedup = wanted.map(|(plan, store)| Dedup::start(plan, store));
        let dedup = dedup.and_then(|started| started.inspect_err(|error| give_up(error)).ok());
        self.host.data.reset_roles(dedup.as_ref().map_or(0, |_| self.jobs.len()));
        let Some(dedup) = dedup else { return };
        self.host.data.vouch_for(SOURCE, &dedup.subscriptions);
        let undecided: HashSet<_> = (0..self.jobs.len()).filter(|_| is_first).collect();
        let latest = Instant::now() + ELECTION;
        undecided.iter().for_each(|&id| self.agenda.set(Task::Run(id), latest));
        self.sharing = Some(Sharing { dedup, undecided, told: HashSet::default() });
    }

    pub(super) fn take_roles(&mut self, now: Instant) {
        let Some(sharing) = &mut self.sharing else { return };
        let mut affected = Vec::new();
        for (id, role) in sharing.dedup.take_roles() {
            if sharing.undecided.remove(&id) {
                self.agenda.set(Task::Run(id), now);
            }
            affected.extend(self.host.data.set_role(id, role));
        }
        affected.into_iter().for_each(|id| self.schedule(id, now));
    }

    pub(super) fn share(&mut self) {
        let Some(sharing) = &mut self.sharing else { return };
        let data = &mut self.host.data;
        for id in data.take_touched() {
            sharing.undecided.remove(&id);
            if let Some(publication) = data.publication(id) {
                sharing.dedup.publish(id, publication);
            } else if !sharing.told.contains(&id)
                && let Some(query) = data.unanswered_by_leader(id)
            {
                let name = &self.jobs[id].name;
                let gap = format_args!("what its leader does not answer, such as {query}");
                warn!(target: "dedup", "{name} uses its own queries for {gap}");
                sharing.told.insert(id);
            }
        }
    }
}

fn give_up(cause: &dyn std::error::Error) {
    warn!(target: "dedup", "using own queries, as de-duplication cannot start: {cause}");
}
