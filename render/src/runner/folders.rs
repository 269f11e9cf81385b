//! Which files of a `destination_dir` a job may remove.

use super::Runner;
use super::delivery::Rollout;
use crate::data::ReaderId;
use crate::rollout::name_in;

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

    /// The other jobs that emit into the same folder.
    pub(super) fn neighbours(&self, id: ReaderId) -> Vec<ReaderId> {
        let Some(folder) = &self.jobs[id].folder else { return Vec::new() };
        let shares = |&other: &ReaderId| self.jobs[other].folder.as_ref() == Some(folder);
        (0..self.jobs.len()).filter(|&other| other != id).filter(shares).collect()
    }

    /// Spares the leftovers that were changed while the rollout waited, or that another template
    /// has taken over, and clears the way for the candidates. Returns whether that worked.
    pub(super) fn prepare_folders(&mut self, rollout: &mut Rollout) -> bool {
        for position in 0..rollout.len() {
            let id = rollout[position].0;
            let Some(folder) = self.jobs[id].config.rollout.destination_dir.clone() else {
                continue;
            };
            let mut leftovers = std::mem::take(&mut rollout[position].1.leftovers);
            for other in self.neighbours(id) {
                let theirs = match rollout.iter().find(|(member, _)| *member == other) {
                    Some((_, part)) => &part.manifest,
                    None => &self.state.get(&self.jobs[other].key).emitted,
                };
                leftovers.retain(|path| !theirs.has(name_in(&folder, path)));
            }
            let known = &self.state.get(&self.jobs[id].key).emitted;
            leftovers.retain(|path| known.owns(&folder, name_in(&folder, path)));
            let part = &mut rollout[position].1;
            part.leftovers = leftovers;
            if let Err(error) = part.make_way(&folder) {
                self.fail_write(id, error);
                return false;
            }
        }
        true
    }
}
