//! Writes the outputs of a round together, so that they share the waits for the disk.

use std::path::PathBuf;
use std::{fs, io};

use log::{debug, info, warn};

use super::agenda::Task;
use super::job::Progress;
use super::{Failure, Runner};
use crate::data::ReaderId;
use crate::rollout::{MOST_OPEN_FILES, Output, Part, journal, preview};
use crate::secret_names::shown;
use crate::state::Key;
use crate::write;

/// What one template, or the templates of one bundle, would change.
pub type Rollout = Vec<(ReaderId, Part)>;

/// The files that are staged and not yet in place.
#[derive(Default)]
pub struct Delivery {
    rollouts: Vec<Rollout>,
    staging_paths: Vec<PathBuf>,
}

impl Runner {
    /// Takes the outputs of jobs that go in together.
    pub(super) fn stage(&mut self, outputs: &[(ReaderId, Output)], delivery: &mut Delivery) {
        for (id, _) in outputs.iter().filter(|(_, output)| output.has_secret_names) {
            self.withhold_names(*id);
        }
        if self.config.dry {
            return outputs.iter().for_each(|(id, output)| self.show(*id, output));
        }
        // Every member is judged, so that each one's hold is timed from now.
        if outputs.iter().filter(|(id, output)| self.holds_back(*id, output)).count() > 0 {
            return;
        }
        let mut rollout = Rollout::new();
        for (id, output) in outputs {
            // Two templates may have one destination, and the second would wait for the lock.
            let staging_path = write::staging_path(self.jobs[*id].key.path());
            if delivery.staging_paths.len() >= MOST_OPEN_FILES
                || delivery.staging_paths.contains(&staging_path)
                || self.jobs[*id].folder.is_some()
                || !output.side_files.is_empty()
            {
                self.deliver(delivery);
            }
            let job = &self.jobs[*id];
            let staged = self
                .check_emitted(*id, output)
                .and_then(|()| Part::stage(&job.config, output, &self.state.get(&job.key).emitted));
            let staged = staged.and_then(|mut part| {
                if job.may_wait() { part.close().map(|()| part) } else { Ok(part) }
            });
            match staged {
                Ok(part) => {
                    delivery.staging_paths.extend(part.candidates.first().map(|_| staging_path));
                    rollout.push((*id, part));
                }
                Err(error) => return self.fail_write(*id, error),
            }
        }
        delivery.rollouts.extend(self.unless_it_must_wait(rollout));
    }

    /// Whether a job's last run read a file whose new contents are not in place yet.
    pub(super) fn has_read_staged(&self, id: ReaderId, delivery: &Delivery) -> bool {
        let changes = delivery.rollouts.iter().flatten().filter(|(_, part)| part.is_change());
        let mut writers = changes.map(|(writer, _)| &self.jobs[*writer]).peekable();
        let files = &self.jobs[id].files;
        if files.is_empty() || writers.peek().is_none() {
            return false;
        }
        let read: Vec<_> = files.iter().map(|file| Key::of(file.path())).collect();
        writers.any(|writer| {
            let is_within =
                |folder: &Key| read.iter().any(|it| it.path().starts_with(folder.path()));
            read.contains(&writer.key) || writer.folder.as_ref().is_some_and(is_within)
        })
    }

    pub(super) fn deliver(&mut self, delivery: &mut Delivery) {
        let rollouts = std::mem::take(delivery).rollouts;
        let open = rollouts.iter().flatten().flat_map(|(_, part)| &part.candidates);
        let mut synced = write::sync_all(&Vec::from_iter(open)).into_iter();
        let mut durable = Vec::new();
        for rollout in rollouts {
            let owners = rollout.iter().flat_map(|(id, part)| part.candidates.iter().map(|_| *id));
            let failures = owners.zip(&mut synced).filter_map(|(id, it)| Some((id, it.err()?)));
            match failures.last() {
                Some((id, error)) => self.fail_write(id, error),
                None => durable.push(rollout),
            }
        }
        self.install(durable);
    }

    /// Puts synced rollouts in place.
    pub(super) fn install(&mut self, mut rollouts: Vec<Rollout>) {
        rollouts.retain_mut(|rollout| self.prepare_folders(rollout));
        // The state is on disk before the files are, so no crash can come between them.
        rollouts.iter().for_each(|rollout| self.record_intent(rollout));
        self.state.save();
        let mut touched = Vec::new();
        for rollout in rollouts {
            if let Err((id, error)) = self.put_in_place(&rollout, &mut touched) {
                self.fail_write(id, error);
            }
            self.state.update(&self.jobs[rollout[0].0].key, |record| record.unfinished.clear());
        }
        write::sync_folders_of(touched.iter().map(PathBuf::as_path));
        self.state.save();
    }

