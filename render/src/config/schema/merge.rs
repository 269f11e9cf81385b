//! Merges a tree of values into the settings.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::PathBuf;

use super::scalars::Scalar;
use crate::config::syntax::{Member, Node, Value};

/// Where in which source a merge is. Its messages name the place and the key, never the value.
pub struct Reader<'a> {
    /// A file, flag or variable.
    origin: &'a str,
    keys: Vec<String>,
    line: u32,
    /// Whether values only fill what is unset or empty.
    pub fill_only: bool,
    pub warnings: Vec<String>,
}

pub trait Setting {
    fn merge(&mut self, node: &Node, reader: &mut Reader) -> Result<(), String>;
}

/// A setting with named fields, made by [`blocks`].
pub trait Block: Default {
    /// Each field's key, then its other names.
    const KEYS: &[&[&str]];

    /// The field whose key is `key`.
    fn field(&mut self, key: &str) -> Option<&mut dyn Setting>;

    /// Reads a string that stands for the whole block.
    const SHORTHAND: Option<Shorthand<Self>>;
}

type Shorthand<T> = fn(&mut T, &Value, &mut Reader) -> Result<(), String>;

/// Blocks that add up, each with its place.
#[derive(Clone, Default, PartialEq)]
pub struct Repeated<T>(pub Vec<(String, T)>);

/// A switch that stays on once any source has turned it on.
#[derive(Clone, Default, PartialEq)]
pub struct Sticky(pub bool);

/// Declares blocks as `Name [or shorthand] { key [| other_name]: Type, … }`.
macro_rules! blocks {
    ($($(#[$doc:meta])* $name:ident $(or $shorthand:path)? {
        $($key:ident $(| $alias:ident)*: $type:ty,)*
    })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Default, PartialEq)]
        pub struct $name {
            $(pub $key: $type,)*
        }

        impl Block for $name {
            const KEYS: &[&[&str]] = &[$(&[stringify!($key) $(, stringify!($alias))*]),*];
            const SHORTHAND: Option<
                fn(&mut Self, &$crate::config::syntax::Value, &mut Reader) -> Result<(), String>,
            > = blocks!(@some $($shorthand)?);

            fn field(&mut self, key: &str) -> Option<&mut dyn Setting> {
                match key {
                    $(stringify!($key) => Some(&mut self.$key),)*
                    _ => None,
                }
            }
        }
    )*};
    (@some) => { None };
    (@some $shorthand:path) => { Some($shorthand) };
}
pub(super) use blocks;

impl<'a> Reader<'a> {
    pub fn new(origin: &'a str) -> Self {
        Self { origin, keys: Vec::new(), line: 0, fill_only: false, warnings: Vec::new() }
    }

    pub fn place(&self) -> String {
        match self.line {
            0 => self.origin.into(),
            line => format!("{}:{line}", self.origin),
        }
    }

    /// A message about the value at hand. A flag or a variable is its own name for the key.
    pub fn about(&self, message: impl Display) -> String {
        match self.line == 0 || self.keys.is_empty() {
            true => format!("{}: {message}", self.place()),
            false => format!("{}: {}: {message}", self.place(), self.keys.join(".")),
        }
    }

    pub fn warn(&mut self, message: impl Display) {
        self.warnings.push(self.about(message));
    }

    pub fn mismatch(&self, expected: &str, found: &Value) -> String {
        match found {
            Value::Word(_) => self.about(format!("expected {expected}")),
            _ => self.about(format!("expected {expected}, found {}", found.kind())),
        }
    }

    fn enter(&mut self, key: &str, setting: &mut dyn Setting, node: &Node) -> Result<(), String> {
        self.keys.push(key.into());
        if node.value != Value::Null {
            setting.merge(node, self)?;
        }
        self.keys.pop();
        Ok(())
    }

