//! The path to the value that a walk has reached.

use std::fmt;

use super::push_quoted;

/// A path that lives on the call stack, so it costs nothing unless it is shown.
///
/// It is shown in the form that [`at_path`](super::at_path) reads.
///
/// ```
/// use liveconf_core::json::Trail;
/// assert_eq!(Trail::Root.key("a").index(2).key("b.c").to_string(), r#"a[2]["b.c"]"#);
/// ```
#[derive(Clone, Copy, Debug)]
pub enum Trail<'a> {
    /// The whole text.
    Root,
    /// A member of an object.
    Key(&'a Trail<'a>, &'a str),
    /// An element of an array.
    Index(&'a Trail<'a>, usize),
}

impl<'a> Trail<'a> {
    /// The path to a member of this value.
    pub fn key(&'a self, key: &'a str) -> Self {
        Self::Key(self, key)
    }

    /// The path to an element of this value.
    pub fn index(&'a self, index: usize) -> Self {
        Self::Index(self, index)
    }
}

impl fmt::Display for Trail<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let is_plain = |key: &str| {
            !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || "_-@$".contains(c))
        };
        match *self {
            Self::Root => Ok(()),
            Self::Index(parent, index) => write!(f, "{parent}[{index}]"),
            Self::Key(Self::Root, key) if is_plain(key) => f.write_str(key),
            Self::Key(parent, key) if is_plain(key) => write!(f, "{parent}.{key}"),
            Self::Key(parent, key) => {
                let mut quoted = String::new();
                push_quoted(&mut quoted, key);
                write!(f, "{parent}[{quoted}]")
            }
        }
    }
}