    fn record_intent(&mut self, rollout: &Rollout) {
        let is_change = rollout.iter().any(|(_, part)| part.is_change());
        for (id, part) in rollout {
            let job = &self.jobs[*id];
            self.state.update(&job.key, |record| {
                record.command_owed |= is_change && job.config.command.is_some();
                record.emitted.include(&part.manifest);
                record.secret_names |= part.has_secret_names;
            });
        }
        let candidates = || rollout.iter().flat_map(|(_, part)| &part.candidates);
        let lead = &self.jobs[rollout[0].0];
        if lead.config.rollout.bundle.is_some() && candidates().count() > 1 {
            write::sync_folders_of(candidates().map(|candidate| candidate.path()));
            let steps = rollout.iter().flat_map(|(_, part)| journal::steps(part));
            self.state.update(&lead.key, |record| record.unfinished = steps.collect());
        }
    }

    fn put_in_place(
        &mut self,
        rollout: &Rollout,
        touched: &mut Vec<PathBuf>,
    ) -> Result<(), (ReaderId, io::Error)> {
        let each = rollout.iter().flat_map(|(id, part)| part.candidates.iter().map(|it| (*id, it)));
        let (owners, candidates): (Vec<_>, Vec<_>) = each.unzip();
        write::install(&candidates).map_err(|(position, error)| (owners[position], error))?;
        touched.extend(candidates.iter().map(|candidate| candidate.destination().into()));
        self.end_holds(rollout);

        let is_change = rollout.iter().any(|(_, part)| part.is_change());
        for (id, part) in rollout {
            let job = &self.jobs[*id];
            let kept = part.leftovers.iter().filter(|path| !remove(path)).count();
            if kept == 0 {
                self.state.update(&job.key, |record| {
                    record.emitted.clone_from(&part.manifest);
                    record.secret_names = part.has_secret_names;
                });
            }
            touched.extend(part.leftovers.iter().cloned());
            if part.candidates.is_empty() && part.leftovers.is_empty() {
                debug!(target: "runner", "{} is unchanged", job.name);
            } else {
                info!(target: "runner", "rendered {}", job.name);
                self.jobs[*id].history.note_change();
            }
            if is_change {
                let round = self.commands.round();
                self.changed_at.get_or_insert((round, round)).1 = round;
                // Or a command that takes its file and fails would be retried with no pause.
                if !(self.jobs[*id].is_restoring && self.commands.is_owed(*id)) {
                    self.commands.owe(*id);
                }
            }
            self.note_rendered(*id);
        }
        Ok(())
    }

    /// Does what a killed run left undone of each bundle, before anything else can see it.
    pub(super) fn finish_bundles(&mut self) -> Result<(), Failure> {
        for job in &self.jobs {
            let steps = &self.state.get(&job.key).unfinished;
            if !steps.is_empty() {
                warn!(target: "runner", "finishing the bundle of {}, which was cut short", job.name);
                journal::finish(steps).map_err(|error| Failure::Write(job.name.clone(), error))?;
                for member in job.members.iter().map(|&id| &self.jobs[id]) {
                    let is_owed = member.config.command.is_some();
                    self.state.update(&member.key, |record| record.command_owed |= is_owed);
                }
                self.state.update(&job.key, |record| record.unfinished.clear());
            }
        }
        self.state.save();
        Ok(())
    }

    fn show(&mut self, id: ReaderId, output: &Output) {
        let job = &self.jobs[id];
        match preview::print(&self.config, &job.config, output, &self.state.get(&job.key).emitted) {
            Ok(true) => info!(target: "runner", "rendered {}", job.name),
            Ok(false) => {}
            Err(error) => return self.fail_write(id, error),
        }
        self.note_rendered(id);
    }

    fn note_rendered(&mut self, id: ReaderId) {
        self.agenda.cancel(Task::Report(id));
        self.owe_what_was_owed(id);
        let job = &mut self.jobs[id];
        if !std::mem::take(&mut job.reported).is_empty() {
            info!(target: "runner", "{} has all its data", job.name);
        }
        (job.progress, job.has_rendered, job.is_on_trial) = (Progress::Rendered, true, false);
        (job.failed_tries, job.is_restoring) = (0, false);
        job.overwritten.clear();
        job.history.note_render();
        self.has_rendered = true;
        self.finish(id);
    }

    /// Takes up a debt from before the start, once the file is known to be fit for use.
    pub(super) fn owe_what_was_owed(&mut self, id: ReaderId) {
        let job = &self.jobs[id];
        let is_first = !job.has_rendered && !job.is_finished && !self.config.dry;
        if is_first && self.state.get(&job.key).command_owed {
            self.commands.owe(id);
        }
    }

    pub(super) fn fail_write(&mut self, id: ReaderId, error: io::Error) {
        self.fail(id, Failure::Write(self.jobs[id].name.clone(), error));
    }
}

/// Returns whether it is gone. If not, the next render tries again.
fn remove(leftover: &std::path::Path) -> bool {
    let name = shown(leftover);
    match fs::remove_file(leftover) {
        Ok(()) => info!(target: "runner", "removed {name:?}, which is no longer emitted"),
        Err(error) if error.kind() == io::ErrorKind::NotFound => {}
        Err(error) => {
            warn!(target: "runner", "cannot remove {name:?}: {error}");
            return false;
        }
    }
    true
}
