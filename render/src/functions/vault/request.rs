//! What a call asks of Vault, and the query that this becomes.

use std::collections::BTreeMap;

use liveconf_core::Selector;
use liveconf_template::{Error, Result, trim_space};

use crate::data::{Guess, Query};
use crate::functions::grammar::{tidy, utf8};

/// A write, in a form that is the same for all calls that mean it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Write {
    pub path: String,
    pub data: BTreeMap<String, String>,
}

impl Write {
    /// Errors quote no pair.
    pub fn parse(path: &[u8], pairs: &[&[u8]]) -> Result<Self> {
        let mut data = BTreeMap::new();
        for (index, pair) in pairs.iter().enumerate().filter(|(_, pair)| !pair.is_empty()) {
            let refuse = |why| Error::new(format!("argument {} {why}", index + 2));
            let pair = str::from_utf8(pair).map_err(|_| refuse("is not UTF-8"))?;
            let (name, value) = pair.split_once('=').ok_or_else(|| refuse("is not NAME=VALUE"))?;
            data.insert(name.trim().into(), value.trim().into());
        }
        Ok(Self { path: split(path)?.0, data })
    }

    /// An empty value is as good as none.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.data.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    /// The path, and then each name and value.
    pub fn arguments(&self) -> Vec<&[u8]> {
        let pairs = self.data.iter().flat_map(|(name, value)| [name, value]);
        [&self.path].into_iter().chain(pairs).map(String::as_bytes).collect()
    }
}

/// From [`Write::arguments`]. Its name shows nothing of the data.
pub fn write(label: &str, arguments: &[&[u8]]) -> Result<Query> {
    let mut selector = Selector::kind("write").name(utf8(arguments[0])?);
    for [name, value] in arguments[1..].as_chunks().0 {
        selector = selector.param(format!("data.{}", utf8(name)?), utf8(value)?);
    }
    Ok(named(label, "", selector))
}

pub fn read(path: &[u8]) -> Result<Query> {
    let (path, options) = split(path)?;
    let mut options: Vec<_> = form_urlencoded::parse(options.as_bytes()).collect();
    options.sort_by(|left, right| left.0.cmp(&right.0));
    let version = options.iter().find(|(name, _)| name == "version");
    let version = version.map(|(_, number)| format!(".v{}", number.escape_debug()));
    let selector = options.iter().fold(Selector::kind("secret").name(path), |it, (name, value)| {
        it.param(format!("query.{name}"), &**value)
    });
    Ok(named("vault.read", &version.unwrap_or_default(), selector))
}

pub fn list(path: &[u8]) -> Result<Query> {
    Ok(named("vault.list", "", Selector::kind("listing").name(split(path)?.0)))
}

fn named(label: &str, suffix: &str, selector: Selector) -> Query {
    let name = format!("{label}({}{suffix})", selector.name.escape_debug());
    Query { source: "vault".into(), selector, name, shareable: false, guess: Guess::No }
}

/// The path, and what follows its `?`.
fn split(path: &[u8]) -> Result<(String, &str)> {
    let whole = utf8(trim_space(path))?.trim_matches('/');
    let (path, options) = whole.split_once('?').unwrap_or((whole, ""));
    match tidy(path.trim_end_matches('/')) {
        path if path.is_empty() => Err(Error::new("the path is empty")),
        path => Ok((path, options)),
    }
}
