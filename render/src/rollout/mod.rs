//! From a template's output to the files that it stands for, with the safeguards that were asked
//! for. A [`Part`] is what one template would change; a bundle's parts go in together.
//!
//! | Module | Job |
//! |---|---|
//! | `emitted` | The files of a `destination_dir`, and which of them are ours to remove |
//! | `side_files` | The files of `writeToFile`, which the safeguards cover too |
//! | `guard` | Holding back an output that has lost too many lines |
//! | `check` | Running `check_command` on the candidates |
//! | `journal` | Finishing a bundle that a crash cut short |
//! | `preview` | What a dry run prints |

pub mod check;
mod emitted;
pub mod guard;
pub mod journal;
pub mod preview;
mod side_files;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

pub use self::emitted::{Manifest, check_name, is_nested};
pub use self::side_files::{SideFiles, Writing};
use crate::config::TemplateConfig;
use crate::digest::digest;
use crate::secret_names::shown;
use crate::write::{self, Candidate, Destination};

/// Each candidate holds a descriptor until it is closed.
pub const MOST_OPEN_FILES: usize = 128;

/// What a complete run gave.
#[derive(Default)]
pub struct Output {
    pub text: Vec<u8>,
    pub emitted: BTreeMap<String, Vec<u8>>,
    pub side_files: SideFiles,
    pub sensitive: bool,
    /// Whether it is shown only when asked for. Also true for a secret from no source.
    pub is_withheld: bool,
    /// Also true if it read a file, a variable or a plugin, of which nobody says whether it is secret.
    pub may_hold_secrets: bool,
    /// Whether the name of an emitted file may have come from a secret.
    pub has_secret_names: bool,
}

/// The changes that one output makes, staged.
#[derive(Default)]
pub struct Part {
    pub candidates: Vec<Candidate>,
    /// The SHA-256 of each candidate, if a journal will need it.
    digests: Vec<String>,
    /// The emitted files that are no longer wanted.
    pub leftovers: Vec<PathBuf>,
    /// The destinations that leftovers, or their folders, are in the way of.
    blocked: Vec<PathBuf>,
    /// Every file of `writeToFile`, changed or not.
    side_files: Vec<PathBuf>,
    /// What will have been emitted once it is in place.
    pub manifest: Manifest,
    sensitive: bool,
    pub is_withheld: bool,
    pub may_hold_secrets: bool,
    pub has_secret_names: bool,
}

/// Removes what a killed run left.
pub fn remove_litter(templates: &[TemplateConfig]) {
    let mut folders = BTreeSet::new();
    for config in templates {
        config.main_destination().inspect(|it| it.remove_litter());
        folders.extend(config.rollout.destination_dir.as_deref());
        if config.rollout.check_command.is_some() {
            check::View::remove_litter(config);
        }
    }
    folders.into_iter().for_each(write::remove_litter_below);
}

impl Output {
    /// Each file that it stands for, with its contents.
    fn files<'a>(
        &'a self,
        config: &'a TemplateConfig,
    ) -> impl Iterator<Item = (Destination, &'a [u8])> {
        let main = config.main_destination().map(|it| (it.clone(), &self.text[..]));
        let folder = config.rollout.destination_dir.as_deref().unwrap_or(Path::new(""));
        main.into_iter().chain(self.emitted.iter().map(move |(name, contents)| {
            let path = folder.join(name);
            // Writing in place would follow a link out of the folder.
            let in_place = config.destination.in_place && !path.is_symlink();
            (Destination { path, in_place, ..config.destination.clone() }, &contents[..])
        }))
    }
}

impl Part {
    /// `known` is what the template emitted before.
    pub fn stage(config: &TemplateConfig, output: &Output, known: &Manifest) -> io::Result<Self> {
        let Output { sensitive, is_withheld, may_hold_secrets, has_secret_names, .. } = *output;
        let mut part =
            Self { sensitive, is_withheld, may_hold_secrets, has_secret_names, ..Self::default() };
        if let Some(folder) = &config.rollout.destination_dir {
            emitted::prepare_folder(folder, config.destination.create_dirs, output)?;
            if config.destination.backup {
                emitted::check_backups(folder, output)?;
            }
            part.manifest = Manifest::of(output);
            part.leftovers = known.leftovers(folder, output);
        }
        for (destination, contents) in output.files(config) {
            let is_main = destination.path == config.destination.path;
            let staged = match config.rollout.destination_dir.as_ref().filter(|_| !is_main) {
                Some(folder) => part.stage_emitted(folder, &destination, contents),
                None => destination.stage(contents, output.sensitive),
            };
            let naming = |error| if is_main { error } else { about(&destination.path, &error) };
            part.add(config, staged.map_err(naming)?, contents)?;
        }
        if !output.side_files.is_empty() {
            part.stage_side_files(config, output)?;
        }
        Ok(part)
    }

