//! Which files of a `destination_dir` a job may replace or remove.

use std::io;

use log::warn;

use super::Runner;
use super::delivery::Rollout;
use crate::data::ReaderId;
use crate::rollout::{Output, name_in};
use crate::secret_names::{self, shown};

impl Runner {
    /// A record that is kept under a `destination` says nothing of another `destination_dir`.
    pub(super) fn forget_former_folders(&mut self) {
        for job in self.jobs.iter().filter(|job| job.config.main_destination().is_some()) {
            let Some(folder) = &job.folder else { continue };
            let folder = Some(folder.path().to_string_lossy().into_owned());
            self.state.update(&job.key, |record| {
                if record.emitted_in != folder {
                    (record.emitted, record.emitted_in) = (Default::default(), folder);
                }
            });
        }
    }

    /// For names from before the start, which no run may come to emit again.
    pub(super) fn withhold_recorded_names(&mut self) {
        for id in 0..self.jobs.len() {
            if self.jobs[id].folder.is_some() && self.state.get(&self.jobs[id].key).secret_names {
                self.withhold_names(id);
            }
        }
    }

    /// Messages name the folder as it was configured, or with its links resolved.
    pub(super) fn withhold_names(&self, id: ReaderId) {
        let job = &self.jobs[id];
        let resolved = job.folder.as_ref().map(|folder| folder.path());
        let folders = job.config.rollout.destination_dir.as_deref().into_iter().chain(resolved);
        folders.for_each(secret_names::withhold_below);
    }

    /// The other jobs that emit into the same folder.
    pub(super) fn neighbours(&self, id: ReaderId) -> Vec<ReaderId> {
        let Some(folder) = &self.jobs[id].folder else { return Vec::new() };
        let shares = |&other: &ReaderId| self.jobs[other].folder.as_ref() == Some(folder);
        (0..self.jobs.len()).filter(|&other| other != id).filter(shares).collect()
    }

    /// Refuses an output that emits the `destination` of a template, its own included.
    pub(super) fn check_emitted(&self, id: ReaderId, output: &Output) -> io::Result<()> {
        let Some(folder) = &self.jobs[id].folder else { return Ok(()) };
        let is_taken = |name: &&String| self.destinations.contains(&folder.path().join(name));
        output.emitted.keys().find(is_taken).map_or(Ok(()), |name| {
            let path = shown(&folder.path().join(name));
            Err(io::Error::other(format!("{path:?} is emitted, and is also a destination")))
        })
    }

    /// Readies the folders of a rollout that is about to go in. Returns whether that worked.
    pub(super) fn prepare_folders(&mut self, rollout: &mut Rollout) -> bool {
        (0..rollout.len()).all(|position| {
            let outcome = self.prepare_folder(rollout, position);
            outcome.map_err(|error| self.fail_write(rollout[position].0, error)).is_ok()
        })
    }

    /// Spares the leftovers that were changed while the rollout waited, or that another template
    /// has taken over. Then clears the way for the candidates, and saves what strangers had there.
    fn prepare_folder(&mut self, rollout: &mut Rollout, position: usize) -> io::Result<()> {
        let (id, part) = &mut rollout[position];
        let (id, job) = (*id, &self.jobs[*id]);
        let Some(folder) = &job.config.rollout.destination_dir else { return Ok(()) };
        let known = &self.state.get(&job.key).emitted;
        let mut leftovers = std::mem::take(&mut part.leftovers);
        leftovers.retain(|path| known.owns(folder, name_in(folder, path)));
        let changed: Vec<_> = part.changed_names(folder).map(String::from).collect();
        let is_strange = |name: &&String| !known.has(name) && folder.join(name).exists();
        let mut strange: Vec<_> = changed.iter().filter(is_strange).cloned().collect();
        if !leftovers.is_empty() || !changed.is_empty() {
            for other in self.neighbours(id) {
                let written = &self.state.get(&self.jobs[other].key).emitted;
                if let Some(name) = changed.iter().find(|name| written.has(name)) {
                    let (path, other) = (shown(&folder.join(name)), &self.jobs[other].name);
                    warn!(target: "runner", "{} replaces {path:?}, which {other} emitted", job.name);
                }
                let staged = rollout.iter().find(|(member, _)| *member == other);
                let wanted = staged.map_or(written, |(_, part)| &part.manifest);
                leftovers.retain(|path| !wanted.has(name_in(folder, path)));
                strange.retain(|name| !written.has(name));
            }
        }
        strange.sort();
        let part = &mut rollout[position].1;
        part.leftovers = leftovers;
        part.make_way(folder)?;
        part.set_aside(folder, &strange)
    }
}
