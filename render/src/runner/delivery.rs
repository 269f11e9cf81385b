//! Writes the outputs of a round together, so that they share the waits for the disk.

use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use log::{debug, info};

use super::agenda::Task;
use super::job::Progress;
use super::{Failure, Runner};
use crate::data::ReaderId;
use crate::state::Key;
use crate::write::{self, Candidate};

/// Each holds a descriptor.
const MOST_CANDIDATES: usize = 128;

/// The files that are staged and not yet in place.
#[derive(Default)]
pub struct Delivery {
    candidates: Vec<(ReaderId, Candidate)>,
    staging_paths: Vec<PathBuf>,
}

impl Runner {
    /// Takes the output of a job that has just run.
    pub(super) fn stage(&mut self, id: ReaderId, sensitive: bool, delivery: &mut Delivery) {
        self.agenda.cancel(Task::Report(id));
        if self.config.dry {
            return self.show(id);
        }
        // Two templates may have one destination, and the second would wait for the first's lock.
        let staging_path = write::staging_path(self.jobs[id].key.path());
        if delivery.candidates.len() == MOST_CANDIDATES
            || delivery.staging_paths.contains(&staging_path)
        {
            self.deliver(delivery);
        }
        let job = &self.jobs[id];
        match job.config.destination.stage(&self.output, sensitive) {
            Ok(Some(candidate)) => {
                delivery.candidates.push((id, candidate));
                delivery.staging_paths.push(staging_path);
            }
            Ok(None) => {
                debug!(target: "runner", "{} is unchanged", job.name);
                self.note_rendered(id);
            }
            Err(error) => self.fail_write(id, error),
        }
    }

    /// Whether a job's last run read a file whose new contents are not in place yet.
    pub(super) fn has_read_staged(&self, id: ReaderId, delivery: &Delivery) -> bool {
        !delivery.candidates.is_empty()
            && self.jobs[id].files.iter().any(|file| {
                let key = Key::of(file.path());
                delivery.candidates.iter().any(|(writer, _)| self.jobs[*writer].key == key)
            })
    }

    pub(super) fn deliver(&mut self, delivery: &mut Delivery) {
        let candidates = std::mem::take(delivery).candidates;
        if candidates.is_empty() {
            return;
        }
        let synced = write::sync_all(&Vec::from_iter(candidates.iter().map(|(_, it)| it)));
        // The debt is on disk before the file is, so no crash can come between them.
        for ((id, candidate), synced) in candidates.iter().zip(&synced) {
            let job = &self.jobs[*id];
            if synced.is_ok() && candidate.is_change && job.config.command.is_some() {
                self.state.update(&job.key, |record| record.command_owed = true);
            }
        }
        self.state.save();

        let mut installed = Vec::new();
        for ((id, candidate), synced) in candidates.into_iter().zip(synced) {
            let is_change = candidate.is_change;
            if let Err(error) = synced.and_then(|()| candidate.install()) {
                self.fail_write(id, error);
                continue;
            }
            info!(target: "runner", "rendered {}", self.jobs[id].name);
            if is_change {
                let round = self.commands.round();
                self.changed_at.get_or_insert((round, round)).1 = round;
                self.commands.owe(id);
            }
            self.note_rendered(id);
            installed.push(id);
        }
        write::sync_folders_of(installed.iter().map(|&id| &*self.jobs[id].config.destination.path));
    }

    /// What a dry run does in place of writing. Any destination will do, such as /dev/null.
    fn show(&mut self, id: ReaderId) {
        let job = &self.jobs[id];
        if !job.config.destination.holds(&self.output).unwrap_or(false) {
            if let Err(error) = print(&job.config.destination.path, &self.output) {
                return self.fail_write(id, error);
            }
            info!(target: "runner", "rendered {}", job.name);
        }
        self.note_rendered(id);
    }

    fn note_rendered(&mut self, id: ReaderId) {
        let job = &mut self.jobs[id];
        if !job.has_rendered
            && !self.config.dry
            && job.config.command.is_some()
            && self.state.get(&job.key).command_owed
        {
            self.commands.owe(id);
        }
        if !std::mem::take(&mut job.reported).is_empty() {
            info!(target: "runner", "{} has all its data", job.name);
        }
        (job.progress, job.has_rendered, job.is_on_trial) = (Progress::Rendered, true, false);
        job.failed_writes = 0;
        self.has_rendered = true;
        self.finish(id);
    }

    fn fail_write(&mut self, id: ReaderId, error: io::Error) {
        self.fail(id, Failure::Write(self.jobs[id].name.clone(), error));
    }
}

fn print(destination: &Path, contents: &[u8]) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    let parts = [b"> ", destination.as_os_str().as_bytes(), b"\n", contents];
    let printed = parts.iter().try_for_each(|part| stdout.write_all(part));
    match printed.and_then(|()| stdout.flush()) {
        // The reader has all that it wants, as with `| head`.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome,
    }
}
