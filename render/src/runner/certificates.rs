//! Runs templates again when `pkiCert` has decided about the certificates on disk.

use std::mem;
use std::time::{Duration, Instant, SystemTime};

use super::Runner;
use super::agenda::Task;
use crate::data::ReaderId;

/// The agenda's clock stops while the machine is suspended, so the date is looked at this often.
const LONGEST_SLEEP: Duration = Duration::from_secs(15);

impl Runner {
    /// Takes in the run that a job has just made.
    pub(super) fn note_certificates(&mut self, id: ReaderId, is_complete: bool) {
        let (key, run) = (&self.jobs[id].key, &mut self.host.run);
        let uses = mem::take(&mut run.certificates);
        if uses.is_empty() {
            return;
        }
        if let Some(folder) = &self.jobs[id].config.rollout.destination_dir {
            let names = run.emitted.iter().flat_map(|emitted| emitted.keys());
            run.side_files.extend(names.map(|name| folder.join(name)));
        }
        let purposes = self.host.certificates.note_run(key, uses, &run.side_files);
        if is_complete && !self.config.dry {
            self.state.update(key, |record| record.certificates = purposes);
        }
    }

    pub(super) fn settle_certificates(&mut self, now: Instant) {
        let (certificates, date) = (&mut self.host.certificates, SystemTime::now());
        certificates.replace_due(date, self.config.once);
        let outdated = certificates.settle(self.config.vault.renewal_threshold, &mut self.state);
        self.state.save();
        if let Some(due) = certificates.next_due() {
            let sleep = due.duration_since(date).unwrap_or_default().min(LONGEST_SLEEP);
            self.agenda.set(Task::Certificates, now + sleep);
        }
        if outdated.is_empty() {
            return;
        }
        for (id, job) in self.jobs.iter_mut().enumerate().filter(|it| outdated.contains(&it.1.key))
        {
            // Even a single run must not leave a certificate beside the key of another.
            if self.config.once && mem::take(&mut job.is_finished) {
                (self.unfinished, self.finished_at) = (self.unfinished + 1, None);
            }
            self.agenda.set(Task::Run(id), now);
        }
    }
}
