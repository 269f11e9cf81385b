//! What a template function declares in order to read from a source.

use std::borrow::Cow;

use foldhash::HashMap;
use liveconf_core::{Fault, FaultCode, Resource, Selector, View};
use liveconf_template::{Place, Result, Value};

/// One way of reading, declared as a `static`. Calls with the same lookup and arguments share one
/// decoded value, in every template, until the data changes.
pub struct Lookup {
    /// What to ask for.
    pub query: fn(arguments: &[&[u8]]) -> Result<Query>,
    /// The call's result. `None` says that what it needs is absent, and holds back the template.
    pub decode: Decode,
    /// Whether a value that goes absent later is kept, with a warning.
    pub keeps_last: bool,
}

type Decode = fn(&mut Answer, arguments: &[&[u8]]) -> Result<Option<Value>>;

/// Queries with the same source and selector share one watch.
pub struct Query {
    /// A key of [`Config::sources`](crate::config::Config::sources).
    pub source: Cow<'static, str>,
    pub selector: Selector,
    /// As logs show it, such as `kv.block(app/port)`. It must not hold a secret.
    pub name: String,
    /// Whether every instance gets the same answer, so that a leader may share it.
    pub shareable: bool,
    pub guess: Guess,
}

/// Whether a query is one of several readings of a key, and so may well be wrong.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Guess {
    No,
    /// A kind that the source does not define is an empty answer, and no fault.
    Likely,
    /// So is a refusal, since a likelier reading was most probably the one meant.
    LongShot,
}

impl Guess {
    pub(super) fn is_turned_down(self, view: View) -> bool {
        self == Self::LongShot && view.is_refused()
    }

    /// Whether a fault only says that the guess was wrong.
    pub(super) fn excuses(self, fault: &Fault, view: View) -> bool {
        self != Self::No && fault.code == FaultCode::Absent || self.is_turned_down(view)
    }

    pub(super) fn excused(self, view: View) -> impl Iterator<Item = Fault> {
        let faults = if self == Self::No { Vec::new() } else { view.faults() };
        faults.into_iter().filter(move |fault| self.excuses(fault, view))
    }
}

/// The resources that a query has found.
pub struct Answer<'a> {
    pub(super) resources: &'a [Resource],
    /// What [`Answer::decode_each`] made of the last answer.
    pub(super) decoded: &'a mut Vec<(Resource, Value)>,
}

impl Lookup {
    /// Replaces `key` with bytes that tell this call from every other.
    pub(super) fn write_key(&'static self, arguments: &[&[u8]], key: &mut Vec<u8>) {
        key.clear();
        key.extend(std::ptr::from_ref(self).addr().to_ne_bytes());
        for argument in arguments {
            key.extend(argument.len().to_ne_bytes());
            key.extend_from_slice(argument);
        }
    }
}

impl Query {
    /// The name, for when the arguments of the call at `place` may have come from a secret.
    pub(super) fn withheld_name(&self, Place { file, line, column, .. }: &Place) -> String {
        let function = self.name.split('(').next().unwrap_or_default();
        format!("{function}([withheld]) at {file}:{line}:{column}")
    }
}

impl<'a> Answer<'a> {
    /// In the source's order if it gave one, and else sorted by name.
    pub fn resources(&self) -> &'a [Resource] {
        self.resources
    }

    /// A value for each resource, in order. Only those that the last answer lacked are decoded.
    pub fn decode_each(
        &mut self,
        mut decode: impl FnMut(&Resource) -> Result<Value>,
    ) -> Result<Vec<Value>> {
        let old = std::mem::take(self.decoded);
        let known: HashMap<_, _> = old.iter().map(|(it, value)| (it.digest(), value)).collect();
        self.decoded.reserve_exact(self.resources.len());
        for resource in self.resources {
            let value = match known.get(resource.digest()) {
                Some(&value) => value.clone(),
                None => decode(resource)?,
            };
            self.decoded.push((resource.clone(), value));
        }
        Ok(self.decoded.iter().map(|(_, value)| value.clone()).collect())
    }
}
