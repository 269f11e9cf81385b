//! The functions that read from Consul, a file for each part of its API.

mod catalog;
mod checks;
mod connect;
mod health;
mod keys;
mod mesh;
mod query;
#[cfg(test)]
mod tests;

use liveconf_template::call::Rest;
use liveconf_template::{Context, Functions, Result, Type, Value};

use super::decode::{empty, record_of, sorted};
use crate::data::{Answer, Lookup};
use crate::host::Host;

pub(super) fn register(functions: &mut Functions) {
    catalog::register(functions);
    connect::register(functions);
    health::register(functions);
    keys::register(functions);
    mesh::register(functions);
}

/// `None` until there is data.
fn look_up(run: &mut Context, lookup: &'static Lookup, query: &[u8]) -> Result<Option<Value>> {
    run.host::<Host>()?.look_up(lookup, &[query])
}

/// The same for a list of type `ty`, which is empty until then.
fn list(
    run: &mut Context,
    lookup: &'static Lookup,
    query: &[u8],
    ty: &'static Type,
) -> Result<Value> {
    Ok(look_up(run, lookup, query)?.unwrap_or_else(|| empty(ty)))
}

/// Adds a function that gives a list, and whose arguments are the pieces of one query.
fn add_list(
    functions: &mut Functions,
    name: &'static str,
    lookup: &'static Lookup,
    ty: &'static Type,
) {
    functions.add(name, move |run: &mut Context, pieces: Rest<&[u8]>| {
        list(run, lookup, &pieces.concat(), ty)
    });
}

/// An answer whose specs have the fields of the list's items, sorted by those in `order`.
fn records(answer: &mut Answer, ty: &'static Type, order: &[&str]) -> Result<Option<Value>> {
    let records = answer.decode_each(|resource| record_of(ty.element(), resource))?;
    Ok(Some(sorted(ty, records, order)))
}
