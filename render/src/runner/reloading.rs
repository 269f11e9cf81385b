//! Takes up the jobs of a config, at the start and at each reload.

use std::time::Instant;

use foldhash::HashMap;
use liveconf_core::Registry;
use log::error;

use super::agenda::{self, Agenda, Task};
use super::job::Job;
use super::{Failure, Runner};
use crate::config::{Config, Text};
use crate::{rollout, write};

impl Runner {
    /// Moves to a new config, or changes nothing if there is a fault in it.
    pub fn reload(&mut self, mut config: Config, registry: Registry) -> Result<(), Failure> {
        config.once = self.config.once;
        for template in &config.templates {
            // The start has drained a pipe, and an empty template would empty its file.
            if let Text::File(path) = &template.text {
                let found = path.metadata().and_then(write::require_regular);
                found.map_err(|error| Failure::Text(path.clone(), error))?;
            }
        }
        let mut jobs = Job::load_all(&config)?;
        let opened = self.host.data.prepare_reload(registry, &config.sources)?;
        // First, since a new template may need what was just put into a secret.
        for id in self.host.data.reread(&opened) {
            self.schedule(id, Instant::now());
        }
        let positions = self.jobs.iter().enumerate().map(|(id, job)| (&job.key, id));
        let positions: HashMap<_, _> = positions.collect();
        let predecessors: Vec<_> =
            jobs.iter().map(|job| positions.get(&job.key).copied()).collect();
        for (job, predecessor) in jobs.iter_mut().zip(&predecessors) {
            job.succeed(predecessor.map(|id| &self.jobs[id]));
            if job.is_on_trial && job.config.error_fatal && config.sources == self.config.sources {
                job.try_out(&mut self.host)?;
            }
        }
        self.host.data.reload(opened, &predecessors);
        self.config = config;
        self.adopt(jobs, false)
    }

    pub(super) fn adopt(&mut self, jobs: Vec<Job>, is_first: bool) -> Result<(), Failure> {
        self.host.generated.clone_from(&self.config.generated);
        self.host.named_sources.clone_from(&self.config.named_sources);
        self.commands.assign(&jobs, &self.config.generated);
        self.host.certificates.forget_trials();
        self.waiting.clear();
        self.agenda = Agenda::default();
        let now = Instant::now();
        (0..jobs.len()).for_each(|id| self.agenda.set(Task::Run(id), now));
        if let Some(timeout) = self.config.timeout.filter(|_| !self.has_been_ready) {
            self.agenda.set(Task::TimeOut, self.started + timeout.min(agenda::FOR_EVER));
        }
        (self.unfinished, self.finished_at) = (jobs.len(), None);
        let writers = jobs.iter().filter(|job| job.config.main_destination().is_some());
        self.destinations = writers.map(|job| job.key.path().into()).collect();
        self.jobs = jobs;
        self.forget_former_folders();
        self.withhold_recorded_names();
        if !self.config.dry {
            if is_first {
                self.finish_bundles()?;
            }
            rollout::remove_litter(&self.config.templates);
        }
        self.arrange_sharing(is_first);
        if self.config.vault.keeps_token_alive
            && !self.config.once
            && let Err(error) = self.host.data.store("vault")
        {
            error!(target: "runner", "the token is not renewed: {error}");
        }
        Ok(())
    }
}
