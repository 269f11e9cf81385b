//! Runs `check_command` on candidates, beside the runner.

use std::collections::{BTreeSet, VecDeque};
use std::fs::{self, DirBuilder, Metadata};
use std::os::unix::fs::{DirBuilderExt, symlink};
use std::path::{self, Path, PathBuf};
use std::time::Duration;
use std::{io, thread};

use crossbeam_channel::{Receiver, Sender};
use foldhash::{HashMap, HashSet};
use walkdir::WalkDir;

use super::{Part, check_name, name_in};
use crate::config::TemplateConfig;
use crate::digest::digest;
use crate::process::{self, Command, Generated, Variables};
use crate::write;

const CHECKS_AT_ONCE: usize = 4;
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

/// One template's checker, ready to run.
pub struct Check {
    /// The template's position among the parts.
    part: usize,
    command: Command,
    variables: Variables,
    timeout: Duration,
}

/// The first check that failed.
pub struct Refusal {
    pub part: usize,
    pub cause: process::Failure,
    /// The start of what it printed, which may quote the candidate.
    pub output: String,
}

/// Names one list of checks.
pub type Ticket = u64;
type Verdict = (Ticket, Result<(), Refusal>);

/// Runs a few lists of checks at a time.
pub struct Checker {
    queue: VecDeque<(Ticket, Vec<Check>)>,
    running: usize,
    last_ticket: Ticket,
    verdicts: (Sender<Verdict>, Receiver<Verdict>),
}

/// A folder with every file of some parts as it would be, by name. It is removed when dropped.
pub struct View(PathBuf);

/// The checks of parts that go in together, and the view that they share if there are several
/// files to see.
pub fn prepare(
    parts: &[(&TemplateConfig, &Part)],
    generated: &[Generated],
) -> io::Result<(Vec<Check>, Option<View>)> {
    let candidates = parts.iter().flat_map(|(_, part)| &part.candidates);
    let staged: HashMap<_, _> = candidates.map(|it| (it.destination(), it.path())).collect();
    let future = |path: &Path| path::absolute(staged.get(path).copied().unwrap_or(path));
    let mut view = None;
    let mut checks = Vec::new();
    for (part, (config, Part { side_files, .. })) in parts.iter().enumerate() {
        let Some(command) = config.rollout.check_command.clone() else { continue };
        let has_several = config.rollout.bundle.is_some()
            || config.rollout.destination_dir.is_some()
            || !side_files.is_empty();
        if has_several && view.is_none() {
            view = Some(View::build(config, parts, &future)?);
        }
        let folder = view.as_ref().map(|View(folder)| folder.clone());
        let candidate = config.main_destination().map(|it| future(&it.path)).transpose()?;
        let own = [
            ("LIVECONF_CANDIDATE", candidate.or_else(|| folder.clone())),
            ("LIVECONF_CANDIDATE_DIR", folder),
            ("LIVECONF_DESTINATION", Some(path::absolute(config.target())?)),
        ];
        let mut variables = config.command_environment.variables(generated);
        variables.extend(own.into_iter().filter_map(|(name, it)| Some((name.into(), it?.into()))));
        let timeout = config.rollout.check_timeout.unwrap_or(DEFAULT_TIMEOUT);
        checks.push(Check { part, command, variables, timeout });
    }
    Ok((checks, view))
}

impl View {
    /// Templates that share a folder each have their own. The second place is for a mounted file
    /// whose folder cannot be written.
    fn places(config: &TemplateConfig) -> io::Result<[PathBuf; 2]> {
        let suffix = match config.main_destination() {
            Some(_) => ".liveconf-view".into(),
            None => format!(".liveconf-view-{}", &digest(config.identity())[..16]),
        };
        let beside = path::absolute(write::companion(config.target(), &suffix))?;
        let elsewhere = path::absolute(write::stand_in(&beside)?)?;
        Ok([beside, elsewhere])
    }

    pub(super) fn remove_litter(config: &TemplateConfig) {
        Self::places(config).into_iter().flatten().map(Self).for_each(drop);
    }

