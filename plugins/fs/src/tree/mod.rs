//! Which config files there are under the root, and watches on all that could change that.

mod links;
mod names;
mod notifier;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::fs::{self, FileType};
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use foldhash::HashSet;
use names::{DATA_LINK, is_config, is_visible};
use notifier::{Interest, Watch};
pub use notifier::{Notifier, Signal};
use rustix::io::Errno;

use crate::place::Place;

pub struct Tree {
    root: PathBuf,
    pub notifier: Notifier,
    /// The root, folders and links. A plain file needs no node.
    nodes: BTreeMap<Place, Node>,
    /// Each real folder is listed under one place, however many links lead to it.
    listed: HashSet<PathBuf>,
    /// Places that lead to a folder which is listed under another.
    aliases: BTreeSet<Place>,
}

#[derive(Default)]
struct Node {
    folder: Option<Folder>,
    /// Whether it has led to config, so that leading nowhere is a failure.
    was_config: bool,
    watches: Vec<Watch>,
}

#[derive(Clone, PartialEq)]
struct Folder {
    real: PathBuf,
    /// Where `..data` leads. Its files are read from there, so that a swap is seen whole.
    data: Option<PathBuf>,
    device: u64,
    /// With its time of birth, since a new folder often gets the number of the one it replaces.
    inode: (u64, Option<SystemTime>),
}

/// What is at and under one place.
#[derive(Default)]
pub struct Findings {
    /// Each config file, with its real path.
    pub files: Vec<(Place, PathBuf)>,
    /// Where it is not known what there is.
    pub failures: Vec<(Place, io::Error)>,
    /// Whether a folder was replaced by another.
    pub swapped: bool,
    /// Other places that must be examined as a result.
    pub affected: Vec<Place>,
}

pub enum Newcomer {
    /// A config file that was made by opening it, and not by linking, so it has a writer.
    OpenedFile,
    /// A link to a folder, which may be about to be renamed over another.
    FolderLink,
}

/// An entry to visit: its place, its real folder joined with its name, and its own type.
type Entry = (Place, PathBuf, FileType);

/// One call of [`Tree::examine`].
struct Walk {
    old: BTreeMap<Place, Node>,
    ahead: Vec<Entry>,
    findings: Findings,
}

impl Tree {
    pub fn new(root: PathBuf, notifier: Notifier) -> Self {
        let (nodes, listed, aliases) = Default::default();
        Self { root, notifier, nodes, listed, aliases }
    }

    pub fn is_folder(&self, place: &Place) -> bool {
        self.folder(place).is_some()
    }

    /// What a name that was just created is, where that calls for waiting.
    pub fn newcomer(&self, place: &Place) -> Option<Newcomer> {
        let (parent, name) = place.split()?;
        let path = self.folder(&parent)?.real.join(name);
        let found = fs::symlink_metadata(&path).ok()?;
        if found.is_symlink() {
            path.is_dir().then_some(Newcomer::FolderLink)
        } else {
            (found.is_file() && found.nlink() == 1 && is_config(name))
                .then_some(Newcomer::OpenedFile)
        }
    }

    /// Looks afresh at a place and everything under it. Each folder is watched before it is listed.
    ///
    /// Gives `None` if the folder that it is in is itself gone or failing.
    pub fn examine(&mut self, place: &Place) -> Option<Findings> {
        let entry = match place.split() {
            Some((parent, name)) => Some(self.folder(&parent)?.entry(name)),
            None => None,
        };
        let mut walk =
            Walk { old: self.detach(place), ahead: vec![], findings: Findings::default() };
        match entry {
            None => self.visit_link(&mut walk, place, &self.root.clone()),
            Some(Ok((path, file_type))) => walk.ahead.push((place.clone(), path, file_type)),
            Some(Err(error)) if error.kind() == ErrorKind::NotFound => {}
            Some(Err(error)) => walk.findings.failures.push((place.clone(), error)),
        }
        while let Some((place, path, file_type)) = walk.ahead.pop() {
            if file_type.is_symlink() {
                self.visit_link(&mut walk, &place, &path);
            } else if file_type.is_dir() {
                self.visit_folder(&mut walk, &place, path);
            } else if file_type.is_file() && is_config(path.as_os_str()) {
                walk.findings.files.push((place, path));
            }
        }

        let Walk { old, mut findings, .. } = walk;
        old.values().flat_map(|node| &node.watches).for_each(|watch| self.notifier.release(watch));
        let mut old_folders = old.values().filter_map(|node| node.folder.as_ref());
        if old_folders.any(|folder| !self.listed.contains(&folder.real)) {
            findings.affected.extend(self.aliases.iter().cloned());
        }
        Some(findings)
    }

