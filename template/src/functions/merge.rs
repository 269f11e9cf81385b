//! Deep merging of maps, by the rules of Go's mergo.

use foldhash::HashSet;

use crate::call::Dict;
use crate::{Depth, Error, Functions, Map, Result, Value};

pub(super) fn register(functions: &mut Functions) {
    functions.add("mergeMap", |into: Dict, from: Dict| merge(&into, &from, Clash::Keep));
    functions.add("mergeMapWithOverride", |into: Dict, from: Dict| {
        merge(&into, &from, Clash::Overwrite)
    });
}

/// What becomes of a value that is not empty when the other map has its key too.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Clash {
    Keep,
    Overwrite,
}

/// Merges `from` into `into` and returns that, or a new map if it is nil.
pub(crate) fn merge(into: &Map, from: &Map, clash: Clash) -> Result<Map> {
    let into = if into.is_nil() && !from.is_nil() { Map::new(into.ty()) } else { into.clone() };
    Merger { clash, merged: HashSet::default(), held: Vec::new() }.maps(&into, from, Depth::TOP)?;
    Ok(into)
}

struct Merger {
    clash: Clash,
    /// The pairs of addresses already merged: maps that share members would take exponential time.
    merged: HashSet<(usize, usize)>,
    /// Keeps those addresses from being used again.
    held: Vec<[Map; 2]>,
}

impl Merger {
    fn maps(&mut self, into: &Map, from: &Map, depth: Depth) -> Result<()> {
        if into.is_nil() || !self.merged.insert((into.address(), from.address())) {
            return Ok(());
        }
        self.held.push([into.clone(), from.clone()]);
        for (key, new) in from.entries().iter() {
            let old = into.get(key).unwrap_or_default();
            let wins = match (&old, new) {
                (_, Value::Nil) => self.clash == Clash::Overwrite,
                (Value::Map(old), Value::Map(new)) => {
                    let copy = old.thawed();
                    copy.iter().try_for_each(|copy| into.insert(key, copy.clone()))?;
                    let old = copy.as_ref().unwrap_or(old);
                    self.maps(old, new, depth.descend()?)?;
                    old.is_empty()
                }
                _ => self.clash == Clash::Overwrite || !old.is_true(),
            };
            let fits = !wins || into.ty().element().accepts(from.ty().element());
            if !fits || !into.ty().key().accepts(from.ty().key()) {
                let (from, into) = (from.ty().name(), into.ty().name());
                return Err(Error::new(format!("cannot merge a {from} into a {into}")));
            }
            if wins {
                into.insert(key, new)?;
            }
        }
        Ok(())
    }
}
