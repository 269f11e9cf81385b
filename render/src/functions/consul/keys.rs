//! `key`, `ls`, `tree` and their variants.

use base64::prelude::{BASE64_STANDARD, Engine};
use liveconf_core::{Resource, Selector};
use liveconf_template::types::{STRING, UINT64};
use liveconf_template::{Context, Error, Functions, List, Result, Str, Struct, Value};
use serde::Deserialize;

use super::query::{TENANCY, named, place};
use super::{list, look_up};
use crate::data::{Answer, Lookup, Query};
use crate::functions::decode::{Text, empty, record, spec};
use crate::functions::grammar::{Scanner, tidy};

record!("dependency.KeyPair" as PAIR in PAIRS {
    Path: STRING, Key: STRING, Value: STRING,
    CreateIndex: UINT64, ModifyIndex: UINT64, LockIndex: UINT64, Flags: UINT64, Session: STRING,
});

pub(super) static KEY: Lookup = Lookup {
    query: |arguments| one_key("kv.block", arguments[0]),
    decode: |answer, _| value(answer),
    keeps_last: true,
};

/// Nil for a key that does not exist.
pub(super) static OPTIONAL_KEY: Lookup = Lookup {
    query: |arguments| one_key("kv.get", arguments[0]),
    decode: |answer, _| Ok(Some(value(answer)?.unwrap_or_default())),
    keeps_last: false,
};

macro_rules! listing {
    ($name:ident, $is_listed:expr, may_be_empty: $may_be_empty:literal) => {
        pub(super) static $name: Lookup = Lookup {
            query: |arguments| prefix(arguments[0]),
            decode: |answer, arguments| {
                let pairs = pairs(answer, arguments[0], $is_listed)?;
                Ok(($may_be_empty || pairs.is_true()).then_some(pairs))
            },
            keeps_last: false,
        };
    };
}

listing!(LS, is_child, may_be_empty: true);
listing!(TREE, is_leaf, may_be_empty: true);
listing!(SAFE_LS, is_child, may_be_empty: false);
listing!(SAFE_TREE, is_leaf, may_be_empty: false);

pub(super) fn register(functions: &mut Functions) {
    functions.add("key", |run: &mut Context, query: &[u8]| {
        get(run, &KEY, query).map(Option::unwrap_or_default)
    });
    functions.add("keyExists", |run: &mut Context, query: &[u8]| {
        get(run, &OPTIONAL_KEY, query).map(|value| value.is_some())
    });
    functions.add("keyOrDefault", |run: &mut Context, query: &[u8], default: &Str| {
        let value = get(run, &OPTIONAL_KEY, query);
        value.map(|value| value.filter(|it| !it.is_empty()).unwrap_or_else(|| default.clone()))
    });
    for (name, lookup) in
        [("ls", &LS), ("tree", &TREE), ("safeLs", &SAFE_LS), ("safeTree", &SAFE_TREE)]
    {
        functions.add(name, move |run: &mut Context, query: &[u8]| match query {
            [] => Ok(empty(&PAIRS)),
            _ => list(run, lookup, query, &PAIRS),
        });
    }
}

fn get(run: &mut Context, lookup: &'static Lookup, query: &[u8]) -> Result<Option<Str>> {
    if query.is_empty() {
        return Ok(None);
    }
    Ok(look_up(run, lookup, query)?.and_then(|value| value.as_str().cloned()))
}

/// The path as it is written, and a selector of keys in the right place.
fn parse(query: &[u8]) -> Result<(&str, Selector)> {
    let mut scanner = Scanner::new(query, "PATH[?OPTIONS][@DATACENTER]")?;
    let path = scanner.path("?@")?;
    let selector = place(&mut scanner, Selector::kind("key"), &TENANCY)?;
    scanner.end().map(|()| (path, selector))
}

fn one_key(label: &str, query: &[u8]) -> Result<Query> {
    let (path, selector) = parse(query)?;
    match tidy(path) {
        name if name.is_empty() => Err(Error::new("the key has no name").quoting(query)),
        name => Ok(named(label, query, selector.name(name))),
    }
}

fn prefix(query: &[u8]) -> Result<Query> {
    let (path, selector) = parse(query)?;
    Ok(named("kv.list", query, selector.name_prefix(tidy(path))))
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Entry {
    value: Text,
    value_base64: Option<String>,
    create_index: u64,
    modify_index: u64,
    lock_index: u64,
    flags: u64,
    session: Text,
}

impl Entry {
    fn value(&self) -> Result<Value> {
        let Some(encoded) = &self.value_base64 else { return Ok((&self.value.0).into()) };
        let bytes = BASE64_STANDARD.decode(encoded);
        bytes.map(Value::from).map_err(|_| Error::new("the key's value is not base64"))
    }
}

fn value(answer: &Answer) -> Result<Option<Value>> {
    answer.resources().first().map(|resource| spec::<Entry>(resource)?.value()).transpose()
}

fn pairs(answer: &mut Answer, query: &[u8], is_listed: fn(&[u8]) -> bool) -> Result<Value> {
    let (prefix, _) = parse(query)?;
    let mut pairs = answer.decode_each(|resource| {
        let path = resource.name();
        let key = path.strip_prefix(prefix).unwrap_or(path).trim_start_matches('/');
        if is_listed(key.as_bytes()) { pair(resource, key) } else { Ok(Value::Nil) }
    })?;
    pairs.retain(|pair| !pair.is_nil());
    Ok(List::new(&PAIRS, pairs).into())
}

fn pair(resource: &Resource, key: &str) -> Result<Value> {
    let entry: Entry = spec(resource)?;
    let mut values = vec![resource.name().into(), key.into(), entry.value()?];
    let numbers = [entry.create_index, entry.modify_index, entry.lock_index, entry.flags];
    values.extend(numbers.map(Value::from).into_iter().chain([entry.session.0.into()]));
    Ok(Struct::new(&PAIR, values).into())
}

fn is_child(key: &[u8]) -> bool {
    !key.is_empty() && !key.contains(&b'/')
}

fn is_leaf(key: &[u8]) -> bool {
    key.last().is_some_and(|last| *last != b'/')
}