    fn folder(&self, place: &Place) -> Option<&Folder> {
        self.nodes.get(place)?.folder.as_ref()
    }

    fn detach(&mut self, place: &Place) -> BTreeMap<Place, Node> {
        let places = place.within(&self.nodes).into_iter();
        let old: BTreeMap<_, _> =
            places.filter_map(|place| self.nodes.remove_entry(&place)).collect();
        for (place, node) in &old {
            self.aliases.remove(place);
            node.folder.as_ref().map(|folder| self.listed.remove(&folder.real));
        }
        old
    }

    fn visit_link(&mut self, walk: &mut Walk, place: &Place, link: &Path) {
        let was_config = walk.old.get(place).is_some_and(|old| old.was_config);
        let named_config = place.is_root() || is_config(link.as_os_str());
        let led_to_config = match self.follow(walk, place, link) {
            Ok((target, file_type)) if self.is_redundant(link, &target, file_type) => false,
            Ok((target, file_type)) if file_type.is_dir() => {
                return self.visit_folder(walk, place, target);
            }
            Ok((target, file_type)) if file_type.is_file() && named_config => {
                walk.findings.files.push((place.clone(), target));
                true
            }
            Ok(_) if place.is_root() => {
                let error = io::Error::other("it is not a file or a folder");
                walk.findings.failures.push((place.clone(), error));
                true
            }
            Ok(_) => false,
            // It was removed after its folder was listed, which is not the same as dangling.
            Err(_) if !place.is_root() && is_absent(link) => false,
            Err(error) => {
                let looped = Errno::from_io_error(&error) == Some(Errno::LOOP);
                let may_hide_config = named_config || names::may_be_folder(link.as_os_str());
                if was_config || place.is_root() || (may_hide_config && !looped) {
                    let error = match error.kind() {
                        ErrorKind::NotFound if !place.is_root() => {
                            io::Error::other("the link leads nowhere")
                        }
                        _ => error,
                    };
                    walk.findings.failures.push((place.clone(), error));
                }
                was_config
            }
        };
        self.nodes.entry(place.clone()).or_default().was_config = led_to_config;
    }

    /// Follows a link, and watches its route on behalf of `place`.
    fn follow(
        &mut self,
        walk: &mut Walk,
        place: &Place,
        link: &Path,
    ) -> io::Result<(PathBuf, FileType)> {
        let follow = || match link.parent().zip(link.file_name()) {
            Some((folder, name)) if link != self.root => links::follow(folder, name.as_ref()),
            _ => links::follow(Path::new("/"), link),
        };
        let route = follow();
        let watches = &mut self.nodes.entry(place.clone()).or_default().watches;
        for (path, interest) in &route.hops {
            watches.extend(self.notifier.watch(path, interest.clone(), place));
        }
        // The route may have changed before its watches were in place.
        if self.notifier.descriptor().is_some() && follow().hops != route.hops {
            walk.findings.affected.push(place.clone());
        }
        route.end
    }

    /// Whether a link leads back up the tree, or to something that is read under its own name.
    fn is_redundant(&self, link: &Path, target: &Path, file_type: FileType) -> bool {
        let Some(root) = self.folder(&Place::default()) else { return false };
        let seen = target.strip_prefix(&root.real).is_ok_and(|rest| rest.iter().all(is_visible));
        link.starts_with(target)
            || root.real.starts_with(target)
            || (seen && (file_type.is_dir() || is_config(target.as_os_str())))
    }