    fn add(
        &mut self,
        config: &TemplateConfig,
        staged: Option<Candidate>,
        contents: &[u8],
    ) -> io::Result<()> {
        let Some(candidate) = staged else { return Ok(()) };
        self.candidates.push(candidate);
        self.digests.extend(config.rollout.bundle.as_ref().map(|_| digest(contents)));
        if self.candidates.len().is_multiple_of(MOST_OPEN_FILES) { self.close() } else { Ok(()) }
    }

    /// They can have any path, so no lock is held that they or others would wait for.
    fn stage_side_files(&mut self, config: &TemplateConfig, output: &Output) -> io::Result<()> {
        self.close()?;
        for (destination, contents) in output.side_files.each(&config.destination) {
            destination.remove_litter();
            let staged = destination.stage(contents, output.sensitive);
            self.add(config, staged.map_err(|error| about(&destination.path, &error))?, contents)?;
            self.side_files.push(destination.path);
        }
        self.close()
    }

    fn stage_emitted(
        &mut self,
        folder: &Path,
        destination: &Destination,
        contents: &[u8],
    ) -> io::Result<Option<Candidate>> {
        let path = &destination.path;
        if emitted::is_blocked(path, &self.leftovers) {
            self.blocked.push(path.clone());
            let stand_in = folder.join(digest(path.as_os_str().as_encoded_bytes()));
            let stand_in = Destination { path: stand_in, ..destination.clone() };
            let staged = stand_in.stage(contents, self.sensitive)?;
            return Ok(staged.map(|candidate| candidate.bound_for(path.clone())));
        }
        destination.stage(contents, self.sensitive)
    }

    /// Removes the leftovers that are in the way of candidates. The others outlast the install.
    pub fn make_way(&mut self, folder: &Path) -> io::Result<()> {
        for path in &self.blocked {
            let is_in_way = |it: &mut PathBuf| it.starts_with(path) || path.starts_with(it);
            let removed = self.leftovers.extract_if(.., is_in_way).try_for_each(fs::remove_file);
            removed
                .and_then(|()| emitted::clear_path(folder, path))
                .map_err(|e| about(path, &e))?;
        }
        Ok(())
    }

    /// The emitted candidates' names.
    pub fn changed_names<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = &'a str> {
        let names = self.candidates.iter().map(|it| name_in(folder, it.destination()));
        names.filter(|name| self.manifest.has(name))
    }

    /// Saves the files with these sorted names, which no template is known to have written.
    pub fn set_aside(&self, folder: &Path, names: &[String]) -> io::Result<()> {
        self.candidates.iter().try_for_each(|candidate| {
            let path = candidate.destination();
            match names.binary_search_by(|it| it.as_str().cmp(name_in(folder, path))) {
                Ok(_) => emitted::set_aside(candidate).map_err(|error| about(path, &error)),
                Err(_) => Ok(()),
            }
        })
    }

    /// Syncs the candidates and gives up their descriptors, so that any number can wait.
    pub fn close(&mut self) -> io::Result<()> {
        let open = self.candidates.iter().rev().take_while(|it| it.is_open()).count();
        let first_open = self.candidates.len() - open;
        let open = &mut self.candidates[first_open..];
        write::sync_all(&Vec::from_iter(&*open)).into_iter().collect::<io::Result<()>>()?;
        open.iter_mut().try_for_each(Candidate::close)
    }

    /// Whether a command would have something to hear of.
    pub fn is_change(&self) -> bool {
        !self.leftovers.is_empty() || self.candidates.iter().any(|it| it.is_change)
    }
}

/// The name that a path in a `destination_dir` was emitted under.
pub fn name_in<'a>(folder: &Path, path: &'a Path) -> &'a str {
    path.strip_prefix(folder).ok().and_then(Path::to_str).unwrap_or_default()
}

fn about(path: &Path, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{:?}: {error}", shown(path)))
}
