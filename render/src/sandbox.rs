//! Confines the files that a template names to one folder.

use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};

/// By default it admits every path.
#[derive(Clone, Default)]
pub struct Sandbox {
    /// Without links.
    root: Option<PathBuf>,
}

impl Sandbox {
    /// Admits only what lies beneath `root`, which must exist.
    pub fn within(root: &Path) -> io::Result<Self> {
        Ok(Self { root: Some(root.canonicalize()?) })
    }

    /// The path to open in place of `path`, which need not exist. A relative one starts at the
    /// working folder, not at the sandbox.
    pub fn admit(&self, path: &Path) -> io::Result<PathBuf> {
        let Some(root) = &self.root else { return Ok(path.into()) };
        resolve(&std::path::absolute(path)?)
            .filter(|resolved| resolved.starts_with(root))
            .ok_or_else(|| io::Error::new(ErrorKind::PermissionDenied, "it is outside the sandbox"))
    }
}

/// Where an absolute path leads, through links. There is no telling if it passes through a
/// dangling link, or climbs out of a missing folder.
pub fn resolve(path: &Path) -> Option<PathBuf> {
    let existing = path.ancestors().find(|ancestor| ancestor.symlink_metadata().is_ok())?;
    let mut resolved = existing.canonicalize().ok()?;
    for component in path.strip_prefix(existing).ok()?.components() {
        let Component::Normal(name) = component else { return None };
        resolved.push(name);
    }
    Some(resolved)
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn only_what_resolves_beneath_the_root_is_admitted() {
        let scratch = tempfile::tempdir().unwrap();
        let path = |name: &str| scratch.path().canonicalize().unwrap().join(name);
        for folder in ["box/inner", "box-sibling"] {
            fs::create_dir_all(path(folder)).unwrap();
        }
        symlink("box", path("door")).unwrap();
        symlink("../box-sibling", path("box/exit")).unwrap();
        symlink("../absent", path("box/dangling")).unwrap();
        let sandbox = Sandbox::within(&path("door")).unwrap();

        for inside in ["box/new/file", "door/new/file", "box/inner/../new/file"] {
            assert_eq!(sandbox.admit(&path(inside)).unwrap(), path("box/new/file"));
        }
        for outside in
            ["box-sibling/a", "box/../a", "box/exit/a", "box/dangling", "box/absent/../../a"]
        {
            assert!(sandbox.admit(&path(outside)).is_err(), "{outside}");
        }
    }
}
