//! `nomadVar` and its variants.

use liveconf_core::Selector;
use liveconf_template::call::Rest;
use liveconf_template::{Context, Error, Functions, List, Result, Value};

use super::SOURCE;
use super::values::{ITEMS, METADATA, METADATA_LIST, items};
use crate::data::{Answer, Guess, Lookup, Query};
use crate::functions::decode::{empty, record_of};
use crate::functions::grammar::{Scanner, query_name, tidy, utf8, with};
use crate::host::Host;

pub(super) static VARIABLE: Lookup = Lookup {
    query: |arguments| one("nomad.var.block", arguments[0]),
    decode: |answer, _| answer.resources().first().map(items).transpose(),
    keeps_last: true,
};

static EXISTS: Lookup = Lookup {
    query: |arguments| one("nomad.var.get", arguments[0]),
    decode: |answer, _| Ok(Some((!answer.resources().is_empty()).into())),
    keeps_last: false,
};

pub(super) static LIST: Lookup = Lookup {
    query: |arguments| many(arguments[0]),
    decode: |answer, _| listing(answer).map(Some),
    keeps_last: false,
};

static SAFE_LIST: Lookup = Lookup {
    query: |arguments| many(arguments[0]),
    decode: |answer, _| Ok(Some(listing(answer)?).filter(Value::is_true)),
    keeps_last: false,
};

pub(super) fn register(functions: &mut Functions) {
    functions.add("nomadVar", |run: &mut Context, query: &[u8]| {
        get(run, &VARIABLE, query).map(|found| found.unwrap_or_else(|| ITEMS.zero()))
    });
    functions.add("nomadVarExists", |run: &mut Context, query: &[u8]| {
        run.host::<Host>()?.run.expects_secrets = true;
        get(run, &EXISTS, query).map(|found| found.is_some_and(|it| it.is_true()))
    });
    for (name, lookup) in [("nomadVarList", &LIST), ("nomadVarListSafe", &SAFE_LIST)] {
        functions.add(name, move |run: &mut Context, query: Rest<&[u8]>| {
            if query.len() > 1 {
                return Err(Error::new("expected at most one argument"));
            }
            let found = run.host::<Host>()?.look_up(lookup, &[&query.concat()])?;
            Ok(found.unwrap_or_else(|| empty(&METADATA_LIST)))
        });
    }
}

fn get(run: &mut Context, lookup: &'static Lookup, query: &[u8]) -> Result<Option<Value>> {
    if query.is_empty() { Ok(None) } else { run.host::<Host>()?.look_up(lookup, &[query]) }
}

fn one(label: &str, query: &[u8]) -> Result<Query> {
    let trimmed = utf8(query)?.trim().trim_matches('/');
    let mut scanner = Scanner::new(trimmed.as_bytes(), "PATH[@NAMESPACE[.REGION]]")?;
    let selector = Selector::kind("variable").name(tidy(scanner.path("@")?));
    if selector.name.is_empty() {
        return Err(scanner.refuse("the variable has no name"));
    }
    let namespace = scanner.marked('@', "-")?;
    placed(scanner, selector, namespace, query_name(label, query))
}

fn many(query: &[u8]) -> Result<Query> {
    let mut scanner = Scanner::new(query, "[PREFIX][@NAMESPACE[.REGION]]")?;
    let prefix = match query {
        [] | [b'@', ..] => "",
        _ => Some(scanner.path("@")?).filter(|path| *path != "/").unwrap_or_default(),
    };
    let namespace = if scanner.skip("@*") { "*" } else { scanner.marked('@', "-")? };
    let selector = Selector::kind("variable-metadata").name_prefix(prefix);
    placed(scanner, selector, namespace, query_name("nomad.var.list", query))
}

/// Reads the region. Variables are secrets, so not even their names are shared.
fn placed(
    mut scanner: Scanner,
    selector: Selector,
    namespace: &str,
    name: String,
) -> Result<Query> {
    let selector =
        with(with(selector, "namespace", namespace), "region", scanner.marked('.', "-")?);
    scanner.end().map(|()| Query {
        source: SOURCE.into(),
        selector,
        name,
        shareable: false,
        guess: Guess::No,
    })
}

fn listing(answer: &mut Answer) -> Result<Value> {
    Ok(List::new(&METADATA_LIST, answer.decode_each(|it| record_of(&METADATA, it))?).into())
}