    /// Visits the items of a list, or else the value itself.
    fn each(
        &mut self,
        node: &Node,
        mut visit: impl FnMut(&Node, &mut Self) -> Result<(), String>,
    ) -> Result<(), String> {
        let nodes = match &node.value {
            Value::List(items) => items,
            _ => std::slice::from_ref(node),
        };
        nodes.iter().try_for_each(|node| {
            self.line = node.line;
            visit(node, self)
        })
    }

    /// Visits the members of a block, or of a list of blocks.
    fn members(
        &mut self,
        node: &Node,
        mut visit: impl FnMut(&Member, &mut Self) -> Result<(), String>,
    ) -> Result<(), String> {
        self.each(node, |node, reader| match &node.value {
            Value::Block(members) => members.iter().try_for_each(|member| {
                reader.line = member.node.line;
                visit(member, reader)
            }),
            other => Err(reader.mismatch("a block", other)),
        })
    }
}

impl<T: Block> Setting for T {
    fn merge(&mut self, node: &Node, reader: &mut Reader) -> Result<(), String> {
        if let (Some(read), Value::Text(_) | Value::Word(_)) = (T::SHORTHAND, &node.value) {
            return read(self, &node.value, reader);
        }
        reader.members(node, |Member { key, node }, reader| {
            let is_key = |name: &&str| name.eq_ignore_ascii_case(key);
            let names = T::KEYS.iter().find(|names| names.iter().any(is_key));
            match names.and_then(|names| self.field(names[0])) {
                Some(field) => reader.enter(key, field, node),
                None => Err(reader.about(unknown_key(key, T::KEYS))),
            }
        })
    }
}

fn unknown_key(key: &str, known: &[&[&str]]) -> String {
    let key: String = key.chars().take(64).collect();
    match liveconf_template::nearest(&key, known.iter().copied().flatten().copied()) {
        Some(near) => format!("unknown key {key:?}; did you mean {near:?}?"),
        None => {
            let keys: Vec<_> = known.iter().map(|names| names[0]).collect();
            format!("unknown key {key:?}; the keys are {}", keys.join(", "))
        }
    }
}

impl<T: Scalar> Setting for Option<T> {
    fn merge(&mut self, node: &Node, reader: &mut Reader) -> Result<(), String> {
        if !reader.fill_only || self.as_ref().is_none_or(T::is_empty) {
            *self = Some(T::read(&node.value, reader)?);
        }
        Ok(())
    }
}

impl Setting for Sticky {
    fn merge(&mut self, node: &Node, reader: &mut Reader) -> Result<(), String> {
        bool::read(&node.value, reader).map(|on| self.0 |= on)
    }
}

/// In a file, one string stands for the list of its parts between commas.
impl Setting for Vec<String> {
    fn merge(&mut self, node: &Node, reader: &mut Reader) -> Result<(), String> {
        if let Value::Text(_) = node.value {
            let text = String::read(&node.value, reader)?;
            self.extend(text.split(',').filter(|part| !part.is_empty()).map(String::from));
            return Ok(());
        }
        reader.each(node, |item, reader| String::read(&item.value, reader).map(|it| self.push(it)))
    }
}

impl Setting for Vec<PathBuf> {
    fn merge(&mut self, node: &Node, reader: &mut Reader) -> Result<(), String> {
        reader.each(node, |item, reader| PathBuf::read(&item.value, reader).map(|it| self.push(it)))
    }
}

impl<T: Block> Setting for Repeated<T> {
    fn merge(&mut self, node: &Node, reader: &mut Reader) -> Result<(), String> {
        reader.each(node, |node, reader| {
            let (place, mut block) = (reader.place(), T::default());
            block.merge(node, reader).map(|()| self.0.push((place, block)))
        })
    }
}

/// Labelled blocks, or any other block whose keys the user chooses.
impl<T: Setting + Default> Setting for BTreeMap<String, T> {
    fn merge(&mut self, node: &Node, reader: &mut Reader) -> Result<(), String> {
        reader.members(node, |Member { key, node }, reader| {
            reader.enter(key, self.entry(key.clone()).or_default(), node)
        })
    }
}
