//! Where something is under the root, by the names that lead to it.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;

/// A path relative to the root, with links not followed. The default is the root itself.
///
/// Each name is preceded by a NUL, so plain byte order sorts by names and keeps a folder's
/// contents together.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place(Arc<[u8]>);

impl Place {
    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    pub fn child(&self, name: &OsStr) -> Self {
        Self([&self.0[..], b"\0", name.as_bytes()].concat().into())
    }

    /// The folder that this is in, and its name there.
    pub fn split(&self) -> Option<(Self, &OsStr)> {
        let last = memchr::memrchr(0, &self.0)?;
        Some((Self(self.0[..last].into()), OsStr::from_bytes(&self.0[last + 1..])))
    }

    /// Whether `other` is this place or lies under it.
    pub fn contains(&self, other: &Self) -> bool {
        other
            .0
            .strip_prefix(&*self.0)
            .is_some_and(|rest| rest.first().is_none_or(|&byte| byte == 0))
    }

    /// This place and each folder above it.
    pub fn ancestors(&self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self.clone()), |place| Some(place.split()?.0))
    }

    /// The keys of `map` that this place contains.
    pub fn within<V>(&self, map: &BTreeMap<Self, V>) -> Vec<Self> {
        let from_here = map.range(self..).map(|(place, _)| place);
        from_here.take_while(|place| self.contains(place)).cloned().collect()
    }

    /// The path to show to a person.
    pub fn shown(&self, root: &Path) -> String {
        let mut path = root.to_owned();
        path.extend(self.0.split(|&byte| byte == 0).skip(1).map(OsStr::from_bytes));
        path.to_string_lossy().into_owned()
    }
}