    fn visit_folder(&mut self, walk: &mut Walk, place: &Place, real: PathBuf) {
        self.nodes.entry(place.clone()).or_default().was_config = true;
        if self.listed.contains(&real) {
            self.aliases.insert(place.clone());
            return;
        }
        let old = walk.old.get(place).map(|old| old.folder.clone());
        let folder =
            match self.list(walk, place, real) {
                Ok((folder, entries)) => {
                    let old_folder = old.clone().flatten().filter(|old| old.real == folder.real);
                    if entries.is_empty()
                        && old_folder.as_ref().is_some_and(|old| old.device != folder.device)
                    {
                        let error = io::Error::other("its file system is not mounted");
                        walk.findings.failures.push((place.clone(), error));
                        old_folder
                    } else {
                        walk.findings.swapped |=
                            old.is_some_and(|old| old.as_ref() != Some(&folder));
                        walk.ahead.extend(entries.into_iter().rev().map(
                            |(name, (path, file_type))| (place.child(&name), path, file_type),
                        ));
                        Some(folder)
                    }
                }
                Err(error) => {
                    walk.findings.failures.push((place.clone(), error));
                    None
                }
            };
        self.listed.extend(folder.as_ref().map(|folder| folder.real.clone()));
        self.nodes.entry(place.clone()).or_default().folder = folder;
    }

    fn list(
        &mut self,
        walk: &mut Walk,
        place: &Place,
        real: PathBuf,
    ) -> io::Result<(Folder, Listing)> {
        let mut entries = self.watch_and_list(place, &real)?;
        let mut data = None;
        if entries.get(OsStr::new(DATA_LINK)).is_some_and(|(_, file_type)| file_type.is_symlink())
            && let Ok((target, file_type)) = self.follow(walk, place, &real.join(DATA_LINK))
            && file_type.is_dir()
        {
            entries.retain(|_, (path, file_type)| !leads_into_data(path, *file_type));
            for (name, entry) in self.watch_and_list(place, &target)? {
                entries.entry(name).or_insert(entry);
            }
            data = Some(target);
        }
        entries.retain(|name, _| is_visible(name));
        let found = fs::metadata(&real)?;
        Ok((
            Folder { real, data, device: found.dev(), inode: (found.ino(), found.created().ok()) },
            entries,
        ))
    }

    fn watch_and_list(&mut self, place: &Place, real: &Path) -> io::Result<Listing> {
        let watch = self.notifier.watch(real, Interest::Contents, place);
        self.nodes.entry(place.clone()).or_default().watches.extend(watch);
        let entries = fs::read_dir(real)?.map(|entry| {
            let entry = entry?;
            Ok((entry.file_name(), (entry.path(), entry.file_type()?)))
        });
        entries.collect()
    }
}

type Listing = BTreeMap<OsString, (PathBuf, FileType)>;

impl Folder {
    /// One entry, as listing the folder would give it.
    fn entry(&self, name: &OsStr) -> io::Result<(PathBuf, FileType)> {
        let look_in = |folder: &Path| {
            let path = folder.join(name);
            fs::symlink_metadata(&path).map(|found| (path, found.file_type()))
        };
        match (look_in(&self.real), &self.data) {
            (Ok((path, file_type)), Some(data)) if leads_into_data(&path, file_type) => {
                look_in(data)
            }
            (Err(_), Some(data)) => look_in(data),
            (own, _) => own,
        }
    }
}

fn is_absent(path: &Path) -> bool {
    fs::symlink_metadata(path).is_err_and(|error| error.kind() == ErrorKind::NotFound)
}

/// Whether this is one of the links by which Kubernetes shows a file of `..data` in its folder.
fn leads_into_data(path: &Path, file_type: FileType) -> bool {
    let expected = Path::new(DATA_LINK).join(path.file_name().unwrap_or_default());
    file_type.is_symlink() && fs::read_link(path).is_ok_and(|target| target == expected)
}