    fn build(
        beside: &TemplateConfig,
        parts: &[(&TemplateConfig, &Part)],
        future: &dyn Fn(&Path) -> io::Result<PathBuf>,
    ) -> io::Result<Self> {
        Self::remove_litter(beside);
        let create = |place| DirBuilder::new().mode(0o700).create(&place).map(|()| Self(place));
        let [first, second] = Self::places(beside)?;
        let view = create(first).or_else(|_| create(second))?;
        for (config, part) in parts {
            let main = config.main_destination().map(|it| &it.path);
            for path in main.into_iter().chain(&part.side_files) {
                view.add(Path::new(path.file_name().unwrap_or_default()), &future(path)?)?;
            }
            if let Some(folder) = &config.rollout.destination_dir {
                for name in part.manifest.names() {
                    view.add(Path::new(name), &future(&folder.join(name))?)?;
                }
            }
        }
        let leftovers = parts.iter().flat_map(|(_, part)| &part.leftovers);
        let losing: HashSet<_> = leftovers.flat_map(|path| path.ancestors()).collect();
        let folders = parts.iter().filter_map(|it| it.0.rollout.destination_dir.as_deref());
        for folder in folders.collect::<BTreeSet<_>>() {
            view.add_bystanders(folder, &losing)?;
        }
        Ok(view)
    }

    /// Adds what stays as it is in a folder, since the emitted files may have to agree with it.
    /// `losing` has the leftovers and their folders. Any other subfolder that is not in the view
    /// yet is only linked.
    fn add_bystanders(&self, folder: &Path, losing: &HashSet<&Path>) -> io::Result<()> {
        let mut entries = WalkDir::new(folder).min_depth(1).into_iter();
        while let Some(entry) = entries.next() {
            let Ok(entry) = entry else { continue };
            let (path, name) = (entry.path(), name_in(folder, entry.path()));
            let viewed = self.0.join(name).symlink_metadata().ok();
            if entry.file_type().is_dir() {
                if viewed.as_ref().map_or(losing.contains(path), Metadata::is_dir) {
                    continue;
                }
                entries.skip_current_dir();
            }
            // The names that cannot be emitted include those of candidates and views.
            let stays = viewed.is_none() && !losing.contains(path) && check_name(name).is_ok();
            if stays && path.exists() {
                self.add(Path::new(name), path)?;
            }
        }
        Ok(())
    }

    /// A name that is taken gets a number. Many checkers skip symbolic links, so those are second
    /// choice.
    fn add(&self, name: &Path, file: &Path) -> io::Result<()> {
        let mut entry = self.0.join(name);
        fs::create_dir_all(entry.parent().unwrap_or(&self.0))?;
        let mut number = 1;
        while entry.symlink_metadata().is_ok() {
            number += 1;
            entry = self.0.join(name).with_added_extension(number.to_string());
        }
        let file = file.canonicalize()?;
        fs::hard_link(&file, &entry).or_else(|_| symlink(&file, &entry))
    }
}

impl Drop for View {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}

impl Default for Checker {
    fn default() -> Self {
        let verdicts = crossbeam_channel::unbounded();
        Self { queue: VecDeque::new(), running: 0, last_ticket: 0, verdicts }
    }
}

impl Checker {
    pub fn submit(&mut self, checks: Vec<Check>) -> Ticket {
        self.last_ticket += 1;
        self.queue.push_back((self.last_ticket, checks));
        self.start_next();
        self.last_ticket
    }

    /// Drops those that have not started.
    pub fn clear(&mut self) {
        self.queue.clear();
    }

    pub fn bell(&self) -> &Receiver<Verdict> {
        &self.verdicts.1
    }

    pub fn take_verdict(&mut self) -> Option<Verdict> {
        let verdict = self.verdicts.1.try_recv().ok()?;
        self.running -= 1;
        self.start_next();
        Some(verdict)
    }

    fn start_next(&mut self) {
        let has_room = self.running < CHECKS_AT_ONCE;
        let Some((ticket, checks)) = self.queue.pop_front_if(|_| has_room) else { return };
        self.running += 1;
        let done = self.verdicts.0.clone();
        let run = move || drop(done.send((ticket, checks.iter().try_for_each(Check::run))));
        if let Err(error) = thread::Builder::new().name("check".into()).spawn(run) {
            let refusal = Refusal { part: 0, cause: error.into(), output: String::new() };
            let _ = self.verdicts.0.send((ticket, Err(refusal)));
        }
    }
}

impl Check {
    fn run(&self) -> Result<(), Refusal> {
        let (outcome, output) = self.command.run_recorded(&self.variables, self.timeout);
        let output = String::from_utf8_lossy(&output).trim().into();
        outcome.map_err(|cause| Refusal { part: self.part, cause, output })
    }
}

impl Refusal {
    /// Whether the checker judged the candidate, as opposed to failing itself.
    pub fn is_verdict(&self) -> bool {
        matches!(self.cause, process::Failure::Status(status) if status.code().is_some())
    }
}
