//! Finds the backend for a URL scheme.

use std::ffi::OsStr;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use itertools::Itertools;

use crate::backend::{Backend, BoxError, Config, Guarded, Host};
use crate::plugin::foreign::Foreign;
use crate::plugin::load::load;
use crate::{Error, Plugin};

/// Schemes that select a plugin with another name.
const ALIASES: [(&str, &str); 5] =
    [("mcps", "mcp"), ("xds", "mcp"), ("xdss", "mcp"), ("kube", "k8s"), ("kubernetes", "k8s")];

const FILE_PREFIX: &str = "libliveconf_plugin_";
const FILE_SUFFIX: &str = ".so";

pub(crate) type Opener =
    Arc<dyn Fn(Config, Host) -> Result<Box<dyn Backend>, String> + Send + Sync>;

/// Maps URL schemes to backends. `NAME://` and `NAME+anything://` select the backend NAME.
///
/// The first match wins, in this order:
///
/// 1. backends given to [`register`](Self::register);
/// 2. `libliveconf_plugin_NAME.so` in the folders given to [`plugin_dir`](Self::plugin_dir), then
///    in those of `LIVECONF_PLUGIN_PATH`;
/// 3. the same file near the running library or program: beside it, in `liveconf/` or in
///    `../lib/liveconf/`;
/// 4. plugins given to [`link`](Self::link).
///
/// The working directory is never searched, and a library is loaded only when it is needed.
#[derive(Clone, Default)]
pub struct Registry {
    registered: Vec<(String, Opener)>,
    folders: Vec<PathBuf>,
    linked: Vec<&'static Plugin>,
}

/// A backend that a registry can offer.
#[derive(Clone, Debug)]
pub struct BackendInfo {
    /// The backend's name, which is also its first scheme.
    pub name: String,
    /// Where its code is.
    pub location: Location,
    /// Whether an earlier backend with the same name is used in its place.
    pub shadowed: bool,
}

/// Where a backend's code is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Location {
    /// The host registered it.
    Registered,
    /// In a shared library.
    Library(PathBuf),
    /// In a plugin that is linked into the program.
    LinkedIn,
}

impl Registry {
    /// A registry that searches the standard folders.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a folder of plugins.
    #[must_use]
    pub fn plugin_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.folders.push(folder.into());
        self
    }

    /// Adds a plugin that is linked in, to use when there is no library with its name.
    #[must_use]
    pub fn link(mut self, plugin: &'static Plugin) -> Self {
        self.linked.push(plugin);
        self
    }

    /// Adds a backend that lives in this process.
    #[must_use]
    pub fn register<B: Backend>(
        mut self,
        scheme: &str,
        open: impl Fn(Config, Host) -> Result<B, BoxError> + Send + Sync + 'static,
    ) -> Self {
        let opener: Opener =
            Arc::new(move |config, host| Ok(Box::new(Guarded::open(&open, config, host)?)));
        self.registered.insert(0, (scheme.to_ascii_lowercase(), opener));
        self
    }

    /// Every backend on offer, in the order of the search. Nothing is loaded.
    pub fn backends(&self) -> Vec<BackendInfo> {
        let registered =
            self.registered.iter().map(|(name, _)| (name.clone(), Location::Registered));
        let libraries = self.search_path().flat_map(|folder| libraries_in(&folder));
        let linked = self.linked.iter().map(|plugin| (plugin.name.into(), Location::LinkedIn));
        let mut found = Vec::<BackendInfo>::new();
        for (name, location) in registered.chain(libraries).chain(linked) {
            let shadowed = found.iter().any(|earlier| earlier.name == name);
            found.push(BackendInfo { name, location, shadowed });
        }
        found
    }

    pub(crate) fn opener(&self, scheme: &str) -> Result<Opener, Error> {
        let (base, name) = (base_of(scheme), plugin_for(scheme));
        let registered = |wanted| self.registered.iter().find(|(name, _)| name == wanted);
        if let Some((_, opener)) = [scheme, base, name].into_iter().find_map(registered) {
            return Ok(opener.clone());
        }

        let file = format!("{FILE_PREFIX}{name}{FILE_SUFFIX}");
        let library = self.search_path().map(|folder| folder.join(&file)).find(|f| f.exists());
        let linked = self.linked.iter().find(|plugin| plugin.name == name);
        let table = match (library, linked) {
            (Some(library), _) => load(&library, name)?,
            (None, Some(plugin)) => plugin.table,
            (None, None) => {
                let known = self.backends().iter().flat_map(BackendInfo::schemes).collect_vec();
                let known = known.into_iter().sorted().dedup().collect();
                return Err(Error::UnknownScheme { scheme: scheme.into(), known });
            }
        };
        Ok(Arc::new(move |config, host| Ok(Box::new(Foreign::open(table, &config, host)?))))
    }

    fn search_path(&self) -> impl Iterator<Item = PathBuf> {
        let variable = std::env::var_os("LIVECONF_PLUGIN_PATH").unwrap_or_default();
        let named = self.folders.iter().cloned().chain(std::env::split_paths(&variable));
        let nearby = HOMES
            .iter()
            .flat_map(|home| [home.clone(), home.join("liveconf"), home.join("../lib/liveconf")]);
        // An empty entry, which would mean the working directory, fails to resolve.
        let folders = named.chain(nearby).filter_map(|folder| folder.canonicalize().ok());
        folders.unique().collect_vec().into_iter()
    }
}

impl BackendInfo {
    /// The schemes that select this backend.
    pub fn schemes(&self) -> Vec<String> {
        let aliases = ALIASES.iter().filter(|alias| alias.1 == self.name);
        std::iter::once(self.name.clone()).chain(aliases.map(|alias| alias.0.into())).collect()
    }

    /// Loads the library, if there is one, and checks that this host can use it.
    pub fn check(&self) -> Result<(), Error> {
        match &self.location {
            Location::Library(path) => load(path, &self.name).map(drop),
            Location::Registered | Location::LinkedIn => Ok(()),
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Registered => f.write_str("registered by the host"),
            Self::Library(path) => path.display().fmt(f),
            Self::LinkedIn => f.write_str("linked in"),
        }
    }
}

fn base_of(scheme: &str) -> &str {
    scheme.split('+').next().unwrap_or(scheme)
}

/// The name of the plugin that a scheme selects.
pub(crate) fn plugin_for(scheme: &str) -> &str {
    let base = base_of(scheme);
    ALIASES.iter().find(|alias| alias.0 == base).map_or(base, |alias| alias.1)
}

pub(crate) fn plugin_name(file: &OsStr) -> Option<&str> {
    file.to_str()?.strip_prefix(FILE_PREFIX)?.strip_suffix(FILE_SUFFIX)
}

fn libraries_in(folder: &Path) -> impl Iterator<Item = (String, Location)> + use<> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let libraries = entries.filter_map(|entry| {
        Some((plugin_name(&entry.file_name())?.to_owned(), Location::Library(entry.path())))
    });
    libraries.sorted_by(|a, b| a.0.cmp(&b.0))
}

/// The folders of the library and of the program that this code runs in.
static HOMES: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
    let files = own_file().into_iter().chain(std::env::current_exe());
    files.filter_map(|file| Some(file.parent()?.to_owned())).collect()
});

/// Unlike `dladdr`, the memory map gives an absolute path however the library was loaded.
fn own_file() -> Option<PathBuf> {
    let address = own_file as fn() -> _ as usize;
    let maps = std::fs::read("/proc/self/maps").ok()?;
    String::from_utf8_lossy(&maps).lines().find_map(|line| {
        let (start, end) = line.split(' ').next()?.split_once('-')?;
        let range = usize::from_str_radix(start, 16).ok()?..usize::from_str_radix(end, 16).ok()?;
        let path = &line[line.find('/')?..];
        range.contains(&address).then(|| path.into())
    })
}
